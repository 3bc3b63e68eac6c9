"""The job's one tab: what it may load, when it is at rest, and what makes us hand over."""

from collections.abc import Callable

from jittest.browser.devtools import DevTools
from jittest.browser.job import Job, Origin, origin_of
from jittest.browser.outcome import Outcome, Stop
from jittest.core.errors import CannotCheck
from jittest.core.result import Json
from jittest.services.http import Deadline
from jittest.services.threads import in_background

_QUIET_SECONDS = 0.1
_LONGEST_SETTLING = 3.0  # some pages always have a request open
_AWAITED = {"XHR", "Fetch", "Script", "Stylesheet"}
_HANDOVERS = {
    "Page.javascriptDialogOpening": Outcome.DIALOG,
    "Page.fileChooserOpened": Outcome.DIALOG,
    "Page.windowOpen": Outcome.POPUP,
}


class Tab:
    def __init__(
        self, devtools: DevTools, job: Job, blocked: Callable[[Origin | None], None]
    ) -> None:
        self._devtools = devtools
        self._job = job
        self._blocked = blocked
        self._loading: set[str] = set()
        self.frame = devtools.call("Target.createTarget", url="about:blank")["targetId"]
        attached = devtools.call("Target.attachToTarget", targetId=self.frame, flatten=True)
        self._session = attached["sessionId"]
        devtools.on_event = self._on_event
        # Enabled for the whole browser, this also holds the requests of workers and other frames.
        devtools.call("Fetch.enable")
        devtools.call("Browser.setDownloadBehavior", behavior="deny")
        devtools.call("Target.setDiscoverTargets", discover=True)
        self.call("Page.enable")
        self.call("Network.enable")
        self.call("Page.setInterceptFileChooserDialog", enabled=True)

    def call(self, method: str, **params: object) -> Json:
        return self._devtools.call(method, self._session, **params)

    @property
    def is_navigating(self) -> bool:
        return self.frame in self._loading

    def settle(self, at_least: float = 0) -> None:
        """Wait until the page has loaded what it asked for and has gone quiet."""
        soonest, latest = Deadline.after(at_least), Deadline.after(_LONGEST_SETTLING)
        while latest.remaining:
            quiet = self._devtools.receive(_QUIET_SECONDS) is None
            if quiet and not self._loading and not soonest.remaining:
                return
        self._loading.clear()

    def during[Value](self, work: Callable[[], Value]) -> Value:
        """Keep the page served and watched while `work` waits for a model."""
        future = in_background(work)
        while not future.done():
            self._devtools.receive(0.01)
        if not self._devtools.deadline.remaining:
            raise Stop(Outcome.TIME_LIMIT)
        return future.result()

    def _on_event(self, method: str, params: Json) -> None:
        match method:
            case "Fetch.requestPaused":
                self._admit(params)
            case "Page.frameRequestedNavigation" | "Page.frameStartedLoading":
                self._loading |= {params["frameId"]} & {self.frame}
            case "Page.frameStoppedLoading":
                self._loading.discard(params["frameId"])
            # A worker's script has no loader, and only the worker hears of its end.
            case "Network.requestWillBeSent" if (
                params["loaderId"] and params.get("type") in _AWAITED
            ):
                self._loading.add(params["requestId"])
            case "Network.loadingFinished" | "Network.loadingFailed":
                self._loading.discard(params["requestId"])
            case "Target.targetCreated" if "openerId" in params["targetInfo"]:
                raise Stop(Outcome.POPUP)
            case "Target.targetCrashed" if params["targetId"] == self.frame:
                raise CannotCheck("the page crashed.", "Try the job again.")
            case _ if method in _HANDOVERS:
                raise Stop(_HANDOVERS[method])

    def _admit(self, paused: Json) -> None:
        """Each hop of a redirect comes here as a request of its own."""
        url, request = paused["request"]["url"], paused["requestId"]
        if self._job.allows(url):
            self._devtools.send("Fetch.continueRequest", requestId=request)
            return
        self._devtools.send("Fetch.failRequest", requestId=request, errorReason="BlockedByClient")
        self._blocked(origin_of(url))
        if paused["resourceType"] == "Document" and paused.get("frameId") == self.frame:
            raise Stop(Outcome.LEFT_ORIGINS)

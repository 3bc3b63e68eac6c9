"""The one HTTP client: JSON, one deadline, no redirects, bounded retries."""

import functools
import json
import math
import random
import re
import ssl
import threading
import time
import urllib.request
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse, IncompleteRead
from typing import Any, Self
from urllib.error import URLError
from urllib.parse import urlsplit

from jittest import __version__
from jittest.core.errors import CannotCheck
from jittest.services.failures import Failure, ServiceError
from jittest.services.threads import in_background

ATTEMPTS = 3
MAX_REPLY_BYTES = 32_000_000
# After these, the request is known to have had no effect, so even a write can be repeated.
NOT_DELIVERED = frozenset({Failure.RATE, Failure.UNREACHABLE})
TEMPORARY = NOT_DELIVERED | {Failure.SERVER, Failure.DROPPED}

_FIRST_PAUSE = 0.5
_LOADING_CERTIFICATES = threading.Lock()
_BY_STATUS = {
    401: Failure.AUTH,
    402: Failure.QUOTA,
    403: Failure.AUTH,
    404: Failure.NOT_FOUND,
    408: Failure.SERVER,
    413: Failure.TOO_LARGE,
    429: Failure.RATE,
}
_BY_CLASS = {2: None, 3: Failure.REDIRECT, 4: Failure.REJECTED}


@dataclass(frozen=True)
class Deadline:
    at: float  # on time.monotonic()

    @classmethod
    def after(cls, seconds: float) -> Self:
        return cls(time.monotonic() + seconds)

    @property
    def remaining(self) -> float:
        return max(0.0, self.at - time.monotonic())


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str] = field(repr=False)  # names are in lower case
    body: bytes = field(repr=False)

    @functools.cached_property
    def json(self) -> Any:
        """None unless the body is JSON."""
        with suppress(ValueError, RecursionError):
            return json.loads(self.body)


def failure_of_status(status: int) -> Failure | None:
    return _BY_STATUS.get(status) or _BY_CLASS.get(status // 100, Failure.SERVER)


def retry_after(response: Response) -> float | None:
    """The pause that the reply asks for, in seconds."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            if math.isfinite(number := float(response.headers.get(name, ""))):
                return max(0.0, number * unit)
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(response.headers.get("retry-after", ""))
        return max(0.0, date.timestamp() - time.time())
    return None


@dataclass(frozen=True)
class Service:
    """`diagnose` knows the service's own signs of failure, such as which 429 means an empty
    account. Where it returns None, the status decides."""

    name: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    diagnose: Callable[[Response], Failure | None] = lambda _: None
    pause: Callable[[Response], float | None] = retry_after
    next_steps: Mapping[Failure, str] = field(default_factory=dict)  # in place of the usual advice

    def request(
        self,
        method: str,
        url: str,
        body: object = None,
        *,
        deadline: Deadline,
        retry_on: Collection[Failure] = TEMPORARY,
    ) -> Response:
        """A successful response, or a ServiceError. `body` is sent as JSON."""
        return retrying(lambda: self.send(method, url, body, deadline), deadline, retry_on)

    def send(self, method: str, url: str, body: object, deadline: Deadline) -> Response:
        """One attempt."""
        request = self._prepare(method, url, body)
        response = self.within(deadline, lambda: _exchange(request, deadline))
        if isinstance(response, Failure):
            raise self.error(response)
        if failure := self.diagnose(response) or failure_of_status(response.status):
            raise self.error(failure, response.status, self.pause(response))
        return response

    def within[Value](self, deadline: Deadline, work: Callable[[], Value]) -> Value:
        """A socket's timeout starts again with every byte and does not cover name lookup, so the
        work runs in a thread that we can walk away from."""
        if deadline.remaining:
            with suppress(TimeoutError):
                return in_background(work).result(deadline.remaining)
        raise self.error(Failure.TIMEOUT)

    def error(
        self, failure: Failure, status: int | None = None, wait: float | None = None
    ) -> ServiceError:
        return ServiceError(self.name, failure, status, wait, self.next_steps.get(failure))

    def _prepare(self, method: str, url: str, body: object) -> urllib.request.Request:
        host_of(url, f"the address of {self.name}")
        # Some gateways turn away urllib's own User-Agent.
        headers = {"User-Agent": f"jittest/{__version__}", "Accept": "application/json"}
        if body is not None:
            headers["Content-Type"] = "application/json"
        # http.client would refuse these too, but it quotes the value.
        if not all(value.isascii() and value.isprintable() for value in self.headers.values()):
            cause = f"the key for {self.name} holds a line break or another stray character."
            raise CannotCheck(cause, "Copy the key again.")
        data = None if body is None else json.dumps(body).encode()
        return urllib.request.Request(url, data, {**headers, **self.headers}, method=method)


def retrying[Value](
    attempt: Callable[[], Value], deadline: Deadline, retry_on: Collection[Failure] = TEMPORARY
) -> Value:
    for retry in range(ATTEMPTS - 1):
        try:
            return attempt()
        except ServiceError as error:
            # The spread keeps parallel calls from all coming back at the same moment.
            backoff = _FIRST_PAUSE * 2**retry * random.uniform(0.75, 1)
            pause = backoff if error.wait is None else error.wait
            if error.failure not in retry_on or pause >= deadline.remaining:
                raise
        time.sleep(pause)
    return attempt()


def host_of(url: str, what: str) -> str:
    """Refuses a URL that we would not call. It may hold a secret, so the message names `what`."""
    with suppress(ValueError):
        parts = urlsplit(url)
        plain = re.fullmatch("[!-~]+", url) and parts.username is None and parts.port != 0
        if plain and parts.scheme in ("http", "https") and parts.hostname:
            return parts.hostname
    raise CannotCheck(
        f"{what} is not a plain http or https URL.",
        "Write it as https://HOST/PATH, with no spaces, user name or password.",
    )


def is_loopback(host: str) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", host))


def _exchange(request: urllib.request.Request, deadline: Deadline) -> Response | Failure:
    """Returns a failure, so that no exception that could quote the server is chained to ours."""
    try:
        with _opener(request).open(request, timeout=deadline.remaining + 1) as reply:
            return _read(reply, deadline)
    except URLError as error:  # urllib wraps only what goes wrong while connecting and sending
        unverified = isinstance(error.reason, ssl.SSLCertVerificationError)
        return Failure.CERTIFICATE if unverified else Failure.UNREACHABLE
    except OSError, IncompleteRead:
        return Failure.DROPPED
    except HTTPException, ValueError:
        return Failure.BAD_REPLY


def _read(reply: HTTPResponse, deadline: Deadline) -> Response | Failure:
    body = bytearray()
    while piece := reply.read1(65536):
        body += piece
        if len(body) > MAX_REPLY_BYTES:
            return Failure.BAD_REPLY
        if not deadline.remaining:
            return Failure.TIMEOUT
    if reply.length:  # it promised more
        return Failure.DROPPED
    headers = {name.lower(): value for name, value in reply.headers.items()}
    return Response(reply.status, headers, bytes(body))


def _opener(request: urllib.request.Request) -> urllib.request.OpenerDirector:
    """Unlike urllib's default, it has no handler for redirects, which carry the key along."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.UnknownHandler())
    if not is_loopback(urlsplit(request.full_url).hostname or ""):
        opener.add_handler(urllib.request.ProxyHandler())
    if request.type == "https":
        with _LOADING_CERTIFICATES:
            opener.add_handler(urllib.request.HTTPSHandler(context=_tls_context()))
    return opener


@functools.cache
def _tls_context() -> ssl.SSLContext:
    """Loading the certificates costs more than all the rest of a request."""
    return ssl.create_default_context()

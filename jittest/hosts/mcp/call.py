"""A tool, and one call of it: its progress, its time limit and its cancellation."""

import itertools
import json
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from jittest.core.errors import CannotCheck
from jittest.core.result import Json
from jittest.core.text import for_terminal

# Codex runs a read-only tool without asking, and ours can send text out and cost money.
_ANNOTATIONS = {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": True}


class Call:
    def __init__(self, report_progress: Callable[[int, str], None]) -> None:
        self.status = "working"  # what the next progress notification says
        self.is_cancelled = False
        self._report_progress = report_progress
        self._wake = threading.Event()

    def cancel(self) -> None:
        self.is_cancelled = True
        self._wake.set()

    def wait[Value](self, work: Future[Value], seconds: float) -> Value:
        """Reports progress each second, since some hosts give up on a silent call."""
        work.add_done_callback(lambda _: self._wake.set())
        deadline = time.monotonic() + seconds
        steps = itertools.count(1)
        while not self._wake.wait(1):
            if time.monotonic() > deadline:
                cause = f"there was no result after {seconds:g} seconds."
                raise CannotCheck(cause, "Ask for less at once, or run the command in a terminal.")
            self._report_progress(next(steps), self.status)
        if self.is_cancelled:
            raise CannotCheck("the call was cancelled.", "Call again if you need the result.")
        return work.result()


@dataclass(frozen=True)
class ServedTool:
    name: str
    description: str
    schema: Json
    run: Callable[[Json, Call], Json]  # a document that has `errors` if the tool could not finish

    def listing(self) -> Json:
        described = {"name": self.name, "description": self.description}
        return described | {"inputSchema": self.schema, "annotations": _ANNOTATIONS}

    def result(self, arguments: Json, call: Call) -> Json:
        """A failure is a result too, so that the model can read it and act."""
        try:
            document = self.run(arguments, call)
            text = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
        except (CannotCheck, OSError) as error:
            return _text(f"Could not check: {for_terminal(str(error))}", is_error=True)
        except Exception:
            traceback.print_exc()
            return _text("This is a bug in jittest. The host's log has more.", is_error=True)
        return _text(text, is_error=bool(document.get("errors"))) | {"structuredContent": document}


def _text(text: str, is_error: bool) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": is_error}

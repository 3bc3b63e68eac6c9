"""The request loop. Forks form a stack: the newest one serves, and its parent waits.

Two JSON lines on stdin come first: what it takes to import the test framework, and then, once the
checkout is there, what to run in it. Requests are further lines. Each names an operation and items
to apply it to. Every item's answer is appended to a spool file as soon as it exists, so a crash
loses only the item that caused it. One status line on stdout ends the request.
"""

from __future__ import annotations

import fcntl
import gc
import os
import select
import signal
import sys
from collections.abc import Callable
from json import dumps, loads
from os import write
from time import monotonic
from typing import Any, NoReturn

from . import imports, limits
from .operations import Operations, import_framework
from .scratch import Snapshot


class Server:
    def __init__(self) -> None:
        self._requests = os.fdopen(_out_of_reach(0), "rb")
        self._status = _out_of_reach(1)
        self.config = self.receive()
        self._spool = _out_of_reach(self.config["spool"])
        os.close(self.config["spool"])
        self._depth = 0
        self._scratch: Snapshot | None = None  # good until this process runs project code again
        self._die_with_jittest()
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)

    def receive(self) -> Any:
        return loads(self._requests.readline())

    def serve(self, operations: Operations) -> NoReturn:
        os.dup2(1, 2)  # stderr was kept only to explain a failed start
        self._report(ready=True)
        for line in self._requests:
            request = loads(line)
            if request["depth"] != self._depth:
                continue  # meant for a fork that died before reading it
            if request["operation"] == "fork":
                self._fork()
            elif request["operation"] == "leave":
                break
            else:
                self._apply(getattr(operations, request["operation"]), request)
        os._exit(0)

    def _apply(self, operation: Callable[..., object], request: dict[str, Any]) -> None:
        self._scratch = None
        stop_at, process = monotonic() + request["seconds"], os.getpid()
        for item in request["items"]:
            answer = operation(item, **request["options"])
            if os.getpid() != process:  # project code forked, and its child came back here
                os._exit(0)
            write(self._spool, dumps(answer).encode() + b"\n")
            if monotonic() > stop_at:
                break
        self._report(modules=imports.newly_imported())

    def _fork(self) -> None:
        scratch = self._scratch = self._scratch or Snapshot(self.config["scratch"])
        gc.freeze()  # or the child's collector would touch, and so copy, every page
        child = os.fork()
        if child == 0:
            self._depth += 1
            self._report(process=os.getpid())
            return
        _, status = os.waitpid(child, 0)
        scratch.restore()
        self._report(ended=os.waitstatus_to_exitcode(status))

    def _report(self, **status: object) -> None:
        write(self._status, dumps(status).encode() + b"\n")

    def _die_with_jittest(self) -> None:
        """Even a killed jittest closes our stdin. A process of its own waits for that."""
        if os.fork() == 0:
            os.close(self._status)
            hang_up = select.poll()
            hang_up.register(0, select.POLLHUP)
            hang_up.poll()
            os.kill(0, signal.SIGKILL)


def _out_of_reach(descriptor: int) -> int:
    """A copy under a high number. `open` takes a number for a path, and probes pass small ones."""
    lowest = min(os.sysconf("SC_OPEN_MAX") - 40, 800)
    return fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, lowest)


def main() -> None:
    server = Server()
    sys.argv[:] = ["pytest"]
    compiler = imports.Compiler(server.config["bytecode"], server.config["outbox"])
    framework = import_framework(server.config["pytest"])
    config = server.config | server.receive()
    compiler.watch(config["root"], config["watch"])
    operations = Operations(config, framework)

    def serve() -> NoReturn:
        gc.freeze()
        gc.enable()  # the bootstrap turned it off
        limits.cap_memory()
        server.serve(operations)

    operations.runner.start(serve)

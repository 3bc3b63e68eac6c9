"""Our end of one warm, confined process. jittest/worker/server.py describes the protocol."""

import json
import os
import re
import select
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

import jittest.worker
from jittest.core.result import Json
from jittest.core.scratch import remove_tree
from jittest.execute.sandbox import Policy, Sandbox, kill_group

CODE = Path(jittest.worker.__file__).resolve().parent

# Under a name of its own, since the project may be jittest, or have another version installed.
_BOOTSTRAP = """
import gc, sys
gc.disable()  # starting makes many objects, and next to no garbage
del sys.path[0]
package = sys.modules["_jittest_worker"] = type(sys)("_jittest_worker")
package.__path__ = [sys.argv[1]]
from _jittest_worker.server import main
main()
"""
_POLL = 0.25
_STATUS = re.compile(rb'\{"(ready|process|ended|modules)": .*\}')


def cache_worker_code() -> None:
    """Workers cannot write Python's cache, so in a copy that pip did not install, each would
    compile the modules that jittest itself never imports."""
    for path in [] if sys.dont_write_bytecode else CODE.glob("*.py"):
        SourceFileLoader(path.stem, str(path)).get_code(path.stem)


class WorkerDied(Exception):
    """The serving process ended. `answers` has what it finished first."""

    def __init__(self, status: int | None, answers: Sequence[Any] = ()) -> None:
        super().__init__(status)
        self.status = status  # None if we ended it for making no progress
        self.answers = list(answers)


class Worker:
    """Starts at once and without waiting, so that several can warm up together. It imports the
    test framework, and leaves its checkout alone until `begin`."""

    def __init__(
        self, sandbox: Sandbox, python: str, policy: Policy, env: dict[str, str], config: Json
    ) -> None:
        self._stack = ExitStack()
        folder = Path(config["scratch"]).parent
        self._spool = self._stack.enter_context(open(folder / "spool", "a+b", buffering=0))  # noqa: SIM115
        self._log = self._stack.enter_context(open(folder / "log", "a+b"))  # noqa: SIM115
        self._process = self._stack.enter_context(
            sandbox.spawn(
                [python, "-c", _BOOTSTRAP, str(CODE)],
                policy,
                folder / "scratch",
                env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                pass_fds=[self._spool.fileno()],
                bufsize=0,
            )
        )
        self._outbox, self._bytecode = Path(config["outbox"]), Path(config["bytecode"])
        self._forks: list[int] = []
        self._unread = b""
        self.imported: list[str] = []  # by forks; importing them here makes the next fork faster
        self.is_alive = True
        self._send(config | {"spool": self._spool.fileno()})

    def begin(self, config: Json) -> None:
        self._send(config)

    def wait_until_ready(self, seconds: float) -> None:
        self._status(seconds)

    @property
    def log(self) -> str:
        self._log.seek(0)
        return self._log.read(1 << 20).decode(errors="replace")

    @property
    def depth(self) -> int:
        return len(self._forks)

    def each(
        self,
        operation: str,
        items: Sequence[Any],
        stall: float,
        seconds: float = 1e9,
        **options: Any,
    ) -> list[Any]:
        """An answer for each item begun within `seconds`. One may take up to `stall`."""
        self._spool.truncate(0)
        self._request(operation, items=items, seconds=seconds, options=options)
        try:
            status = self._status(stall)
        except WorkerDied as death:
            raise WorkerDied(death.status, self._answers()) from None
        self.imported += status.get("modules", []) if self._forks else []
        return self._answers()

    def share_bytecode(self) -> None:
        """Ends its writing there, so call this before it runs a test."""
        for file in self._outbox.glob("*"):
            if file.is_file() and not file.is_symlink():
                file.replace(self._bytecode / file.name)
        remove_tree(self._outbox)

    def enter_fork(self) -> None:
        if self._outbox.exists():
            self.share_bytecode()
        self._request("fork")
        self._forks.append(self._status(60)["process"])

    def leave_forks(self, down_to: int = 0) -> None:
        while self.is_alive and self.depth > down_to:
            with suppress(WorkerDied):
                self._request("leave")
                self._status(5)

    @contextmanager
    def fork(self) -> Iterator[None]:
        """Whatever happens in the block leaves no trace in the worker or its scratch folder."""
        depth = self.depth
        self.enter_fork()
        try:
            yield
        except Exception:
            self.leave_forks(depth)
            raise
        self.leave_forks(depth)

    def kill(self) -> None:
        """From any thread: whoever is waiting on this worker gets WorkerDied."""
        if self._process.returncode is None:
            kill_group(self._process)

    def close(self) -> None:
        self.is_alive = False
        self._stack.close()

    def _request(self, operation: str, **fields: Any) -> None:
        self._send({"operation": operation, "depth": self.depth, **fields})

    def _send(self, message: Json) -> None:
        assert self._process.stdin
        unsent = memoryview(json.dumps(message).encode() + b"\n")
        with suppress(BrokenPipeError):  # reading the status will say that it died
            while unsent:
                unsent = unsent[self._process.stdin.write(unsent) :]

    def _answers(self) -> list[Any]:
        self._spool.seek(0)
        answers = []
        with suppress(ValueError):  # a crash can cut the last one short
            for line in self._spool.read().splitlines():
                answers.append(json.loads(line))
        return answers

    def _status(self, stall: float) -> Json:
        line = self._line(stall)
        was_stuck = line is None
        if was_stuck and self._kill_fork():
            line = self._line(10)
        if not line or not _STATUS.fullmatch(line):  # project code may have written there too
            self.kill()
            self.is_alive = False
            raise WorkerDied(None if was_stuck else 1)
        status: Json = json.loads(line)
        if "ended" in status:
            self._forks.pop()
            raise WorkerDied(None if was_stuck else status["ended"])
        if was_stuck:  # it answered just as we ended it, and its parent's report follows
            with suppress(WorkerDied):
                self._status(10)
            raise WorkerDied(None)
        return status

    def _line(self, stall: float) -> bytes | None:
        """Empty at the end of output, and None after `stall` seconds without an answer."""
        assert self._process.stdout
        output = select.poll()
        output.register(self._process.stdout, select.POLLIN)
        spooled, since = 0, time.monotonic()
        while b"\n" not in self._unread:
            if output.poll(_POLL * 1000):
                if not (chunk := self._process.stdout.read(1 << 16)):
                    return b""
                self._unread += chunk
            elif self._process.poll() is not None:
                return b""
            elif (size := os.fstat(self._spool.fileno()).st_size) != spooled:
                spooled, since = size, time.monotonic()
            elif time.monotonic() - since > stall:
                return None
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def _kill_fork(self) -> bool:
        with suppress(ProcessLookupError):
            # The number came from confined code, so check whose process it is.
            if self._forks and os.getpgid(self._forks[-1]) == self._process.pid:
                os.kill(self._forks[-1], signal.SIGKILL)
                return True
        return False

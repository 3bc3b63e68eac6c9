"""A conversation with an agent's CLI, in lines of JSON."""

import json
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol

from jittest.compaction.loopback import Call
from jittest.core.errors import CannotCheck
from jittest.core.result import Json
from jittest.execute.sandbox import Policy, Sandbox

_TRY_SIMULATED = "Update the CLI and check its hooks, or pass --mode simulated."


class Session(Protocol):
    version: str

    def say(self, text: str) -> None:
        """Send a user message, and wait for the turn to end."""

    def compact(self) -> bool:
        """Whether the CLI confirmed a compaction."""


@dataclass(frozen=True)
class Step:
    """A user message, and the batches of tool calls that our model answers it with."""

    message: str
    calls: tuple[tuple[Call, ...], ...] = ()


@dataclass(frozen=True)
class Launch:
    """Where and how to start a CLI that is to talk to our model and to nothing else."""

    program: str
    sandbox: Sandbox
    policy: Policy
    root: Path
    cwd: Path
    home: Path
    port: int
    patience: float  # seconds to wait for one turn

    @contextmanager
    def start(self, arguments: Sequence[str], variables: Mapping[str, str]) -> Iterator[Channel]:
        env = {**self.sandbox.environment(self.home), "SHELL": "/bin/bash", **variables}
        with (
            tempfile.TemporaryFile() as stderr,
            self.sandbox.spawn(
                [self.program, *arguments],
                self.policy,
                self.cwd,
                env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                bufsize=0,
            ) as process,
        ):
            assert process.stdin and process.stdout
            yield Channel(self, process.stdin, process.stdout, stderr)


class Driver(Protocol):
    """The module that knows one agent's CLI."""

    def open_session(self, launch: Launch) -> AbstractContextManager[Session]: ...

    def loading_steps(
        self, skills: Sequence[str], reads: Sequence[Path], others: Sequence[Path]
    ) -> list[Step]:
        """What invokes `skills`, reads the files that load rules, and then reads `others`."""


@dataclass
class Channel:
    launch: Launch
    stdin: IO[bytes]
    stdout: IO[bytes]
    stderr: IO[bytes]
    unread: bytes = b""

    def exchange(self, message: Json) -> Iterator[Json]:
        """Send a message, then yield what the CLI prints until the caller has had enough."""
        with suppress(BrokenPipeError):  # reading then tells why it stopped
            self.stdin.write(json.dumps(message).encode() + b"\n")
        deadline = time.monotonic() + self.launch.patience
        while True:
            line = self._read_line(deadline)
            if line.startswith(b"{"):
                yield json.loads(line)

    def failure(self, what: str) -> CannotCheck:
        return CannotCheck(f"{Path(self.launch.program).name} {what}", _TRY_SIMULATED)

    def _read_line(self, deadline: float) -> bytes:
        while b"\n" not in self.unread:
            remaining = deadline - time.monotonic()
            if remaining <= 0 or not select.select([self.stdout], [], [], remaining)[0]:
                raise self.failure(f"did not finish a turn in {self.launch.patience:.0f} seconds.")
            if not (piece := os.read(self.stdout.fileno(), 1 << 16)):
                self.stderr.seek(0)
                said = self.stderr.read()[-400:].decode(errors="replace").strip()
                raise self.failure(f"stopped early: {said or 'it gave no reason.'}")
            self.unread += piece
        line, _, self.unread = self.unread.partition(b"\n")
        return line

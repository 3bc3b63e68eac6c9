"""Timing whole commands."""

import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple


class Timing(NamedTuple):
    wall: float
    cpu: float  # of the child processes that were waited for

    def __str__(self) -> str:
        return f"{self.wall:.2f} s, {self.cpu:.2f} CPU s"


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.cpu:6.2f} CPU s {self.wall:6.2f} s {self.megabytes:5.0f} MB"


_METER = """\
import os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(sys.argv[1], "w") as record:
    print(used.ru_utime + used.ru_stime, time.perf_counter() - started, peak / 1e6, file=record)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Meter:
    """Runs a command under a tiny process, since a child's peak memory starts at its parent's."""

    def __init__(self, folder: Path) -> None:
        self._record = folder / "cost"

    def around(self, command: Iterable[object]) -> list[str]:
        return [sys.executable, "-I", "-S", "-c", _METER, *map(str, [self._record, *command])]

    def read(self) -> Cost:
        return Cost(*map(float, self._record.read_text().split()))


def timed[Value](
    run: Callable[..., Value], *arguments: object, **options: object
) -> tuple[Timing, Value]:
    """Calls `run`, which starts a command and waits for it."""
    used, started = _children_cpu(), time.perf_counter()
    value = run(*arguments, **options)
    return Timing(time.perf_counter() - started, _children_cpu() - used), value


def median(timings: Iterable[Timing]) -> Timing:
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


def least(timings: Iterable[Timing]) -> Timing:
    return Timing(*map(min, zip(*timings, strict=True)))


def _children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

"""Collecting and running tests in a worker."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from jittest.change.layout import folders_above
from jittest.core.result import Json
from jittest.execute.worker import Worker, WorkerDied

COLLECT_SECONDS = 60
NO_SUCH_TEST = "no such test was collected"


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    HUNG = "hung"
    CRASHED = "crashed"  # the interpreter died
    BROKEN = "broken"  # it did not load, or a fixture failed
    SKIPPED = "skipped"
    VANISHED = "vanished"  # it is not there, or it left with status 0 and no result


@dataclass
class Run:
    status: Status
    error: str = ""
    missing_name: bool = False
    raised_in: str = ""  # the innermost file of the checkout that the error went through
    seconds: float = 0.0  # of CPU time
    waited: float = 0.0  # by the clock, if it ran alone
    features: list[int] = field(default_factory=list, repr=False)
    denials: list[str] = field(default_factory=list)
    hazards: list[str] = field(default_factory=list)
    looked_at: dict[str, list[str]] = field(default_factory=dict, repr=False)  # see worker/looks.py
    looked_at_on_import: list[str] = field(default_factory=list, repr=False)
    foreign: list[str] = field(default_factory=list)
    interpreter: int = 0  # 0 is the warm one; each new one has a number

    @property
    def passed(self) -> bool:
        return self.status is Status.PASSED

    @property
    def failed(self) -> bool:
        return self.status in (Status.FAILED, Status.HUNG, Status.CRASHED, Status.BROKEN)

    @classmethod
    def from_answer(cls, answer: Json) -> Run:
        answer = answer | answer.pop("failure", {}) | {"status": Status(answer["status"])}
        return cls(**{name: answer[name] for name in cls.__dataclass_fields__ if name in answer})

    @classmethod
    def from_death(cls, death: WorkerDied) -> Run:
        if death.status is None:
            return cls(Status.HUNG, "it did not finish")
        status = Status.CRASHED if death.status else Status.VANISHED
        return cls(status, f"the interpreter ended with status {death.status}")


@dataclass
class Collection:
    tests: list[str]
    broken: dict[str, Run]  # by path
    features: list[int] = field(default_factory=list)

    def instead_of(self, test: str) -> Run | None:
        """Why a test cannot be run, if it cannot."""
        if test in self.tests:
            return None
        path = test.partition("::")[0]
        places = (path, *folders_above(path), ".")
        above = (run for place, run in self.broken.items() if place in places)
        return next(above, Run(Status.VANISHED, NO_SUCH_TEST))


def collect(worker: Worker, paths: list[str]) -> Collection:
    """Raises WorkerDied if importing a test module ends the fork."""
    (answer,) = worker.each("collect", [paths], COLLECT_SECONDS)
    evidence = {name: answer[name] for name in ("denials", "features", "looked_at", "foreign")}
    broken = {
        path: Run(Status.BROKEN, **failure, **evidence)
        for path, failure in answer["broken"].items()
    }
    return Collection(answer["tests"], broken, answer["features"])


def run_together(worker: Worker, tests: list[str], limit: float, seconds: float = 1e9) -> list[Run]:
    """In order and in one fork, for `seconds`. After a test that kills the fork, in another."""
    runs: list[Run] = []
    while len(runs) < len(tests):
        try:
            with worker.fork():
                answers = worker.each(
                    "test", tests[len(runs) :], stall(limit), seconds, limit=limit
                )
            return runs + [Run.from_answer(answer) for answer in answers]
        except WorkerDied as death:
            if not worker.is_alive:
                raise
            runs += [*map(Run.from_answer, death.answers), Run.from_death(death)]
    return runs[: len(tests)]


def run_alone(worker: Worker, test: str, limit: float) -> Run:
    started = time.monotonic()
    (run,) = run_together(worker, [test], limit)
    return replace(run, waited=time.monotonic() - started)


def run_patched(worker: Worker, tests: list[str], patches: Sequence[Json]) -> list[Run]:
    """With some edits undone. The tests are collected afterwards, since they may build on those."""
    worker.each("revert", patches, COLLECT_SECONDS)
    collection = collect(worker, sorted({test.partition("::")[0] for test in tests}))
    present = [test for test in tests if not collection.instead_of(test)]
    runs = dict(zip(present, run_together(worker, present, limit=2), strict=False))
    return [collection.instead_of(test) or runs[test] for test in tests]


def stall(limit: float) -> float:
    """How long to wait on a worker that should have stopped itself after `limit` CPU seconds."""
    return 4 * limit + 1

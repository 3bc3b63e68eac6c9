"""The oracle's rounds in warm workers, and the verdict that they point to."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from random import SystemRandom

from jittest.change.sources import Side
from jittest.execute.bench import Bench, Tree
from jittest.execute.chance import Chance, Chances
from jittest.execute.evidence import Evidence
from jittest.execute.runs import Collection, Run, Status, collect, run_alone, run_together
from jittest.execute.trial import PROVEN, ROUNDS_AGAINST_A_SEEN_COIN, Judgement, Trial, Verdict
from jittest.execute.worker import Worker, WorkerDied

_QUICK = 0.02  # CPU seconds; a test like this costs little more than its fork
_QUICK_LIMIT = 10 * _QUICK
_RERUN_OF_A_HANG = 0.1  # of the time limit
_SHARE_OF_TIME_LEFT = 1 / 8  # in CPU seconds for one run, which may wait four times as long


class Session:
    """One side, with some tests collected."""

    def __init__(self, worker: Worker, wanted: list[str]) -> None:
        self._worker = worker
        try:
            self.collection = collect(worker, wanted)
        except WorkerDied as death:
            if not worker.is_alive:
                raise
            paths = (name.partition("::")[0] for name in wanted)
            self.collection = Collection([], dict.fromkeys(paths, Run.from_death(death)))

    def run(self, judgement: Judgement, side: Side, limit: float) -> Run:
        if any(run.status is Status.HUNG for run in judgement.runs[side]):
            limit *= _RERUN_OF_A_HANG
        test = judgement.test
        return self.collection.instead_of(test) or run_alone(self._worker, test, limit)

    def run_quick(self, tests: list[str]) -> list[Run]:
        return run_together(self._worker, tests, _QUICK_LIMIT)


class Hearing:
    """The warm rounds of one trial."""

    def __init__(
        self, bench: Bench, trial: Trial, workers: dict[Side, Worker], threads: Executor
    ) -> None:
        self._bench, self._trial, self._threads = bench, trial, threads
        self._sides = self._on_both_sides(
            lambda side: Session(workers[side], trial.paths), at_once=trial.has_spare_core
        )
        self._evidence = Evidence(bench, trial.trees)
        self._chances: dict[tuple[Tree, str], Chances] = {}

    def cases(self) -> list[str]:
        """A file, class or function stands for each case in it: head's, if it loads there."""
        base, head = (self._sides[side].collection.tests for side in Side)
        cases = []
        for name in self._trial.tests:
            within = _within(name, head) or _within(name, base)
            cases += [test for test in within if self._trial.keep(test)] if within else [name]
        return list(dict.fromkeys(cases))

    def hear(self, judgements: list[Judgement]) -> None:
        quick = []
        for judgement in self._after_first_round(judgements):
            is_quick = _is_quick(judgement)
            if self._trial.is_wary and any(run.failed for run in judgement.first_runs):
                judgement.chance = max(self._chance(judgement, t) for t in self._trial.trees)
            if is_quick and not judgement.chance and not self._has_heard_enough(judgement):
                quick.append(judgement)
            else:
                self._finish(judgement)
        if quick:
            self._rerun_together(quick)
        for judgement in quick:
            self._finish(judgement)

    def _after_first_round(self, judgements: list[Judgement]) -> Iterator[Judgement]:
        """It only shows which way the sides disagree, so they need not take turns. Under a
        deadline it goes test by test, so that the first ones can be finished."""
        is_hurried = self._trial.deadline < math.inf
        for group in [[each] for each in judgements] if is_hurried else [judgements]:
            if self._run_round(group, at_once=self._trial.has_spare_core):
                if group[-1:] == judgements[-1:]:
                    self._trial.foresee(list(filter(self._is_likely_claim, judgements)))
                yield from group

    def _is_likely_claim(self, judgement: Judgement) -> bool:
        was_run = all(judgement.runs.values())
        return was_run and self._decide(judgement)[0] in self._trial.to_confirm

    def _finish(self, judgement: Judgement) -> None:
        while not self._has_heard_enough(judgement):
            if not self._run_round([judgement]):
                return
        verdict = self._decide(judgement)
        if verdict[0] in PROVEN and self._trial.is_wary and not self._bench.keeps_tests_apart:
            if not self._run_twice_in_a_row(judgement):
                return
            verdict = self._decide(judgement)
        judgement.verdict, judgement.reason = verdict

    def _run_twice_in_a_row(self, judgement: Judgement) -> bool:
        """A test that flips a switch for its next run can keep in step with rounds of two."""
        runs = [run for _ in range(2) if (run := self._run(judgement, Side.BASE))]
        judgement.runs[Side.BASE] += runs
        return len(runs) == 2

    def _rerun_together(self, judgements: list[Judgement]) -> None:
        """One fork a round for all. A test that does anything new here may only have met another's
        state, so it starts over alone. That doubles a coin's chance, to 1 in 16,384."""
        tests = [judgement.test for judgement in judgements]
        rounds: dict[Side, list[list[Run]]] = {side: [] for side in Side}
        for _ in range(self._trial.rounds - 1):
            for side in _in_any_order():
                rounds[side].append(self._sides[side].run_quick(tests))
        for place, judgement in enumerate(judgements):
            runs = {s: [judgement.runs[s][0], *(each[place] for each in rounds[s])] for s in Side}
            if all(len({run.status for run in each}) == 1 for each in runs.values()):
                judgement.runs = runs

    def _has_heard_enough(self, judgement: Judgement) -> bool:
        first, done = judgement.first_runs, len(judgement.runs[Side.HEAD])
        if all(run.passed for run in first) or judgement.is_unsteady or _unusable(judgement):
            return True
        if judgement.chance is Chance.PER_RUN:
            return done >= max(self._trial.rounds, ROUNDS_AGAINST_A_SEEN_COIN - 1)
        return done >= (
            2 if any(run.status is Status.HUNG for run in first) else self._trial.rounds
        )

    def _run_round(self, judgements: list[Judgement], at_once: bool = False) -> bool:
        """False if time ran out."""

        def run_each(side: Side) -> bool:
            for judgement in judgements:
                if not (run := self._run(judgement, side)):
                    return False
                judgement.runs[side].append(run)
            return True

        return all(self._on_both_sides(run_each, at_once).values())

    def _run(self, judgement: Judgement, side: Side) -> Run | None:
        share = (self._trial.deadline - time.monotonic()) * _SHARE_OF_TIME_LEFT
        if share <= 0:
            return None
        run = self._sides[side].run(judgement, side, min(share, self._trial.limit))
        return None if run.status is Status.HUNG and share < self._trial.limit else run

    def _on_both_sides[T](self, work: Callable[[Side], T], at_once: bool) -> dict[Side, T]:
        sides = _in_any_order()
        results = self._threads.map(work, sides) if at_once else map(work, sides)
        return dict(zip(sides, results, strict=True))

    def _chance(self, judgement: Judgement, tree: Tree) -> Chance:
        key = tree, judgement.path
        if key not in self._chances:
            self._chances[key] = Chances(self._bench.survey, self._bench.watch, *key)
        return self._chances[key].of(judgement.test, judgement.runs[tree.code][0].features)

    def _decide(self, judgement: Judgement) -> tuple[Verdict, str]:
        first = {side: runs[0] for side, runs in judgement.runs.items()}
        base, head = first.values()
        if reason := _unusable(judgement):
            return Verdict.INCONCLUSIVE, reason
        if judgement.is_unsteady:
            return Verdict.FLAKY, "it both passed and failed on one commit"
        if base.passed and head.passed:
            return Verdict.NON_DISCRIMINATING, "it passes on both commits"
        if head.passed and self._evidence.only_misses_a_name(judgement.test, base):
            return Verdict.NEW_CODE, base.error
        if reason := self._evidence.against_failure(first):
            return Verdict.INCONCLUSIVE, reason
        if base.failed and head.failed:
            return _failing_on_both(head)
        on_import = [f for session in self._sides.values() for f in session.collection.features]
        if reason := self._evidence.against_proof(judgement.test, first, on_import):
            return Verdict.INCONCLUSIVE, reason
        if base.passed:
            return Verdict.PROVEN_CATCH, head.error or "it did not finish"
        return Verdict.PROVEN_FIX, base.error or "it did not finish"


def _is_quick(judgement: Judgement) -> bool:
    """Mainly by CPU time, or a busy machine would be given a fork for every run."""
    runs = judgement.first_runs
    return judgement.was_loaded and all(
        r.seconds < _QUICK and r.waited < _QUICK_LIMIT for r in runs
    )


def _in_any_order() -> list[Side]:
    """A fixed order could fall into step with process ids, or with a counter that a test keeps."""
    return SystemRandom().sample(list(Side), 2)


def _within(name: str, tests: list[str]) -> list[str]:
    return [test for test in tests if test == name or test.startswith((f"{name}::", f"{name}["))]


def _failing_on_both(head: Run) -> tuple[Verdict, str]:
    if head.status is Status.BROKEN:
        return Verdict.INCONCLUSIVE, f"it could not be set up: {head.error}"
    if head.status is Status.HUNG:
        return Verdict.INCONCLUSIVE, "on head it did not finish, and it may only be slow"
    return Verdict.REFUTED, head.error


def _unusable(judgement: Judgement) -> str:
    for side in reversed(Side):
        run = judgement.runs[side][0]
        if run.foreign:
            return f"{run.foreign[0]} was imported from outside the checkout of {side}"
        if not (run.passed or run.failed):
            return f"on {side}, {run.error or 'it was skipped'}"
    return ""

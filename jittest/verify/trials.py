"""Puts the chosen tests before the oracle, a few files at a time, within any time budget."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from jittest.change.sources import Side, Sources
from jittest.core.errors import CannotCheck
from jittest.core.progress import Progress
from jittest.execute import checkout
from jittest.execute.bench import BASE_WITH_NEW_TESTS, HEAD, Bench, Closed
from jittest.execute.lanes import Lane, Lanes
from jittest.execute.oracle import confirm, judge_warm
from jittest.execute.runs import Status
from jittest.execute.trial import ROUNDS_AGAINST_CHANCE, Judgement, Trial, Verdict
from jittest.execute.worker import WorkerDied
from jittest.verify.choice import Choice
from jittest.verify.early_round import EarlyRound
from jittest.verify.new_names import guarded_test_files

TREES = BASE_WITH_NEW_TESTS, HEAD

_WARM_SHARE = 0.7  # of the budget; the rest is for confirming what was found
_BATCH_BYTES = 8000
_TO_CLEAN_UP = 0.3  # seconds
_WORTH_MORE_LANES = 3.0  # seconds; each lane has two interpreters to start


class Trials:
    def __init__(self, bench: Bench, choice: Choice, deadline: float) -> None:
        self._bench, self._deadline, self._progress = bench, deadline - _TO_CLEAN_UP, Progress()
        self._trial = Trial(
            TREES,
            choice.names,
            rounds=max(bench.settings.reruns, ROUNDS_AGAINST_CHANCE),
            keep=choice.keep,
            deadline=_WARM_SHARE * deadline + (1 - _WARM_SHARE) * time.monotonic(),
            has_spare_core=bench.jobs > 1 and bench.keeps_tests_apart,
        )
        self._names = choice.by_file
        self._waiting = deque(_batches(bench.survey.sources[Side.HEAD], list(self._names)))
        self._judged = {path: list(map(Judgement, names)) for path, names in self._names.items()}

    def judge(self) -> list[Judgement]:
        with self._progress, Lanes(self._bench) as lanes:
            early = EarlyRound(self._bench, self._trial, lanes)
            guarded = guarded_test_files(self._bench.survey)
            checkout.lay_over(self._bench.folder(BASE_WITH_NEW_TESTS), guarded)
            with self._until_the_deadline():
                self._share_out(lanes, early)
            judgements = [each for judged in self._judged.values() for each in judged]
            for judgement in judgements if guarded else ():
                _doubt_if_unloaded(judgement)
            self._progress.show("Confirming in new interpreters")
            with self._until_the_deadline():
                confirm(self._bench, self._trial, judgements, early.run)
        return judgements

    def _share_out(self, lanes: Lanes, early: EarlyRound) -> None:
        jobs = [lanes.submit(partial(self._lead, early))]
        if wait(jobs, _WORTH_MORE_LANES).not_done and self._trial.has_spare_core:
            helpers = min(self._bench.jobs - 1, len(self._waiting))
            self._trial = replace(self._trial, has_spare_core=not helpers)
            jobs += [lanes.submit(self._work) for _ in range(helpers)]
        wait(jobs, return_when="FIRST_EXCEPTION")
        for job in sorted(jobs, key=lambda job: not job.done()):
            job.result()

    def _lead(self, early: EarlyRound, lane: Lane) -> None:
        if self._trial.has_spare_core:
            lane.wait_until_warm(*TREES)  # or the new interpreters would compile what these have
            early.begin()
            if len(self._waiting) == 1:  # then one hearing knows every claim
                self._trial = replace(self._trial, foresee=early.foresee)
        self._work(lane)

    def _work(self, lane: Lane) -> None:
        while time.monotonic() < self._trial.deadline:
            try:
                paths = self._waiting.popleft()
            except IndexError:
                return
            self._progress.show(f"Judging {paths[0]}")
            names = [name for path in paths for name in self._names[path]]
            judgements = judge_warm(lane, replace(self._trial, tests=names))
            for path in paths:
                self._judged[path] = [each for each in judgements if each.path == path]
                # Its neighbour may be what failed to load, or have the same name.
                if len(paths) > 1 and not all(each.was_loaded for each in self._judged[path]):
                    self._judged[path] = list(map(Judgement, self._names[path]))
                    self._waiting.append([path])

    @contextmanager
    def _until_the_deadline(self) -> Iterator[None]:
        """Halting the bench fails whatever is under way, which then stays unfinished."""
        left = min(self._deadline - time.monotonic(), threading.TIMEOUT_MAX)
        timer = threading.Timer(left, self._bench.halt)
        timer.start()
        try:
            yield
        except (Closed, WorkerDied, CannotCheck) as error:
            if time.monotonic() < self._deadline and isinstance(error, CannotCheck):
                raise
        finally:
            timer.cancel()


def _batches(sources: Sources, paths: list[str]) -> Iterator[list[str]]:
    """Small files share a collection, which costs more than their tests do."""
    sources.load(paths)
    batch, size = [], 0
    for path in paths:
        batch.append(path)
        size += len(sources.content(path))
        if size > _BATCH_BYTES or path == paths[-1]:
            yield batch
            batch, size = [], 0


def _doubt_if_unloaded(judgement: Judgement) -> None:
    """Without the guard on its imports, the file might have failed on base as well."""
    if judgement.verdict is Verdict.PROVEN_CATCH:
        head = judgement.runs[Side.HEAD][0]
        if head.status is Status.BROKEN and head.missing_name:
            judgement.verdict = Verdict.INCONCLUSIVE
            judgement.reason = f"it could not be set up: {head.error}"

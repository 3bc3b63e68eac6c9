"""The one judge of what a test proves.

A test is proven when the sides disagree in every one of several interleaved runs, each from fresh
state; when the evidence puts that down to changed code; and when new interpreters agree, with both
sides in one and the same folder.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from jittest.execute import checkout
from jittest.execute.afresh import NewInterpreters, Round
from jittest.execute.bench import Bench
from jittest.execute.chance import Chance
from jittest.execute.hearing import Hearing
from jittest.execute.lanes import Lane
from jittest.execute.trial import (
    ROUNDS_AGAINST_A_SEEN_COIN,
    UNFINISHED,
    Judgement,
    Trial,
    Verdict,
)
from jittest.execute.worker import WorkerDied

__all__ = ["Judgement", "Trial", "Verdict", "confirm", "judge", "judge_warm"]


def judge(lane: Lane, trial: Trial) -> list[Judgement]:
    judgements = judge_warm(lane, trial)
    confirm(lane.bench, trial, judgements)
    return judgements


def judge_warm(lane: Lane, trial: Trial) -> list[Judgement]:
    """The first half of `judge`, which lanes can share out. Nothing is proven before `confirm`."""
    lane.warm(*trial.trees)
    with _laid_over(lane.bench, trial), ExitStack() as stack:
        workers = {tree.code: stack.enter_context(lane.fork(tree)) for tree in trial.trees}
        hearing = Hearing(lane.bench, trial, workers, stack.enter_context(ThreadPoolExecutor(2)))
        judgements = [Judgement(test) for test in hearing.cases()]
        with suppress(WorkerDied):  # the bench was halted, and the rest stay unfinished
            hearing.hear(judgements)
    return judgements


def confirm(
    bench: Bench,
    trial: Trial,
    judgements: list[Judgement],
    first_round: Callable[[list[Judgement]], Round] | None = None,
) -> None:
    """Run what would be reported in new interpreters; `first_round` may have started some already.
    If this raises, whatever had not been confirmed by then is inconclusive."""
    claims = [(j, j.verdict, j.reason) for j in judgements if j.verdict in trial.to_confirm]
    for judgement, _, _ in claims:
        judgement.verdict, judgement.reason = Verdict.INCONCLUSIVE, UNFINISHED
    interpreter = 0
    while claims:
        interpreter += 1
        run, first_round = first_round or NewInterpreters(bench, trial, interpreter).run, None
        runs = run([judgement for judgement, _, _ in claims])
        for judgement, verdict, reason in claims:
            for side in runs:
                judgement.runs[side].append(runs[side][judgement.test])
            if judgement.is_unsteady:
                judgement.verdict = Verdict.FLAKY
                judgement.reason = "a new interpreter gave another result"
            elif interpreter == _new_interpreters_for(judgement):
                judgement.verdict, judgement.reason = verdict, reason
        claims = [claim for claim in claims if claim[0].verdict is Verdict.INCONCLUSIVE]


def _new_interpreters_for(judgement: Judgement) -> int:
    return ROUNDS_AGAINST_A_SEEN_COIN - 1 if judgement.chance is Chance.PER_INTERPRETER else 1


@contextmanager
def _laid_over(bench: Bench, trial: Trial) -> Iterator[None]:
    with ExitStack() as stack:
        for folder in map(bench.folder, trial.trees):
            checkout.lay_over(folder, trial.files)
            stack.callback(partial(checkout.lay_over, folder, dict.fromkeys(trial.files)))
        yield

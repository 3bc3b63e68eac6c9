"""What the oracle is asked, and what it answers."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from jittest.change.sources import Side
from jittest.execute.bench import Tree
from jittest.execute.chance import Chance
from jittest.execute.runs import Run, Status

# A coin-flip test disagrees the same way in n rounds with chance 2 / 4**n at most. With the round
# in new interpreters, seven warm ones bring that to 1 in 32,768.
ROUNDS_AGAINST_CHANCE = 7
# A fair coin that only one side flips falls the same way 14 times with chance 1 in 16,384.
ROUNDS_AGAINST_A_SEEN_COIN = 14

UNFINISHED = "there was no time to finish it"


class Verdict(StrEnum):
    PROVEN_CATCH = "proven_catch"
    PROVEN_FIX = "proven_fix"
    NEW_CODE = "new_code"
    NON_DISCRIMINATING = "non_discriminating"
    REFUTED = "refuted"
    FLAKY = "flaky"
    INCONCLUSIVE = "inconclusive"


PROVEN = (Verdict.PROVEN_CATCH, Verdict.PROVEN_FIX)


@dataclass
class Judgement:
    test: str
    verdict: Verdict = Verdict.INCONCLUSIVE
    reason: str = UNFINISHED
    runs: dict[Side, list[Run]] = field(default_factory=lambda: {side: [] for side in Side})
    chance: Chance = Chance.NONE

    @property
    def path(self) -> str:
        return self.test.partition("::")[0]

    @property
    def first_runs(self) -> list[Run]:
        return [runs[0] for runs in self.runs.values() if runs]

    @property
    def was_loaded(self) -> bool:
        """False if its file may have failed to import."""
        ordinary = (Status.PASSED, Status.FAILED, Status.SKIPPED)
        return all(run.status in ordinary for run in self.first_runs)

    @property
    def is_unsteady(self) -> bool:
        outcomes = ({(run.passed, run.failed) for run in runs} for runs in self.runs.values())
        return any(len(different) > 1 for different in outcomes)

    @property
    def passes_on_head(self) -> bool:
        return bool(self.runs[Side.HEAD]) and all(run.passed for run in self.runs[Side.HEAD])


@dataclass(frozen=True)
class Trial:
    """`files` are laid over both trees for the length of the trial; their paths must be new."""

    trees: tuple[Tree, Tree]
    tests: Sequence[str]
    files: Mapping[str, bytes] = field(default_factory=dict)
    rounds: int = ROUNDS_AGAINST_CHANCE
    limit: float = 30.0  # CPU seconds for one run of one test
    keep: Callable[[str], bool] = bool  # which of the cases in `tests` to judge
    deadline: float = math.inf  # for the warm rounds, by time.monotonic()
    has_spare_core: bool = False  # and the sides share nothing, so they can work at once
    # Told what will need confirming, unless it proves flaky, before the last rounds are run.
    foresee: Callable[[list[Judgement]], None] = lambda _: None

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(test.partition("::")[0] for test in self.tests))

    @property
    def to_confirm(self) -> tuple[Verdict, ...]:
        return (*PROVEN, Verdict.REFUTED) if self.is_wary else PROVEN

    @property
    def is_wary(self) -> bool:
        """Of tests that someone else wrote. Ours have been screened for chance as probes."""
        return self.rounds >= ROUNDS_AGAINST_CHANCE

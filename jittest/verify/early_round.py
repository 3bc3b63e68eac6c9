"""Gets the round in new interpreters under way on a spare core, while the warm rounds run."""

from concurrent.futures import Future

from jittest.execute.afresh import NewInterpreters, Round
from jittest.execute.bench import Bench
from jittest.execute.lanes import Lanes
from jittest.execute.trial import Judgement, Trial


class EarlyRound:
    def __init__(self, bench: Bench, trial: Trial, lanes: Lanes) -> None:
        self._bench, self._trial, self._lanes = bench, trial, lanes
        self._unused = NewInterpreters(bench, trial) if trial.has_spare_core else None
        self._under_way: dict[frozenset[str], Future[Round]] = {}

    def begin(self) -> None:
        if self._unused:
            self._unused.begin()

    def foresee(self, claims: list[Judgement]) -> None:
        if claims and (interpreters := self._unused):
            self._unused = None
            self._under_way[_tests(claims)] = self._lanes.submit(lambda _: interpreters.run(claims))

    def run(self, claims: list[Judgement]) -> Round:
        """Only the very same tests will do: importing another's file could sway these."""
        if foreseen := self._under_way.get(_tests(claims)):
            return foreseen.result()
        return (self._unused or NewInterpreters(self._bench, self._trial)).run(claims)


def _tests(claims: list[Judgement]) -> frozenset[str]:
    return frozenset(claim.test for claim in claims)

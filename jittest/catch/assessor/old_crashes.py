"""The ways in which base has been seen to crash. Refused input that meets one had two faults."""

from functools import cache

from jittest.catch.compare import Difference
from jittest.catch.facts import Fact, Observation
from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.worker.observe import HOLE


class OldCrashes:
    def __init__(self, survey: Survey) -> None:
        self._lines = cache(lambda side, path: survey.sources[side].text(path).split("\n"))
        self._seen: set[tuple[str, ...]] = set()

    def add(self, base: Observation) -> None:
        errors = (Fact.of(facts[HOLE]) for facts in base.steps if isinstance(facts[HOLE], list))
        self._seen.update(self._mark(error, Side.BASE) for error in errors if error.is_accident)

    def explain(self, difference: Difference) -> bool:
        """Only which of two bad arguments fails first has changed."""
        now = difference.now
        was_refused = difference.probe.is_made_up and not difference.was.is_result
        return was_refused and bool(now.site[0]) and self._mark(now, Side.HEAD) in self._seen

    def _mark(self, error: Fact, side: Side) -> tuple[str, ...]:
        """By the text of its line, since the change moves their numbers."""
        path, line = error.site
        written = self._lines(side, path)[line - 1 : line] if path else []
        return error.text, path, "".join(written).strip()

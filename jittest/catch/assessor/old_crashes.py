"""The ways in which base has been seen to crash. Input that meets one on head was bad already."""

from functools import cache

from jittest.catch.compare import Difference
from jittest.catch.facts import Fact, Observation
from jittest.catch.steps import Footing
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
        """Such as which of two bad arguments fails first. Good input that worked is never so."""
        probe, now = difference.probe, difference.now
        is_doubtful = probe.footing is not Footing.KNOWN or not difference.was.is_result
        is_located = now.is_accident and bool(now.site[0])
        return probe.is_made_up and is_doubtful and is_located and self._was_seen(now)

    def _was_seen(self, error: Fact) -> bool:
        return self._mark(error, Side.HEAD) in self._seen

    def _mark(self, error: Fact, side: Side) -> tuple[str, ...]:
        """By the text of its line, since the change moves their numbers."""
        path, line = error.site
        written = self._lines(side, path)[line - 1 : line] if path else []
        return error.text, error.message, path, "".join(written).strip()

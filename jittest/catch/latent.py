"""What fails on both commits. The change did not cause it, and nothing proves that it is a bug."""

from collections.abc import Hashable

from jittest.catch.facts import differ
from jittest.catch.probing import Outcome
from jittest.catch.steps import Footing, Source
from jittest.core.result import Json, Result, Section
from jittest.execute.watch import Watch, places_of
from jittest.worker.observe import HOLE

_MOST = 10


def claim_in(step: str) -> str | None:
    """What a model asserted, if the step stands for one of its assertions."""
    return step.removeprefix("bool(").removesuffix(")") if step.startswith("bool(") else None


class Latent:
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._found: dict[Hashable, Json] = {}

    def write_up(self, result: Result) -> None:
        found = sorted(self._found.values(), key=lambda item: item["source"] != Source.MODEL)
        result.data["latent"] = found[:_MOST]
        lines = [f"{item['path']}::{item['symbol']}: {item['failure']}" for item in found[:_MOST]]
        result.sections.append(Section("Fails on both commits (not proven)", lines or ["nothing"]))

    def hear(self, outcome: Outcome) -> None:
        probe, head = outcome.probe, outcome.head
        is_the_models = probe.source is Source.MODEL and not probe.depth
        if not head or not (is_the_models or (probe.footing is Footing.KNOWN and probe.depth < 2)):
            return
        for index, step in enumerate(probe.steps):
            fact, now = outcome.base.fact(index, HOLE), head.fact(index, HOLE)
            if not fact or not now or differ(fact, now):
                return
            claim = claim_in(step) if probe.has_claims else None
            if claim and fact.text == "False":
                self._add(outcome, claim, f"the model's assertion {claim} fails")
            elif not claim and fact.is_accident and fact.through:
                self._add(outcome, fact.text, f"{step} raises {fact}")

    def _add(self, outcome: Outcome, kind: str, failure: str) -> None:
        for edit in self._watch.edits_run(places_of(outcome.base.features))[:1]:
            symbol, probe = edit.target.symbol, outcome.probe
            entry = {"path": symbol.path, "symbol": symbol.qualified, "failure": failure}
            self._found.setdefault(
                (symbol, kind), entry | {"probe": probe.text, "source": probe.source}
            )

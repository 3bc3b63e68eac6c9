"""From a difference, or a test that broke, to a cause and a proven test. Runs on a lane."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from heapq import nlargest
from posixpath import dirname, join

from jittest.catch import gate
from jittest.catch.assessor.decide import Assessor
from jittest.catch.assessor.rules import Assessment, Rule
from jittest.catch.assessor.symptoms import first_look, is_empty, symptom
from jittest.catch.causes import Effect, among_the_usual, find_causes
from jittest.catch.compare import Difference, operands_of
from jittest.catch.facts import LONGEST_SHOWN, Form, Observation, differ
from jittest.catch.outside import risky_path
from jittest.catch.probing import LONGEST_PROBE, Outcome, Prober
from jittest.catch.set_order import is_set_order
from jittest.catch.steps import UNWRITABLE, Probe, is_import, is_observed, marker
from jittest.catch.tracing import Traced
from jittest.catch.writing.assertions import write_test
from jittest.catch.writing.excerpt import excerpt
from jittest.catch.writing.naming import snake_name
from jittest.catch.writing.shrink import shrink
from jittest.change.sources import Side
from jittest.change.targets import Edit
from jittest.core.result import Json, finding_id
from jittest.core.text import shorten_pair
from jittest.execute.bench import BASE, HEAD
from jittest.execute.lanes import Lane
from jittest.execute.oracle import Judgement, Trial, Verdict, judge
from jittest.execute.runs import Status, run_patched
from jittest.execute.watch import Watch, places_of
from jittest.worker.observe import HOLE

_LONGEST_TEST = 5.0  # CPU seconds
_MOST_REPEATS = 3


@dataclass(frozen=True)
class Lead:
    difference: Difference
    edits: tuple[Edit, ...]  # those that it ran, until its cause is known
    assessment: Assessment


@dataclass(frozen=True)
class Proof:
    id: str
    edits: tuple[Edit, ...]  # its cause
    assessment: Assessment
    test_path: str
    test_source: str
    was: str
    now: str
    difference: Difference | None = None


class Unproven(Exception):
    """Says at which step a lead came to nothing."""


class Investigator:
    def __init__(self, lane: Lane, prober: Prober, assessor: Assessor, shrink_until: float) -> None:
        self._lane, self._bench, self._prober = lane, lane.bench, prober
        self._assessor, self._shrink_until = assessor, shrink_until

    def explain(self, leads: Sequence[Lead], usual: Container[Edit] = ()) -> list[Lead]:
        """Those that happen again, each with its cause and its assessment."""
        steady = list(self._steady(leads))
        probes = {lead.difference.probe for lead in steady}
        unsteady = [lead for lead in leads if lead.difference.probe not in probes]
        for lead in nlargest(
            _MOST_REPEATS, unsteady, lambda lead: len(lead.difference.probe.steps)
        ):
            steady += self._steady(self._when_repeated(lead))
        suspects = {lead.difference: list(lead.edits) for lead in steady}
        causes = among_the_usual(self._bench, usual, suspects, self._undo)
        others = {found: edits for found, edits in suspects.items() if found not in causes}
        explained = []
        for difference, cause in (causes | find_causes(self._bench, others, self._undo)).items():
            if cause.edits and not is_set_order(difference, cause.edits):
                assess = partial(self._assessor.assess, difference, cause.uncleared)
                assessment = self._asking_witnesses(cause.uncleared, assess)
                nearest = _nearest(cause.edits, difference)
                explained.append(Lead(difference, tuple(nearest), assessment))
        return explained

    def prove(self, lead: Lead) -> Proof:
        lead = self._through_an_operand(lead)
        small = shrink(
            lead.difference, lambda probes: self._alike(lead, probes), self._shrink_until
        )
        shrunk = replace(lead, difference=small, edits=edits_of(self._bench.watch, small))
        # Shrinking can slide to another cause, lean on its batch, or cut what kept the test safe.
        with suppress(Unproven):
            for found in self.explain([shrunk]) if small is not lead.difference else ():
                if found.assessment.is_reported == lead.assessment.is_reported:
                    return self._write_and_judge(found)
        if not (again := self.explain([lead])):
            raise Unproven("the difference does not happen on its own")
        return self._write_and_judge(again[0])

    def _through_an_operand(self, lead: Lead) -> Lead:
        """That a comparison came out otherwise says less than its operands do."""
        probe, step = lead.difference.probe, lead.difference.step
        if not (operands := operands_of(probe.steps[step])):
            return lead
        opened = probe.with_steps([*probe.steps[:step], *operands])
        outcomes = self._prober.compare(self._lane, [opened], _limit([lead.difference]))
        found = [d for outcome in outcomes for d in outcome.differences if d.step >= step]
        explained = self.explain([replace(lead, difference=difference) for difference in found])
        return next((each for each in explained if each.edits == lead.edits), lead)

    def _write_and_judge(self, lead: Lead) -> Proof:
        difference, shown = lead.difference, lead.difference.narrowed()
        symbol = lead.edits[0].target.symbol
        try:
            name, source = write_test(difference, symbol, self._bench.python.has_pytest)
        except UNWRITABLE as error:
            raise Unproven(f"it cannot be written as a test: {error}") from None
        if problem := gate.objection(source):
            raise Unproven(f"the safety gate refused the test: {problem}")
        identity, path = self._identify(lead.edits, difference.probe.folder)
        judgement = self._judge(path, name, source)
        if any(run.status is Status.HUNG for run in judgement.runs[Side.HEAD]):
            raise Unproven("on head, the written test would never end")
        self._check_safety(judgement, source, difference)
        is_statement = shown.key == HOLE and not is_observed(shown.probe.steps[shown.step])
        was, now = (
            "fine" if is_statement and f.is_result else f.in_full for f in (shown.was, shown.now)
        )
        was, now = shorten_pair(was, now, LONGEST_SHOWN)
        return Proof(identity, lead.edits, lead.assessment, path, source, was, now, difference)

    def prove_broken(self, test: Traced, even_if_held_back: bool) -> Proof:
        """For one of base's own tests that fails on head's code."""
        assert test.on_other_side
        if not even_if_held_back and any(w.id == test.id for w in self._assessor.witnesses.tests):
            raise Unproven("the change says what this test should now expect")
        survey, (file, _, name) = self._bench.survey, test.id.partition("::")
        places = test.places | places_of(test.on_other_side.features)
        suspects = {test.id: self._bench.watch.suspects(places, test.on_other_side.error)}
        cause = find_causes(self._bench, suspects, partial(self._undo_under_test, test))[test.id]
        if not cause.edits:
            raise Unproven("no changed code causes the failure")
        old, new = (
            excerpt(s.text(file), s.module_or_empty(file), test.id) for s in survey.sources.values()
        )
        is_kept = old == new and all(w.id != test.id for w in self._assessor.witnesses.tests)
        is_kept &= not self._is_spared_on_head(test.id)
        assess = partial(self._assessor.assess_broken, test, old, cause.uncleared, is_kept)
        assessment = assess() if is_kept else self._asking_witnesses(cause.uncleared, assess)
        if not (assessment.is_reported or even_if_held_back):
            raise Unproven("it would not be shown")
        identity, path = self._identify(cause.edits, dirname(file))
        now = " ".join(self._judge(path, name, old).reason.split())
        return Proof(identity, tuple(cause.edits), assessment, path, old, "a pass", now)

    def _asking_witnesses(self, cause: list[Edit], assess: Callable[[], Assessment]) -> Assessment:
        """Each edit costs a run of the change's tests, so only until their word cannot matter."""
        assessment = assess()
        for edit in cause:
            if not assessment.is_reported and assessment.rule is not Rule.ANNOUNCED:
                break
            if self._assessor.witnesses.ask(self._lane, [edit]):
                assessment = assess()
        return assessment

    def _is_spared_on_head(self, test: str) -> bool:
        """It may be skipped from afar, or its data may be gone."""
        if not self._bench.survey.test_files:
            return False
        with self._lane.fork(HEAD) as worker:
            return not run_patched(worker, [test], [])[0].failed

    def _steady(self, leads: Sequence[Lead]) -> Iterator[Lead]:
        """Each side must do as it did: with another random seed, in another order, and with the
        same fixtures and data as the other."""
        if not (leads := leads[::-1]):
            return
        probes = [lead.difference.probe for lead in leads]
        limit = _limit([lead.difference for lead in leads])
        trees = BASE, self._lane.head_with_old_tests if self._prober.is_support_changed else HEAD
        base, head = (self._prober.observe(self._lane, t, probes, limit, seed=1) for t in trees)
        for lead, on_base, on_head in zip(leads, base, head, strict=False):
            found = lead.difference
            if (found.shown_by(on_base), found.shown_by(on_head)) == (found.was, found.now):
                # Fewer probes ran before it now, so a cache has hidden less of what it runs.
                yield replace(lead, difference=replace(found, head=on_head))

    def _when_repeated(self, lead: Lead) -> list[Lead]:
        """It may have met what an earlier probe left in a default, a class or a cache. Then it
        will meet what it leaves there itself."""
        probe = lead.difference.probe
        again = [step for step in probe.steps if not is_import(step) and not marker(step)]
        twice = probe.with_steps([*probe.steps, *again])
        outcomes = self._prober.compare(self._lane, [twice], _limit([lead.difference]))
        found = [
            d for outcome in outcomes for d in outcome.differences if d.step >= len(probe.steps)
        ]
        return [replace(lead, difference=difference) for difference in found[:1]]

    def _undo(self, patches: Sequence[Json], found: list[Difference]) -> Iterator[Effect]:
        probes = [difference.probe for difference in found]
        observed = self._prober.observe(self._lane, HEAD, probes, _limit(found), patches=patches)
        for difference, observation in zip(found, observed, strict=False):
            fact = difference.shown_by(observation)
            if fact and not differ(difference.was, fact) and not _broke(difference, observation):
                yield Effect.CURES
            else:
                yield Effect.NONE if fact == difference.now else Effect.ALTERS

    def _undo_under_test(self, test: Traced, patches: Sequence[Json], _: list[str]) -> list[Effect]:
        with self._lane.fork(self._lane.head_with_old_tests) as worker:
            (run,) = run_patched(worker, [test.id], patches)
        is_as_before = test.on_other_side and run.error == test.on_other_side.error
        return [Effect.CURES if run.passed else Effect.NONE if is_as_before else Effect.ALTERS]

    def _alike(self, lead: Lead, probes: list[Probe]) -> list[Difference | None]:
        def kind(found: Difference) -> object:
            errors = [fact.text for fact in (found.was, found.now) if fact.form is Form.RAISED]
            return first_look(found), symptom(found), errors

        def alike(outcome: Outcome) -> Difference | None:
            same = (d for d in outcome.differences if kind(d) == kind(lead.difference))
            found = next((d for d in same if _resembles(d, lead.difference)), None)
            watch = self._bench.watch
            suspects = [*edits_of(watch, found), *watch.acting_on_import] if found else []
            return found if lead.edits[0] in suspects else None

        return list(map(alike, self._prober.compare(self._lane, probes, _limit([lead.difference]))))

    def _identify(self, cause: Sequence[Edit], folder: str) -> tuple[str, str]:
        """The id stays through pushes that leave the edit alone, and through nothing else."""
        symbol = cause[0].target.symbol
        identity = finding_id(symbol.path, symbol.qualified, *map(cause[0].text, Side))
        return identity, join(folder, f"test_{snake_name(symbol)}_{identity[:6]}.py")

    def _judge(self, path: str, name: str, source: str) -> Judgement:
        files, rounds = {path: source.encode()}, self._bench.settings.reruns
        trial = Trial((BASE, HEAD), [f"{path}::{name}"], files, rounds, limit=_LONGEST_TEST)
        (judgement,) = judge(self._lane, trial)
        if judgement.verdict is not Verdict.PROVEN_CATCH:
            raise Unproven(f"the written test is {judgement.verdict}: {judgement.reason}")
        return judgement

    def _check_safety(self, judgement: Judgement, source: str, difference: Difference) -> None:
        routine = {*difference.base.routine_hazards, *difference.head.routine_hazards}
        root = self._bench.folder(HEAD) / self._bench.project
        text_of = self._bench.survey.sources[Side.HEAD].text
        for run in (run for runs in judgement.runs.values() for run in runs):
            if hazards := [hazard for hazard in run.hazards if hazard not in routine]:
                raise Unproven(f"the test is not safe unconfined: {hazards[0]}")
            # What happens on import happens under every test that the project has already.
            looks = {p: by for p, by in run.looked_at.items() if p not in run.looked_at_on_import}
            if path := risky_path(source, looks, root, text_of):
                raise Unproven(f"the test leads to the path {path}, outside tmp_path")


def edits_of(watch: Watch, difference: Difference) -> tuple[Edit, ...]:
    return tuple(watch.suspects(difference.places, difference.now.message))


def _broke(difference: Difference, undone: Observation) -> bool:
    """Undoing half of something can make it fail, and so come out empty for another reason."""
    sides = zip(difference.base.steps, difference.head.steps, undone.steps, strict=False)
    return is_empty(difference.was.text) and any(
        base[key] == head.get(key) != now.get(key) for base, head, now in sides for key in base
    )


def _resembles(found: Difference, wanted: Difference) -> bool:
    """Else shrinking slides to a difference that the same edit was meant to make."""
    is_echoed = not wanted.gist.words or not wanted.gist.words.isdisjoint(found.gist.words)
    if wanted.was.form is wanted.now.form is Form.RAISED:  # then the words are all that differs
        is_echoed = found.gist.words == wanted.gist.words
    return is_echoed and found.is_familiar >= wanted.is_familiar


def _nearest(cause: list[Edit], difference: Difference) -> list[Edit]:
    """An error may name the function that refused a call. What acted on import cannot be told
    apart by undoing it, but the probe may name its class."""
    if any(edit.target.symbol.function for edit in cause):
        error = difference.now.message
        return sorted(cause, key=lambda edit: f"{edit.target.symbol.qualified}() " not in error)
    words = set(re.findall(r"\w+", difference.probe.text))
    named = [e for e in cause if (e.target.symbol.owner or e.target.symbol.name) in words]
    return named or cause


def _limit(found: Sequence[Difference]) -> float:
    """Far more than base needs, but short enough to sit through a hang many times."""
    return min(LONGEST_PROBE, 0.04 + 20 * max((d.base.seconds for d in found), default=0))

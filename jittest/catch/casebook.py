"""Keeps the leads and proofs of a search, and decides which leads are worth a lane's time."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable
from dataclasses import replace

from jittest.catch.assessor.decide import Assessor
from jittest.catch.assessor.rules import ACCIDENTS, Assessment, Rule
from jittest.catch.assessor.symptoms import shows_behaviour
from jittest.catch.investigate import Lead, Proof, edits_of
from jittest.catch.leads import Leads
from jittest.catch.probing import Outcome
from jittest.catch.steps import Footing
from jittest.catch.tracing import Traced
from jittest.change.targets import Edit, Target
from jittest.core.result import Level
from jittest.execute.watch import Watch

_TESTS_OF_A_KIND = 3
_WAIT_FOR_BETTER = 1500  # probes; the first lead is often a contrived way to show a plain bug
_ATTEMPTS_ON_A_CAUSE = 8
_MOST_HELD_BACK = 5  # proving what will not be shown is only for the record
_MOST_BROKEN_TESTS = 30
_USUAL = 3  # leads with one cause
_WIDEST_CAUSE = 3  # targets; more than that are only the suspects of a cause that was not found


class Casebook:
    def __init__(self, watch: Watch, assessor: Assessor, targets: Collection[Target]) -> None:
        self._watch, self._assessor, self._targets = watch, assessor, targets
        self.leads = Leads()
        self._being_explained: list[Lead] = []
        self._explained: dict[Edit, list[Lead]] = defaultdict(list)
        self._explained_at: dict[Target, int] = {}
        self._outcomes = 0
        self._broken: list[Traced] = []
        self._broken_kinds: Counter[Hashable] = Counter()
        self._in_progress: set[Target] = set()
        self._attempts: Counter[tuple[Edit, bool]] = Counter()
        self._covered: set[Target] = set()  # each is part of the cause of a finding
        self._closed: set[Edit] = set()  # each causes a finding that needs no better test
        self.reported: dict[Edit, Proof] = {}
        self.broken_tests: dict[Target, Proof] = {}
        self.held_back: dict[Target, Proof] = {}
        self.differed: dict[Target, set[Rule]] = defaultdict(set)
        self._failures: dict[Target, str] = {}
        self.first_proof_at: float | None = None

    def is_settled(self, target: Target) -> bool:
        """The search need not go on for its sake."""
        return target in self._covered or target not in self._targets

    def is_open(self, edit: Edit) -> bool:
        """While the search goes on, it may yet give a finding of its own, or a plainer one."""
        return edit not in self._closed and edit.target in self._targets

    @property
    def has_open_leads(self) -> bool:
        provable = (lead for edit in self._explained for lead in self._provable(edit, True))
        waiting = any(lead.assessment.is_reported for lead in [*self._being_explained, *provable])
        return bool(self._in_progress) or waiting or self.leads.may_matter

    @property
    def has_room_to_hold_back(self) -> bool:
        return len(self.held_back) < _MOST_HELD_BACK

    @property
    def usual_causes(self) -> set[Edit]:
        return {edit for edit, leads in self._explained.items() if len(leads) >= _USUAL}

    def add_outcome(self, outcome: Outcome) -> None:
        self._outcomes += 1
        if not outcome.differences:
            return
        lines = self._watch.changed_places & outcome.differences[0].places
        for difference in outcome.differences:
            edits = edits_of(self._watch, difference)
            if any(map(self.is_open, edits)):
                self.leads.add(difference, edits, lines)

    def add_broken(self, tests: list[Traced]) -> None:
        for test in tests:
            kind = tuple(self._watch.edits_run(test.places))
            has_room = self._broken_kinds.total() < _MOST_BROKEN_TESTS
            if has_room and self._broken_kinds[kind] < _TESTS_OF_A_KIND:
                self._broken_kinds[kind] += 1
                self._broken.append(test)

    def next_broken(self) -> Traced | None:
        """One that the change rewrote is only for the record, so it comes last."""
        rewritten = {witness.id for witness in self._assessor.witnesses.tests}
        self._broken.sort(key=lambda test: test.id in rewritten)
        while self._broken:
            test = self._broken.pop(0)
            targets = [edit.target for edit in self._watch.edits_run(test.places)]
            if not targets or not all(target in self.broken_tests for target in targets):
                return test
        return None

    def next_to_explain(self) -> list[Lead]:
        self._being_explained = self.leads.take(
            lambda lead: any(map(self.is_open, lead.edits)), self._priority
        )
        return self._being_explained

    def add_explained(self, leads: list[Lead] | None) -> None:
        self._being_explained = []
        for lead in map(self._in_hindsight, leads or []):
            target = lead.edits[0].target
            self.differed[target].add(lead.assessment.rule)
            self._explained[lead.edits[0]].append(lead)
            if lead.assessment.is_reported:
                self._explained_at.setdefault(target, self._outcomes)

    def next_to_prove(self, reportable: bool, can_wait: bool = False) -> Lead | None:
        for edit, leads in self._explained.items():
            target, wanted = edit.target, self._provable(edit, reportable)
            if can_wait and self._outcomes < self._explained_at.get(target, 0) + _WAIT_FOR_BETTER:
                wanted = [lead for lead in wanted if _is_plain(lead)]
            if wanted and target not in self._in_progress:
                leads.remove(lead := min(wanted, key=self._priority))
                self._in_progress.add(target)
                self._attempts[edit, reportable] += 1
                return lead
        return None

    def _provable(self, edit: Edit, reportable: bool) -> list[Lead]:
        if reportable:
            is_due = self.is_open(edit) and self._attempts[edit, True] < _ATTEMPTS_ON_A_CAUSE
        else:
            is_listed = self.is_settled(edit.target) or edit.target in self.held_back
            is_due = self.has_room_to_hold_back and not is_listed
            is_due &= self._attempts[edit, False] < 2
        leads = self._explained[edit] if is_due else []
        alike = (lead for lead in leads if lead.assessment.is_reported == reportable)
        return [lead for lead in alike if self._adds_to_findings(lead)]

    def _adds_to_findings(self, lead: Lead | Proof) -> bool:
        """A target's further finding must be plain, and show something else for another cause."""
        assert lead.difference
        edit, gist = lead.edits[0], lead.difference.gist.in_brief
        others = [p.difference for e, p in self.reported.items() if e is not edit and p.difference]
        if _misses_a_name(lead) and any(other.now == lead.difference.now for other in others):
            return False
        if not self.is_settled(edit.target):
            return len(_targets_of(lead)) <= _WIDEST_CAUSE or not self._overlaps(lead)
        is_repeat = any(other.gist.in_brief == gist for other in others)
        is_distinct = edit in self.reported or not self._overlaps(lead)
        return _is_plain(lead) and is_distinct and not is_repeat

    def _overlaps(self, lead: Lead | Proof) -> bool:
        """A call that lacks a name never gets as far as what the rest of its cause does."""
        proofs = (
            p for p in self.reported.values() if _misses_a_name(lead) or not _misses_a_name(p)
        )
        return any(not set(proof.edits).isdisjoint(lead.edits) for proof in proofs)

    def close(self, lead: Lead, result: Proof | str | None) -> None:
        self._in_progress.discard(target := lead.edits[0].target)
        if isinstance(result, Proof):
            self.add_proof(result)
            if lead.assessment.is_reported:  # a closer look has held it back, or settled it
                self._explained_at.pop(target, None)
        elif lead.assessment.is_reported:
            self._failures[target] = result or "the test ended the interpreter"

    def _in_hindsight[Found: (Lead, Proof)](self, found: Found) -> Found:
        """By what the search has seen of base since, which a lane cannot know."""
        if found.difference and self._assessor.old_crashes.explain(found.difference):
            return replace(found, assessment=Assessment(Rule.CRASH_CHANGED))
        return found

    def add_proof(self, proof: Proof) -> None:
        proof = self._in_hindsight(proof)
        edit = proof.edits[0]
        self.differed[edit.target].add(proof.assessment.rule)
        if not proof.assessment.is_reported:
            self.held_back.setdefault(edit.target, proof)
            return
        if not proof.difference:
            if not self.is_settled(edit.target):
                self.broken_tests.setdefault(edit.target, proof)
        elif self.is_open(edit) and self._adds_to_findings(proof):
            cause = proof.edits if len(_targets_of(proof)) <= _WIDEST_CAUSE else (edit,)
            self._covered.update(each.target for each in cause)
            self.reported[edit] = proof
            if shows_behaviour(proof.difference, proof.edits):
                self._closed.update([edit] if _misses_a_name(proof) else cause)
        if self.reported or self.broken_tests:
            self.first_proof_at = self.first_proof_at or time.monotonic()

    def unproven(self) -> dict[Target, str]:
        """The targets without a finding for which there was a lead worth showing, and why."""
        waiting = {edit.target for edit in self._explained if self._provable(edit, True)}
        waiting |= self._in_progress | self._failures.keys()
        return {
            target: self._failures.get(target, "time ran out.")
            for target in self._explained_at
            if target in waiting and not self.is_settled(target) and target not in self.broken_tests
        }

    def findings(self, target: Target) -> list[Proof]:
        """A probe's test is the smaller, but a broken test of the project's own says more."""
        found = filter(None, map(self.reported.get, target.edits))
        proofs = list({proof.id: proof for proof in found}.values())  # twin edits share an id
        if not (broken := self.broken_tests.get(target)):
            return proofs
        same = next(
            (proof for proof in proofs if proof.id == broken.id), next(iter(proofs), broken)
        )
        others = [proof for proof in proofs if proof is not same]
        is_clear = same is not broken and same.assessment.rule is not Rule.ERROR_CHANGED
        return [replace(same, assessment=broken.assessment) if is_clear else broken, *others]

    def proofs(self, target: Target) -> list[Proof]:
        """Those to show, or failing that, one to hold back."""
        held_back = self.held_back.get(target)
        return self.findings(target) or ([held_back] if held_back else [])

    def _priority(self, lead: Lead) -> tuple[int, ...]:
        probe, level = lead.difference.probe, lead.assessment.ruling.level
        witnesses, features = self._assessor.witnesses, lead.difference.head.features
        is_excusable = lead.assessment.rule not in (*ACCIDENTS, Rule.INTERNALS_SHOWN)
        is_known = is_excusable and all(
            not self.is_open(e) or (witnesses.stating(e) and witnesses.are_followed(e, features))
            for e in lead.edits
        )
        size = len(probe.text) + 30 * len(lead.difference.key) + 50 * probe.depth
        return (
            level is None,
            is_known,
            not _is_plain(lead),
            probe.footing,
            level is not Level.ESCALATE,
            probe.is_made_up,
            size,
        )


def _is_plain(lead: Lead | Proof) -> bool:
    assert lead.difference
    is_about_an_error = lead.assessment.rule is Rule.ERROR_CHANGED
    is_natural = lead.difference.probe.footing is Footing.KNOWN
    return is_natural and shows_behaviour(lead.difference, lead.edits) and not is_about_an_error


def _misses_a_name(lead: Lead | Proof) -> bool:
    return lead.assessment.rule is Rule.NAME_REMOVED


def _targets_of(lead: Lead | Proof) -> set[Target]:
    return {edit.target for edit in lead.edits}

"""Weighs a difference and its cause against what the change says that it means to do."""

import ast
import re
from collections.abc import Sequence
from functools import cache

from jittest.catch import steps
from jittest.catch.assessor.definitions import follows_from_a_definition
from jittest.catch.assessor.messages import Claim, Messages, Statement
from jittest.catch.assessor.old_crashes import OldCrashes
from jittest.catch.assessor.rules import ACCIDENTS, RULINGS, Assessment, Rule
from jittest.catch.assessor.symptoms import first_look, internal_shown, is_empty, manner, symptom
from jittest.catch.assessor.witnesses import Witnesses
from jittest.catch.assessor.wording import is_wording
from jittest.catch.compare import Difference
from jittest.catch.facts import Form
from jittest.catch.knowledge.api import is_private
from jittest.catch.probing import Outcome
from jittest.catch.steps import Footing
from jittest.catch.tracing import Traced
from jittest.change.survey import Survey
from jittest.change.symbols import last_name
from jittest.change.targets import Edit, Kind
from jittest.change.users import is_kept_to_itself
from jittest.core.result import Level
from jittest.execute.watch import Watch

_ABOUT_SIZE = ("OverflowError", "MemoryError")  # a known kind of value can be absurdly large
_PATCHES = re.compile(r"\bmonkeypatch\.(set|del)attr\(|\bpatch(\.object\(|\(.\w+\.)")


class Assessor:
    def __init__(self, survey: Survey, watch: Watch) -> None:
        self._survey = survey
        self.messages = Messages(survey)
        self.witnesses = Witnesses(survey, watch)
        self.old_crashes = OldCrashes(survey)
        self._about = cache(self.messages.about)

    def hear(self, outcome: Outcome) -> None:
        self.old_crashes.add(outcome.base)
        self.witnesses.hear(outcome)

    def assess(self, difference: Difference, cause: Sequence[Edit]) -> Assessment:
        rule = first_look(difference)
        if not RULINGS[rule].level:
            return Assessment(rule)
        if rule is Rule.NAME_REMOVED and all(map(self._removes_a_helper, cause)):
            return Assessment(Rule.PRIVATE_ENTRY)
        if declared := follows_from_a_definition(difference, self._survey.targets):
            return declared
        if not self._is_beyond_excuse(difference, cause):
            if excuse := self._excuse(difference, cause):
                return excuse
        if rule in (Rule.VALUE_CHANGED, Rule.ERROR_CHANGED):
            if is_wording(difference, cause) or (_are_reprs(cause) and _is_gain(difference)):
                return Assessment(Rule.WORDING)
        if RULINGS[rule].level is Level.FLAG and self.messages.promise_no_change:
            return Assessment(Rule.REFACTOR_CHANGED_BEHAVIOUR)
        return Assessment(rule)

    def assess_broken(
        self, test: Traced, source: str, cause: Sequence[Edit], is_kept: bool
    ) -> Assessment:
        """A test that the change keeps as it is contradicts whatever else the change says."""
        broken = Assessment(Rule.BREAKS_A_TEST, f"({test.id})")
        if is_kept:
            return broken
        if test.on_other_side and test.on_other_side.missing_name:
            return Assessment(Rule.ANNOUNCED, "the tests that it removes")
        names = [edit.target.symbol.name for edit in cause]
        if all(map(is_private, names)) and any(name in source for name in names):
            return Assessment(Rule.PRIVATE_ENTRY)
        statements = [statement for edit in cause for statement in self._about(edit.target)]
        statements += [statement for edit in cause for statement in self.messages.describing(edit)]
        return self._stated(cause) or self._announced(statements) or broken

    def accounts_for(self, edit: Edit) -> bool:
        """Whether a difference that this edit causes would most likely be held back."""
        return bool(self.witnesses.stating(edit) or self._announced(self._about(edit.target)))

    def _removes_a_helper(self, edit: Edit) -> bool:
        old = edit.target.base
        return bool(old and not edit.target.head and is_kept_to_itself(self._survey, old))

    def _is_beyond_excuse(self, difference: Difference, cause: Sequence[Edit]) -> bool:
        """Nobody intends the edited code to crash on input that is known to be good, unless a test
        expects it. A crash or a long loop further on may only follow from an intended result, and
        a patch may only be out of date. Nor is an internal object meant to show, but in a repr."""
        if difference.probe.footing is not Footing.KNOWN:
            return False
        if shown := internal_shown(difference):
            return shown not in self.witnesses.internals and not _are_reprs(cause)
        if symptom(difference) not in ACCIDENTS:
            return False
        if (now := difference.now).text in _ABOUT_SIZE or _PATCHES.search(difference.probe.text):
            return False
        is_accepted = difference.was.is_result or self.witnesses.meet_on_base(difference.was.text)
        if is_accepted and now.refuses_a_value and difference.probe.is_made_up:
            return False  # we know only that its kind is good, and this is about the value
        if any(said.withdraws_support for edit in cause for said in self._about(edit.target)):
            return False
        if now.form is not Form.RAISED:
            return now.form is Form.CRASHED or difference.head.returns <= difference.base.returns
        symbols = [edit.target.symbol for edit in cause]
        is_its_own = any(
            f"{s.name}:{s.first_line}" in now.through if s.function else now.through
            for s in symbols
        )
        return is_its_own and not self.witnesses.expect(now.text)

    def _excuse(self, difference: Difference, cause: Sequence[Edit]) -> Assessment | None:
        is_doubtful = difference.probe.footing is not Footing.KNOWN or not difference.now.is_result
        if difference.was.form is Form.RAISED:
            is_doubtful |= self.witnesses.meet_on_base(difference.was.text)
        features = difference.head.features
        alike = [e for e in cause if is_doubtful or self.witnesses.are_followed(e, features)]
        excuses = (self._excuse_in_words(difference, edit) for edit in cause)
        return self._stated(alike) or next(filter(None, excuses), None)

    def _excuse_in_words(self, difference: Difference, edit: Edit) -> Assessment | None:
        rule, target = symptom(difference), edit.target
        if rule is Rule.NAME_REMOVED and (old := target.base):
            if "deprecat" in old.text.lower():
                return Assessment(Rule.ANNOUNCED, "an earlier deprecation warning")
            if target.kind is not Kind.MODIFIED and self.messages.mention(old.name):
                return Assessment(Rule.ANNOUNCED, "a message that names it")
        statements = self.messages.about(target, _names_used(difference))
        statements += self.messages.describing(edit, difference.gist.words)
        if RULINGS[rule].level is Level.FLAG and not self.witnesses.state_other_than(target):
            vague = self.messages.about_nothing_else()
            statements += [statement for statement in vague if statement.claim is Claim.ALTERS]
            statements += self.messages.speaking_of(manner(difference))
        return self._announced(statements, is_gain=_is_gain(difference) or not target.base)

    def _stated(self, cause: Sequence[Edit]) -> Assessment | None:
        witness = next(filter(None, map(self.witnesses.stating, cause)), None)
        return Assessment(Rule.STATED_BY_A_TEST, witness.id) if witness else None

    def _announced(self, statements: list[Statement], is_gain: bool = False) -> Assessment | None:
        excusing = {
            Claim.ALTERS: True,
            # Adding a feature is the usual way to break what worked, so that excuses no loss.
            Claim.ADDS: is_gain,
            # A change whose tests fail on base is about behaviour, whichever verb it uses.
            Claim.UNCLEAR: bool(self.witnesses.tests),
            Claim.UNCHANGED: False,
        }
        found = next((statement for statement in statements if excusing[statement.claim]), None)
        return Assessment(Rule.ANNOUNCED, found.quoted) if found else None


def _are_reprs(cause: Sequence[Edit]) -> bool:
    return all(edit.target.symbol.name == "__repr__" for edit in cause)


def _is_gain(difference: Difference) -> bool:
    """Base refused the input or made nothing of it, or head's text only has more in it."""
    was, now = difference.was, difference.now
    if was.form is Form.RAISED or was.text == "False" or is_empty(was.text):
        return True
    if was.form is Form.OBJECT:
        return was.text.endswith("Error")
    is_text = now.form is Form.VALUE and isinstance(was.value, str) and isinstance(now.value, str)
    return is_text and " " in was.text and _tokens(was.value) < _tokens(now.value)


def _tokens(text: str) -> set[str]:
    return set(re.findall(r"\w+|\S", text))


def _names_used(difference: Difference) -> list[str]:
    """What the last step calls and passes by name, and the attribute that differs."""
    nodes = list(ast.walk(steps.tree(difference.probe.steps[difference.step])))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    called = [name for name in map(last_name, calls) if name not in steps.PROVIDED]
    keywords = [keyword.arg for call in calls for keyword in call.keywords if keyword.arg]
    read = (node.attr for node in nodes if isinstance(node, ast.Attribute))
    return [*called, *keywords, difference.gist.attribute or next(read, "")]

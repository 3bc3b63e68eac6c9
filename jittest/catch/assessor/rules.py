"""Every verdict of the assessor, with its level, its confidence and its reason."""

from dataclasses import dataclass
from enum import StrEnum

from jittest.core.result import Level


class Rule(StrEnum):
    BREAKS_A_TEST = "breaks_a_test"
    NEW_CRASH = "new_crash"
    NEW_HANG = "new_hang"
    REJECTION_BECAME_CRASH = "rejection_became_crash"
    REJECTION_GONE = "rejection_gone"
    NAME_REMOVED = "name_removed"
    BOOLEAN_FLIPPED = "boolean_flipped"
    VALUE_GONE = "value_gone"
    INTERNALS_SHOWN = "internals_shown"
    REFACTOR_CHANGED_BEHAVIOUR = "refactor_changed_behaviour"
    NEW_REJECTION = "new_rejection"
    ERROR_CHANGED = "error_changed"
    VALUE_CHANGED = "value_changed"
    STATED_BY_A_TEST = "stated_by_a_test"
    ANNOUNCED = "announced"
    MODEL_READS_INTENT = "model_reads_intent"
    CRASH_CHANGED = "crash_changed"
    UNNATURAL_INPUT = "unnatural_input"
    PRIVATE_ENTRY = "private_entry"
    WORDING = "wording"


@dataclass(frozen=True)
class Ruling:
    level: Level | None  # None holds the difference back
    confidence: float  # that the decision is right; docs/benchmarks.md says where these come from
    reason: str


ACCIDENTS = (Rule.NEW_CRASH, Rule.NEW_HANG, Rule.REJECTION_BECAME_CRASH)

# For the rules that have decided too seldom to have a figure of their own.
_SHOWN, _HELD_BACK = 0.60, 0.97

RULINGS = {
    Rule.BREAKS_A_TEST: Ruling(Level.ESCALATE, _SHOWN, "a test that passes on base now fails"),
    Rule.NEW_CRASH: Ruling(Level.ESCALATE, 0.55, "a result became an accidental crash"),
    Rule.NEW_HANG: Ruling(Level.ESCALATE, _SHOWN, "it no longer finishes"),
    Rule.REJECTION_BECAME_CRASH: Ruling(
        Level.ESCALATE, _SHOWN, "a deliberate error became a crash"
    ),
    Rule.REJECTION_GONE: Ruling(Level.ESCALATE, _SHOWN, "a deliberate rejection is gone"),
    Rule.NAME_REMOVED: Ruling(Level.ESCALATE, _SHOWN, "a public name is gone without notice"),
    Rule.BOOLEAN_FLIPPED: Ruling(Level.ESCALATE, _SHOWN, "a boolean flipped"),
    Rule.VALUE_GONE: Ruling(Level.ESCALATE, _SHOWN, "a value became empty or None"),
    Rule.INTERNALS_SHOWN: Ruling(Level.ESCALATE, _SHOWN, "text now shows an internal object"),
    Rule.REFACTOR_CHANGED_BEHAVIOUR: Ruling(Level.ESCALATE, _SHOWN, "the title promises no change"),
    Rule.NEW_REJECTION: Ruling(Level.FLAG, _SHOWN, "input that worked is now rejected"),
    Rule.ERROR_CHANGED: Ruling(Level.FLAG, _SHOWN, "it fails with another error"),
    Rule.VALUE_CHANGED: Ruling(Level.FLAG, 0.66, "no test or message explains the new result"),
    Rule.STATED_BY_A_TEST: Ruling(None, 0.97, "it has the same cause as the change's own test"),
    Rule.ANNOUNCED: Ruling(None, 0.92, "the change announces it in"),
    Rule.MODEL_READS_INTENT: Ruling(None, _HELD_BACK, "a model reads it as intended by the words"),
    Rule.CRASH_CHANGED: Ruling(None, 0.95, "base crashes by accident on such input"),
    Rule.UNNATURAL_INPUT: Ruling(
        None, _HELD_BACK, "nothing shows that a caller would give this input"
    ),
    Rule.PRIVATE_ENTRY: Ruling(None, _HELD_BACK, "it shows only through private names"),
    Rule.WORDING: Ruling(None, _HELD_BACK, "only wording changed"),
}


@dataclass(frozen=True)
class Assessment:
    rule: Rule
    evidence: str = ""

    @property
    def ruling(self) -> Ruling:
        return RULINGS[self.rule]

    @property
    def is_reported(self) -> bool:
        return self.ruling.level is not None

    @property
    def reason(self) -> str:
        return f"{self.ruling.reason} {self.evidence}".rstrip()

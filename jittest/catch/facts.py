"""What a probe did on one side, and whether two of its facts are the same to a caller."""

import ast
import math
import re
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

from jittest.core.text import shorten
from jittest.execute.watch import Place, places_of
from jittest.worker.observe import ADDRESS, OPAQUE, PRINTED, PRINTED_TO_STDERR, PROBE_MODULE, Facts

_WHERE, _SOMEWHERE = re.compile(r"at 0x[0-9a-f]+>"), "at 0x_>"  # how a default repr ends
# Addresses, our own folders and our own module differ between any two runs, or in a written test.
# A pickle holds private state.
_UNSTEADY = re.compile(
    rf"{ADDRESS}|id=\\?'\d{{8}}|jittest-scratch-|{PROBE_MODULE}|<locals>"
    r"|^b.\\x80\\x0[2-5]"
)
_BEHAVES_AS_PLAIN = ("OrderedDict", "Counter")
_TOLERANCE = 1e-9
LONGEST_SHOWN = 160  # characters


@dataclass
class Observation:
    steps: list[Facts] = field(default_factory=list)
    hung: bool = False
    crashed: bool = False
    hazards: list[str] = field(default_factory=list)
    routine_hazards: list[str] = field(default_factory=list)  # of fixtures
    features: list[int] = field(default_factory=list)
    hints: list[tuple[int, str]] = field(default_factory=list)
    objects: list[tuple[int, str, str]] = field(default_factory=list)
    results: int = 0
    returns: int = 0
    seconds: float = 0.0

    @property
    def is_usable(self) -> bool:
        return bool(self.steps) and not (self.hung or self.crashed or self.hazards)

    @cached_property
    def places(self) -> set[Place]:
        return places_of(self.features)

    def fact(self, step: int, key: str) -> Fact | None:
        if self.crashed or (self.hung and step >= len(self.steps)):
            return Fact(Form.CRASHED if self.crashed else Form.HUNG)
        facts = self.steps[step] if step < len(self.steps) else {}
        found = facts.get(key, "''" if facts and key in (PRINTED, PRINTED_TO_STDERR) else None)
        return None if found is None else Fact.of(found)


class Form(Enum):
    VALUE = auto()
    OBJECT = auto()
    RAISED = auto()
    HUNG = auto()
    CRASHED = auto()


@dataclass(frozen=True)
class Fact:
    form: Form
    text: str = ""  # a value's source, or the name of a type
    module: str | None = None
    ancestors: tuple[str, ...] = ()
    message: str = ""
    is_deliberate: bool = False
    through: frozenset[str] = field(default=frozenset(), compare=False)  # the project's functions
    site: tuple[str, int] = field(default=("", 0), compare=False)  # where the last of those was

    @classmethod
    def of(cls, stored: Any) -> Fact:
        if isinstance(stored, list):
            name, module, ancestors, message, is_deliberate, through, (path, line) = stored
            message = "" if _UNSTEADY.search(message) else message
            return cls(
                Form.RAISED,
                name,
                module,
                tuple(ancestors),
                message,
                is_deliberate,
                frozenset(through),
                (path, line),
            )
        if stored[0] == OPAQUE:
            return cls(Form.OBJECT, stored[1:])
        return cls(Form.VALUE, _WHERE.sub(_SOMEWHERE, stored))

    @property
    def value(self) -> Any:
        return ast.literal_eval(self.text)

    @property
    def is_result(self) -> bool:
        return self.form in (Form.VALUE, Form.OBJECT)

    @property
    def is_text(self) -> bool:
        return self.form is Form.VALUE and self.text[-1] in "'\""

    @property
    def is_steady(self) -> bool:
        return not _UNSTEADY.search(self.text)

    @property
    def is_accident(self) -> bool:
        return self.form is Form.RAISED and not self.is_deliberate

    @property
    def refuses_a_value(self) -> bool:
        """As the standard library does, which has a bare LookupError for an unknown encoding."""
        return "ValueError" in (self.text, *self.ancestors) or self.text == "LookupError"

    def __str__(self) -> str:
        return shorten(self.in_full, LONGEST_SHOWN)

    @property
    def in_full(self) -> str:
        match self.form:
            case Form.VALUE:
                return self.text
            case Form.OBJECT:
                return f"{'an' if self.text[0] in 'AEIOUaeiou' else 'a'} {self.text}"
            case Form.RAISED:
                return f"{self.text}({self.message!r})" if self.message else self.text
        return "a hang" if self.form is Form.HUNG else "a crash of the interpreter"


def differ(was: Fact, now: Fact) -> bool:
    if was == now or not was.is_steady or not (now.is_steady or _SOMEWHERE in now.text):
        return False
    match was.form, now.form:
        case Form.VALUE, Form.VALUE:
            old, new = was.value, now.value
            is_retyped = type(old) is not type(new) and isinstance(old, int | float)
            return is_retyped or not is_same(old, new)
        case Form.RAISED, Form.RAISED:
            if was.text != now.text:
                return was.text not in now.ancestors
            are_its_own = was.is_deliberate and now.is_deliberate
            return are_its_own and bool(was.message and now.message) and was.message != now.message
        case Form.OBJECT, Form.OBJECT:
            return _is_named_type(was.text) and _is_named_type(now.text)
        case Form.OBJECT, Form.VALUE:
            return _is_named_type(was.text) or not isinstance(now.value, list | tuple | dict | set)
        case Form.VALUE, Form.OBJECT:
            return now.text not in (*_BEHAVES_AS_PLAIN, "defaultdict")
    return True


def _is_named_type(name: str) -> bool:
    """Not one of the many kinds of iterator and container that callers take as they come."""
    return name[0].isupper() and name not in _BEHAVES_AS_PLAIN


def is_same(old: Any, new: Any) -> bool:
    if {type(old), type(new)} in ({float}, {int, float}):
        return math.isclose(old, new, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE**2)
    if type(old) is type(new) and isinstance(old, list | tuple):
        return len(old) == len(new) and all(map(is_same, old, new, strict=False))
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(is_same(old[key], new[key]) for key in old)
    return bool(old == new)

"""What a difference is, from its input and its outcome alone."""

import ast
import re
from collections.abc import Sequence
from functools import lru_cache

from jittest.catch import steps
from jittest.catch.assessor.rules import RULINGS, Rule
from jittest.catch.compare import Difference
from jittest.catch.facts import Form
from jittest.catch.knowledge.api import is_private
from jittest.catch.steps import Footing
from jittest.change.symbols import last_name
from jittest.change.targets import Edit
from jittest.worker.observe import HOLE

# Rejecting strange input is a feature, so here strange input is the right input.
_ABOUT_REJECTION = (Rule.REJECTION_BECAME_CRASH, Rule.REJECTION_GONE)
_SLIPS = ("NameError", "UnboundLocalError")  # no input is so bad as to deserve one of these
_SHOWS_INSIDES = re.compile(
    r"(vars|hash|sys\.getsizeof|gc\.\w+)\(.*\)$|.*\.__(dict|[gs]etstate|reduce|reduce_ex)__"
    r"|.*(?<![\w.])dir\("  # whatever is made of it changes with each new name
)
_SPACE = re.compile(r"\s|\\[nrt]")  # in source text
_TOKEN = re.compile(r"\\.|[\w.]+|\S")
# What str() makes of an object with no text of its own, and of a marker for "no value".
_INTERNAL = re.compile(r"(?<= )at 0x|\b(Sentinel|_[A-Z][a-z]\w+)\.\w+")
_BRINGS_ITS_OWN = re.compile(rf"\bobject\(\)|{_INTERNAL.pattern}")
_MISSING = re.compile(r"cannot import name|No module named|has no attribute|unexpected keyword")


def symptom(difference: Difference) -> Rule:
    """What kind of difference it is, whatever its input and its cause."""
    was, now = difference.was, difference.now
    if was.is_accident:
        is_slip = now.text in _SLIPS and was.text not in _SLIPS
        return Rule.REJECTION_BECAME_CRASH if is_slip else Rule.CRASH_CHANGED
    if now.form in (Form.HUNG, Form.CRASHED):
        return Rule.NEW_HANG if now.form is Form.HUNG else Rule.NEW_CRASH
    if now.is_accident and _is_about_a_name_in_the_probe(difference):
        return Rule.NAME_REMOVED
    if was.form is Form.RAISED:
        if now.is_result:
            return Rule.REJECTION_GONE
        is_crash = now.is_accident and now.text != was.text
        return Rule.REJECTION_BECAME_CRASH if is_crash else Rule.ERROR_CHANGED
    if now.form is Form.RAISED:
        return Rule.NEW_CRASH if now.is_accident else Rule.NEW_REJECTION
    if {was.text, now.text} == {"True", "False"}:
        return Rule.BOOLEAN_FLIPPED
    if internal_shown(difference):
        return Rule.INTERNALS_SHOWN
    return Rule.VALUE_GONE if is_empty(now.text) and not is_empty(was.text) else Rule.VALUE_CHANGED


def internal_shown(difference: Difference) -> str:
    """The part of head's text that is no text for people, if base's had none."""
    was, now = difference.was, difference.now
    found = _INTERNAL.search(now.text) if was.is_text and now.is_text else None
    is_asked_for = found and _BRINGS_ITS_OWN.search(difference.probe.text)
    return found[0] if found and not (is_asked_for or _INTERNAL.search(was.text)) else ""


def first_look(difference: Difference) -> Rule:
    """What can be told without knowing the cause."""
    rule = symptom(difference)
    if RULINGS[rule].level and _follows_an_accident(difference):
        return Rule.CRASH_CHANGED
    if RULINGS[rule].level and _is_private(difference):
        return Rule.PRIVATE_ENTRY
    # Python's own way to refuse a value of the wrong kind is as good as another of Python's.
    is_still_refused = difference.was.module == "builtins" and difference.now.text == "TypeError"
    is_about_rejection = rule in _ABOUT_REJECTION and not is_still_refused
    if RULINGS[rule].level and difference.probe.is_odd and not is_about_rejection:
        return Rule.UNNATURAL_INPUT
    is_misuse = rule is Rule.NEW_CRASH and difference.now.text in ("TypeError", "AttributeError")
    return Rule.UNNATURAL_INPUT if is_misuse and difference.probe.footing is Footing.BLIND else rule


def shows_behaviour(difference: Difference, cause: Sequence[Edit]) -> bool:
    """More than an attribute that nobody reads, or a copy of one that the edited code sets."""
    if not difference.is_familiar or len({edit.target for edit in cause}) > 1:
        return difference.is_familiar
    names = re.findall(r"[^\W\d]\w*", difference.narrowed().key.rpartition(HOLE)[2])[-1:]
    return not any(f"self.{name} = " in cause[0].target.symbol.text for name in names)


def manner(difference: Difference) -> str:
    """A word for all that differs between two values, if there is one."""
    old, new = difference.was.text, difference.now.text
    if difference.was.form is difference.now.form is Form.VALUE:
        if old.lower() == new.lower():
            return "case"
        if _SPACE.sub("", old) == _SPACE.sub("", new):
            return "whitespace"
        if sorted(_TOKEN.findall(old)) == sorted(_TOKEN.findall(new)):
            return "order"
    return ""


def _follows_an_accident(difference: Difference) -> bool:
    """What a crash leaves behind is nobody's promise."""
    earlier = (difference.base.fact(step, HOLE) for step in range(difference.step))
    return any(fact and fact.is_accident for fact in earlier)


def is_empty(source: str) -> bool:
    return source in ("None", "''", "b''", "[]", "()", "{}", "set()")


def _is_about_a_name_in_the_probe(difference: Difference) -> bool:
    message = difference.now.message
    if not _MISSING.search(message) or message.startswith("'NoneType'"):
        return False
    quoted = re.findall(r"'([\w.]+)'", message)
    name = quoted[0 if "import name" in message else -1] if quoted else "?"
    step = difference.probe.steps[difference.step]
    if steps.is_import(step) or "patch" in step:
        return bool(re.search(rf"\b{re.escape(name)}\b", step))
    nodes = ast.walk(steps.tree(step))
    return any(name in (getattr(node, "attr", ""), getattr(node, "arg", "")) for node in nodes)


def _is_private(difference: Difference) -> bool:
    """The probe imports or calls something private, or its last step looks at something that is."""
    *earlier, last = difference.probe.steps[: difference.step + 1]
    own = {
        name for step in earlier if not steps.is_import(step) for name in steps.names(step).binds
    }
    used = set(re.findall(r"\w+", " ".join(filter(steps.is_import, [*earlier, last]))))
    used.update(*(_named(step, ast.Call) for step in [*earlier, last]), _named(last, ast.Attribute))
    used |= set(re.findall(r"[.'](_\w+)'", last)) if "patch" in last else set()
    sources = [step for step in earlier if steps.assigned_name(step) in steps.names(last).reads]
    values = [last, *(step.partition(" = ")[2] for step in sources)]
    is_inside = difference.probe.is_internal or any(map(_SHOWS_INSIDES.match, values))
    return is_inside or any(map(is_private, used - own - {"_", "_replace", "_asdict"}))


@lru_cache(maxsize=1 << 12)
def _named(step: str, kind: type[ast.expr]) -> frozenset[str]:
    is_simple = isinstance(statement := steps.tree(step), ast.Expr | ast.Assign)
    nodes = ast.walk(statement) if is_simple else ()
    return frozenset(last_name(node) for node in nodes if isinstance(node, kind))

"""Tells a reworded message from a changed result."""

import re
from collections.abc import Sequence

from jittest.catch.compare import Difference
from jittest.catch.facts import Form
from jittest.change.sources import Side
from jittest.change.targets import Edit

_STRING = re.compile(r"""f?('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")""")


def is_wording(difference: Difference, cause: Sequence[Edit]) -> bool:
    """Prose changed, and the words that came and went are ones that the edit rewrote."""
    old, new = (fact.message or fact.text for fact in (difference.was, difference.now))
    is_message = difference.was.form is Form.RAISED and difference.was.text == difference.now.text
    if not (is_message or len(re.findall(r"[a-z]{2,} [a-z]{2,} ?", old, re.IGNORECASE)) > 1):
        return False
    before, after = ("\n".join(edit.text(side) for edit in cause) for side in Side)
    if _without_strings(before) == _without_strings(after):
        return True
    changed = _words(old) ^ _words(new)
    return bool(changed) and changed <= _words(_strings(before)) ^ _words(_strings(after))


def _without_strings(code: str) -> str:
    """Keeps those with no space in them, which are keys and options rather than prose."""
    return _STRING.sub(lambda found: "" if " " in found[0] else found[0], code)


def _strings(code: str) -> str:
    return " ".join(_STRING.findall(code))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[A-Za-z]{2,}", text.replace("\\n", " ")))

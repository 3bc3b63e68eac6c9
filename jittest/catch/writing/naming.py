"""Names a written test after what it shows."""

import ast
import re
from collections.abc import Iterator

from jittest.catch import steps
from jittest.catch.assessor.symptoms import is_empty, manner
from jittest.catch.compare import Difference
from jittest.catch.facts import Fact, Form
from jittest.change.symbols import Symbol
from jittest.core.text import count


def name_for(difference: Difference, subject: Symbol) -> str:
    was, now = difference.was, difference.now
    if was.is_result and steps.is_import(difference.probe.steps[difference.step]):
        claim = "can_be_imported"
    elif was.form is Form.RAISED:
        claim = "error_message" if was.text == now.text else f"raises_{was.text}"
    elif now.form is Form.RAISED:
        claim = f"does_not_raise_{now.text}"
    elif not now.is_result:
        claim = "finishes"
    else:
        claim = _claim_about_value(difference)
    condition = next(_conditions(difference, subject), "")
    return "_".join(filter(None, ["test", snake_name(subject), _snake(claim), condition]))


def _claim_about_value(difference: Difference) -> str:
    was, gist = difference.was.text, difference.gist
    if was in ("True", "False", "None"):
        return f"{gist.attribute} is {was}"
    if is_empty(was):
        return f"{gist.attribute} is empty"
    if way := manner(difference):
        return f"{gist.attribute} keeps {way}"
    if re.fullmatch(r"'?\w{1,16}'?", was) and not difference.key.startswith("len("):
        return f"{gist.attribute} is {was}" if gist.attribute else f"gives {was}"
    if 0 < len(gist.lost) < 3:
        return f"keeps {_most_telling(gist.lost)}"
    if 0 < len(gist.gained) < 3:
        return f"adds no {_most_telling(gist.gained)}"
    if (size := _size(difference.was)) and size != _size(difference.now):
        return f"{gist.attribute} has {count(size, 'item')}"
    return gist.attribute or "result"


def _size(fact: Fact) -> int:
    is_collection = fact.form is Form.VALUE and fact.text[0] in "[({"
    return len(fact.value) if is_collection else 0


def _most_telling(words: frozenset[str]) -> str:
    return max(sorted(words), key=len)[:20]


def _conditions(difference: Difference, subject: Symbol) -> Iterator[str]:
    """What sets the input apart, preferring an option that the changed code mentions."""
    written = difference.probe.steps[: difference.step + 1]
    nodes = (node for step in written for node in ast.walk(steps.tree(step)))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    keywords = [keyword for call in calls for keyword in call.keywords if keyword.arg]
    for keyword in sorted(keywords, key=lambda word: word.arg not in subject.mentions)[:1]:
        if keyword.arg in subject.mentions or f"{keyword.arg}=" in written[-1]:
            yield f"with_{'empty_' * _is_empty(keyword.value)}{keyword.arg}"
    if any(_is_empty(argument) for call in calls for argument in call.args):
        yield "on_empty_input"


def _is_empty(node: ast.AST) -> bool:
    return isinstance(node, ast.expr) and ast.unparse(node) in ("''", "b''", "[]", "()", "{}")


def snake_name(symbol: Symbol) -> str:
    is_vague = symbol.name.endswith("__") or not symbol.name.isidentifier() or len(symbol.name) < 12
    return _snake(symbol.qualified if is_vague else symbol.name) or "module"


def _snake(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
    return re.sub(r"[\W_]+", "_", spaced, flags=re.ASCII).strip("_")

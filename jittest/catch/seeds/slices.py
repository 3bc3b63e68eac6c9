"""Cuts a long scenario into small probes, each with just what one observation needs."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from jittest.catch import steps
from jittest.catch.seeds.flatten import Line
from jittest.change.symbols import last_name

Preamble = Callable[[list[str]], list[str]]  # free names, to the steps that bind them

_MOST_SLICES = 30
_LONGEST_WHOLE = 16  # steps
_LONGEST_TEXT = 10_000
_MOST_FINAL_LOOKS = 3
_MAKES_TEXT = re.compile(r"dump|encode|serial|format|render|sign|quote|^(to_?)?(str|json|bytes)")
_TEXT = "as_text"


def scenarios(lines: Sequence[Line], preamble: Preamble) -> Iterator[tuple[str, ...]]:
    lines = [line for line in lines if steps.is_valid(line.step)]
    observed = [index for index, line in enumerate(lines) if steps.is_observed(line.step)]
    parts = [_slice(lines, index) for index in _spread(observed, _MOST_SLICES)]
    if len(lines) <= _LONGEST_WHOLE:
        whole = (_variable_behind(line.step) or line.step for line in lines)
        parts.append(_without_repeated_looks(whole))  # its calls may depend on each other
    for part in dict.fromkeys(map(tuple, parts)):
        if complete := _completed(list(part), preamble):
            yield complete


def _without_repeated_looks(whole: Iterable[str]) -> list[str]:
    runs = ([*run] for _, run in groupby(whole))
    return [step for run in runs for step in (run[:1] if run[0].isidentifier() else run)]


def _spread(items: list[int], most: int) -> list[int]:
    return items if len(items) <= most else [items[i * len(items) // most] for i in range(most)]


def _slice(lines: Sequence[Line], end: int) -> list[str]:
    last = lines[end].step
    if re_read := _variable_behind(last):
        last = re_read  # observing the object covers its attributes
    kept, needed = [last], set(steps.names(last).reads)
    imported = {
        n for line in lines if steps.is_import(line.step) for n in steps.names(line.step).binds
    }
    variables = {n for line in lines for n in steps.names(line.step).binds} - imported
    for step, was_asserted in reversed(lines[:end]):
        reads, binds = steps.names(step)
        # A call may change an object that is needed, or, if it names none, something global.
        has_effect = (
            not was_asserted and not steps.assigned_name(step) and not steps.is_import(step)
        )
        is_related = bool(reads & needed & variables) or not (reads & variables or binds)
        if binds & needed or steps.marker(step) or (has_effect and is_related):
            kept.append(step)
            needed = (needed - binds) | reads
    return kept[::-1]


def _variable_behind(step: str) -> str | None:
    match steps.tree(step):
        case ast.Expr(ast.Attribute(ast.Name(name))):
            return name
    return None


def _with_text_named(whole: list[str]) -> list[str]:
    """The text within `loads(dumps(x))` can be varied only once a variable shows what it is."""
    if not whole or not steps.is_observed(last := whole[-1]) or _TEXT in "".join(whole):
        return whole
    for node in ast.walk(step := steps.fresh_tree(last)):
        match node:
            case ast.Call(_, [ast.Call() as inner, *_]) if last_name(node) not in steps.PROVIDED:
                can_go_first = steps.names_in(inner).reads <= steps.names(last).reads
                if can_go_first and _MAKES_TEXT.search(last_name(inner)):
                    node.args[0] = ast.Name(_TEXT)
                    return [*whole[:-1], f"{_TEXT} = {ast.unparse(inner)}", ast.unparse(step)]
    return whole


def _completed(body: list[str], preamble: Preamble) -> tuple[str, ...] | None:
    whole = [*preamble(steps.free(body)), *body]
    missing = set(steps.unbound(whole))
    # Such as the exception that a test caught in order to look at it.
    whole = [s for s in whole if not (steps.is_observed(s) and missing & steps.names(s).reads)]
    for index in reversed(range(len(whole))):
        node = steps.tree(whole[index])
        if isinstance(node, ast.Assign) and (
            steps.is_literal(node.value) or isinstance(node.value, ast.Name)
        ):
            whole = steps.inlined(whole, index) or whole
    whole = _with_text_named(steps.without_unused(whole))
    made = [n for s in whole if (n := steps.assigned_name(s)) and not steps.marker(s)]
    whole += [name for name in dict.fromkeys(made[-_MOST_FINAL_LOOKS:]) if name not in whole[-3:]]
    is_usable = any(map(steps.is_observed, whole)) and sum(map(len, whole)) < _LONGEST_TEXT
    return tuple(whole) if is_usable else None

"""Makes a probe as small as it can be while it shows the same difference."""

import ast
import re
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

from jittest.catch import steps
from jittest.catch.compare import Difference
from jittest.catch.steps import Probe
from jittest.catch.vary.slots import Located, Slot, located
from jittest.worker.probes import ENTER, FIXTURE, LEAVE

Steps = Sequence[str]
Attempt = Callable[[list[Probe]], list[Difference | None]]  # each probe's like difference, if any

_AT_ONCE = 16
_MOST_ATTEMPTS = 700
_SHORT_ENOUGH = 16  # characters of a string; below this, cutting only makes it unnatural
_SMALL_ENOUGH = 9999  # and a smaller number may be a year


def shrink(difference: Difference, attempt: Attempt, until: float) -> Difference:
    """The first cuts are the large ones, and are made however late it is."""
    tried = {difference.probe.steps}
    best = difference
    while len(tried) == 1 or (len(tried) < _MOST_ATTEMPTS and time.monotonic() < until):
        smaller = (tuple(found) for found in _smaller(best) if _is_whole(found))
        batch = list(dict.fromkeys(islice((s for s in smaller if s not in tried), _AT_ONCE)))
        if not batch:
            break
        tried.update(batch)
        found = filter(None, attempt([best.probe.with_steps(candidate) for candidate in batch]))
        best = min([best, *found], key=_size)
    return best


def _size(difference: Difference) -> int:
    return len(difference.probe.text) + 20 * len(difference.probe.steps)


def _is_whole(candidate: Steps) -> bool:
    return bool(candidate) and all(map(steps.is_valid, candidate)) and not steps.unbound(candidate)


def _smaller(difference: Difference) -> Iterator[Steps]:
    """Large cuts first."""
    whole, last = list(difference.probe.steps), difference.step
    yield _needed_by_last(whole[: last + 1])
    yield whole[: last + 1]
    if isinstance(final := steps.tree(whole[last]), ast.Assign):
        yield [*whole[:last], ast.unparse(final.value)]
    match getattr(final, "value", None):
        case ast.Compare(first, _, rest) | ast.Tuple([first, *rest]) | ast.List([first, *rest]):
            yield from ([*whole[:last], ast.unparse(part)] for part in [first, *rest])
    yield from _without_one_line_helpers(whole)
    for index in reversed(range(len(whole) - 1)):
        yield _pruned(_without(whole, index))
        if steps.assigned_name(whole[index]) and steps.marker(whole[index]) != FIXTURE:
            yield [*whole[:index], whole[index].partition(" = ")[2], *whole[index + 1 :]]
    for index in range(len(whole) - 1):
        if (joined := steps.inlined(whole, index)) and max(map(len, joined[index:])) < 70:
            yield joined
    yield from _without_aliases(whole)
    yield from _with_filled_dicts(whole)
    for cuts in (_statements_cut, _expressions_cut):
        for index, step in enumerate(whole):
            for cut in cuts(step):
                if steps.is_valid(cut):
                    yield _pruned([*whole[:index], cut, *whole[index + 1 :]])


def _without_aliases(whole: list[str]) -> Iterator[Steps]:
    for index, step in enumerate(whole):
        match steps.tree(step):
            case ast.Assign([ast.Name(alias)], ast.Name() as original):
                later = map(steps.fresh_tree, whole[index + 1 :])
                renamed = (steps.substituted(node, {alias: original}) for node in later)
                yield [*whole[:index], *map(ast.unparse, renamed)]


def _with_filled_dicts(whole: list[str]) -> Iterator[Steps]:
    """An item that is set straight after the dict was made, written into its display."""
    for index, pair in enumerate(pairwise(whole)):
        match tuple(map(steps.tree, pair)):
            case (
                ast.Assign([ast.Name(name)], ast.Dict(keys, values)),
                ast.Assign([ast.Subscript(ast.Name(filled), key)], value),
            ) if name == filled:
                display = ast.unparse(ast.Dict([*keys, key], [*values, value]))
                yield [*whole[:index], f"{name} = {display}", *whole[index + 2 :]]


def _without_one_line_helpers(whole: list[str]) -> Iterator[Steps]:
    """A lambda or a function that only returns something, written out where it is called."""
    for step in whole[:-1]:
        match steps.fresh_tree(step):
            case ast.Assign([ast.Name(name)], ast.Lambda(declared, result)) | ast.FunctionDef(
                name, declared, [ast.Return(ast.expr() as result)], []
            ) if "f'" not in step:
                names = [argument.arg for argument in declared.args]
                yield _pruned(
                    [_written_out(other, name, names, result) for other in whole if other != step]
                )


def _written_out(step: str, helper: str, parameters: list[str], result: ast.expr) -> str:
    for slot in located(step).slots:
        match slot.node:
            case ast.Call(ast.Name(name), given, []) if name == helper and len(given) == len(
                parameters
            ):
                body = steps.fresh_tree(ast.unparse(result))
                filled = steps.substituted(body, dict(zip(parameters, given, strict=True)))
                return located(step).with_source(slot, ast.unparse(filled))
    return step


def _without(whole: list[str], index: int) -> list[str]:
    """A block's closing goes with its opening."""
    dropped, depth = {index}, 0
    for later in range(index, len(whole)) if steps.marker(whole[index]) == ENTER else ():
        depth += {ENTER: 1, LEAVE: -1}.get(steps.marker(whole[later]) or "", 0)
        if not depth:
            dropped.add(later)
            break
    return [step for position, step in enumerate(whole) if position not in dropped]


def _pruned(whole: list[str]) -> list[str]:
    """Without the definitions and imports that nothing reads any more."""
    read = {name for step in whole for name in steps.names(step).reads}
    unread = [
        step
        for step in whole[:-1]
        if step.startswith(("def ", "class ")) and not read & steps.names(step).binds
    ]
    return steps.without_unused([step for step in whole if step not in unread])


def _needed_by_last(whole: list[str]) -> list[str]:
    kept, needed = [whole[-1]], set(steps.names(whole[-1]).reads)
    for step in reversed(whole[:-1]):
        if steps.names(step).binds & needed:
            kept.append(step)
            needed |= steps.names(step).reads
    return kept[::-1]


def _statements_cut(step: str) -> Iterator[str]:
    """A definition less one of its statements or decorators, or a branch in place of its `if`."""
    for number, node in enumerate(ast.walk(steps.tree(step)) if "\n" in step else ()):
        for part in ("body", "decorator_list"):
            listed = getattr(node, part, None)
            for index in range(len(listed)) if isinstance(listed, list) else ():
                copy = steps.fresh_tree(step)
                items = getattr(next(islice(ast.walk(copy), number, None)), part)
                is_only = part == "body" and len(items) == 1
                items[index : index + 1] = [ast.Pass()] if is_only else []
                yield ast.unparse(copy)


def _expressions_cut(step: str) -> Iterator[str]:
    text = located(step)
    for slot in text.slots:
        for smaller in _smaller_expressions(text, slot):
            yield text.with_source(slot, smaller)
    for node in ast.walk(steps.tree(step)) if "f'" not in step and 'f"' not in step else ():
        if isinstance(node, ast.expr) and (plain := _said_plainly(node)):
            start, end = text.span(node)
            yield step[:start] + plain + step[end:]


def _said_plainly(node: ast.expr) -> str | None:
    """What is left of a loop, a template or a stretched value once less of it is needed."""
    match node:
        case ast.Subscript(ast.Tuple([only]) | ast.List([only]), ast.Constant(0)):
            return ast.unparse(only)
        case ast.Subscript(ast.Dict([ast.expr() as key], [only]), read) if ast.compare(key, read):
            return ast.unparse(only)
        case ast.BinOp(ast.Constant(str(start)), ast.Add(), ast.Constant(str(end))):
            return repr(start + end)
        case ast.BinOp(repeated, ast.Mult(), ast.Constant(int(times))) if times > 1:
            return ast.unparse(repeated) + f" * {times // 10}" * (times >= 20)
        case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name))]):
            return f"{ast.unparse(owner)}.{name}"
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format"), [], []):
            return repr(text)
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "strip"), [], []):
            return repr(text.strip())
        case ast.BinOp(ast.Constant(str(text)), ast.Mod(), ast.Constant(value)):
            return repr(text.replace("%s", str(value)))
    return None


def _smaller_expressions(text: Located, slot: Slot) -> Iterator[str]:
    node = slot.node
    match node:
        case ast.Call(function, arguments):
            given = text.arguments(node)
            for index, argument in enumerate(arguments):
                if isinstance(argument, ast.Starred) and hasattr(argument.value, "elts"):
                    spread = [
                        *given[:index],
                        *map(text.source, argument.value.elts),
                        *given[index + 1 :],
                    ]
                    yield f"{text.source(function)}({', '.join(spread)})"
            for index in range(max(len(arguments) - 1, 0), len(given)):
                yield text.call_without(node, index)
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            for kept in _parts(items):
                if kept or not isinstance(node, ast.Set):
                    yield ast.unparse(type(node)(kept))
        case ast.Dict(keys, values):
            for pairs in _parts(list(zip(keys, values, strict=True))):
                yield ast.unparse(
                    ast.Dict([key for key, _ in pairs], [value for _, value in pairs])
                )
        case ast.Constant(str(value) | bytes(value)):
            yield from _shorter_strings(value)
        case ast.Constant(int(value)) if abs(value) > _SMALL_ENOUGH:
            yield from ("1", "10", "100")


def _parts[Item](items: list[Item]) -> Iterator[list[Item]]:
    """Each half, and then the whole less ever smaller runs."""
    size = max(len(items) // 2, 1)
    while items and size:
        for start in islice(range(0, len(items), size), 12):
            yield items[:start] + items[start + size :]
        size //= 2


def _shorter_strings(value: str | bytes) -> Iterator[str]:
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    shorter = [re.sub(r"[^\x20-\x7e\n]", "", text), text.strip()]
    if len(text) > _SHORT_ENOUGH:
        for pieces in (
            text.splitlines(keepends=True),
            re.findall(r"\S+\s*", text),
            re.findall(r"\w+|\W", text),
        ):
            shorter += map("".join, _parts(pieces) if len(pieces) > 1 else [])
    for candidate in dict.fromkeys(shorter):
        if candidate != text:
            yield repr(candidate.encode("latin-1") if isinstance(value, bytes) else candidate)

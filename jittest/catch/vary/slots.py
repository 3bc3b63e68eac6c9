"""The places in a probe's source that can be varied, so that a variation is one cut and paste."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from jittest.catch import steps
from jittest.change.symbols import last_name
from jittest.worker.probes import ENTER, FIXTURE

# Their strings name code, and varying one only breaks the scaffolding.
_SCAFFOLDING = (FIXTURE, "patch", "object", "setattr", "delattr", "importorskip", "sleep")
_DISPLAYS = (ast.List, ast.Tuple, ast.Set, ast.Dict)
_LEFT_WHOLE = (*steps.FORMATTED, ast.Assert, ast.arguments)


@dataclass(frozen=True)
class Role:
    """What a value is passed as."""

    callee: str = ""
    where: int | str = ""  # a position or keyword; without a callee, a key or attribute
    is_nested: bool = False  # it is inside the value that has this role


@dataclass(frozen=True)
class Slot:
    start: int
    end: int
    node: ast.expr
    role: Role


class Located:
    """A step, with the offset in its text of each node."""

    def __init__(self, step: str) -> None:
        self.text = step
        self._lines = step.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self.slots = [] if steps.is_import(step) else list(self._slots(steps.tree(step), Role()))

    def span(self, node: ast.expr | ast.keyword) -> tuple[int, int]:
        end = self._offset(node.end_lineno or 1, node.end_col_offset or 0)
        return self._offset(node.lineno, node.col_offset), end

    def source(self, node: ast.expr | ast.keyword) -> str:
        return self.text[slice(*self.span(node))]

    def arguments(self, call: ast.Call) -> list[str]:
        return [*map(self.source, call.args), *map(self.source, call.keywords)]

    def call_without(self, call: ast.Call, position: int) -> str:
        kept = (text for at, text in enumerate(self.arguments(call)) if at != position)
        return f"{self.source(call.func)}({', '.join(kept)})"

    def with_source(self, slot: Slot, source: str) -> str:
        return self.text[: slot.start] + source + self.text[slot.end :]

    def _offset(self, line: int, column_in_bytes: int) -> int:
        text = self._lines[line - 1]
        column = (
            column_in_bytes if text.isascii() else len(text.encode()[:column_in_bytes].decode())
        )
        return self._starts[line - 1] + column

    def _slots(self, node: ast.AST, role: Role) -> Iterator[Slot]:
        if isinstance(node, ast.Call) and self.source(node).startswith(("self.", "super().")):
            return  # a test's stand-in at its own work: varying that only breaks the stand-in
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        is_value = isinstance(node, (ast.Constant, ast.Call, *_DISPLAYS)) or _is_negative(node)
        is_argument = role != Role() and not role.is_nested and not isinstance(node, ast.Starred)
        if isinstance(node, ast.expr) and is_read and (is_value or is_argument):
            if last_name(node) not in (ENTER, FIXTURE):
                yield Slot(*self.span(node), node, role)
        if not isinstance(node, _LEFT_WHOLE) and not _is_negative(node):
            for child, child_role in _children(node, role):
                yield from self._slots(child, child_role)


def _children(node: ast.AST, role: Role) -> Iterator[tuple[ast.AST, Role]]:
    nested = Role(role.callee, role.where, is_nested=True) if role != Role() else role
    match node:
        case ast.Call(function, arguments, keywords):
            callee = last_name(node)
            yield function, Role()
            for position, argument in enumerate(arguments):
                if callee == ENTER:
                    yield argument, Role()
                elif callee not in _SCAFFOLDING:
                    yield argument, Role(callee, position)
            yield from ((word.value, Role(callee, word.arg or "")) for word in keywords)
        case ast.Dict(keys, values):
            for key, value in zip(keys, values, strict=True):
                name = getattr(key, "value", None)
                yield from [(key, nested)] if key else []
                yield value, Role("", name) if isinstance(name, str) and name else nested
        case ast.Assign([target], value):
            yield target, Role()
            yield value, Role("", last_name(target))
        case ast.Expr(ast.Constant()):
            return  # a docstring
        case _:
            inner = nested if isinstance(node, _DISPLAYS) else Role()
            yield from ((child, inner) for child in ast.iter_child_nodes(node))


def _is_negative(node: ast.AST) -> bool:
    is_minus = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)
    return is_minus and isinstance(getattr(node, "operand", None), ast.Constant)


located = lru_cache(maxsize=1 << 12)(Located)

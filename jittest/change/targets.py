"""Which symbols a change touches, and the edits that it makes to each."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from enum import StrEnum
from functools import cached_property

from jittest.change.diff import FileDiff
from jittest.change.sources import Side, Sources
from jittest.change.symbols import LOOSE_STATEMENTS, Row, Symbol, symbols_of
from jittest.core.errors import CannotCheck

_MAX_DEPTH = 300
_SIMILAR_ENOUGH_FOR_A_RENAME = 0.75
_TYPING_MODULES = ("typing", "typing_extensions", "collections.abc", "__future__")


class Kind(StrEnum):
    MODIFIED = "modified"
    MOVED = "moved"
    RENAMED = "renamed"
    DELETED = "deleted"
    NEW = "new"


@dataclass(eq=False)
class Edit:
    """Neighbouring changed statements: the smallest thing that can be named as a cause."""

    target: Target = field(repr=False)
    removed: list[Row]
    added: list[Row]
    position: int  # of `added` among the rows of head

    def rows(self, side: Side) -> list[Row]:
        return self.removed if side is Side.BASE else self.added

    def text(self, side: Side) -> str:
        return "\n".join(row.text for row in self.rows(side))


@dataclass(eq=False)
class Target:
    base: Symbol | None
    head: Symbol | None

    def on(self, side: Side) -> Symbol | None:
        return self.base if side is Side.BASE else self.head

    @property
    def symbol(self) -> Symbol:
        symbol = self.head or self.base
        assert symbol
        return symbol

    @property
    def kind(self) -> Kind:
        if not self.base or not self.head:
            return Kind.NEW if self.head else Kind.DELETED
        if self.base.name != self.head.name:
            return Kind.RENAMED
        is_in_place = (self.base.path, self.base.owner) == (self.head.path, self.head.owner)
        return Kind.MODIFIED if is_in_place else Kind.MOVED

    @cached_property
    def edits(self) -> list[Edit]:
        old, new = (symbol.rows if symbol else [] for symbol in (self.base, self.head))
        matcher = SequenceMatcher(
            None, [r.text for r in old], [r.text for r in new], autojunk=False
        )
        edits = [
            Edit(self, old[old_start:old_end], new[start:end], start)
            for action, old_start, old_end, start, end in matcher.get_opcodes()
            if action != "equal"
        ]
        # Moved as it was: its callers may still have lost it.
        return edits or [Edit(self, old[:1], new[:1], 0)]


def find_targets(files: list[FileDiff], sources: Mapping[Side, Sources]) -> list[Target]:
    for side in Side:
        sources[side].load(path for f in files for path in (f.old_path, f.new_path) if path)
    changed = [target for file in files for target in _changed_symbols(file, sources)]
    gone = [target.base for target in changed if target.base and not target.head]
    new = [target.head for target in changed if target.head and not target.base]
    targets = [target for target in changed if target.base and target.head]
    for symbol in gone:
        successor = _successor(symbol, new)
        if successor:
            new.remove(successor)
        targets.append(Target(symbol, successor))
    return targets + [Target(None, symbol) for symbol in new]


def _path(file: FileDiff, side: Side) -> str | None:
    return file.old_path if side is Side.BASE else file.new_path


def _changed_symbols(file: FileDiff, sources: Mapping[Side, Sources]) -> Iterator[Target]:
    old, new = (_symbols(sources[side], _path(file, side), side) for side in Side)
    # Not by the diff's hunks: an attribute can hide those, and they can align across functions.
    old_lines, new_lines = (sources[side].content(file.path).splitlines() for side in Side)
    for key in old | new:
        base, head = old.get(key), new.get(key)
        if base and head and base.path == head.path:
            is_touched = base.as_written(old_lines) != head.as_written(new_lines)
            if is_touched and _differ(base, head):
                yield Target(base, head)
        elif not _is_import(base or head):
            _check_depth(base, head)
            yield Target(base, head)


def _symbols(sources: Sources, path: str | None, side: Side) -> dict[str, Symbol]:
    try:
        return symbols_of(sources.module(path), path) if path else {}
    except SyntaxError as error:
        if side is Side.BASE:  # the change repairs it, and nothing in it worked before
            return {}
        raise CannotCheck(
            f"{path}:{error.lineno or 1}: {error.msg}.",
            f"Mend it, run jittest with a newer Python if it needs one, or add {path} to `ignore`.",
        ) from None


def _check_depth(*symbols: Symbol | None) -> None:
    for symbol in filter(None, symbols):
        level: list[ast.AST] = [*symbol.nodes]
        for _ in range(_MAX_DEPTH):
            if not (level := [child for node in level for child in ast.iter_child_nodes(node)]):
                break
        else:
            raise CannotCheck(
                f"{symbol.path}:{symbol.line}: {symbol.qualified} is nested deeper than the limit "
                f"of {_MAX_DEPTH} levels, where each elif or operator in a chain is one.",
                f"Split it up, or add {symbol.path} to `ignore`.",
            )


def _differ(base: Symbol, head: Symbol) -> bool:
    _check_depth(base, head)
    if base.has_the_syntax_of(head):
        return False
    if all(getattr(node, "module", "") in _TYPING_MODULES for node in base.nodes + head.nodes):
        return False
    return base.text != head.text


def _is_import(symbol: Symbol | None) -> bool:
    """One that comes or goes shows in the code that uses it. A package's own are its API."""
    if symbol is None or not isinstance(node := symbol.nodes[0], ast.Import | ast.ImportFrom):
        return False
    is_exported = symbol.path.endswith("__init__.py") and not symbol.name.startswith("_")
    return not (is_exported and isinstance(node, ast.ImportFrom) and node.level)


def _successor(gone: Symbol, new: list[Symbol]) -> Symbol | None:
    alike = [symbol for symbol in new if bool(symbol.function) == bool(gone.function)]
    if gone.name == LOOSE_STATEMENTS:
        return next((symbol for symbol in alike if symbol.text == gone.text), None)
    namesakes = [symbol for symbol in alike if symbol.name == gone.name]
    if moved := next((symbol for symbol in namesakes if symbol.owner == gone.owner), None):
        return moved
    neighbours = [symbol for symbol in alike if symbol.path == gone.path and symbol.function]
    scores = {symbol: _similarity(gone, symbol) for symbol in [*namesakes, *neighbours]}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] >= _SIMILAR_ENOUGH_FOR_A_RENAME else None


def _similarity(one: Symbol, other: Symbol) -> float:
    old, new = ({row.text.replace(s.name, "") for row in s.rows} for s in (one, other))
    return 2 * len(old & new) / (len(old) + len(new))

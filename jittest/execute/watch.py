"""Which code workers instrument, and which edits a run's features show to have run."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.change.symbols import Symbol
from jittest.change.targets import Edit, Kind, Target
from jittest.change.users import direct_users, functions_using
from jittest.core.result import Json
from jittest.worker.recorder import FILE_SHIFT, LINE_SHIFT

Place = int  # a side, a file and a line: a feature without its lower bits

_MOST_TARGETS_WITH_CALLERS = 30


@dataclass
class Reach:
    """The places that tell how near a run came to one edit."""

    changed: set[Place] = field(default_factory=set)
    inside: set[Place] = field(default_factory=set)  # every line of the functions that hold those
    near: set[Place] = field(default_factory=set)  # entries of their callers


@dataclass
class _File:
    number: int
    functions: set[int] = field(default_factory=set)
    targets: set[int] = field(default_factory=set)
    focus: set[int] = field(default_factory=set)


class Watch:
    def __init__(self, survey: Survey, targets: list[Target], with_callers: bool = False) -> None:
        self._survey = survey
        self._files: dict[tuple[Side, str], _File] = {}
        self.reach: dict[Edit, Reach] = {e: Reach() for target in targets for e in target.edits}
        self.related: dict[Target, list[Symbol]] = defaultdict(list)  # users or callers, on base
        for rank, target in enumerate(targets):
            for side in Side:
                self._add(target, side, with_callers and rank < _MOST_TARGETS_WITH_CALLERS)
        self._edits_at: dict[Place, list[Edit]] = defaultdict(list)
        for edit, reach in self.reach.items():
            for place in reach.changed:
                self._edits_at[place].append(edit)
        self._inside = {place for reach in self.reach.values() for place in reach.inside}
        self._inside |= {
            self.place(side, symbol.path, 0)
            for target in targets
            for side in Side
            if (symbol := target.on(side)) and not symbol.function
        }
        self._gone = [e for e in self.reach if e.target.kind not in (Kind.MODIFIED, Kind.NEW)]
        self._new = [e for e in self.reach if e.target.kind is Kind.NEW]
        self.run_on_import: set[Place] = set()
        self.acting_on_import: list[Edit] = []
        self.has_new_members = any(not target.base and target.symbol.owner for target in targets)
        self.changed_places = frozenset(self._edits_at)

    def for_worker(self, side: Side) -> list[Json]:
        return [
            {name: sorted(v) if isinstance(v, set) else v for name, v in vars(file).items()}
            | {"path": path, "parts": self._parts(side, path, file.functions)}
            for (file_side, path), file in self._files.items()
            if file_side is side
        ]

    def _parts(self, side: Side, path: str, lines: set[int]) -> list[tuple[int, int]]:
        """The first and last line of each top-level statement that holds one of these."""
        statements = self._survey.sources[side].module_or_empty(path).body
        ends = [0, *(node.end_lineno or 0 for node in statements)]
        spans = ((before + 1, last) for before, last in pairwise(ends))
        return [(first, last) for first, last in spans if any(first <= n <= last for n in lines)]

    def place(self, side: Side, path: str, line: int) -> Place:
        """Line 0 is the import of the file."""
        return (self._file(side, path).number << (FILE_SHIFT - LINE_SHIFT)) + line

    def edits_run(self, places: set[Place]) -> list[Edit]:
        at = sorted(places & self.changed_places)
        return list(dict.fromkeys(edit for place in at for edit in self._edits_at[place]))

    def suspects(self, places: set[Place], error: str) -> list[Edit]:
        """The edits that ran, whose name is missed or that refused a call; failing those, any that
        acted on import."""
        missed = [e for e in self._gone if e.target.base and f"'{e.target.base.name}'" in error]
        missed += [e for e in self._new if f"{e.target.symbol.qualified}() " in error]
        return list(dict.fromkeys([*missed, *self.edits_run(places)])) or self.acting_on_import

    def note_import(self, places: set[Place]) -> None:
        """Constants and decorators do their work before any test begins."""
        self.run_on_import = places
        ran = self.edits_run(places)
        self.acting_on_import = [
            edit
            for edit in self.reach
            if edit in ran or (edit.target.base and not edit.target.symbol.function)
        ]

    def ran_changed_code(self, places: set[Place]) -> bool:
        """Counts any line of a changed function, and the import of a changed constant's module."""
        return not places.isdisjoint(self._inside)

    def _file(self, side: Side, path: str) -> _File:
        return self._files.setdefault((side, path), _File(len(self._files)))

    def _add(self, target: Target, side: Side, with_callers: bool) -> None:
        if not (symbol := target.on(side)):
            return
        self._file(side, symbol.path)
        users = {} if symbol.function else functions_using(self._survey, side, symbol)
        callers = self._callers(side, symbol) if with_callers and side is Side.BASE else []
        if side is Side.BASE or not target.base:
            self.related[target] += [*users, *callers]
        near = {self._follow(side, caller) for caller in callers}
        for edit in target.edits:
            self.reach[edit].near |= near
            own = {symbol: {row.line for row in edit.rows(side)}} if symbol.function else users
            for function, lines in own.items():
                self._focus_on(self.reach[edit], side, function, lines)

    def _focus_on(self, reach: Reach, side: Side, function: Symbol, lines: set[int]) -> None:
        file = self._file(side, function.path)
        file.targets.add(function.line)
        file.focus |= lines
        entry = self._follow(side, function)
        reach.inside.update(  # a closure runs without its maker's entry
            range(entry, entry + (function.nodes[0].end_lineno or 0) - function.line + 1)
        )
        reach.changed |= {self.place(side, function.path, line) for line in lines}

    def _follow(self, side: Side, function: Symbol) -> Place:
        self._file(side, function.path).functions.add(function.line)
        return self.place(side, function.path, function.line)

    def _callers(self, side: Side, symbol: Symbol) -> list[Symbol]:
        """With the constructor, since whoever has an instance is one call away from a method."""
        neighbours = self._survey.symbols(side, symbol.path)
        makers = [s for s in neighbours if (s.owner, s.name) == (symbol.owner, "__init__")]
        callers = direct_users(self._survey, side, symbol)[:8]
        for table in [user for user in callers if symbol.function and _is_table(user)]:
            callers += list(functions_using(self._survey, side, table))[:4]
        return [other for other in [*callers, *makers] if other.function]


def _is_table(symbol: Symbol) -> bool:
    return isinstance(symbol.nodes[0], ast.Assign | ast.AnnAssign)


def places_of(features: Iterable[int]) -> set[Place]:
    return {feature >> LINE_SHIFT for feature in features}

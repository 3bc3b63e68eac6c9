"""Whether a test's outcome may rest on chance, and so how hard it must be rerun.

A fork draws new random numbers, but it inherits whatever was drawn on import, and the order of
sets. No number of reruns in one interpreter can tell those from behaviour.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from posixpath import join

from jittest.change.edited_tests import function_of
from jittest.change.layout import folders_above
from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.change.symbols import Function, Symbol, last_name
from jittest.execute.bench import Tree
from jittest.execute.watch import Watch, places_of
from jittest.worker.recorder import PLACE_SHIFT, shape_of

_DRAWING_MODULES = {"random", "secrets", "time", "faker"}
_DRAWS = {"random", "urandom", "uuid1", "uuid4", "now", "utcnow", "today", "getpid"}
_FIXED_FOR_A_PROCESS = {"hash", "id", "getppid"}
_BLIND_TO_ORDER = {"sorted", "len", "min", "max", "assertEqual", "assertSetEqual"}
_SETS_WITH_AN_ORDER = {shape_of(kind(range(size))) for kind in (set, frozenset) for size in (2, 3)}

Part = tuple[Symbol, ast.AST, bool]  # some of a symbol's syntax, and whether it runs on import


class Chance(IntEnum):
    NONE = 0
    PER_RUN = 1
    PER_INTERPRETER = 2


class Chances:
    """For the tests of one file. It goes by names, and errs towards more reruns."""

    def __init__(self, survey: Survey, watch: Watch, tree: Tree, path: str) -> None:
        self._survey, self._watch, self._tree, self._path = survey, watch, tree, path
        self._named: dict[str, list[Symbol]] = defaultdict(list)
        files = self._files()
        self._test_files = set(filter(survey.is_test, files))
        survey.sources[tree.code].load(files - self._test_files)
        symbols = [symbol for file in files for symbol in self._symbols(file)]
        for symbol in symbols:
            self._named[symbol.name].append(symbol)
        setting_up = [s for s in symbols if s.path in self._test_files and not _is_import(s)]
        self._of_module = self._reached([s for s in setting_up if not s.function])

    def of(self, test: str, features: list[int]) -> Chance:
        if any(feature % (1 << PLACE_SHIFT) in _SETS_WITH_AN_ORDER for feature in features):
            return Chance.PER_INTERPRETER
        places = places_of(features)
        entered = {e.target for e, reach in self._watch.reach.items() if reach.inside & places}
        changed = [symbol for target in entered if (symbol := target.on(self._tree.code))]
        own = [symbol for symbol in self._named[function_of(test)] if symbol.path == self._path]
        return max(self._of_module, self._reached([*own, *changed]))

    def _symbols(self, path: str) -> list[Symbol]:
        side: Side = self._tree.tests if self._survey.is_test(path) else self._tree.code
        return self._survey.symbols(side, path)

    def _files(self) -> set[str]:
        """The test's own, its conftests, what those import, and what the change edits."""
        known = self._survey.sources[self._tree.tests].layout.paths
        conftests = (join(folder, "conftest.py") for folder in folders_above(self._path))
        files = [path for path in (self._path, *conftests) if path in known]
        modules = [f"/{m}" for path in files for s in self._symbols(path) for m in _imported(s)]
        endings = tuple(module + end for module in modules for end in (".py", "/__init__.py"))
        imported = (path for path in known if f"/{path}".endswith(endings))
        changed = (s.path for t in self._survey.targets if (s := t.on(self._tree.code)))
        return {*files, *imported, *changed}

    def _reached(self, roots: list[Symbol]) -> Chance:
        pending = [part for symbol in roots for part in _parts(symbol, on_import=False)]
        seen, chance = set(pending), Chance.NONE
        while pending:
            symbol, node, on_import = pending.pop()
            own, names = _read(node)
            chance = max(chance, Chance.PER_INTERPRETER if own and on_import else own)
            used = (other for name in names for other in self._named.get(name, ()))
            for other in filter(lambda other: self._follows(symbol, other, on_import), used):
                parts = set(_parts(other, on_import)) - seen
                seen |= parts
                pending += parts
        return chance

    def _follows(self, user: Symbol, used: Symbol, on_import: bool) -> bool:
        """Not into the project's functions, which by name alone would lead everywhere."""
        if _is_import(used):
            return used.path == user.path
        if not used.function:
            return True
        is_helper = {used.path, user.path} <= self._test_files
        return is_helper or (on_import and not used.owner and not user.function)


def _parts(symbol: Symbol, on_import: bool) -> list[Part]:
    if function := symbol.function:
        early = [*function.decorator_list, *function.args.defaults]
        return [(symbol, function, on_import), *((symbol, node, True) for node in early)]
    return [(symbol, node, on_import or not _is_import(symbol)) for node in symbol.nodes]


@cache
def _read(root: ast.AST) -> tuple[Chance, set[str]]:
    """The chance that is written in this syntax, and the names that it uses."""
    nodes = list(ast.walk(root))
    names = {last_name(node) for node in nodes}
    if isinstance(root, Function):
        names |= {fixture.arg for fixture in root.args.args}
    modules = {part for node in nodes for module in _modules(node) for part in module.split(".")}
    unordered = {child for n in nodes if _ignores_order(n) for child in ast.iter_child_nodes(n)}
    calls = {last_name(node) for node in nodes if isinstance(node, ast.Call)}
    if calls & _FIXED_FOR_A_PROCESS or any(_makes_set(n) and n not in unordered for n in nodes):
        return Chance.PER_INTERPRETER, names
    draws = (names | modules) & _DRAWS or modules & _DRAWING_MODULES
    return Chance.PER_RUN if draws else Chance.NONE, names


def _makes_set(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return bool(node.args) and getattr(node.func, "id", "") in ("set", "frozenset")
    return isinstance(node, ast.Set | ast.SetComp)


def _ignores_order(node: ast.AST) -> bool:
    is_blind_call = isinstance(node, ast.Call) and last_name(node) in _BLIND_TO_ORDER
    return is_blind_call or isinstance(node, ast.Compare)


def _is_import(symbol: Symbol) -> bool:
    return isinstance(symbol.nodes[0], ast.Import | ast.ImportFrom)


def _imported(symbol: Symbol) -> Iterator[str]:
    return (module.replace(".", "/") for module in _modules(symbol.nodes[0]))


def _modules(node: ast.AST) -> list[str]:
    """The dotted names that an import statement may load."""
    if isinstance(node, ast.ImportFrom):
        package = [node.module] if node.module else []
        return [*package, *(".".join([*package, alias.name]) for alias in node.names)]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []

"""Turns one test that ran into probes that stand alone.

Parameters, set-up methods, helpers and the fixtures of the test's own module are written into the
probe, where they can be varied. Other fixtures are used as they are.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import dirname

from jittest.catch import steps
from jittest.catch.knowledge.api import Api
from jittest.catch.knowledge.scopes import Scopes
from jittest.catch.seeds.flatten import Flattener, Line, assignment
from jittest.catch.seeds.helpers import TestClass, body_for_call, without_self
from jittest.catch.seeds.slices import scenarios
from jittest.catch.steps import Probe, Source
from jittest.change.sources import Side
from jittest.change.symbols import Function, last_name
from jittest.worker.probes import ENTER, FIXTURE

_SET_UP = ("setUpClass", "setup_class", "setUpTestData", "setUp", "asyncSetUp", "setup_method")
_CONTEXT_DECORATORS = ("patch", "freeze", "override", "travel")
_MOST_EXPANSIONS = 40


@dataclass(frozen=True)
class Case:
    """A test as the worker described it; see `describe_function` there."""

    id: str
    side: Side
    place: tuple[str, int]
    owner: str | None
    values: dict[str, tuple[str, list[str]] | None]
    rows: dict[str, int]
    fixtures: dict[str, tuple[str, int] | None]
    uses: list[str]

    @property
    def path(self) -> str:
        return self.id.partition("::")[0]


def function_at(scopes: Scopes, place: tuple[str, int]) -> Function | None:
    return scopes.functions(place[0]).get(place[1])


def amplify(case: Case, scopes: Scopes, api: Api) -> Iterator[Probe]:
    if function := function_at(scopes, case.place):
        scenario = _Scenario(case, scopes)
        lines = scenario.lines(function)

        def preamble(wanted: list[str]) -> list[str]:
            return scopes.preamble(wanted, scenario.paths)

        folder, new_test = dirname(case.path), case.id if case.side is Side.HEAD else ""
        for found in scenarios(lines, preamble):
            yield Probe(tuple(map(api.public_form, found)), folder, Source.TEST, new_test=new_test)


class _Scenario:
    def __init__(self, case: Case, scopes: Scopes) -> None:
        self._case, self._scopes = case, scopes
        self.paths = [case.place[0], case.path]  # the modules whose names it may read
        self._class = TestClass(scopes, case.path, case.owner)
        self._flattener = Flattener(self._expand)
        self._bound: set[str] = {"self", "cls"}
        self._taken: set[str] = set()
        self._checkers: dict[str, Function] = {}  # helpers that the test defines inside itself
        self._tear_down: list[Line] = []
        self._expansions = 0

    def lines(self, function: Function) -> list[Line]:
        self._taken = {n.id for n in ast.walk(function) if isinstance(n, ast.Name)}
        inner = (node for node in function.body if isinstance(node, Function))
        self._checkers = {node.name: node for node in inner if "assert" in ast.unparse(node)}
        self.paths += self._class.paths
        own = [name for name, place in self._case.fixtures.items() if self._is_autouse(place)]
        lines = list(self._enter_decorators(function))
        for name in [*self._case.uses, *own, *_parameters(function), *self._case.values]:
            lines += self._bind(name, function)
        for set_up in filter(None, map(self._class.method, _SET_UP)):
            lines += self._flatten(steps.copied(set_up).body)
        lines += [*self._flatten(steps.copied(function).body), *self._tear_down]
        return self._class_members(lines) + lines

    def _flatten(self, body: list[ast.stmt]) -> list[Line]:
        """Changes `body`."""
        absolute = (self._scopes.absolute(node, self.paths[0]) for node in body)
        return list(self._flattener.lines(without_self(node, self._taken) for node in absolute))

    def _enter_decorators(self, function: Function) -> Iterator[Line]:
        free = iter(name for name in _parameters(function) if name not in self._bound)
        for decorator in reversed(function.decorator_list):
            text = ast.unparse(decorator)
            callee = text.partition("(")[0]
            if isinstance(decorator, ast.Call) and any(w in callee for w in _CONTEXT_DECORATORS):
                given = len(decorator.args) - (last_name(decorator) == "object")
                makes_mock = last_name(decorator) in ("patch", "object") and given == 1
                name = next(free, None) if makes_mock and "new=" not in text else None
                self._bound.add(name or "self")
                yield Line(f"{name} = {ENTER}({text})" if name else f"{ENTER}({text})")

    def _is_autouse(self, place: tuple[str, int] | None) -> bool:
        fixture = place and place[0] == self._case.path and function_at(self._scopes, place)
        return bool(fixture and "autouse=True" in "".join(map(ast.unparse, fixture.decorator_list)))

    def _bind(self, name: str, function: Function) -> list[Line]:
        if name in self._bound:
            return []
        self._bound.add(name)
        place = self._case.fixtures.get(name)
        fixture = function_at(self._scopes, place) if place else None
        if place and fixture:
            is_local = place[0] == self._case.path or place[0] in self._scopes.changed
            if is_local or name in self._case.values:
                self.paths.append(place[0])
                return self._inline_fixture(name, fixture)
        if name in self._case.values:
            return self._parameter(name, name, function)
        return [Line(f"{name} = {FIXTURE}({name!r})")]

    def _parameter(self, name: str, variable: str, function: Function) -> list[Line]:
        if written := self._written_value(name, function):
            return self._flatten([steps.fresh_tree(f"{variable} = {ast.unparse(written)}")])
        source, imports = self._case.values.get(name) or ("", [])
        return (
            self._flatten(ast.parse("\n".join([*imports, f"{variable} = {source}"])).body)
            if source
            else []
        )

    def _written_value(self, name: str, function: Function) -> ast.expr | None:
        """The case's value as the parametrize mark spells it, which may be any expression."""
        for mark in [*function.decorator_list, *self._class.decorators]:
            match mark:
                case ast.Call(ast.Attribute(attr="parametrize"), [listed, table, *_]):
                    names = (
                        ast.unparse(listed).translate(str.maketrans("'\",()[]", " " * 7)).split()
                    )
                    found = self._scopes.definition(getattr(table, "id", ""), self.paths[0])
                    rows = getattr(getattr(found and found.node, "value", table), "elts", [])
                    is_plain = not any(isinstance(row, ast.Starred) for row in rows)
                    if name in names and is_plain and self._case.rows.get(name, 1e9) < len(rows):
                        return _cell(rows[self._case.rows[name]], names.index(name), len(names))
        return None

    def _inline_fixture(self, name: str, fixture: Function) -> list[Line]:
        lines = []
        for needed in _parameters(fixture):
            is_parameter = needed == "request" and name in self._case.values
            lines += (
                self._parameter(name, "param", fixture)
                if is_parameter
                else self._bind(needed, fixture)
            )
        body = ast.parse(ast.unparse(fixture).replace("request.param", "param")).body[0]
        assert isinstance(body, Function)
        flat = self._flatten(_ResultAsAssignment(name).rewrite(body.body))
        given = [i for i, line in enumerate(flat) if line.step == _HANDED_OVER]
        end = given[0] if given else len(flat)
        self._tear_down[:0] = [line for line in flat[end:] if line.step != _HANDED_OVER]
        return lines + flat[:end]

    def _expand(self, node: ast.stmt) -> list[ast.stmt] | None:
        call = getattr(node, "value", None)
        if not isinstance(call, ast.Call) or not isinstance(node, ast.Expr | ast.Assign):
            return None
        if not isinstance(call.func, ast.Name) or self._expansions > _MOST_EXPANSIONS:
            return None
        helper: ast.stmt | None = self._checkers.get(call.func.id)
        helper = helper or self._class.method(call.func.id.removeprefix("self_"))
        if not helper and (
            found := self._scopes.definition(call.func.id, self._home_of(call.func.id))
        ):
            if self._scopes.sources.layout.is_test(found.path) or _only_asserts(found.node):
                helper = found.node
                self.paths.append(found.path)
        if not isinstance(helper, Function):
            return None
        self._expansions += 1
        return body_for_call(helper, node, self._taken)

    def _home_of(self, name: str) -> str:
        return next(
            (path for path in self.paths if self._scopes.binding(name, path)), self.paths[0]
        )

    def _class_members(self, lines: list[Line]) -> list[Line]:
        """The attributes and methods that the steps read from the test's class."""
        members: list[Line] = []
        for _ in range(3):  # members read other members
            valid = [line.step for line in members + lines if steps.is_valid(line.step)]
            for name in steps.unbound(valid):
                if step := self._class.as_step(name, self._taken):
                    members.insert(0, Line(step))
        return members


_HANDED_OVER = "fixture_is_handed_over"


class _ResultAsAssignment(ast.NodeTransformer):
    def __init__(self, name: str) -> None:
        self._name = name

    def rewrite(self, body: list[ast.stmt]) -> list[ast.stmt]:
        module = ast.Module(body, [])
        self.generic_visit(module)
        return module.body

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        match node:
            case ast.Return(value) | ast.Expr(ast.Yield(value)):
                is_named = value is None or getattr(value, "id", None) == self._name
                given = [] if is_named or not value else [assignment(self._name, value)]
                return [*given, ast.Expr(ast.Name(_HANDED_OVER, ast.Load()))]
        return node if isinstance(node, Function | ast.ClassDef) else self.generic_visit(node)


def _only_asserts(node: ast.stmt) -> bool:
    """A library can offer its own shorthand, such as `eq_(a, b)`."""
    match node:
        case ast.FunctionDef(body=[ast.Assert()] | [ast.Expr(ast.Constant()), ast.Assert()]):
            return True
    return False


def _parameters(function: Function) -> list[str]:
    positional = function.args.args
    required = positional[: len(positional) - len(function.args.defaults)]
    return [argument.arg for argument in [*required, *function.args.kwonlyargs]]


def _cell(row: ast.expr, column: int, columns: int) -> ast.expr | None:
    if isinstance(row, ast.Call) and last_name(row) == "param":
        cells = row.args
    else:
        cells = [row] if columns == 1 else getattr(row, "elts", [])
    is_usable = len(cells) == columns and last_name(cells[column]) not in ("lf", "lazy_fixture")
    return cells[column] if is_usable else None

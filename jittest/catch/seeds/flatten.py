"""Turns the body of a test into steps: assertions become observations, and blocks open up."""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from jittest.catch import steps
from jittest.catch.knowledge.api import is_private
from jittest.change.symbols import last_name
from jittest.worker.probes import ENTER, LEAVE

Expander = Callable[[ast.stmt], list[ast.stmt] | None]  # a helper's body in place of its call

_MOST_TURNS = 25
_TURNS_OF_AN_UNKNOWN_LOOP = 3
_EXPECTING = ("raises", "warns", "deprecated_call", "subTest", "catch_warnings")
_UNWRAPPED = ("isinstance", "len", "bool", "type", "approx")
_CONTROL = ("skip", "xfail", "fail", "skipTest", "importorskip", "addCleanup", "simplefilter")
_DECIDABLE = (ast.Compare, ast.BoolOp, ast.UnaryOp, ast.Name, ast.Constant, ast.cmpop, ast.boolop)


class Line(NamedTuple):
    step: str
    was_asserted: bool = False


class Flattener:
    def __init__(self, expand: Expander = lambda _: None) -> None:
        self._expand = expand
        self._assigned: dict[str, ast.expr] = {}

    def lines(self, body: Iterable[ast.stmt]) -> Iterator[Line]:
        for node in body:
            yield from self._statement(node)

    def _statement(self, node: ast.stmt) -> Iterator[Line]:
        if (expanded := self._expand(node)) is not None:
            yield from self.lines(expanded)
            return
        match node:
            case ast.Assert(test):
                yield from self._observe(test)
            case ast.Expr(ast.Call() as call) if _is_check(call):
                yield from self._check(call)
            case ast.With():
                yield from self._with(node)
            case ast.Try():
                yield from self.lines([*node.body, *node.orelse, *node.finalbody])
            case ast.If() if (chosen := self._decide(node.test)) is not None:
                yield from self.lines(node.body if chosen else node.orelse)
            case ast.If() if _holds_checks(node):
                yield from self.lines([*node.body, *node.orelse])
            case ast.For() if _holds_checks(node):
                yield from self._unroll(node)
            case ast.AnnAssign(target, value=ast.expr() as value):
                yield from self._statement(assignment(target, value))
            case ast.Return() | ast.Raise() | ast.Pass() | ast.Break() | ast.Continue():
                pass
            case ast.Expr(ast.Constant()) | ast.Global() | ast.Nonlocal():
                pass
            case _:
                yield self._plain(node)

    def _plain(self, node: ast.stmt) -> Line:
        # Probes run at module level, where a test's locals are globals.
        step = ast.unparse(node).replace("  nonlocal ", "  global ")
        for name in steps.names_in(node).binds:
            self._assigned.pop(name, None)
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            self._assigned[node.targets[0].id] = self._known(node.value)
        return Line(step)

    def _known(self, node: ast.expr) -> ast.expr:
        return self._assigned.get(node.id, node) if isinstance(node, ast.Name) else node

    def _observe(self, node: ast.expr) -> Iterator[Line]:
        match node:
            case ast.BoolOp(values=operands):
                for operand in operands:
                    yield from self._observe(operand)
            case ast.UnaryOp(ast.Not(), operand) | ast.Starred(operand):
                yield from self._observe(operand)
            case ast.Call(args=[operand, *_]) if last_name(node) in _UNWRAPPED:
                yield from self._observe(operand)
            case ast.Attribute(owner, name) if is_private(name):
                yield from self._observe(owner)
            case ast.Compare(left, operators, others):
                operands = [o for o in [left, *others] if steps.names_in(self._known(o)).reads]
                if len(operands) > 1 and not isinstance(operators[0], ast.Is | ast.IsNot):
                    yield Line(ast.unparse(node), True)  # the comparison may be the project's own
                for operand in operands:
                    yield from self._observe(operand)
            case _ if not steps.is_literal(node):
                yield Line(ast.unparse(node), True)

    def _check(self, call: ast.Call) -> Iterator[Line]:
        name, arguments = last_name(call), call.args
        if "raises" in name.lower() or "warns" in name.lower():
            callee, *rest = arguments[2 if "Regex" in name else 1 :] or [
                ast.Name("object", ast.Load())
            ]
            yield Line(ast.unparse(ast.Call(callee, rest, call.keywords)), True)
        elif name not in _CONTROL and not name.startswith(
            ("assert_called", "assert_not_", "assert_any")
        ):
            for argument in arguments[: 1 if "Instance" in name else 2]:
                if not steps.is_literal(self._known(argument)):
                    yield from self._observe(argument)

    def _with(self, node: ast.With) -> Iterator[Line]:
        entered = [item for item in node.items if not _is_expectation(item.context_expr)]
        for item in entered:
            call = ast.Call(ast.Name(ENTER, ast.Load()), [item.context_expr], [])
            yield self._plain(
                assignment(item.optional_vars, call) if item.optional_vars else ast.Expr(call)
            )
        for line in self.lines(node.body):
            is_expected_to_fail = len(entered) < len(node.items) and steps.is_observed(line.step)
            yield Line(line.step, line.was_asserted or is_expected_to_fail)
        yield from [Line(f"{LEAVE}()")] * len(entered)

    def _unroll(self, loop: ast.For) -> Iterator[Line]:
        listed = self._known(loop.iter)
        turns = getattr(listed, "elts", None) or [
            ast.parse(f"list({ast.unparse(loop.iter)})[{turn}]", mode="eval").body
            for turn in range(_TURNS_OF_AN_UNKNOWN_LOOP)
        ]
        for turn in turns[:_MOST_TURNS]:
            yield from self.lines([*unpacked(loop.target, turn), *loop.body])

    def _decide(self, test: ast.expr) -> bool | None:
        """The outcome of a condition on arguments whose values are written in the test."""
        nodes = list(ast.walk(test))
        if not all(isinstance(n, (*_DECIDABLE, ast.unaryop, ast.expr_context)) for n in nodes):
            return None
        values: dict[str, object] = {"__builtins__": {}}
        is_about_none = " None" in ast.unparse(test)
        for name in steps.names_in(test).reads:
            known = self._assigned.get(name)
            if known is None or not (steps.is_literal(known) or is_about_none):
                return None
            values[name] = ast.literal_eval(known) if steps.is_literal(known) else object()
        try:
            return bool(eval(ast.unparse(test), values))  # only comparisons, of literals
        except TypeError:
            return None


def assignment(target: ast.expr | str, value: ast.expr) -> ast.stmt:
    stored = ast.Name(target, ast.Store()) if isinstance(target, str) else target
    return ast.Assign([stored], value, lineno=1)


def unpacked(target: ast.expr, value: ast.expr) -> list[ast.stmt]:
    targets, values = getattr(target, "elts", []), getattr(value, "elts", [])
    is_plain = not any(isinstance(node, ast.Starred) for node in [*targets, *values])
    if targets and len(targets) == len(values) and is_plain:
        return [line for pair in zip(targets, values, strict=True) for line in unpacked(*pair)]
    return [assignment(target, value)]


def _is_check(call: ast.Call) -> bool:
    name = last_name(call)
    return name.startswith(("assert", "failUnless")) or name in (*_EXPECTING, *_CONTROL)


def _is_expectation(manager: ast.expr) -> bool:
    name = last_name(manager)
    return name in _EXPECTING or name.startswith("assert") or "expect" in name


def _holds_checks(node: ast.stmt) -> bool:
    return any(
        isinstance(inner, ast.Assert | ast.Return | ast.Raise)
        or (isinstance(inner, ast.Call) and _is_check(inner))
        for inner in ast.walk(node)
    )

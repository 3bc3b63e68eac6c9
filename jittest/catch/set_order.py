"""The order of a set is nobody's promise, and a test of it would pass only by chance."""

import ast
from collections.abc import Iterator, Sequence

from jittest.catch import steps
from jittest.catch.compare import Difference
from jittest.catch.facts import Form
from jittest.change.symbols import Function, last_name
from jittest.change.targets import Edit


def is_set_order(difference: Difference, cause: Sequence[Edit]) -> bool:
    """The input has no fixed order, or head gives the same things in another order and base took
    its order from a set."""
    was, now = difference.was, difference.now
    if now.is_result and any(map(_has_set_ordered_by_address, difference.probe.steps)):
        return True
    if not was.form is now.form is Form.VALUE or sorted(was.text) != sorted(now.text):
        return False
    functions = (edit.target.base.function for edit in cause if edit.target.base)
    return any(map(_walks_a_set, filter(None, functions)))


def _has_set_ordered_by_address(step: str) -> bool:
    """No hash seed fixes the place of None, or of most objects, from one process to the next."""
    sets = (node for node in ast.walk(steps.tree(step)) if isinstance(node, ast.Set))
    return any(
        len(node.elts) > 1 and (not steps.is_literal(node) or "None" in ast.unparse(node))
        for node in sets
    )


def _walks_a_set(function: Function) -> bool:
    nodes = list(ast.walk(function))
    if any(isinstance(n, ast.Call) and last_name(n) in ("sort", "sorted") for n in nodes):
        return False
    sets: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Assign) and _is_set(node.value, sets):
            sets.add(last_name(node.targets[0]))
    return any(_is_set(walked, sets) for walked in _walked(nodes))


def _walked(nodes: list[ast.AST]) -> Iterator[ast.expr]:
    for node in nodes:
        if isinstance(node, ast.For | ast.comprehension):
            yield node.iter
        elif isinstance(node, ast.Call) and last_name(node) in ("list", "tuple", "join"):
            yield from node.args


def _is_set(node: ast.expr, sets: set[str]) -> bool:
    match node:
        case ast.Set() | ast.SetComp() | ast.Call(ast.Name("set" | "frozenset")):
            return True
        case ast.BinOp(left, _, right):
            return _is_set(left, sets) or _is_set(right, sets)
        case ast.Call(ast.Attribute(owner, "union" | "intersection" | "difference")):
            return _is_set(owner, sets)
    return isinstance(node, ast.Name) and node.id in sets

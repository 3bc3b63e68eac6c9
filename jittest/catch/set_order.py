"""The order of a set is nobody's promise, and a test of it would pass only by chance."""

import ast
from collections.abc import Iterator, Sequence

from jittest.catch.compare import Difference
from jittest.catch.facts import Form
from jittest.change.symbols import Function, last_name
from jittest.change.targets import Edit


def is_set_order(difference: Difference, cause: Sequence[Edit]) -> bool:
    """Head gives the same things in another order, and base took its order from a set."""
    was, now = difference.was, difference.now
    if not was.form is now.form is Form.VALUE or sorted(was.text) != sorted(now.text):
        return False
    functions = (edit.target.base.function for edit in cause if edit.target.base)
    return any(map(_walks_a_set, filter(None, functions)))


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

"""Takes a test out of its class, and puts a helper's body in place of its call."""

import ast

from jittest.catch import steps
from jittest.catch.knowledge.api import methods_of
from jittest.catch.knowledge.scopes import Scopes
from jittest.catch.seeds.flatten import assignment
from jittest.change.symbols import Function, last_name, subject_of

_SELF = ("self", "cls")


class TestClass:
    """A class of tests, with the bases that the repository defines."""

    def __init__(self, scopes: Scopes, path: str, name: str | None) -> None:
        self.paths: list[str] = []
        self._lineage: list[ast.ClassDef] = []
        pending = [(name, path)] if name else []
        for class_name, within in pending:
            found = scopes.definition(class_name, within)
            if found and isinstance(found.node, ast.ClassDef) and found.node not in self._lineage:
                self._lineage.append(found.node)
                self.paths.append(found.path)
                pending += [(last_name(base), found.path) for base in found.node.bases]
        self.decorators = [decorator for node in self._lineage for decorator in node.decorator_list]

    def method(self, name: str) -> Function | None:
        return next((own[name] for own in map(methods_of, self._lineage) if name in own), None)

    def as_step(self, variable: str, taken: set[str]) -> str | None:
        """The definition of a member, as a plain function or variable."""
        name = variable.removeprefix("self_")
        if method := self.method(name):
            function = steps.copied(method)
            function.name, function.decorator_list = variable, []
            function.args.args = [a for a in function.args.args if a.arg not in _SELF]
            return ast.unparse(without_self(function, taken))
        for node in (item for owner in self._lineage for item in owner.body):
            if isinstance(node, ast.ClassDef) and node.name == variable:
                return ast.unparse(node)
            if isinstance(node, ast.Assign | ast.AnnAssign) and subject_of(node) == name:
                return f"{variable} = {ast.unparse(node.value)}" if node.value else None
        return None


def without_self[Node: ast.AST](node: Node, taken: set[str]) -> Node:
    """self.name becomes name, or self_name if the test has a variable called so."""

    class Rewrite(ast.NodeTransformer):
        def visit_ClassDef(self, found: ast.ClassDef) -> ast.AST:
            return found  # its self is its own

        def visit_Attribute(self, found: ast.Attribute) -> ast.AST:
            if getattr(found.value, "id", None) not in _SELF:
                return self.generic_visit(found)
            return ast.Name(f"self_{found.attr}" if found.attr in taken else found.attr, found.ctx)

    changed: Node = Rewrite().visit(node)
    return changed


def body_for_call(
    helper: Function, use: ast.Expr | ast.Assign, taken: set[str]
) -> list[ast.stmt] | None:
    """None if the helper is more than a straight run of statements with one result."""
    assert isinstance(use.value, ast.Call)
    *body, last = [without_self(node, taken) for node in steps.copied(helper).body]
    exits = (ast.Return, ast.Yield, ast.YieldFrom)
    own = [n for n in [*body, last] if not isinstance(n, Function | ast.ClassDef | ast.Return)]
    given = _arguments(helper, use.value)
    if given is None or any(isinstance(n, exits) for node in own for n in ast.walk(node)):
        return None
    if not isinstance(last, ast.Return):
        body.append(last)
    result = last.value if isinstance(last, ast.Return) and last.value else ast.Constant(None)
    variables = {n for node in helper.body for n in steps.names_in(node).binds} | set(given)
    defined = {node.name for node in body if isinstance(node, Function | ast.ClassDef)}
    passed_on = {name for name, value in given.items() if getattr(value, "id", None) == name}
    renamed = {n: ast.Name(f"{n}2", ast.Load()) for n in (variables & taken) - passed_on - defined}
    bound = [
        assignment(renamed[name].id if name in renamed else name, value)
        for name, value in given.items()
        if name not in passed_on
    ]
    result = steps.substituted(result, renamed)
    end = assignment(use.targets[0], result) if isinstance(use, ast.Assign) else ast.Expr(result)
    return [*bound, *(steps.substituted(node, renamed) for node in body), end]


def _arguments(helper: Function, call: ast.Call) -> dict[str, ast.expr] | None:
    declared = helper.args
    names = [argument.arg for argument in declared.args if argument.arg not in _SELF]
    given: dict[str, ast.expr] = dict(zip(names[::-1], declared.defaults[::-1], strict=False))
    keyword_only = zip(declared.kwonlyargs, declared.kw_defaults, strict=True)
    given |= {argument.arg: default for argument, default in keyword_only if default}
    given |= dict(zip(names, call.args, strict=False))
    known = {*names, *(argument.arg for argument in declared.kwonlyargs)}
    given |= {word.arg: word.value for word in call.keywords if word.arg and word.arg in known}
    others = [word for word in call.keywords if word.arg not in known]
    if declared.vararg:
        given[declared.vararg.arg] = ast.Tuple(call.args[len(names) :], ast.Load())
    if declared.kwarg:
        keys: list[ast.expr | None] = [ast.Constant(w.arg) if w.arg else None for w in others]
        given[declared.kwarg.arg] = ast.Dict(keys, [word.value for word in others])
    is_spread = any(isinstance(argument, ast.Starred) for argument in call.args[: len(names)])
    is_wrapped = any(
        last_name(d) not in ("staticmethod", "classmethod") for d in helper.decorator_list
    )
    return None if is_spread or is_wrapped or not known <= set(given) else given

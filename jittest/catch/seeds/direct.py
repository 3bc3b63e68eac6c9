"""Calls made up from signatures, for code that no test reaches."""

import ast
import re
from collections.abc import Iterator

from jittest.catch import steps
from jittest.catch.knowledge.api import Api, Parameter, is_private
from jittest.catch.knowledge.values import Values
from jittest.catch.knowledge.vocabulary import Vocabulary
from jittest.change.symbols import Function, Symbol, last_name
from jittest.worker.probes import ENTER, LEAVE

_OPERATORS = {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "or": "|",
    "and": "&",
    "xor": "^",
}
# How a caller reaches each special method: {0} is the object, and {1} an argument.
_SPECIAL = {
    **{
        f"__{name}__": f"{name}({{0}})"
        for name in ("len", "str", "repr", "bool", "reversed", "abs")
    },
    **{f"__{name}__": f"{name}({{0}})" for name in ("int", "float", "next", "bytes")},
    "__iter__": "iter({0})",
    "__neg__": "-{0}",
    "__contains__": "{1} in {0}",
    "__getitem__": "{0}[{1}]",
    "__delitem__": "del {0}[{1}]",
    "__setitem__": "{0}[{1}] = 1",
    "__hash__": "hash({0}) == hash({1})",
    "__format__": "format({0}, {1})",
    "__copy__": "copy.copy({0})",
    "__deepcopy__": "copy.deepcopy({0})",
    **dict.fromkeys(("__reduce__", "__getstate__", "__setstate__"), "copy.deepcopy({0})"),
    **{f"__{name}__": f"{{0}} {operator} {{1}}" for name, operator in _OPERATORS.items()},
}
_WITH_A_PEER = re.compile(r"\{0\} \S+ \{1\}|hash.*")
_PROPERTIES = ("property", "cached_property")


def use_of(
    subject: str, owner: str, method: Function, values: Values, words: Vocabulary, like: str = ""
) -> str:
    """A step that uses a method of `subject`, the way a caller would. `like` makes another one."""
    signature = values.api.signature(method, is_method=True)
    decorators = set(map(last_name, method.decorator_list))
    first = signature.at(0) or Parameter("value")
    form = _SPECIAL.get(method.name, "")
    if (_WITH_A_PEER.fullmatch(form) or first.name == "other") and values.random.random() < 0.7:
        peer = values.random.choice([like, ""]) or values.instance(owner, words)
        return (form or f"{{0}}.{method.name}({{1}})").format(subject, peer)
    if form:
        return form.format(subject, values.for_parameter(first, words))
    if "deleter" in decorators and values.random.random() < 0.4:
        return f"del {subject}.{method.name}"
    if decorators & {"setter", "deleter"} and values.random.random() < 0.8:
        value = values.seen_at(method.name) if values.random.random() < 0.5 else None
        return f"{subject}.{method.name} = {value or values.for_parameter(first, words)}"
    if decorators & {*_PROPERTIES, "setter", "deleter"}:
        return f"{subject}.{method.name}"
    callee = subject if method.name == "__call__" else f"{subject}.{method.name}"
    call = f"{callee}({values.arguments(method.name, signature, words)})"
    return _awaited(call, method)


def usable_methods(owner: str, values: Values) -> list[Function]:
    return [
        method
        for name, method in values.api.members(owner).items()
        if not name.startswith("_") or name in _SPECIAL or name == "__call__"
    ]


def is_callable(symbol: Symbol) -> bool:
    """A function, or a field of a record, which making the record uses."""
    return bool(symbol.function or (symbol.owner and isinstance(symbol.nodes[0], ast.AnnAssign)))


def direct_call(symbol: Symbol, values: Values, words: Vocabulary) -> tuple[str, ...] | None:
    if not is_callable(symbol) or "." in symbol.owner:
        return None
    if not (function := symbol.function):
        body = [values.instance(symbol.owner, words, depth=-1)]
    elif symbol.owner:
        body = list(_method_calls(symbol.owner, function, values, words))
    else:
        body = list(_function_calls(function, values, words))
    if any("tmp_file" in step for step in body):
        body += ["tmp_file.exists()", "tmp_file.read_text()"]
    name = symbol.owner or symbol.name
    own = [values.api.import_of(name, symbol.path) or ""]
    if not all(map(steps.is_valid, own + body)):  # no import can name a file such as my-tool.py
        return None
    others = values.preamble(" ".join(steps.unbound(own + body)), ())
    return tuple(steps.without_unused([*others, *own, *body]))


def _function_calls(function: Function, values: Values, words: Vocabulary) -> Iterator[str]:
    """The body of a context manager or a closure runs only once the result is used."""

    def call(callee: str, of: Function) -> str:
        signature = values.api.signature(of, is_method=False)
        return _awaited(f"{callee}({values.arguments(of.name, signature, words)})", of)

    if "contextmanager" in map(last_name, function.decorator_list):
        yield f"entered = {ENTER}({call(function.name, function)})"
        yield from ("entered", f"{LEAVE}()", "entered")
    elif inner := _returned_function(function):
        yield f"made = {call(function.name, function)}"
        if innermost := _returned_function(inner):  # a decorator with arguments
            yield f"made = {call('made', inner)}"
        yield from [call("made", innermost or inner)] * 2
    else:
        yield call(function.name, function)


def _returned_function(function: Function) -> Function | None:
    inner = {node.name: node for node in function.body if isinstance(node, Function)}
    match function.body[-1]:
        case ast.Return(ast.Name(name)):
            return inner.get(name)
    return None


def _method_calls(owner: str, method: Function, values: Values, words: Vocabulary) -> Iterator[str]:
    if {"staticmethod", "classmethod"} & set(map(last_name, method.decorator_list)):
        yield use_of(owner, owner, method, values, words)
        return
    subject = variable_for(owner, values.api)
    yield f"{subject} = {values.instance(owner, words, depth=-1)}"
    others = usable_methods(owner, values)
    for _ in range(values.random.choice([0, 0, 1, 2, 3]) if others else 0):
        yield use_of(subject, owner, values.random.choice(others), values, words)
    if method in others or is_private(method.name):
        yield use_of(subject, owner, method, values, words)
    elif method.name in ("__enter__", "__exit__"):
        yield from (f"entered = {ENTER}({subject})", "entered", f"{LEAVE}()")
    elif method.name == "__init__":  # head's object cannot show what it no longer has
        yield from (f"{subject}.{name}" for name in _public_attributes(method))
    yield subject


def _public_attributes(constructor: Function) -> Iterator[str]:
    for node in constructor.body:
        match node:
            case ast.Assign([ast.Attribute(ast.Name("self"), name)]) | ast.AnnAssign(
                ast.Attribute(ast.Name("self"), name), _, ast.expr()
            ) if not name.startswith("_"):
                yield name


def variable_for(class_name: str, api: Api) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", class_name).lower().strip("_")
    is_free = name != class_name and name not in steps.PROVIDED and steps.is_valid(f"{name} = 1")
    return name if is_free and not api.import_of(name) else "subject"


def _awaited(call: str, function: Function) -> str:
    if not isinstance(function, ast.AsyncFunctionDef):
        return call
    is_generator = any(isinstance(node, ast.Yield) for node in ast.walk(function))
    return f"[item async for item in {call}]" if is_generator else f"await {call}"

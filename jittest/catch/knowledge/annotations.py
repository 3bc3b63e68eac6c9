"""Whether the annotations allow the values that a probe spells out."""

import ast
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import lru_cache

from jittest.catch import steps
from jittest.catch.knowledge.api import Api, Parameter
from jittest.catch.steps import Footing, Probe
from jittest.change.symbols import last_name

_KINDS = {ast.List: "list", ast.Tuple: "tuple", ast.Set: "set", ast.Dict: "dict"}
_SEQUENCES = ("list", "tuple", "str", "bytes")
# The kinds of literal that each type takes, by its name in lower case.
_TAKES: dict[str, tuple[str, ...]] = {
    **{kind: (kind,) for kind in ("none", "set", "dict", *_SEQUENCES)},
    **dict.fromkeys(("bool", "int"), ("bool", "int")),
    **dict.fromkeys(("float", "complex"), ("bool", "int", "float")),
    **dict.fromkeys(("mapping", "mutablemapping"), ("dict",)),
    **dict.fromkeys(("iterable", "collection", "container"), (*_SEQUENCES, "set", "dict")),
    **dict.fromkeys(("callable", "type", "iterator", "io", "textio", "binaryio", "pattern"), ()),
    **dict.fromkeys(("date", "time", "datetime", "timedelta", "tzinfo"), ()),
    "sequence": _SEQUENCES,
    "mutablesequence": ("list",),
    "anystr": ("str", "bytes"),
}
_OPEN = ("Any", "object", "Hashable", "Literal", "Sized", "TypeVar", "NewType")
_DEEPEST = 8


class Annotations:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._written: set[Hashable] = set()  # a person has passed that kind of value there
        self._doubts = lru_cache(maxsize=1 << 13)(lambda step: dict(self._doubts_about(step)))

    def applied_to(self, probe: Probe) -> Probe:
        """With its footing no better than its worst argument's."""
        doubts = [doubt for step in probe.steps for doubt in self._doubts(step).items()]
        if not probe.is_made_up:
            self._written.update(use for use, _ in doubts)
        worst = max((f for use, f in doubts if use not in self._written), default=probe.footing)
        return replace(probe, footing=worst) if worst > probe.footing else probe

    def _doubts_about(self, step: str) -> Iterator[tuple[Hashable, Footing]]:
        nodes = ast.walk(steps.tree(step)) if "(" in step and steps.is_valid(step) else ()
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            signatures = self._api.signatures(callee := last_name(call))
            for where, value in _arguments(call) if signatures else ():
                if kind := _kind(value):
                    namesakes = filter(None, (signature.at(where) for signature in signatures))
                    if footing := min((self._as_argument(value, p) for p in namesakes), default=0):
                        yield (callee, where, kind), Footing(footing)

    def _as_argument(self, value: ast.expr, parameter: Parameter) -> Footing:
        is_like_default = parameter.default and _kind(parameter.default) == _kind(value) == "none"
        if is_like_default or not parameter.annotation:
            return Footing.KNOWN
        return self._footing(value, parameter.annotation, 0)

    def _footing(self, value: ast.expr, annotation: ast.expr, depth: int) -> Footing:
        name = "None" if _kind(annotation) == "none" else last_name(annotation)
        if not (kind := _kind(value)) or name in _OPEN or depth > _DEEPEST:
            return Footing.KNOWN
        if name.lower() in _TAKES:
            members = _members(value, type_arguments(annotation), is_tuple=name.lower() == "tuple")
            own = Footing.KNOWN if kind in _TAKES[name.lower()] else Footing.ODD
            return max([own, *(self._footing(*pair, depth + 1) for pair in members)])
        if options := self._alternatives(annotation, name):
            return min(self._footing(value, option, depth + 1) for option in options)
        if lineage := self._api.lineage(name):
            bases = {last_name(base) for each in lineage for base in each.bases}
            return Footing.ODD if bases.isdisjoint(("Protocol", "TypedDict")) else Footing.KNOWN
        return Footing.BLIND  # such as a class from another library

    def _alternatives(self, annotation: ast.expr, name: str) -> list[ast.expr]:
        """What a union, an alias or a quoted annotation stands for."""
        match annotation, name:
            case ast.BinOp(left, _, right), _:
                return [left, right]
            case ast.Constant(str(text)), _ if steps.is_valid(text):
                return [getattr(steps.tree(text), "value", annotation)]
            case _, "Optional":
                return [*type_arguments(annotation), ast.Constant(None)]
            case _, "Union" | "Annotated":
                return type_arguments(annotation)[: None if name == "Union" else 1]
        nodes = (found.node for found in self._api.definitions(name)[:1])
        return [n.value for n in nodes if isinstance(n, ast.Assign | ast.AnnAssign) and n.value]


def _kind(node: ast.expr) -> str:
    """Of a literal or a display; empty for anything else."""
    node = node.operand if isinstance(node, ast.UnaryOp) else node
    if isinstance(node, ast.Constant):
        return type(node.value).__name__.removesuffix("Type").lower()
    return _KINDS.get(type(node), "")


def _arguments(call: ast.Call) -> Iterator[tuple[int | str, ast.expr]]:
    for position, argument in enumerate(call.args):
        if isinstance(argument, ast.Starred):
            break
        yield position, argument
    yield from ((keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg)


def type_arguments(annotation: ast.expr) -> list[ast.expr]:
    inner = getattr(annotation, "slice", None)
    return list(getattr(inner, "elts", [inner] if inner else []))


def _members(
    value: ast.expr, parts: list[ast.expr], is_tuple: bool
) -> list[tuple[ast.expr, ast.expr]]:
    """Each item of a display, with its annotation."""
    if isinstance(value, ast.Dict):
        columns = zip((list(filter(None, value.keys)), value.values), parts, strict=False)
        return [(item, part) for column, part in columns for item in column]
    items = getattr(value, "elts", [])
    is_record = is_tuple and parts and _kind(parts[-1]) != "ellipsis"
    return list(zip(items, parts if is_record else parts[:1] * len(items), strict=False))

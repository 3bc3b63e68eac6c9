"""The project's functions and classes on base, looked up by name alone."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from jittest.catch.knowledge.scopes import Definition, Scopes
from jittest.change.symbols import Function, last_name

_DEFINES = re.compile(rb"^(?:[ \t]*(?:async )?(?:def|class) (\w+)|(\w+) *[:=])", re.MULTILINE)
_CLASS_HEADER = re.compile(rb"^class (\w+)\(([^)]*)\)", re.MULTILINE)
_MOST_NAMESAKES = 4
_MOST_FILES = 12


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: ast.expr | None = None
    default: ast.expr | None = None
    is_positional: bool = False
    is_required: bool = False
    function: ast.AST | None = field(default=None, repr=False)  # where its use can be read


@dataclass
class Signature:
    parameters: list[Parameter] = field(default_factory=list)
    takes_any_keyword: bool = False

    def at(self, where: int | str) -> Parameter | None:
        if isinstance(where, str):
            return next((p for p in self.parameters if p.name == where), None)
        positional = [p for p in self.parameters if p.is_positional]
        return positional[where] if where < len(positional) else None


def is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


class Api:
    def __init__(self, scopes: Scopes) -> None:
        self.scopes, self._sources = scopes, scopes.sources
        self.definitions = cache(self._definitions)
        self.signatures = cache(self._signatures)
        self.signature = cache(self._signature)
        self.constructor = cache(self._constructor)
        self.members = cache(self._members)
        self.public_form = cache(self._public_form)
        self.lineage = cache(self._lineage)
        self.import_of = cache(self._import_of)
        self.factories = cache(self._factories)
        self._paths_by_name = self._index()  # now, while the workers start and we would only wait

    def _index(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        self._sources.load(self._sources.layout.sources)
        for path in self._sources.layout.sources:
            for name in dict.fromkeys(map(b"".join, _DEFINES.findall(self._sources.content(path)))):
                found[name.decode()].append(path)
        return dict(found)

    @cached_property
    def subclasses(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._sources.layout.sources:
            for name, bases in _CLASS_HEADER.findall(self._sources.content(path)):
                for base in re.findall(rb"(\w+)\s*(?:\[.*?\])?\s*(?:,|$)", bases):
                    found[base.decode()].append(name.decode())
        return dict(found)

    def _definitions(self, name: str) -> list[Definition]:
        """What modules define under this name, and then the methods of that name."""
        top, methods = [], []
        for path in self._paths_by_name.get(name, [])[:_MOST_NAMESAKES]:
            bindings = self.scopes.bindings(path)
            if name in bindings and not isinstance(bindings[name][0], ast.Import | ast.ImportFrom):
                top.append(Definition(path, bindings[name]))
            for owner, *_ in bindings.values():
                if isinstance(owner, ast.ClassDef) and name in (own := methods_of(owner)):
                    methods.append(Definition(path, [own[name], owner]))
        return [*top, *methods[:_MOST_NAMESAKES]]

    def _lineage(self, name: str) -> list[ast.ClassDef]:
        found: list[ast.ClassDef] = []
        pending = [name]
        for current in pending:
            nodes = (definition.node for definition in self.definitions(current))
            if node := next((node for node in nodes if isinstance(node, ast.ClassDef)), None):
                found.append(node)
                pending += [base for base in map(last_name, node.bases) if base not in pending]
        return found

    def _members(self, class_name: str) -> dict[str, Function]:
        lineage = reversed(self.lineage(class_name))
        return {name: method for node in lineage for name, method in methods_of(node).items()}

    def _factories(self, class_name: str) -> list[Function]:
        """The public functions that return one."""
        paths = self._sources.mentioning(class_name, self._sources.layout.sources)[:_MOST_FILES]
        nodes = (nodes[0] for path in paths for nodes in self.scopes.bindings(path).values())
        functions = (n for n in nodes if isinstance(n, ast.FunctionDef) and not is_private(n.name))
        return [function for function in functions if class_name in _returned(function)]

    def _signatures(self, callee: str) -> list[Signature]:
        if self.lineage(callee):
            return [self.constructor(callee)]
        return [
            self.signature(found.node, is_method=len(found.nodes) > 1)
            for found in self.definitions(callee)
            if isinstance(found.node, Function)
        ]

    def _constructor(self, class_name: str) -> Signature:
        lineage = self.lineage(class_name)
        makers = [
            m for c in lineage for n, m in methods_of(c).items() if n in ("__init__", "__new__")
        ]
        if not makers:
            return Signature([p for node in reversed(lineage) for p in _fields(node)])
        whole = self._signature(makers[0], is_method=True)
        for inherited in makers[1:] if whole.takes_any_keyword else []:
            _add_keywords(whole, self.signature(inherited, is_method=True))
        return whole

    def _signature(self, function: Function, is_method: bool, depth: int = 0) -> Signature:
        is_bound = is_method and "staticmethod" not in map(last_name, function.decorator_list)
        signature = Signature(list(_parameters(function))[is_bound:], bool(function.args.kwarg))
        if rest := function.args.kwarg:
            _add_keywords(signature, Signature([*_keys_read(function, rest.arg)]))
            for callee in _forwarded_to(function, rest.arg) if depth < 2 else ():
                for found in self.definitions(callee)[:1]:
                    if isinstance(found.node, Function):
                        inner = self.signature(found.node, len(found.nodes) > 1, depth + 1)
                        _add_keywords(signature, inner)
        return signature

    def _import_of(self, name: str, path: str = "") -> str | None:
        """From the shortest module path that offers the name."""
        defined = [found.path for found in self.definitions(name) if found.node is found.nodes[-1]]
        if not (path := path or next(iter(defined), "")):
            return None
        parts = self._sources.module_name(path).split(".")
        for length in range(1, len(parts)):
            package = self._sources.paths_by_module.get(".".join(parts[:length]))
            offered = self.scopes.definition(name, package) if package else None
            if offered and offered.path == path:
                return f"from {'.'.join(parts[:length])} import {name}"
        return (
            f"from {'.'.join(parts)} import {name}" if all(map(str.isidentifier, parts)) else None
        )

    def _public_form(self, step: str) -> str:
        """An import from a private module, rewritten to where the package offers the name."""
        found = re.fullmatch(r"from ([\w.]*\._[\w.]+) import (\w+)", step)
        path = found and self._sources.paths_by_module.get(found[1])
        if not found or not path or self._sources.layout.is_test(path):
            return step
        return self.import_of(found[2], path) or step


def methods_of(node: ast.ClassDef) -> dict[str, Function]:
    """A property's setter stands in for its getter, since it says more."""
    return {item.name: item for item in node.body if isinstance(item, Function)}


def _returned(function: Function) -> Iterator[str]:
    yield last_name(function.returns) if function.returns else ""
    match function.body[-1]:
        case ast.Return(ast.Call(made)):
            yield last_name(made)


def _parameters(function: Function) -> Iterator[Parameter]:
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    for argument, default in zip(positional, defaults, strict=True):
        yield Parameter(argument.arg, argument.annotation, default, True, not default, function)
    if rest := arguments.vararg:
        yield Parameter(f"*{rest.arg}", rest.annotation, None, True, True, function)
    for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        yield Parameter(argument.arg, argument.annotation, default, False, not default, function)


def _fields(node: ast.ClassDef) -> Iterator[Parameter]:
    for item in node.body:
        if isinstance(item, ast.AnnAssign) and last_name(item.annotation) != "ClassVar":
            name = last_name(item.target)
            yield Parameter(name, item.annotation, item.value, not item.value, not item.value, node)


def _keys_read(function: Function, mapping: str) -> Iterator[Parameter]:
    for node in ast.walk(function):
        match node:
            case (
                ast.Subscript(ast.Name(name), ast.Constant(str(key)))
                | ast.Call(ast.Attribute(ast.Name(name)), [ast.Constant(str(key)), *_])
                | ast.Compare(ast.Constant(str(key)), [ast.In()], [ast.Name(name)])
            ) if name == mapping and key.isidentifier():
                yield Parameter(key)


def _forwarded_to(function: Function, mapping: str) -> Iterator[str]:
    for node in ast.walk(function):
        if isinstance(node, ast.Call) and last_name(node) != function.name:
            if any(not word.arg and last_name(word.value) == mapping for word in node.keywords):
                yield last_name(node)


def _add_keywords(signature: Signature, other: Signature) -> None:
    signature.parameters += [
        replace(parameter, is_positional=False, is_required=False)
        for parameter in other.parameters
        if not signature.at(parameter.name) and not parameter.name.startswith("*")
    ]

"""The named parts of a module, in a form that ignores comments, docstrings and formatting."""

import ast
import copy
import pickle
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
LOOSE_STATEMENTS = "<statements>"

# Under any other decorator, annotations may be behaviour: a web route's, or a command's.
_BLIND_TO_ANNOTATIONS = frozenset(
    {"property", "setter", "deleter", "staticmethod", "classmethod", "abstractmethod", "override"}
    | {"cache", "lru_cache", "cached_property", "contextmanager", "wraps", "final"}
)
_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_METADATA = frozenset(
    {"__all__", "__author__", "__copyright__", "__license__"}
    | {"__version__", "__version_info__", "version_info"}
)


class Row(NamedTuple):
    """One line of a symbol's normal form, and the line of the file where its statement starts."""

    text: str
    line: int


@dataclass(eq=False)
class Symbol:
    """A function, or all the statements of a module or class that set up one name."""

    path: str
    owner: str
    name: str
    nodes: list[ast.stmt]

    @property
    def qualified(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def function(self) -> Function | None:
        return self.nodes[0] if isinstance(self.nodes[0], Function) else None

    @property
    def line(self) -> int:
        return self.nodes[0].lineno

    @property
    def first_line(self) -> int:
        return first_line_of(self.nodes[0])

    def as_written(self, lines_of_file: list[bytes]) -> bytes:
        spans = (slice(first_line_of(node) - 1, node.end_lineno) for node in self.nodes)
        return b"\n".join(line for span in spans for line in lines_of_file[span])

    def has_the_syntax_of(self, other: Symbol) -> bool:
        """Much quicker to tell than the normal form, and enough for a reformatted file."""
        return ast.compare(ast.Module(self.nodes, []), ast.Module(other.nodes, []))

    @cached_property
    def normal_nodes(self) -> list[ast.stmt]:
        copies = pickle.loads(pickle.dumps(self.nodes))  # far quicker than deepcopy
        return [_Normaliser(bool(self.owner)).visit(node) for node in copies]

    @cached_property
    def rows(self) -> list[Row]:
        return [row for node in self.normal_nodes for row in _rows(node)]

    @property
    def text(self) -> str:
        return "\n".join(row.text for row in self.rows)

    @cached_property
    def mentions(self) -> dict[str, set[int]]:
        """Each name and attribute that it reads, with the lines of the statements that do."""
        found: dict[str, set[int]] = {}
        pending: list[tuple[ast.AST, int]] = [(node, node.lineno) for node in self.nodes]
        while pending:
            node, line = pending.pop()
            line = node.lineno if isinstance(node, ast.stmt | ast.ExceptHandler) else line
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                found.setdefault(last_name(node), set()).add(line)
            hints = getattr(node, "annotation", None), getattr(node, "returns", None)
            pending += [(child, line) for child in ast.iter_child_nodes(node) if child not in hints]
        return found


def last_name(node: ast.AST) -> str:
    """`c` of a.b.c, of a.b.c(...) and of a.b.c[...]; empty for anything else."""
    if isinstance(node, ast.Call | ast.Subscript):
        return last_name(node.func if isinstance(node, ast.Call) else node.value)
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def is_overload(node: Function | ast.ClassDef) -> bool:
    return "overload" in map(last_name, node.decorator_list)


def symbols_of(module: ast.Module, path: str) -> dict[str, Symbol]:
    """By qualified name. A second function of one name, such as a setter, gets a number."""
    found: dict[str, Symbol] = {}
    repeats: Counter[str] = Counter()
    for owner, name, node in _definitions(module.body, ""):
        key = f"{owner}.{name}"
        if isinstance(node, Function):
            repeats[key] += 1
            key += f"#{repeats[key]}"
        found.setdefault(key, Symbol(path, owner, name, [])).nodes.append(node)
    return found


def _definitions(body: list[ast.stmt], owner: str) -> Iterator[tuple[str, str, ast.stmt]]:
    for node in body:
        if isinstance(node, Function):
            if not is_overload(node):
                yield owner, node.name, node
        elif isinstance(node, ast.ClassDef):
            yield owner, node.name, _header(node)
            yield from _definitions(node.body, f"{owner}.{node.name}".lstrip("."))
        elif isinstance(node, ast.If):
            if "__main__" in (test := ast.unparse(node.test)) or "TYPE_CHECKING" in test:
                yield from _definitions(node.orelse, owner)
            else:
                yield owner, LOOSE_STATEMENTS, _header(node)
                yield from _definitions([*node.body, *node.orelse], owner)
        elif isinstance(node, ast.Try):
            handlers = [inner for handler in node.handlers for inner in handler.body]
            yield from _definitions([*node.body, *handlers, *node.orelse, *node.finalbody], owner)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from ((owner, name, single) for name, single in single_imports(node))
        elif not _is_inert(node) and (name := subject_of(node)) not in _METADATA:
            if owner or not isinstance(node, ast.AnnAssign) or node.value:
                yield owner, name, node


def single_imports(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, ast.stmt]]:
    for alias in node.names:
        single = copy.copy(node)
        single.names = [alias]
        yield alias.asname or alias.name.partition(".")[0], single


def _header(node: ast.ClassDef | ast.If) -> ast.stmt:
    header = copy.copy(node)
    header.body = [ast.Pass(lineno=node.lineno)]
    if isinstance(header, ast.If):
        header.orelse = []
    header.end_lineno = node.body[0].lineno
    return header


def subject_of(node: ast.stmt) -> str:
    """The name that a statement binds or updates."""
    subject: ast.AST = getattr(node, "targets", [getattr(node, "target", node)])[0]
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        subject = getattr(node.value.func, "value", node)
    while isinstance(subject, ast.Attribute | ast.Subscript):
        subject = subject.value
    is_named = isinstance(subject, ast.Name) and not isinstance(node, ast.For)
    return last_name(subject) if is_named else LOOSE_STATEMENTS


def _is_inert(node: ast.AST) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or isinstance(node, ast.Pass)


def first_line_of(node: ast.stmt) -> int:
    """With its decorators, as a code object counts."""
    return int([*getattr(node, "decorator_list", []), node][0].lineno)


class _Normaliser(ast.NodeTransformer):
    def __init__(self, in_class: bool) -> None:
        self._in_class = in_class

    def generic_visit(self, node: ast.AST) -> ast.AST:
        outer = self._in_class
        if isinstance(node, Function | ast.ClassDef):
            self._in_class = isinstance(node, ast.ClassDef)
        if isinstance(node, Function):
            _drop_annotations(node)
        super().generic_visit(node)
        self._in_class = outer
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [item for item in body if not _is_inert(item)]
            body += [] if body else [ast.Pass(lineno=getattr(node, "lineno", 1))]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        self.generic_visit(node)
        if self._in_class:  # a dataclass or a model reads these
            return node
        if node.value is None:
            return ast.Pass(lineno=node.lineno)
        return ast.Assign([node.target], node.value, lineno=node.lineno)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        is_cast = ast.unparse(node.func) in _CASTS if last_name(node) == "cast" else False
        return node.args[1] if is_cast and len(node.args) == 2 else node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant(node.value)  # without a u prefix


_CASTS = ("cast", "typing.cast", "t.cast")


def _drop_annotations(node: Function) -> None:
    if _BLIND_TO_ANNOTATIONS.issuperset(map(last_name, node.decorator_list)):
        node.returns = None
        for argument in ast.walk(node.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None


def _rows(node: ast.stmt) -> list[Row]:
    text = ast.unparse(node)
    pairs = zip(_statements(ast.parse(text).body[0]), _statements(node), strict=False)
    lines = {normal.lineno: original.lineno for normal, original in pairs}
    rows, line = [], node.lineno
    # Backwards, so that a decorator or an else takes the line of the statement that follows it.
    for number, row in reversed(list(enumerate(text.split("\n"), 1))):
        line = lines.get(number, line)
        rows += [Row(row, line)] if row else []
    return rows[::-1]


def _statements(node: ast.AST) -> list[ast.stmt | ast.ExceptHandler]:
    nodes = [node]
    for parent in nodes:
        nodes += (child for part in _BLOCKS for child in getattr(parent, part, ()))
    return [found for found in nodes if isinstance(found, ast.stmt | ast.ExceptHandler)]

"""A probe is a flat list of steps, each the source of one statement. It asserts nothing: every
step that is an expression is observed."""

import ast
import builtins
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from functools import lru_cache
from typing import Any, NamedTuple, cast

from jittest.change.symbols import last_name
from jittest.worker.probes import ENTER, FIXTURE, LEAVE

# A project can hold anything, and not all of it can be written as steps or as a test.
UNWRITABLE = (SyntaxError, ValueError, RecursionError)
PROVIDED = frozenset([*vars(builtins), ENTER, FIXTURE, LEAVE])
FORMATTED = (ast.JoinedStr, ast.TemplateStr)

_PRIVATE_IMPORT = re.compile(r"(from|import)\b.*[ .]_[^\W_]")
_SCOPES = {
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
}
_BINDERS: dict[type, Callable[[Any], str]] = {
    ast.alias: lambda node: node.asname or node.name.partition(".")[0],
    ast.arg: lambda node: node.arg,
    ast.ExceptHandler: lambda node: node.name or "",
    ast.AugAssign: lambda node: getattr(node.target, "id", ""),
}


class Source(StrEnum):
    TEST = "test"
    EXAMPLE = "example"
    DIRECT_CALL = "direct call"
    MODEL = "model"


class Footing(IntEnum):
    """How sure it is that a caller would give such input."""

    KNOWN = 0  # the tests or the annotations show values of this kind in this place
    GUESSED = 1
    BLIND = 2  # an option was set, with no sign of what it takes
    ODD = 3  # of another kind than anything shows


@dataclass(frozen=True)
class Probe:
    steps: tuple[str, ...]
    folder: str  # whose fixtures it can use, and where its test would be written
    source: Source
    depth: int = 0  # how many times it was varied
    footing: Footing = Footing.KNOWN
    internal: tuple[str, ...] = ()  # names that the package keeps to itself, underscore or not
    has_claims: bool = False  # a model's expectations, which are no part of what a caller sees
    new_test: str = field(default="", compare=False)  # the test of head that it was cut from

    def with_steps(self, steps: Iterable[str]) -> Probe:
        return replace(self, steps=tuple(steps))

    @property
    def is_made_up(self) -> bool:
        """Not as a test, an example or a model wrote it."""
        return bool(self.depth) or self.source is Source.DIRECT_CALL

    @property
    def is_odd(self) -> bool:
        return self.footing is Footing.ODD

    @property
    def is_internal(self) -> bool:
        return self.has_claims or any(re.search(rf"\b{n}\b", self.text) for n in self.internal)

    @property
    def enters_privately(self) -> bool:
        return self.is_internal or any(map(_PRIVATE_IMPORT.match, self.steps))

    @property
    def text(self) -> str:
        return "\n".join(self.steps)


class Names(NamedTuple):
    reads: frozenset[str]
    binds: frozenset[str]


@lru_cache(maxsize=1 << 13)
def tree(step: str) -> ast.stmt:
    """Shared between callers, so not to be changed."""
    return fresh_tree(step)


def fresh_tree(step: str) -> ast.stmt:
    return ast.parse(step).body[0]


def copied[Node: ast.AST](node: Node) -> Node:
    """Of a statement that is never changed. Parsing is many times quicker than deepcopy."""
    return cast(Node, fresh_tree(_unparsed(node)))


_unparsed = lru_cache(maxsize=1 << 10)(ast.unparse)


def is_valid(step: str) -> bool:
    try:
        tree(step)
    except SyntaxError, ValueError, IndexError, RecursionError:
        return False
    return True


def is_import(step: str) -> bool:
    return step.startswith(("import ", "from "))


def is_observed(step: str) -> bool:
    return isinstance(tree(step), ast.Expr) and not marker(step)


def marker(step: str) -> str | None:
    """FIXTURE, ENTER or LEAVE, if the step is such a call."""
    name = last_name(getattr(tree(step), "value", None) or tree(step))
    return name if name in (FIXTURE, ENTER, LEAVE) else None


def assigned_name(step: str) -> str | None:
    match tree(step):
        case ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None


@lru_cache(maxsize=1 << 13)
def names(step: str) -> Names:
    return names_in(tree(step))


def names_in(root: ast.AST) -> Names:
    reads: set[str] = set()
    binds: set[str] = set()
    pending: list[Any] = [root]
    for node in pending:
        kind = type(node)
        if kind is ast.Name:
            (reads if type(node.ctx) is ast.Load else binds).add(node.id)
        elif kind in _SCOPES and node is not root:
            inner = names_in(node)
            reads |= inner.reads
            binds |= inner.binds
        elif kind is list:
            pending += node
        elif kind is not ast.Constant and isinstance(node, ast.AST):
            pending += vars(node).values()
            if kind in _BINDERS:
                (reads if kind is ast.AugAssign else binds).add(_BINDERS[kind](node))
    if type(root) in _SCOPES:
        reads -= set() if isinstance(root, ast.ClassDef) else binds
        binds = {getattr(root, "name", "")}
    return Names(frozenset(reads - {""}), frozenset(binds - {""}))


def free(steps: Sequence[str]) -> list[str]:
    """With the built-in names, which a module may give another meaning."""
    bound = frozenset[str]().union(*(names(step).binds for step in steps))
    return list(dict.fromkeys(n for step in steps for n in sorted(names(step).reads - bound)))


def unbound(steps: Sequence[str]) -> list[str]:
    return [name for name in free(steps) if name not in PROVIDED]


def is_literal(node: ast.AST) -> bool:
    try:
        ast.literal_eval(node)
    except ValueError, TypeError, SyntaxError, RecursionError:
        return False
    return True


def substituted[Node: ast.AST](node: Node, replacements: Mapping[str, ast.expr]) -> Node:
    """Changes `node`. A replacement that is a name also renames where it is assigned."""

    class Substitute(ast.NodeTransformer):
        def visit_Name(self, found: ast.Name) -> ast.AST:
            new = replacements.get(found.id, found)
            if isinstance(new, ast.Name):
                return ast.Name(new.id, found.ctx)
            return new if isinstance(found.ctx, ast.Load) else found

    changed: Node = Substitute().visit(node)
    return changed


def inlined(steps: Sequence[str], index: int) -> list[str] | None:
    """The steps with the assignment at `index` put where its name is read, if that is one place."""
    assignment = tree(steps[index])
    if not (name := assigned_name(steps[index])) or marker(steps[index]):
        return None
    assert isinstance(assignment, ast.Assign)
    readers = []
    for later in range(index + 1, len(steps)):
        if name in names(steps[later]).reads:
            readers.append(later)
        if name in names(steps[later]).binds:
            break
    if len(readers) != 1 or not _reads_once(tree(steps[readers[0]]), name):
        return None
    reader = substituted(fresh_tree(steps[readers[0]]), {name: assignment.value})
    changed = [*steps[: readers[0]], ast.unparse(reader), *steps[readers[0] + 1 :]]
    return changed[:index] + changed[index + 1 :]


def _reads_once(node: ast.stmt, name: str) -> bool:
    if any(isinstance(n, FORMATTED) and name in names_in(n).reads for n in ast.walk(node)):
        return False  # before Python 3.12, not every value can be written inside an f-string
    uses = [n for n in ast.walk(node) if isinstance(n, ast.Name) and n.id == name]
    is_changed_through = isinstance(node, ast.Assign) and name in names_in(node.targets[0]).reads
    is_simple = isinstance(node, ast.Expr | ast.Assign) and not is_changed_through
    return is_simple and sum(isinstance(use.ctx, ast.Load) for use in uses) == 1


def without_unused(steps: Sequence[str]) -> list[str]:
    """Drops the imports and plain assignments that no later step reads."""
    kept: list[str] = []
    needed: set[str] = set()
    for step in reversed(steps):
        node = tree(step)
        is_inert = is_import(step) or (assigned_name(step) and is_literal(node.value))  # type: ignore[attr-defined]
        if not is_inert or not kept or needed & names(step).binds or step.endswith("*"):
            kept.append(step)
            needed |= names(step).reads
    return kept[::-1]

"""Finds what a name means in a module, and the steps that give a probe the same meaning."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from posixpath import basename

from jittest.catch import steps
from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.change.symbols import Function, first_line_of, is_overload, single_imports, subject_of

STAR = "*"


@dataclass(frozen=True)
class Definition:
    path: str
    nodes: list[ast.stmt]  # an assignment is followed by the statements that fill it in

    @property
    def node(self) -> ast.stmt:
        return self.nodes[0]


class Scopes:
    def __init__(self, survey: Survey, side: Side) -> None:
        self.sources = survey.sources[side]
        self.changed = {file.path for file in survey.test_files}
        self._bindings: dict[str, dict[str, list[ast.stmt]]] = {}
        self.functions = cache(self._functions)

    def _functions(self, path: str) -> dict[int, Function]:
        """At any depth, by the line that their code objects give as their first."""
        nodes = ast.walk(self.sources.module_or_empty(path))
        functions = (node for node in nodes if isinstance(node, Function))
        return {first_line_of(node): node for node in functions}

    def bindings(self, path: str) -> dict[str, list[ast.stmt]]:
        if path not in self._bindings:
            found: dict[str, list[ast.stmt]] = defaultdict(list)
            for name, node in _top_level(self.sources.module_or_empty(path).body):
                is_update = name not in steps.names_in(node).binds if _is_simple(node) else False
                if is_update or name == STAR or name not in found or isinstance(node, ast.Import):
                    found[name].append(self.absolute(node, path))
            self._bindings[path] = dict(found)
        return self._bindings[path]

    def absolute(self, node: ast.stmt, path: str) -> ast.stmt:
        """Never lazy either, since a step may end up inside a function."""
        if isinstance(node, ast.Import):
            return ast.Import(node.names)
        if not isinstance(node, ast.ImportFrom):
            return node
        if not node.level:
            return ast.ImportFrom(node.module, node.names, 0)
        parts = self.sources.module_name(path).split(".")
        parts += ["__init__"] if basename(path) == "__init__.py" else []
        module = ".".join([*parts[: -node.level], *filter(None, [node.module])])
        return ast.ImportFrom(module or "__main__", node.names, 0)

    def binding(self, name: str, path: str, depth: int = 0) -> list[ast.stmt]:
        """With a star import spelled out as the import of this one name."""
        if name in (found := self.bindings(path)):
            return found[name]
        for star in found.get(STAR, []) if depth < 3 else []:
            assert isinstance(star, ast.ImportFrom)
            origin = self.sources.paths_by_module.get(star.module or "")
            if self.binding(name, origin, depth + 1) if origin else name not in steps.PROVIDED:
                return [ast.ImportFrom(star.module, [ast.alias(name)], 0)]
        return []

    def definition(self, name: str, path: str, depth: int = 0) -> Definition | None:
        """Follows imports to where the repository defines the name."""
        if not (nodes := self.binding(name, path)) or depth > 5:
            return None
        if isinstance(node := nodes[0], ast.ImportFrom):
            origin = self.sources.paths_by_module.get(node.module or "")
            return self.definition(node.names[0].name, origin, depth + 1) if origin else None
        return None if isinstance(node, ast.Import) else Definition(path, nodes)

    def preamble(self, wanted: Sequence[str], paths: Sequence[str]) -> list[str]:
        """Imports, then copies of what the test modules at `paths` define themselves."""
        found: list[str] = []
        seen: set[str] = set()

        def add(name: str, within: Sequence[str]) -> None:
            path = next((path for path in within if self.binding(name, path)), None)
            if name in seen or path is None:
                return
            seen.add(name)
            source = self._to_copy(name, path) or Definition(path, self.binding(name, path))
            for step in map(ast.unparse, source.nodes):
                for needed in sorted(steps.names(step).reads):
                    add(needed, [source.path])
                found.append(step)

        for name in wanted:
            add(name, paths)
        return sorted(found, key=lambda step: not steps.is_import(step))

    def _to_copy(self, name: str, path: str) -> Definition | None:
        """Data is copied so that it can be varied, and changed helpers so that both sides agree."""
        found = self.definition(name, path)
        if not found or not self.sources.layout.is_test(found.path):
            return None
        is_data = isinstance(found.node, ast.Assign) and subject_of(found.node) == name
        is_unsteady = found.path in self.changed or basename(found.path) == "conftest.py"
        return (
            found if is_data or (is_unsteady and getattr(found.node, "name", "") == name) else None
        )


def _is_simple(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr | ast.Assign)


def _top_level(body: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt]]:
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from single_imports(node)
        elif isinstance(node, Function | ast.ClassDef):
            if not is_overload(node):
                yield node.name, node
        elif isinstance(node, ast.If | ast.Try):
            yield from _top_level([*node.body, *node.orelse])
        elif isinstance(node, ast.AnnAssign) and node.value:
            yield subject_of(node), ast.Assign([node.target], node.value, lineno=node.lineno)
        elif isinstance(node, ast.Assign | ast.Expr):
            bound = steps.names_in(node.targets[0]).binds if isinstance(node, ast.Assign) else ()
            yield from ((name, node) for name in sorted(bound) or [subject_of(node)])

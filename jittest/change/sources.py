"""The files of one side of a change, read and parsed when first needed."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import cached_property
from posixpath import basename

from jittest.change.git import Repository
from jittest.change.layout import Layout, folders_above, module_name

type Parser = Callable[[bytes], ast.Module]

_SYMBOLIC_LINK = "120000"  # git holds where it points, which is no source
# A pattern that starts with a line end is searched for several times faster than one with ^.
_IMPORT = re.compile(rb"\n[ \t]*+(?:lazy )?(?:from ([\w.]+) import|import ([\w.]+))")


class Side(StrEnum):
    BASE = "base"
    HEAD = "head"


def parse(source: bytes) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(error) from None


class Sources:
    def __init__(self, repository: Repository, tree: str, parse: Parser) -> None:
        self._repository, self._tree, self._parse = repository, tree, parse
        self._contents: dict[str, bytes] = {}
        self._modules: dict[str, ast.Module] = {}
        self._roots: dict[tuple[str, str], str] = {}

    @cached_property
    def layout(self) -> Layout:
        return Layout(self._modes)

    @cached_property
    def _modes(self) -> dict[str, str]:
        entries = self._repository.paths("ls-tree", "-r", "-z", self._tree)
        return {entry.partition("\t")[2]: entry.partition(" ")[0] for entry in entries}

    def load(self, paths: Iterable[str]) -> None:
        """Read many files with one git process."""
        wanted = [path for path in paths if path not in self._contents]
        files = [path for path in wanted if self._modes.get(path) != _SYMBOLIC_LINK]
        found = self._repository.read_many(self._tree, files)
        self._contents.update({path: found.get(path, b"") for path in wanted})

    def content(self, path: str) -> bytes:
        self.load([path])
        return self._contents[path]

    def text(self, path: str) -> str:
        return self.content(path).decode(errors="replace")

    def module(self, path: str) -> ast.Module:
        if path not in self._modules:
            self._modules[path] = self._parse(self.content(path))
        return self._modules[path]

    def module_or_empty(self, path: str) -> ast.Module:
        """For files that are only searched for hints, where a broken one should stop nothing."""
        try:
            return self.module(path)
        except SyntaxError:
            return self._modules.setdefault(path, ast.Module([], []))

    def mentioning(self, name: str, paths: list[str]) -> list[str]:
        self.load(paths)
        word = name.encode()
        whole = re.compile(re.escape(word) + rb"\b")
        return [p for p in paths if word in self._contents[p] and whole.search(self._contents[p])]

    def import_root(self, path: str) -> str:
        """The folder that must be on sys.path for this source file to import by its own name."""
        key = self.layout.outside_packages(path), self.layout.project_of(path)
        if key not in self._roots:
            self._roots[key] = self._find_root(*key)
        return self._roots[key]

    def module_name(self, path: str) -> str:
        is_test = self.layout.is_test(path)
        return module_name(
            path, self.layout.outside_packages(path) if is_test else self.import_root(path)
        )

    def _find_root(self, outside: str, project: str) -> str:
        """A folder without __init__.py is still a package if imports go through its name."""
        if outside == project:
            return outside
        above = folders_above(outside)
        for folder in reversed(above[: above.index(project) + 1] if project in above else above):
            if f"{module_name(outside, folder)}.".startswith(tuple(self._imported)):
                return folder
        return next((folder for folder in [outside, *above] if basename(folder) == "src"), outside)

    @cached_property
    def _imported(self) -> set[str]:
        """The first part of every imported name, with a dot, that could be a folder here."""
        paths = [path for path in self.layout.paths if path.endswith(".py")]
        self.load(paths)
        texts = (b"\n" + self._contents[path] for path in paths)
        names = {b"".join(found) for text in texts for found in _IMPORT.findall(text)}
        packages = {basename(path.removesuffix("/__init__.py")) for path in paths}
        tops = {name.partition(b".")[0].decode() for name in names}
        return {f"{top}." for top in tops - packages if top}

    @cached_property
    def paths_by_module(self) -> dict[str, str]:
        layout = self.layout
        tests = [path for path in layout.paths if path.endswith(".py") and layout.is_test(path)]
        from_root = {module_name(path, ""): path for path in tests}
        return from_root | {self.module_name(path): path for path in [*tests, *layout.sources]}

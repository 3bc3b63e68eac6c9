"""Assembles the file of one test, for pytest or for unittest."""

import ast
import re
import sys
from collections import defaultdict

from jittest.catch import steps
from jittest.catch.writing.formatting import laid_out
from jittest.change.symbols import Function


class Module:
    def __init__(self, with_pytest: bool) -> None:
        self.with_pytest = with_pytest
        self.imports: list[str] = []
        self.fixtures: list[str] = []
        self.lines: list[str] = []
        self.depth = 0

    def add(self, source: str) -> None:
        self.lines += ["    " * self.depth + line for line in source.split("\n")]

    def use_fixture(self, name: str) -> None:
        """Without pytest, tmp_path is the only one."""
        if self.with_pytest:
            self.fixtures.append(name)
        else:
            self.imports += ["import tempfile", "from pathlib import Path"]
            self.add("temporary = tempfile.TemporaryDirectory()")
            self.add("self.addCleanup(temporary.cleanup)")
            self.add(f"{name} = Path(temporary.name)")

    def is_imported(self, node: ast.expr) -> bool:
        """It is part of a module, and so outlives the test."""
        imported = {name for step in self.imports for name in steps.names(step).binds}
        reads = steps.names_in(node).reads
        is_path = not any(isinstance(part, ast.Call) for part in ast.walk(node))
        return is_path and bool(reads) and reads <= imported

    def set_until_the_end(self, owner: str, attribute: str, value: str) -> None:
        if self.with_pytest:
            self.fixtures.append("monkeypatch")
            self.add(f"monkeypatch.setattr({owner}, {attribute!r}, {value}, raising=False)")
        else:
            self.add(f"self.addCleanup(setattr, {owner}, {attribute!r}, {owner}.{attribute})")
            self.add(f"{owner}.{attribute} = {value}")

    def put_until_the_end(self, mapping: str, key: str, value: str) -> None:
        if self.with_pytest:
            self.fixtures.append("monkeypatch")
            self.add(f"monkeypatch.setitem({mapping}, {key!r}, {value})")
        else:
            self.imports.append("from unittest import mock")
            self.add(f"mock.patch.dict({mapping}, {{{key!r}: {value}}}).start()")
            self.add("self.addCleanup(mock.patch.stopall)")

    def open(self, header: str) -> None:
        self.add(f"{header}:")
        self.depth += 1

    def close(self) -> None:
        if self.depth:
            if self.lines[-1].endswith(":"):
                self.add("pass")
            self.depth -= 1

    def finished(self, name: str) -> tuple[str, str]:
        """The test's name within its file, and the file's source."""
        while self.depth:
            self.close()
        body = "\n".join(f"    {line}" for line in self.lines)
        parameters = ", ".join(dict.fromkeys(self.fixtures)) if self.with_pytest else "self"
        if _awaits(body):
            self.imports.append("import asyncio")
            body = body.replace("\n", "\n    ")
            body = f"    async def scenario():\n    {body}\n    asyncio.run(scenario())"
        source = f"def {name}({parameters}):\n{body}"
        if not self.with_pytest:
            self.imports.append("import unittest")
            method = source.replace("\n", "\n    ")
            source = f"class TestRegression(unittest.TestCase):\n    {method}"
            name = f"TestRegression::{name}"
        blocks = filter(None, [_import_block(self.imports, source), laid_out(source)])
        return name, "\n\n\n".join(blocks) + "\n"


def _awaits(body: str) -> bool:
    pending: list[ast.AST] = list(ast.parse(f"if True:\n{body}").body)
    for node in pending:
        is_async = isinstance(node, ast.Await | ast.AsyncWith | ast.AsyncFor)
        if is_async or (isinstance(node, ast.comprehension) and node.is_async):
            return True
        pending += [] if isinstance(node, Function) else ast.iter_child_nodes(node)
    return False


def _import_block(imports: list[str], source: str) -> str:
    """The standard library, then pytest, then the rest; one line for each module."""
    names: dict[str, set[str]] = defaultdict(set)
    words = set(re.findall(r"\w+", source))
    for step in imports:
        start, _, listed = step.partition(" import ")
        given = listed.split(", ")
        names[start].update([name for name in given if name.rpartition(" ")[2] in words] or given)
    groups: dict[tuple[bool, bool], list[str]] = defaultdict(list)
    for start in sorted(names, key=lambda start: (start.startswith("from"), start)):
        top = start.split()[1].partition(".")[0]
        listed = ", ".join(sorted(names[start]))
        rank = top not in sys.stdlib_module_names, top != "pytest"
        groups[rank].append(f"{start} import {listed}" if listed else start)
    return "\n\n".join("\n".join(groups[rank]) for rank in sorted(groups))

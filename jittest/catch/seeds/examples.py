"""Probes from the examples in docstrings and documentation."""

import ast
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
lazy import doctest  # it brings pdb and asyncio with it

from jittest.catch import steps
from jittest.catch.knowledge.values import Values
from jittest.catch.seeds.flatten import Flattener, Line
from jittest.catch.seeds.slices import scenarios
from jittest.change.symbols import Symbol
from jittest.change.users import used_as

_FENCED = re.compile(r"^```+ *(?:py\w*)?\n(.*?)^```", re.MULTILINE | re.DOTALL)
_INDENTED = re.compile(r"::(?: *py\w*)?\n\n((?: +.*\n|\n)+)")
_MOST_PAGES = 60
_MOST_BLOCKS = 20


def docstring_examples(symbol: Symbol, values: Values) -> Iterator[tuple[str, ...]]:
    """Those of the symbol itself and of its class."""
    owners = values.api.lineage(symbol.owner)[:1] if symbol.owner else []
    for node in filter(None, [symbol.function, *owners]):
        for block in _blocks(ast.get_docstring(node) or ""):
            yield from _scenarios(block, symbol.path, values)


def page_examples(symbols: list[Symbol], values: Values) -> Iterator[tuple[str, ...]]:
    sources = values.api.scopes.sources
    pages = [path for path in sources.layout.paths if path.endswith((".md", ".rst"))]
    names = {used_as(symbol) for symbol in symbols} | {symbol.owner for symbol in symbols}
    mention = re.compile(rf"\b({'|'.join(map(re.escape, sorted(names - {''})))})\(")
    sources.load(pages := pages[:_MOST_PAGES])
    blocks = (b for page in pages for b in _blocks(sources.text(page)) if mention.search(b))
    for block, _ in zip(blocks, range(_MOST_BLOCKS), strict=False):
        yield from _scenarios(block, symbols[0].path, values)


def _blocks(text: str) -> Iterator[str]:
    text = text.replace("\r\n", "\n")
    for block in [*_FENCED.findall(text), *_INDENTED.findall(text)]:
        if ">>>" not in block:
            yield textwrap.dedent(block)
    if ">>>" in text:
        with suppress(ValueError):  # prompts with uneven indentation
            yield "".join(example.source for example in doctest.DocTestParser().get_examples(text))


def _scenarios(block: str, path: str, values: Values) -> Iterator[tuple[str, ...]]:
    if not steps.is_valid(block):
        return
    scopes = values.api.scopes
    package = scopes.sources.module_name(path).partition(".")[0]

    def preamble(wanted: list[str]) -> list[str]:
        found = []
        for name in wanted:
            if name == package:
                found.append(f"import {name}")
            elif defined := scopes.definition(name, path):
                found += filter(None, [values.api.import_of(name, defined.path)])
            else:
                found += values.preamble(name, ()) or scopes.preamble([name], [path])
        return found

    lines = Flattener().lines(ast.parse(block).body)
    yield from scenarios([_without_print(line) for line in lines], preamble)


def _without_print(line: Line) -> Line:
    match steps.tree(line.step) if steps.is_valid(line.step) else None:
        case ast.Expr(ast.Call(ast.Name("print"), [shown])) if not isinstance(shown, ast.Starred):
            return Line(ast.unparse(shown), True)
        case ast.Expr(ast.Call(ast.Name())):
            return Line(line.step, True)
    return line

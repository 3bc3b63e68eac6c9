"""Turns the code that a model wrote into probes.

Each test is read as if it had been added to the nearest test's file, and is then taken apart just
as the project's own tests are. So it may use that file's imports, helpers and fixtures.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product

from jittest.catch import steps
from jittest.catch.knowledge.scopes import Scopes
from jittest.catch.knowledge.values import Values
from jittest.catch.latent import claim_in
from jittest.catch.seeds.amplify import Case, amplify
from jittest.catch.steps import Footing, Probe, Source
from jittest.change.sources import Side, Sources
from jittest.change.survey import Survey
from jittest.change.symbols import Function, first_line_of, last_name

_MOST_CASES = 12  # of one parametrised test
_PAST_ANY_FILE = 10**7  # functions are told apart by their lines


@dataclass(frozen=True)
class Candidate:
    """One test, with what its code block defines beside the tests."""

    source: str
    owner: str | None = None


def candidates(blocks: list[str]) -> Iterator[Candidate]:
    for block in blocks:
        body = ast.parse(block).body
        shared = [node for node in body if not _tests_in(node)]
        if shared == body:
            yield from _as_script(body)
        for node in body:
            yield from (_alone(test, node, shared) for test in _tests_in(node))


def _tests_in(node: ast.stmt) -> list[Function]:
    members = node.body if isinstance(node, ast.ClassDef) else [node]
    functions = (member for member in members if isinstance(member, Function))
    return [f for f in functions if f.name.startswith(("test", "probe")) and not _is_fixture(f)]


def _is_fixture(function: Function) -> bool:
    return any(last_name(decorator) == "fixture" for decorator in function.decorator_list)


def _as_script(body: list[ast.stmt]) -> Iterator[Candidate]:
    """A block that only defines things is no probe: it may be a quote of the change."""
    if any(isinstance(node, ast.Expr | ast.Assert | ast.With | ast.For | ast.Try) for node in body):
        test = steps.fresh_tree("def test_probe(): pass")
        assert isinstance(test, Function)
        test.body = body
        yield Candidate(ast.unparse(test))


def _alone(test: Function, holder: ast.stmt, shared: list[ast.stmt]) -> Candidate:
    owner = None
    if isinstance(holder, ast.ClassDef):
        kept = [node for node in holder.body if node is test or not _tests_in(node)]
        holder = steps.copied(holder)
        holder.body, owner = kept, holder.name
    return Candidate(ast.unparse(ast.Module([*shared, holder], [])), owner)


class Reader:
    """`path` is the test file that the model's code is taken to be part of."""

    def __init__(self, survey: Survey, values: Values, path: str) -> None:
        self._survey, self._values, self._path = survey, values, path
        self._side = Side.HEAD if path in survey.sources[Side.HEAD].layout.paths else Side.BASE

    def probes(self, candidate: Candidate) -> list[Probe]:
        return self._amplified(candidate, ast.parse(candidate.source))

    def claims(self, candidate: Candidate) -> list[Probe]:
        """Probes that observe each assertion as true or false. Being internal, none is reported."""
        module = _AssertionsObserved().visit(ast.parse(candidate.source))
        found = self._amplified(candidate, module)
        return [replace(p, has_claims=True) for p in found if any(map(claim_in, p.steps))]

    def _amplified(self, candidate: Candidate, written: ast.Module) -> list[Probe]:
        ast.increment_lineno(written, _PAST_ANY_FILE)
        scopes = self._scopes(written)
        probes = (
            replace(probe, source=Source.MODEL, footing=Footing.GUESSED)
            for case in self._cases(candidate, written, scopes)
            for probe in amplify(case, scopes, self._values.api)
        )
        return list(dict.fromkeys(probes))

    def _scopes(self, written: ast.Module) -> Scopes:
        """Of several bindings the first counts, so imports that the model forgot come last."""
        scopes = Scopes(self._survey, self._side)
        forgotten = self._values.preamble(" ".join(sorted(steps.names_in(written).reads)), ())
        body = [*written.body, *scopes.sources.module_or_empty(self._path).body]
        body += [steps.tree(step) for step in forgotten if steps.is_import(step)]
        scopes.sources = _WithModule(scopes.sources, self._path, ast.Module(body, []))
        return scopes

    def _cases(self, candidate: Candidate, written: ast.Module, scopes: Scopes) -> Iterator[Case]:
        test = _tests_in(written.body[-1])[0]
        functions = sorted(scopes.functions(self._path).items())  # the model's own come last
        fixtures: dict[str, tuple[str, int] | None] = {
            function.name: (self._path, line)
            for line, function in functions
            if _is_fixture(function)
        }
        place = self._path, first_line_of(test)
        for chosen in islice(product(*self._tables(test, scopes)), _MOST_CASES):
            rows = {name: row for names, row in chosen for name in names}
            yield Case(
                self._path,
                self._side,
                place,
                candidate.owner,
                dict.fromkeys(rows),
                rows,
                fixtures,
                [],
            )

    def _tables(self, test: Function, scopes: Scopes) -> Iterator[list[tuple[list[str], int]]]:
        """For each parametrize mark, its names with the number of each row."""
        for mark in test.decorator_list:
            match mark:
                case ast.Call(ast.Attribute(attr="parametrize"), [names, table, *_]):
                    named = scopes.definition(getattr(table, "id", ""), self._path)
                    rows = getattr(getattr(named and named.node, "value", table), "elts", [])
                    yield [(re.findall(r"\w+", ast.unparse(names)), i) for i in range(len(rows))]


class _AssertionsObserved(ast.NodeTransformer):
    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.Expr(ast.Call(ast.Name("bool", ast.Load()), [node.test], []))


class _WithModule(Sources):
    """The same files, but for one."""

    def __init__(self, sources: Sources, path: str, module: ast.Module) -> None:
        vars(self).update(vars(sources))
        self._replaced = {path: module}

    def module(self, path: str) -> ast.Module:
        return self._replaced.get(path) or super().module(path)

"""Hands out first probes, the most promising first, making each only when it is wanted."""

import ast
import heapq
import itertools
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from posixpath import commonprefix, dirname, join

from jittest.catch.knowledge.scopes import Scopes
from jittest.catch.knowledge.values import Values
from jittest.catch.knowledge.vocabulary import Vocabulary
from jittest.catch.seeds.amplify import Case, amplify, function_at
from jittest.catch.seeds.direct import direct_call, is_callable
from jittest.catch.seeds.examples import docstring_examples, page_examples
from jittest.catch.steps import UNWRITABLE, Probe, Source
from jittest.catch.tracing import FileTrace, Traced
from jittest.change.sources import Side
from jittest.change.symbols import Symbol
from jittest.change.targets import Target
from jittest.change.users import is_kept_to_itself
from jittest.execute.bench import Bench
from jittest.execute.watch import Place
from jittest.worker.recorder import is_branch, is_caller

_MOST_TEXT_TO_MINE = 1_500_000


class Supply:
    def __init__(self, bench: Bench, values: Values) -> None:
        self._bench, self._survey, self._values = bench, bench.survey, values
        self._scopes = {Side.BASE: values.api.scopes, Side.HEAD: Scopes(bench.survey, Side.HEAD)}
        self._waiting: list[tuple[tuple[int, ...], Case]] = []
        self._order = itertools.count()
        self._features: set[int] = set()
        self._cases_of_function: Counter[object] = Counter()
        self._nearest: dict[Target, tuple[int, Case | None]] = {}
        self._mined = 0

    def add(self, trace: FileTrace) -> None:
        broken = {test.id for test in trace.broken}
        for test in trace.passing:
            if test.case:
                heapq.heappush(self._waiting, (self._rank(test, test.id in broken), test.case))
                self._note_nearness(test.case, test.places)
        for scopes in self._scopes.values() if trace.passing else ():
            if self._mined < _MOST_TEXT_TO_MINE and (
                scopes is self._scopes[Side.BASE] or trace.witnesses
            ):
                self._mined += len(scopes.sources.content(trace.path))
                self._values.usage.read_module(scopes, trace.path)

    def _note_nearness(self, case: Case, places: set[Place]) -> None:
        for edit, reach in self._bench.watch.reach.items():
            nearness = sum(
                not places.isdisjoint(p) for p in (reach.changed, reach.inside, reach.near)
            )
            if nearness > self._nearest.get(edit.target, (0, None))[0]:
                self._nearest[edit.target] = nearness, case

    def _rank(self, test: Traced, is_broken: bool) -> tuple[int, ...]:
        assert test.case
        watch = self._bench.watch
        distance = (not watch.edits_run(test.places)) + (not watch.ran_changed_code(test.places))
        ways = {f for f in test.run.features if is_branch(f) or is_caller(f)}
        is_new = not self._features.issuperset(ways)
        self._features |= ways
        self._cases_of_function[tuple(test.case.place)] += 1
        repeats = 0 if is_new else 1 + self._cases_of_function[tuple(test.case.place)] // 4
        return not is_broken, 2 * distance + min(repeats, 5), next(self._order)

    @property
    def has_urgent_tests(self) -> bool:
        """Ones that fail on head, or that reach the change in a way that no other does."""
        return bool(self._waiting) and self._waiting[0][0][:2] < (True, 1)

    def from_tests(self, at_least: int) -> list[Probe]:
        probes: list[Probe] = []
        while self._waiting and len(probes) < at_least:
            case = heapq.heappop(self._waiting)[1]
            with suppress(*UNWRITABLE):
                probes += amplify(case, self._scopes[case.side], self._values.api)
        return self._noted(probes)

    def nearest_test(self, target: Target) -> tuple[str, list[ast.stmt]]:
        """Its path, and its function followed by the repository's fixtures that it uses."""
        if not (case := self._nearest.get(target, (0, None))[1]):
            return "", []
        places = [case.place, *filter(None, case.fixtures.values())]
        functions = (function_at(self._scopes[case.side], place) for place in places)
        return case.path, [function for function in functions if function]

    def from_examples(self, symbols: list[Symbol]) -> list[Probe]:
        documented = [(s, found) for s in symbols for found in docstring_examples(s, self._values)]
        if symbols:
            documented += [(symbols[0], found) for found in page_examples(symbols, self._values)]
        return self._noted(
            [Probe(found, self.folder_for(s), Source.EXAMPLE) for s, found in documented]
        )

    def direct_calls(self, words: Vocabulary, count: int) -> Iterator[Probe]:
        own = [words.target.base] if words.target.base and is_callable(words.target.base) else []
        symbols = own * 3 + [s for s in words.related if s.function]
        for symbol in self._values.random.choices(symbols, k=count) if symbols else ():
            if found := direct_call(symbol, self._values, words):
                names = tuple(filter(None, (symbol.owner, symbol.name)))
                internal = names if is_kept_to_itself(self._survey, symbol) else ()
                folder, footing = self.folder_for(symbol), self._values.take_footing()
                yield Probe(found, folder, Source.DIRECT_CALL, 0, footing, internal)

    def _noted(self, probes: list[Probe]) -> list[Probe]:
        for probe in probes:
            for step in probe.steps:
                self._values.usage.read_step(step)
        return probes

    def folder_for(self, symbol: Symbol) -> str:
        """Where the project would keep a test of this symbol."""
        sources = self._survey.sources[Side.BASE]
        project = sources.layout.project_of(symbol.path)
        folders = [folder for folder in self._test_folders if f"{folder}/".startswith(project)]
        if not folders:  # beside the package, plain pytest finds it without an install
            return (
                project if sources.import_root(symbol.path) == project else join(project, "tests")
            )
        return max(folders, key=lambda folder: commonprefix([f"{folder}/", symbol.path]).count("/"))

    @cached_property
    def _test_folders(self) -> list[str]:
        counts = Counter(map(dirname, self._survey.sources[Side.BASE].layout.test_modules))
        return sorted(counts, key=lambda folder: (folder.count("/"), -counts[folder]))

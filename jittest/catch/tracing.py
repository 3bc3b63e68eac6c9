"""Runs the project's own tests, one file at a time, to learn which reach the change."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import basename, commonprefix

from jittest.catch.seeds.amplify import Case
from jittest.change.edited_tests import EditedTests
from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.change.symbols import Symbol
from jittest.change.users import used_as
from jittest.core.errors import CannotCheck
from jittest.execute.bench import BASE, BASE_WITH_NEW_TESTS, HEAD, Tree
from jittest.execute.lanes import Lane
from jittest.execute.runs import Run, collect, run_together
from jittest.execute.watch import Place, places_of

_CASES_TO_DESCRIBE = 400
_CASES_OF_ONE = 250
_FILES_TO_SKIM = 30


@dataclass
class Traced:
    """One test, where it passed."""

    id: str
    run: Run
    places: set[Place]
    case: Case | None = None
    on_other_side: Run | None = None


@dataclass
class FileTrace:
    path: str
    passing: list[Traced] = field(default_factory=list)  # those that came near the change
    witnesses: list[Traced] = field(default_factory=list)  # new or edited: they fail on base
    broken: list[Traced] = field(default_factory=list)  # base's, which fail on head
    places: set[Place] = field(default_factory=set)
    routine: set[int] = field(default_factory=set)  # head's features under tests that pass on both
    denials: list[str] = field(default_factory=list)
    load_error: str = ""
    tests_run: int = 0
    is_complete: bool = True


def is_edited(survey: Survey, path: str) -> bool:
    """The file itself, or a fixture, helper or data file that it may use."""
    modules = {
        *survey.sources[Side.BASE].layout.test_modules,
        *survey.sources[Side.HEAD].layout.test_modules,
    }
    return any(file.path == path or file.path not in modules for file in survey.test_files)


def may_hold_witnesses(survey: Survey, path: str) -> bool:
    """It changed, or data that it may make tests from did."""
    return _has_new_data(survey) or any(file.path == path for file in survey.test_files)


def _has_new_data(survey: Survey) -> bool:
    return any(not file.path.endswith(".py") for file in survey.test_files)


def files_in_order(survey: Survey, symbols: list[Symbol]) -> list[str]:
    """Changed test files, then those whose names and text are closest to the changed code."""
    changed = {file.path for file in survey.test_files}
    names = Counter(used_as(symbol).strip("_") for symbol in symbols)
    names.update(symbol.owner for symbol in symbols if symbol.owner)
    stems = {
        re.sub(r"^_+|(/__init__)?\.py$", "", basename(s.path.removesuffix("/__init__.py")))
        for s in symbols
    }
    scores: Counter[str] = Counter()
    for sources in survey.sources.values():
        paths = sources.layout.test_modules
        scores.update({path: 30 * (path in changed) for path in paths if path not in scores})
        searched = paths if sources is survey.sources[Side.BASE] else sorted(changed & {*paths})
        for name, _ in names.most_common(30):
            users = sources.mentioning(name, searched)
            scores.update(dict.fromkeys(users, 1 + 20 // (len(users) + 1)))
    for path in scores:
        scores[path] += 8 * any(stem in path for stem in stems)
        scores[path] += max(commonprefix([path, s.path]).count("/") for s in symbols[:30])
    return sorted(scores, key=lambda path: (-scores[path], path))


def attributes_read(survey: Survey, files: list[str]) -> Counter[str]:
    """By the first of these test files: what callers of this project look at."""
    texts = (survey.sources[Side.BASE].text(path) for path in files[:_FILES_TO_SKIM])
    return Counter(name for text in texts for name in re.findall(r"\.([^\W\d]\w*)", text))


class Tracer:
    def __init__(self, lane: Lane, path: str, limit: float, seconds: float, keep_all: bool) -> None:
        self._lane, self._survey, self._path = lane, lane.bench.survey, path
        self._limit, self._seconds = limit, seconds
        self._keep_all = keep_all  # what runs only on import leaves no trace in a test
        self._trace = FileTrace(path)
        self._as_before: set[str] = set()  # base's tests, less those seen not to pass

    def trace(self) -> FileTrace:
        trace, edited = self._trace, is_edited(self._survey, self._path)
        trace.passing = self._passing(BASE, lambda _: True)
        if compared := self._at_the_change(trace.passing):
            head = self._lane.head_with_old_tests if edited else HEAD
            trace.broken = self._failing(head, compared)
        on_head = (test.on_other_side for test in trace.passing)
        trace.routine.update(*(run.features for run in on_head if run and run.passed))
        if edited:
            as_before = self._as_before - {test.id for test in trace.broken}
            # Cases that are numbered from a data file move when one is added, so no id can tell.
            as_before = set() if _has_new_data(self._survey) else as_before
            new = self._passing(HEAD, lambda test: test not in as_before or self._is_edited(test))
            trace.witnesses = self._at_the_change(new)
            if trace.witnesses and self._lane.can_start(BASE_WITH_NEW_TESTS):
                trace.witnesses = self._failing(BASE_WITH_NEW_TESTS, trace.witnesses)
            trace.passing = trace.passing + new
        return trace

    def _passing(self, tree: Tree, is_wanted: Callable[[str], bool]) -> list[Traced]:
        if self._path not in self._survey.sources[tree.tests].layout.paths:
            return []
        with self._lane.fork(tree) as worker:
            collection = collect(worker, [self._path])
            self._trace.load_error = next((run.error for run in collection.broken.values()), "")
            tests = self._in_order(list(filter(is_wanted, collection.tests)))
            runs = run_together(worker, tests, self._limit, self._seconds)
            if tree is BASE:
                self._as_before = set(tests) - {
                    t for t, run in zip(tests, runs, strict=False) if not run.passed
                }
            self._trace.tests_run += len(runs)
            self._trace.is_complete &= len(runs) == len(tests)
            self._trace.denials += [d for run in runs if run.failed for d in run.denials]
            traced = [
                Traced(t, r, places_of(r.features)) for t, r in zip(tests, runs, strict=False)
            ]
            self._trace.places.update(places_of(collection.features), *(t.places for t in traced))
            near = [t for t in traced if t.run.passed and (t.places or self._keep_all)]
            chosen = _most_telling(near, self._lane.bench.watch.changed_places)
            for test, facts in zip(
                chosen, worker.each("describe", [t.id for t in chosen], 10), strict=True
            ):
                if facts and facts["place"]:
                    test.case = Case(test.id, tree.tests, **facts)
        return near

    def _at_the_change(self, tests: list[Traced]) -> list[Traced]:
        watch = self._lane.bench.watch
        return [t for t in tests if self._keep_all or watch.ran_changed_code(t.places)]

    def _failing(self, tree: Tree, tests: list[Traced]) -> list[Traced]:
        with self._lane.fork(tree) as worker:
            collection = collect(worker, [self._path])
            present = [test for test in tests if not collection.instead_of(test.id)]
            runs = run_together(worker, [test.id for test in present], self._limit, self._seconds)
        by_id = {test.id: run for test, run in zip(present, runs, strict=False)}
        for test in tests:
            test.on_other_side = by_id.get(test.id) or collection.instead_of(test.id)
        self._trace.places.update(*(places_of(run.features) for run in runs))
        return [test for test in tests if test.on_other_side and test.on_other_side.failed]

    def _in_order(self, tests: list[str]) -> list[str]:
        """Edited tests first, and every function's first cases before any function's many.
        Of very many, an even sample."""
        seen: Counter[str] = Counter()
        ranks = {}
        for test in tests:
            seen[name := test.partition("[")[0]] += 1
            ranks[test] = (not self._is_edited(test), seen[name] // 10, seen[name] - 1)
        sampled = [
            t for t in tests if ranks[t][2] % (1 + seen[t.partition("[")[0]] // _CASES_OF_ONE) == 0
        ]
        return sorted(sampled, key=lambda test: ranks[test][:2])

    def _is_edited(self, test: str) -> bool:
        return test in self._edited_tests

    @cached_property
    def _edited_tests(self) -> EditedTests | tuple[()]:
        if all(file.path != self._path for file in self._survey.test_files):
            return ()
        try:
            return EditedTests(self._survey, [self._path])
        except CannotCheck:  # it does not parse, so none of its tests will run
            return ()


def _most_telling(tests: list[Traced], changed: frozenset[Place]) -> list[Traced]:
    """Those that reach changed lines first, and among them those that do something new."""
    seen: set[int] = set()
    ranks = {}
    for test in tests:
        ranks[test.id] = (test.places.isdisjoint(changed), seen.issuperset(test.run.features))
        seen.update(test.run.features)
    return sorted(tests, key=lambda test: ranks[test.id])[:_CASES_TO_DESCRIBE]

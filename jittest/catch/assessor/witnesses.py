"""What a change says through its tests. A witness is a new or edited test that fails on base."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from itertools import islice
from keyword import iskeyword

from jittest.catch.assessor.symptoms import internal_shown
from jittest.catch.causes import undoing
from jittest.catch.probing import Outcome
from jittest.catch.tracing import FileTrace, Traced
from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.change.targets import Edit, Target
from jittest.execute.bench import HEAD
from jittest.execute.lanes import Lane
from jittest.execute.runs import run_patched
from jittest.execute.watch import Watch, places_of
from jittest.worker.recorder import LINE_SHIFT, is_branch, is_caller

_MOST_WITNESSES_TRIED = 25


class Witnesses:
    def __init__(self, survey: Survey, watch: Watch) -> None:
        self._survey, self._watch = survey, watch
        self.tests: list[Traced] = []
        self.internals: set[str] = set()  # that show in the texts which they look at
        self._routine: set[int] = set()
        self._parts: list[set[int]] = []  # head's features in each differing part of a witness
        self._tried: dict[Edit, set[str]] = {}
        self._stated_by: dict[Edit, Traced] = {}
        self._marks = cache(self._marks_of)
        self._lock = threading.Lock()

    def add(self, trace: FileTrace) -> None:
        # New objects, since lanes may be reading the old ones.
        self.tests = self.tests + trace.witnesses
        self._routine = self._routine | trace.routine
        self._marks = cache(self._marks_of)

    def hear(self, outcome: Outcome) -> None:
        probe = outcome.probe
        if outcome.differences and outcome.head and not probe.is_made_up:
            for witness in (each for each in self.tests if each.id == probe.new_test):
                self.internals.update(map(internal_shown, outcome.differences))
                # Observing a result runs more than the test does.
                self._parts = [*self._parts, {*outcome.head.features} & {*witness.run.features}]
                self._marks = cache(self._marks_of)

    def are_followed(self, edit: Edit, features: Iterable[int]) -> bool:
        """One edit can serve the new behaviour and break an old one. The change's tests take
        branches, and bring kinds of value, that no old test does. Input with none of those is
        another matter."""
        if edit not in self._stated_by:
            return True  # it is only a twin that they run
        marks = self._marks(edit)
        return marks is None or not marks.isdisjoint(features)

    def _marks_of(self, edit: Edit) -> set[int] | None:
        """The features that set the change's tests apart at this edit, if any can."""
        own, stating = self._watch.reach[edit].changed, self._stated_by[edit]
        if own.isdisjoint(stating.places) and not self._takes_new_branch(stating.run.features):
            return None
        marks = set().union(*(self._new(w.run.features) for w in self.tests if self._ran(w, edit)))
        # One test may show the new branch in one assertion, and a new result on the old in another.
        for features in [stating.run.features, *self._parts]:
            if not self._takes_new_branch(features):
                marks |= {line << LINE_SHIFT for line in own & places_of(features)}
        return marks

    def _new(self, features: Iterable[int]) -> set[int]:
        """Those in changed lines that no old test has."""
        changed = self._watch.changed_places
        values = {f for f in features if f >> LINE_SHIFT in changed and not is_caller(f)}
        return values - self._routine

    def _takes_new_branch(self, features: Iterable[int]) -> bool:
        return any(map(is_branch, self._new(features)))

    def next_unasked(self, edits: Iterable[Edit]) -> list[Edit]:
        """Knowing early which edits the change's tests ask for leaves more time for the others."""
        unasked = (e for e in edits if e not in self._tried and self.tests)
        chosen = list(islice(unasked, 4))
        self._tried.update({edit: set() for edit in chosen})
        return chosen

    def state_other_than(self, target: Target) -> bool:
        return any(edit.target is not target for edit in list(self._stated_by))

    def stating(self, edit: Edit) -> Traced | None:
        return next(filter(None, map(self._stated_by.get, _twins(self._survey)[edit])), None)

    def ask(self, lane: Lane, edits: Sequence[Edit]) -> bool:
        """Whether a test of the change fails on base, and on head too without one of these."""
        for edit in edits:
            for twin in _twins(self._survey)[edit]:
                self._ask_about(lane, twin)
        return any(map(self.stating, edits))

    def _ask_about(self, lane: Lane, edit: Edit) -> None:
        with self._lock:
            tried = self._tried.setdefault(edit, set())
            if edit not in self._stated_by and len(tried) < _MOST_WITNESSES_TRIED:
                waiting = [w for w in self.tests if w.id not in tried and self._ran(w, edit)]
                waiting = _one_of_each_first(waiting)[:_MOST_WITNESSES_TRIED]
                tried.update(witness.id for witness in waiting)
                if found := self._depending_on(lane, edit, waiting):
                    self._stated_by[edit] = found

    def _ran(self, witness: Traced, edit: Edit) -> bool:
        reach = self._watch.reach[edit]
        return not edit.target.symbol.function or not witness.places.isdisjoint(reach.inside)

    def _depending_on(self, lane: Lane, edit: Edit, witnesses: list[Traced]) -> Traced | None:
        patch = undoing(self._survey, (edit,)) or undoing(self._survey, tuple(edit.target.edits))
        if not patch or not witnesses:
            return next(iter(witnesses), None)
        with lane.fork(HEAD) as worker:
            runs = run_patched(worker, [witness.id for witness in witnesses], [patch])
        failing = (w for w, run in zip(witnesses, runs, strict=False) if run.failed)
        return next(failing, None)

    def meet_on_base(self, exception: str) -> bool:
        """Whether one of them fails there with it, and so asks for it to go."""
        errors = (test.on_other_side.error for test in self.tests if test.on_other_side)
        return any(error.startswith(f"{exception}:") for error in errors)

    def expect(self, exception: str) -> bool:
        """Whether lines that the change adds to its tests name this exception."""
        added = (line.text for file in self._survey.test_files for line in file.added)
        return any(re.search(rf"\b{exception}\b", text) for text in added)


@cache
def _twins(survey: Survey) -> dict[Edit, list[Edit]]:
    """One edit that is made in several places is seldom tested in each."""
    alike: dict[Hashable, list[Edit]] = defaultdict(list)
    for edit in (edit for target in survey.targets for edit in target.edits):
        alike[_gist_of(edit)].append(edit)
    return {edit: twins for twins in alike.values() for edit in twins}


def _gist_of(edit: Edit) -> Hashable:
    """The words that it adds and takes away. If those name nothing, all its text and its place."""
    old, new = (Counter(re.findall(r"\w+|\S", edit.text(side))) for side in Side)
    words = [*(old - new), *(new - old)]
    if edit.removed and edit.added and any(w.isidentifier() and not iskeyword(w) for w in words):
        return frozenset((old - new).items()), frozenset((new - old).items())
    return edit.target, *(tuple(edit.text(side).split()) for side in Side)


def _one_of_each_first(tests: Sequence[Traced]) -> list[Traced]:
    first = {test.id.partition("[")[0]: test for test in reversed(tests)}
    return sorted(tests, key=lambda test: first[test.id.partition("[")[0]] is not test)

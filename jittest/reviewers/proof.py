"""Proof, by the tests that came with a fix, that its bug is back."""

from dataclasses import replace

from jittest.change.edited_tests import EditedTests
from jittest.change.layout import is_test_module
from jittest.change.revisions import Change
from jittest.change.survey import Survey
from jittest.core.errors import CannotCheck
from jittest.core.scratch import scratch_folder
from jittest.core.settings import Settings
from jittest.core.text import shorten
from jittest.execute import oracle
from jittest.execute.bench import BASE, HEAD, Tree, open_bench
from jittest.execute.interpreter import Interpreter
from jittest.execute.lanes import Lane
from jittest.execute.runs import collect, run_together
from jittest.execute.worker import WorkerDied
from jittest.reviewers.history import Edit, Role
from jittest.reviewers.workshop import Unusable, Workshop

_TEST_SECONDS = 5  # of CPU; a bug that hangs spends this in every round
_SCREENING_SECONDS = 60
_MOST_JUDGED = 3


def prove(workshop: Workshop, fix: Edit, settings: Settings) -> list[str]:
    """The tests that pass on base and fail on head; none if the fix came with no Python test.
    Raises Unusable if it came with some, and they prove nothing."""
    modules = [path for path in fix.paths(Role.TEST) if is_test_module(path)]
    if not modules:
        return []
    repository, interpreter = workshop.combined, Interpreter(workshop.project, settings.python)
    base, head = workshop.make_with_tests(fix)
    with scratch_folder() as scratch:
        change = Change(repository, base, head, head, scratch)
        written = Survey(replace(change, base=fix.commit.parent))
        with open_bench(Survey(change), interpreter, settings) as bench:
            try:
                return _catches(Lane(bench), modules, written)
            except (CannotCheck, WorkerDied) as error:
                raise _cannot_run(getattr(error, "cause", "the interpreter ended")) from None


def _catches(lane: Lane, modules: list[str], written: Survey) -> list[str]:
    lane.warm(BASE, HEAD)
    with lane.fork(BASE) as worker:
        collection = collect(worker, modules)
    edited = EditedTests(written, modules)  # none, if the fix only gave them new data files
    tests = [test for test in collection.tests if test in edited] or collection.tests
    if not tests:
        broken = [run.error for run in collection.broken.values()]
        raise _cannot_run(broken[0] if broken else "none was collected")
    passing = _screen(lane, BASE, modules, tests, passed=True)
    if not passing:
        raise Unusable("its tests do not pass here, even with the fix")
    failing = _screen(lane, HEAD, modules, passing, passed=False)
    if not failing:
        raise Unusable("its tests pass without the fix")
    trial = oracle.Trial((BASE, HEAD), failing[:_MOST_JUDGED], limit=_TEST_SECONDS)
    judged = oracle.judge(lane, trial)
    if catches := [j.test for j in judged if j.verdict is oracle.Verdict.PROVEN_CATCH]:
        return catches
    raise Unusable(f"its tests prove nothing ({judged[0].verdict}: {judged[0].reason})")


def _screen(
    lane: Lane, tree: Tree, modules: list[str], tests: list[str], passed: bool
) -> list[str]:
    """Those with this outcome in one quick run, so that the oracle sees only the likely ones."""
    with lane.fork(tree) as worker:
        loaded = set(collect(worker, modules).tests)
        present = [test for test in tests if test in loaded]
        runs = run_together(worker, present, _TEST_SECONDS, _SCREENING_SECONDS)
    passing = {test for test, run in zip(present, runs, strict=False) if run.passed}
    return [test for test in tests if (test in passing) is passed]


def _cannot_run(why: str) -> Unusable:
    return Unusable(f"its tests do not run here ({shorten(why.splitlines()[-1], 120)})")

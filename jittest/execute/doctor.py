"""`jittest doctor`: tries each thing that a run depends on, and names the fix for what fails."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from jittest.change.revisions import Change
from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.core.errors import CannotCheck
from jittest.core.progress import Progress
from jittest.core.result import Result, Section
from jittest.core.settings import Settings
from jittest.core.text import count, listed
from jittest.execute.bench import BASE, HEAD, Bench, Tree, open_bench
from jittest.execute.interpreter import Interpreter
from jittest.execute.lanes import Lane, load, load_failure
from jittest.execute.runs import collect
from jittest.execute.sandbox.selfcheck import checked_sandbox
from jittest.execute.worker import WorkerDied

_MOST_TEST_FILES = 10


class _Checklist:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.result = Result("doctor", "", data={"checks": []})

    def attempt(self, name: str, check: Callable[[], str]) -> None:
        self._progress.show(f"Checking {name}")
        try:
            has_passed, detail = True, check()
        except CannotCheck as error:
            has_passed, detail = False, error.cause.partition("\n")[0]
            self.result.errors.append(error.in_one_line)
        self.result.data["checks"].append({"name": name, "passed": has_passed, "detail": detail})

    def finish(self) -> Result:
        result = self.result
        rows = [
            [check["name"], "ok" if check["passed"] else "FAILED", check["detail"]]
            for check in result.data["checks"]
        ]
        result.sections.append(Section("Checks", table=[["Check", "Result", "Detail"], *rows]))
        problems = f"{count(len(result.errors), 'problem')} to mend."
        result.summary = problems if result.errors else "jittest can run this project."
        return result


def diagnose(change: Change, settings: Settings) -> Result:
    interpreter = Interpreter(change.repository, settings.python)
    survey = Survey(change, settings.ignore)
    with Progress() as progress:
        checklist = _Checklist(progress)
        checklist.attempt("interpreter", partial(_interpreter, interpreter))
        checklist.attempt("sandbox", partial(_sandbox, settings))
        checklist.attempt("change", partial(_change, survey))
        checklist.result.notes += _absent_paths(settings)
        if not checklist.result.errors:
            with open_bench(survey, interpreter, settings) as bench:
                _try_project(checklist, Lane(bench))
    return checklist.finish()


def _try_project(checklist: _Checklist, lane: Lane) -> None:
    lane.warm(BASE, HEAD)
    for tree in (BASE, HEAD):
        checklist.attempt(f"import on {tree.code}", partial(_import, lane, tree))
    if not checklist.result.errors:
        checklist.attempt("tests", partial(_tests, lane))


def _interpreter(interpreter: Interpreter) -> str:
    python = interpreter.installation
    runner = "with pytest" if python.has_pytest else "without pytest, so tests run under unittest"
    return f"{python.executable} is Python {python.version}, {runner}"


def _sandbox(settings: Settings) -> str:
    if checked_sandbox(settings).enabled:
        return "it refused a forbidden read, write and connection"
    return "it is off, so project code runs unconfined"


def _change(survey: Survey) -> str:
    change = survey.change
    head = "the working tree" if change.uncommitted else change.head[:12]
    return f"{count(len(survey.targets), 'target')} between {change.base[:12]} and {head}"


def _absent_paths(settings: Settings) -> Iterator[str]:
    for path in (*settings.allow_read, *settings.allow_write):
        if not Path(path).expanduser().exists():
            yield f"The sandbox cannot open {path}, which does not exist. Create it first."


def _import(lane: Lane, tree: Tree) -> str:
    modules = _modules(lane.bench, tree.code)
    if not modules and tree is HEAD:
        raise CannotCheck(
            "head has no Python source outside its tests and ignored paths.",
            "Pass --repo with a Python project, or shorten `ignore`.",
        )
    with lane.fork(tree) as worker:
        answers = load(worker, tree, modules)
    for module, answer in answers.items():
        if "failure" in answer:
            raise load_failure(lane.bench, tree, module, answer)
    return listed(modules) or "there is no source yet"


def _modules(bench: Bench, side: Side) -> list[str]:
    """The changed ones and every package. Loose modules only if need be: they may be scripts."""
    survey, sources = bench.survey, bench.survey.sources[side]
    paths = {name: sources.paths_by_module.get(name) for name in bench.packages(side)}
    kept = {name: path for name, path in paths.items() if not (path and survey.is_ignored(path))}
    packages = [name for name, path in kept.items() if path and path.endswith("/__init__.py")]
    return list(dict.fromkeys([*bench.changed_modules(side), *packages])) or list(kept)


def _tests(lane: Lane) -> str:
    bench = lane.bench
    every = bench.survey.sources[Side.HEAD].layout.test_modules
    own = [path for path in every if path.startswith(bench.project)] or every
    paths = own[:: 1 + len(own) // _MOST_TEST_FILES]  # from every folder
    if not paths:
        return "there are none, so a run makes up its own calls"
    try:
        with lane.fork(HEAD) as worker:
            collection = collect(worker, paths)
    except WorkerDied:
        cause = f"importing one of {listed(paths)} ended the interpreter, or never finished."
        raise CannotCheck(cause, "Move that work into a test or a fixture.") from None
    for path, run in collection.broken.items():
        answer = {"failure": {"error": run.error}, "denials": run.denials}
        raise load_failure(bench, HEAD, path, answer)
    tests = count(len(collection.tests), "test")
    return f"{tests} loaded from {len(paths)} of {count(len(every), 'file')}"

"""One thread a core, each with warm workers of its own."""

import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from jittest.core.errors import CannotCheck
from jittest.core.result import Json
from jittest.core.text import shorten
from jittest.execute.bench import HEAD, HEAD_WITH_OLD_TESTS, Bench, Tree
from jittest.execute.denials import advice, advice_from_error
from jittest.execute.worker import Worker, WorkerDied

START_SECONDS = 120
_TEST_MODULE = re.compile(
    r"(^|\.)(tests?|testing|conftest|test_\w*|\w*_tests?|jittest_probe)(\.|$)"
)


class Lane:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.loaded: dict[Tree, dict[str, Json]] = {}  # the import of each changed module
        self._workers: dict[Tree, Worker] = {}
        self._starting: dict[Tree, Worker] = {}
        self._unable_to_start: set[Tree] = set()
        self._preloaded: dict[Worker, set[str]] = {}
        self._prepared: dict[Worker, object] = {}

    def warm(self, *trees: Tree) -> None:
        """Start these workers side by side, ahead of their first use."""
        for tree in map(self.bench.canonical, trees):
            is_running = tree in self._workers and self._workers[tree].is_alive
            if not is_running and tree not in self._starting:
                self._starting[tree] = self.bench.start_worker(tree)

    def wait_until_warm(self, *trees: Tree) -> None:
        self.warm(*trees)
        for tree in trees:
            self._worker(tree)

    def can_start(self, tree: Tree) -> bool:
        """One side's conftest may import a name that only its own side has."""
        if tree not in self._unable_to_start:
            try:
                self._worker(tree)
            except CannotCheck:
                self._unable_to_start.add(tree)
        return tree not in self._unable_to_start

    @property
    def head_with_old_tests(self) -> Tree:
        """Failing that, with its own."""
        return HEAD_WITH_OLD_TESTS if self.can_start(HEAD_WITH_OLD_TESTS) else HEAD

    @contextmanager
    def fork(self, tree: Tree) -> Iterator[Worker]:
        """A process in which the project is imported and nothing else has happened."""
        worker = self._worker(tree)
        self._return_to_start(worker)
        with worker.fork():
            yield worker

    def prepared(self, tree: Tree, purpose: object, prepare: Callable[[Worker], None]) -> Worker:
        """A process to fork from, as `prepare` left it. It is kept while `purpose` is the same."""
        worker = self._worker(tree)
        if worker.depth != 1 or self._prepared.get(worker) != purpose:
            self._return_to_start(worker)
            worker.enter_fork()
            prepare(worker)
            self._prepared[worker] = purpose
        return worker

    def _return_to_start(self, worker: Worker) -> None:
        worker.leave_forks()
        self._prepared.pop(worker, None)
        done = self._preloaded.setdefault(worker, set())
        fresh = [n for n in dict.fromkeys(worker.imported) if n not in done]
        worker.imported.clear()
        done.update(fresh)
        if modules := [name for name in fresh if not _TEST_MODULE.search(name)]:
            worker.each("preload", modules, START_SECONDS)

    def _worker(self, tree: Tree) -> Worker:
        tree = self.bench.canonical(tree)
        self.warm(tree)
        if worker := self._starting.pop(tree, None):
            wait_until_ready(worker, tree)
            self._workers[tree] = worker
            self.loaded[tree] = load(worker, tree, self.bench.changed_modules(tree.code))
            worker.share_bytecode()
        return self._workers[tree]

    def import_failures(self, tree: Tree) -> dict[str, CannotCheck]:
        self._worker(tree)
        return {
            module: load_failure(self.bench, tree, module, answer)
            for module, answer in self.loaded[self.bench.canonical(tree)].items()
            if "failure" in answer
        }


def load(worker: Worker, tree: Tree, modules: list[str]) -> dict[str, Json]:
    try:
        return dict(zip(modules, worker.each("load", modules, START_SECONDS), strict=True))
    except WorkerDied as death:
        raise CannotCheck(
            f"importing {modules[len(death.answers)]} on {tree.code} ended the interpreter.",
            "Guard what it runs with `if __name__ == '__main__':`, or add it to `ignore`.",
        ) from None


def load_failure(bench: Bench, tree: Tree, module: str, answer: Json) -> CannotCheck:
    error = answer["failure"]["error"]
    return CannotCheck(
        f"{module} does not import on {tree.code}: {error}.",
        advice(answer["denials"])
        or advice_from_error(error, [*bench.sandbox.environment(Path())])
        or f"Mend it, install what it needs for {bench.python.executable}, or pass --python.",
    )


def wait_until_ready(worker: Worker, tree: Tree) -> None:
    try:
        worker.wait_until_ready(START_SECONDS)
    except WorkerDied:
        said = "\n".join(worker.log.split("Without addopts:")[-1].strip().splitlines()[-8:])
        raise CannotCheck(
            f"the project's tests do not start on {tree.code}:\n{shorten(said, 1500)}",
            "Install the test dependencies or pass --python. If the sandbox withheld something, "
            "name it with --allow-env, --allow-read or --allow-write.",
        ) from None


class Lanes:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._threads = ThreadPoolExecutor(bench.jobs)
        self._own = threading.local()

    def __enter__(self) -> Lanes:
        return self

    def __exit__(self, *_: object) -> None:
        self._bench.halt()
        with suppress(RuntimeError):
            self._threads.shutdown(cancel_futures=True)

    def submit[T](self, job: Callable[[Lane], T]) -> Future[T]:
        return self._threads.submit(self._run, job)

    def _run[T](self, job: Callable[[Lane], T]) -> T:
        if not hasattr(self._own, "lane"):
            self._own.lane = Lane(self._bench)
        return job(self._own.lane)

"""Checkouts of both sides of a change, and confined workers in them."""

import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from secrets import token_hex

from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.core.result import Json
from jittest.core.settings import Settings
from jittest.execute import checkout
from jittest.execute.interpreter import Interpreter
from jittest.execute.sandbox import Policy
from jittest.execute.sandbox.selfcheck import checked_sandbox
from jittest.execute.watch import Watch
from jittest.execute.worker import CODE, Worker, cache_worker_code


class Closed(Exception):
    """The bench was shut down, by the deadline or by an interrupt, while a lane was at work."""


@dataclass(frozen=True)
class Tree:
    """One side's code, with that side's tests or with the other's."""

    code: Side
    tests: Side


BASE, HEAD = Tree(Side.BASE, Side.BASE), Tree(Side.HEAD, Side.HEAD)
BASE_WITH_NEW_TESTS, HEAD_WITH_OLD_TESTS = Tree(Side.BASE, Side.HEAD), Tree(Side.HEAD, Side.BASE)


class Bench:
    watch: Watch  # `open_bench` sets it, while the first workers start

    def __init__(self, survey: Survey, interpreter: Interpreter, settings: Settings) -> None:
        self.survey, self.settings = survey, settings
        with ThreadPoolExecutor(1) as meanwhile:  # each waits for an interpreter to start
            described = meanwhile.submit(lambda: interpreter.installation)
            self.sandbox = checked_sandbox(settings)
        self.python = described.result()
        self.jobs = settings.jobs_or_cores
        self._bytecode = survey.change.scratch / "bytecode"
        self._bytecode.mkdir(exist_ok=True)
        cache_worker_code()
        self._folders: dict[Tree, Path] = defaultdict(self.new_folder)
        self._checked_out: set[Tree] = set()
        self._launched_early: dict[Tree, Worker] = {}
        self._workers: list[Worker] = []
        self._side_configs: dict[Side, Json] = {}
        self._lock = threading.RLock()
        self._is_closed = False

    @property
    def keeps_tests_apart(self) -> bool:
        """Tests that share a port or a folder can fail each other, or leave each other state."""
        return self.sandbox.enabled and not (self.settings.allow_ports or self.settings.allow_write)

    def canonical(self, tree: Tree) -> Tree:
        return tree if self.survey.test_files else Tree(tree.code, tree.code)

    def folder(self, tree: Tree) -> Path:
        tree = self.canonical(tree)
        with self._lock:
            if tree not in self._checked_out:
                self._check_out(tree, self._folders[tree])
                self._checked_out.add(tree)
            return self._folders[tree]

    def new_folder(self) -> Path:
        """Its name tells project code nothing of which side it is on."""
        folder = self.survey.change.scratch / token_hex(6) / self.survey.change.repository.root.name
        folder.mkdir(parents=True)
        return folder

    def _check_out(self, tree: Tree, folder: Path) -> None:
        repository = self.survey.change.repository
        if tree.code is tree.tests:
            layout = self.survey.sources[tree.code].layout
            checkout.export(repository, self.survey.trees[tree.code], layout, folder)
            checkout.carry_over(repository, layout, folder)
        else:
            checkout.duplicate(self.folder(Tree(tree.code, tree.code)), folder)
            paths = [p for f in self.survey.test_files for p in (f.old_path, f.new_path) if p]
            contents = repository.read_many(self.survey.trees[tree.tests], paths)
            checkout.lay_over(folder, dict.fromkeys(paths) | contents)

    @cached_property
    def project(self) -> str:
        """The folder to run pytest from: in a monorepo, the part with the most changed files."""
        layout = self.survey.sources[Side.HEAD].layout
        paths = [t.symbol.path for t in self.survey.targets] or [f.path for f in self.survey.files]
        counts = Counter(map(layout.project_of, paths))
        return max(counts, key=counts.__getitem__, default="")

    def changed_modules(self, side: Side) -> list[str]:
        symbols = filter(None, (target.on(side) for target in self.survey.targets))
        names = map(self.survey.sources[side].module_name, dict.fromkeys(s.path for s in symbols))
        return [name for name in names if name and not name.endswith("__main__")]

    def import_roots(self, side: Side) -> list[str]:
        """Those of the changed files, and of each package that is not some script's helper."""
        sources = self.survey.sources[side]
        layout = sources.layout
        changed = [s.path for target in self.survey.targets if (s := target.on(side))]
        roots = [sources.import_root(path) for path in changed]
        for path in layout.sources:
            project = layout.project_of(path)
            usual = (project, f"{project}/src".lstrip("/"), f"{project}/lib".lstrip("/"))
            if path.startswith(f"{usual[1]}/") or layout.outside_packages(path) in usual:
                roots.append(sources.import_root(path))
        return list(dict.fromkeys([*roots, self.project]))

    def packages(self, side: Side) -> list[str]:
        """The top-level names that the project's source is imported under."""
        roots, sources = self.import_roots(side), self.survey.sources[side]
        paths = [path for path in sources.layout.sources if sources.import_root(path) in roots]
        names = map(sources.module_name, paths)
        return sorted({name.partition(".")[0] for name in names} - sys.stdlib_module_names)

    def carried(self, side: Side) -> list[str]:
        return checkout.carried(self.survey.change.repository, self.survey.sources[side].layout)

    def launch_early(self, trees: Sequence[Tree]) -> None:
        """Their first workers, which can import pytest while we read and check out the change."""
        for tree in dict.fromkeys(map(self.canonical, trees)):
            self._launched_early[tree] = self.launch(self._folders[tree])

    def start_worker(self, tree: Tree) -> Worker:
        root = self.folder(tree)
        worker = self._launched_early.pop(tree, None) or self.launch(root)
        self.begin(worker, tree.code, root, self.watch.for_worker(tree.code))
        return worker

    def launch(self, root: Path, hash_seed: int = 0) -> Worker:
        """A worker that may read this folder, which need hold nothing until `begin`."""
        scratch = self.survey.change.scratch / token_hex(6) / "scratch"
        outbox = scratch.with_name("compiled")
        for folder in (scratch / "home", scratch / "tmp", outbox):
            folder.mkdir(parents=True)
        readable = (root, CODE, self._bytecode, *self.python.own_files, *self._library_files)
        policy = Policy(readable, write=(scratch, outbox), browse=tuple(self._libraries))
        opened = self.sandbox.widen(policy)
        env = self.sandbox.environment(scratch / "home") | {
            "TMPDIR": str(scratch / "tmp"),
            "PYTHONHASHSEED": str(hash_seed),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONPATH": "",
            **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
        }
        config = {
            "pytest": self.python.has_pytest,
            "confined": self.sandbox.enabled,
            "scratch": str(scratch),
            "bytecode": str(self._bytecode),
            "outbox": str(outbox),
            "readable": [*opened.readable, *opened.browsable],
            "writable": opened.writable,
            "ports": opened.ports,
        }
        with self._lock:
            if self._is_closed:
                raise Closed
            worker = Worker(self.sandbox, self.python.executable, policy, env, config)
            self._workers.append(worker)
        return worker

    def begin(self, worker: Worker, side: Side, root: Path, watch: Sequence[Json] = ()) -> None:
        """With nothing to watch, it runs the code exactly as written."""
        inside = filter(None, map(self._in_repository, self.python.path))
        places = {
            "root": str(root),
            "project": str(root / self.project if (root / self.project).is_dir() else root),
            "roots": [str(root / folder) for folder in self._side_config(side)["roots"]],
            "path": [*map(str, self._libraries), *(str(root / folder) for folder in inside)],
        }
        worker.begin(self._side_config(side) | places | {"watch": watch})

    @cached_property
    def _libraries(self) -> list[Path]:
        outside = [folder for folder in self.python.path if not self._in_repository(folder)]
        return [folder for folder in outside if not self._holds_secrets(folder)]

    @cached_property
    def _library_files(self) -> list[Path]:
        """An editable install can put a whole other checkout on the path, with .env and .git."""
        files = []
        for folder in self._libraries:
            is_checkout = (folder / ".git").exists() or any(folder.glob(".env*"))
            files += (
                [p for p in folder.glob("[!.]*") if not p.is_symlink()] if is_checkout else [folder]
            )
        return files

    def _side_config(self, side: Side) -> Json:
        if side not in self._side_configs:
            self._side_configs[side] = {
                "roots": self.import_roots(side),
                "packages": self.packages(side),
                "modules": self.changed_modules(side),
            }
        return self._side_configs[side]

    def _in_repository(self, folder: Path) -> Path | None:
        """Where an editable install points, relative to the repository."""
        root = self.survey.change.repository.root
        is_installed = any(folder.is_relative_to(part) for part in self.python.own_files)
        return (
            folder.relative_to(root) if folder.is_relative_to(root) and not is_installed else None
        )

    def _holds_secrets(self, folder: Path) -> bool:
        change = self.survey.change
        private = (Path.home(), change.repository.root, change.scratch)
        return any(place.is_relative_to(folder) for place in private)

    def halt(self) -> None:
        """Make every lane's work end now."""
        with self._lock:
            self._is_closed = True
            for worker in self._workers:
                worker.kill()

    def close(self) -> None:
        self.halt()
        for worker in self._workers:
            worker.close()


@contextmanager
def open_bench(
    survey: Survey,
    interpreter: Interpreter,
    settings: Settings,
    watch: Watch | None = None,
    needed_first: Sequence[Tree] = (),
) -> Iterator[Bench]:
    bench = Bench(survey, interpreter, settings)
    try:
        bench.launch_early(needed_first)
        bench.watch = watch or Watch(survey, survey.targets)
        yield bench
    finally:
        bench.close()

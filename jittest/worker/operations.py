"""What jittest can ask of a worker. Each operation takes one item and answers in JSON."""

from __future__ import annotations

import importlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any

from . import imports, recorder
from .access import Access
from .limits import TimeLimit
from .observe import Observer
from .probes import ProbeRun
from .revert import functions_of, module_at, revert
from .runner import Runner, failure

Framework = Callable[[str, str], Runner]  # of the checkout, and the folder to run tests from


class Operations:
    def __init__(self, config: dict[str, Any], framework: Framework) -> None:
        self._root, self._modules = config["root"], config["modules"]
        self._has_pytest = config["pytest"]
        recorder.install()
        self._observer = Observer(self._root, config["packages"])
        self.runner = framework(config["root"], config["project"])
        imports.use_checkout(config)
        self._access = Access(config)

    def load(self, module: str) -> dict[str, Any]:
        """Import a module. `features` holds all that has run so far."""
        answer: dict[str, Any] = {}
        self._access.reset()
        try:
            importlib.import_module(module)
        except BaseException as error:
            answer = {"failure": failure(error), "denials": self._access.denials}
        return {**answer, "features": list(recorder.features)}

    def preload(self, module: str) -> None:
        with suppress(BaseException):
            importlib.import_module(module)

    def collect(self, paths: list[str]) -> dict[str, Any]:
        importlib.invalidate_caches()
        self._access.reset()
        tests, broken = self.runner.collect(paths)
        return {"tests": tests, "broken": broken, **self._evidence()}

    def test(self, test: str, limit: float) -> dict[str, Any]:
        self._reset()
        outcome, started = {}, process_time()
        with TimeLimit(limit) as clock:
            try:
                outcome = self.runner.run(test)
            except (Exception, SystemExit, KeyboardInterrupt) as error:
                outcome = {"status": "broken", "failure": failure(error)}
        if clock.expired:
            outcome = {"status": "hung"}
        return {**outcome, **self._evidence(), "seconds": process_time() - started}

    def describe(self, test: str) -> dict[str, Any] | None:
        try:
            return self.runner.describe(test)
        except Exception:  # a plugin's own kind of test, with no function behind it
            return None

    def probe(self, probe: list[Any], limit: float, seed: int, hints: bool) -> dict[str, Any]:
        folder, steps = probe
        self._reset()
        run, started = None, process_time()
        routine: list[str] = []
        fixtures = self.runner.fixtures(folder)
        with TimeLimit(limit) as clock, suppress(Exception), fixtures as fixture:
            self._excuse(routine, since=0)
            run = ProbeRun(self._observer, partial(self._set_up, fixture, routine), seed)
            run.run(steps)
        return {
            "steps": run.steps if run else [],
            "objects": run.objects if run and hints else [],
            "hung": clock.expired,
            "hazards": self._access.hazards[:3],
            "routine_hazards": routine[:20],
            "features": list(recorder.features),
            "hints": recorder.hints_if_new() if hints else [],
            "results": recorder.results(),
            "returns": recorder.returns(),
            "seconds": process_time() - started,
        }

    def _set_up(self, fixture: Callable[[str], object], routine: list[str], name: str) -> object:
        if name == "tmp_path" and not self._has_pytest:  # the written test makes its own too
            return Path(tempfile.mkdtemp())
        since = len(self._access.hazards)
        value = fixture(name)
        self._excuse(routine, since)
        return value

    def _excuse(self, routine: list[str], since: int) -> None:
        """No probe steers the project's fixtures, and its own tests do the same every day."""
        routine += self._access.hazards[since:]
        del self._access.hazards[since:]

    def get_ready_to_revert(self, patch: dict[str, Any]) -> None:
        """Finding a module's functions is slow, so it is done once for all the forks to come."""
        with suppress(Exception):
            functions_of(module_at(os.path.join(self._root, patch["path"])))

    def revert(self, patch: dict[str, Any]) -> bool:
        try:
            return revert(patch, module_at(os.path.join(self._root, patch["path"])))
        except Exception:
            return False

    def _reset(self) -> None:
        recorder.reset()
        self._access.reset()

    def _evidence(self) -> dict[str, Any]:
        return {
            "features": list(recorder.features),
            "denials": self._access.denials[:10],
            "hazards": self._access.hazards[:10],
            "looked_at": self._access.looked_at,
            "looked_at_on_import": self._access.looked_at_on_import,
            "foreign": imports.foreign_modules(self._modules, self._root),
        }


def import_framework(has_pytest: bool) -> Framework:
    if has_pytest:
        from .pytest_runner import PytestRunner, import_plugins

        import_plugins()
        return PytestRunner
    from .unittest_runner import UnittestRunner

    return UnittestRunner

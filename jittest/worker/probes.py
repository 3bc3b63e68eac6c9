"""Runs a probe: top-level statements, one by one, observing each that is an expression."""

from __future__ import annotations

import ast
import inspect
import io
import os
import random
import sys
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any

from .limits import OutOfTime
from .observe import HOLE, PRINTED, PRINTED_TO_STDERR, PROBE_MODULE, Facts, Observer

# Steps call these to take a fixture, and to open and close what a test writes as a with block.
FIXTURE, ENTER, LEAVE = "jittest_fixture", "jittest_enter", "jittest_leave"


class _Output(io.BytesIO):
    def close(self) -> None:
        """Stays open, since wrappers that the project puts around a stream close it when freed."""

    def take(self) -> str:
        text = self.getvalue()[:4000].decode(errors="replace")
        self.seek(0)
        self.truncate()
        return text


class ProbeRun:
    def __init__(self, observer: Observer, fixture: Callable[[str], object], seed: int) -> None:
        self.steps: list[Facts] = []
        self.objects: list[tuple[int, str, str]] = []
        self._observer, self._seed = observer, seed
        self._open: list[Any] = []
        self._loop: Any = None
        self._output = {PRINTED: _Output(), PRINTED_TO_STDERR: _Output()}
        module = sys.modules[PROBE_MODULE] = ModuleType(PROBE_MODULE)
        self._names = vars(module)
        self._names.update({FIXTURE: fixture, ENTER: self._enter, LEAVE: self._leave})

    def run(self, steps: list[str]) -> None:
        """Raises SyntaxError, with nothing run, if a variation has spoilt a step."""
        compiled = [_compiled(source) for source in steps]
        with ExitStack() as stack:
            self._isolate(stack)
            for code, is_expression in compiled:
                if not self._step(code, is_expression):
                    break

    def _isolate(self, stack: ExitStack) -> None:
        random.seed(self._seed)
        stack.callback(os.chdir, os.getcwd())
        stack.callback(setattr, sys, "stdout", sys.stdout)
        stack.callback(setattr, sys, "stderr", sys.stderr)
        sys.stdout, sys.stderr = (
            io.TextIOWrapper(output, "utf-8", write_through=True)
            for output in self._output.values()
        )
        stack.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        sys.unraisablehook = lambda _: None  # it would print what an earlier probe left behind
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        stack.callback(self._close)

    def _step(self, code: CodeType, is_expression: bool) -> bool:
        """Whether the probe can go on. After a failed assignment, later steps lack its name."""
        try:
            value = eval(code, self._names)
            if code.co_flags & inspect.CO_COROUTINE:
                value = self._await(value)
            facts = self._observer.facts(value) if is_expression else {HOLE: "None"}
            for name, key in self._observer.objects.items() if is_expression else ():
                self.objects.append((len(self.steps), key, name))
        except OutOfTime:
            raise
        except BaseException as error:
            facts = {HOLE: self._observer.raised(error)}
        for key, output in self._output.items():
            if output.tell():
                facts[key] = repr(output.take())
        self.steps.append(facts)
        return is_expression or facts[HOLE] == "None"

    def _await(self, awaitable: object) -> object:
        import asyncio

        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(awaitable)

    def _enter(self, manager: Any) -> object:
        entered = manager.__enter__()
        self._open.append(manager)
        return entered

    def _leave(self) -> None:
        self._open.pop().__exit__(None, None, None)

    def _close(self) -> None:
        while self._open:
            with suppress(Exception):
                self._leave()
        if self._loop:
            with suppress(Exception):
                self._loop.close()


@lru_cache(maxsize=4096)
def _compiled(source: str) -> tuple[CodeType, bool]:
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        return compile(source, "<probe>", "eval", flags, dont_inherit=True), True
    except SyntaxError:
        return compile(source, "<probe>", "exec", flags, dont_inherit=True), False

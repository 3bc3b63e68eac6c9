"""Drives the project's own pytest (7 or later) from inside one session that never ends."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NoReturn

import pytest

from .literals import expression
from .runner import HOST_FILE, describe_function, failure, place

# The project's own options stay, its choice of tests among them. Only these are overruled.
_OPTIONS = ["--assert=plain", "--capture=no", "--tb=no", "--maxfail=0", "-p", "no:randomly"]
_PLUGIN_OPTIONS = {"pytest_cov": "--no-cov", "xdist": "--numprocesses=0"}


def import_plugins() -> None:
    """pytest would do it only once the checkout is there, when someone is waiting."""
    for name in getattr(sys.modules["_pytest.config"], "default_plugins", ()):
        import_module(f"_pytest.{name}")


class PytestRunner:
    def __init__(self, root: str, project: str) -> None:
        self._root, self._project = root, project
        self._items: dict[str, Any] = {}
        self._hosts: dict[str, Any] = {}
        self._broken: dict[str, dict[str, Any]] = {}
        self._outcome: dict[str, Any] = {}

    def start(self, serve: Callable[[], NoReturn]) -> None:
        self._serve = serve
        options = [option for plugin, option in _PLUGIN_OPTIONS.items() if find_spec(plugin)]
        options += [*_OPTIONS, "-o", f"cache_dir={os.environ['TMPDIR']}/cache", "-o", "log_file="]
        os.chdir(self._project)
        with redirect_stdout(sys.stderr):
            pytest.main(options, plugins=[self])
            # Still here, so it did not start. addopts may name a plugin that is not installed.
            print("Without addopts:")
            pytest.main([*options, "-o", "addopts="], plugins=[self])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        self._session: Any = session
        sys.stdout = sys.__stdout__
        _list_each_folder_once(session)
        self._serve()

    def collect(self, paths: list[str]) -> tuple[list[str], dict[str, dict[str, Any]]]:
        self._broken = {}
        try:
            items = self._session.perform_collect([os.path.join(self._root, p) for p in paths])
        except (Exception, SystemExit) as error:
            files = [path.partition("::")[0] for path in paths]
            return [], self._broken or dict.fromkeys(files, failure(error, self._root))
        self._items = {self._id(item): item for item in items}
        for item in reversed(items):
            if item.path.name == HOST_FILE and item.name.startswith("test_host"):
                self._hosts[os.path.dirname(self._path(item))] = item
        return list(self._items), self._broken

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.when == "collect":
            self._broken[self._path(node)] = failure(call.excinfo.value, self._root)

    def run(self, test: str) -> dict[str, Any]:
        item = self._items[test]
        self._outcome = {"status": "skipped"}
        # Nobody reads pytest's account of a failure, which costs a parse of each file in it.
        item.repr_failure = item._repr_failure_py = lambda *_, **__: ""
        item.location = (item.nodeid, 0, item.name)  # nor where it is, which is slow to find
        self._session._setupstate.teardown_exact(item.parent)
        # Naming the parent as what comes next keeps the fixtures of wider scope alive.
        item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        return self._outcome

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if "failure" in self._outcome:
            return
        if report.failed:
            error = call.excinfo.value if call.excinfo else AssertionError(report.longrepr)
            status = "failed" if call.when == "call" else "broken"
            self._outcome = {"status": status, "failure": failure(error, self._root)}
        elif report.passed and call.when == "call":
            self._outcome = {"status": "passed"}

    def describe(self, test: str) -> dict[str, Any]:
        item = self._items[test]
        described = describe_function(item.function, item.cls, self._root)
        parameters = getattr(getattr(item, "callspec", None), "params", {})
        described["values"].update({name: expression(v) for name, v in parameters.items()})
        described["rows"] = _rows(item, parameters)
        described["fixtures"] = {
            name: place(definitions[-1].func, self._root)
            for name, definitions in item._fixtureinfo.name2fixturedefs.items()
        }
        described["uses"] = [
            name for mark in item.iter_markers("usefixtures") for name in mark.args
        ]
        if item.get_closest_marker("django_db") or getattr(item.cls, "databases", None):
            described["uses"].append("db")
        return described

    @contextmanager
    def fixtures(self, folder: str) -> Iterator[Callable[[str], object]]:
        host, state = self._hosts[folder], self._session._setupstate
        is_set_up = False

        def fixture(name: str) -> object:
            nonlocal is_set_up
            if not is_set_up:
                is_set_up = True
                state.teardown_exact(host.parent)
                host._initrequest()
                state.setup(host)
            return host._request.getfixturevalue(name)

        try:
            if host.fixturenames:  # some are autouse
                fixture("request")
            yield fixture
        finally:
            if is_set_up:
                with suppress(Exception):
                    state.teardown_exact(host.parent)

    def _path(self, node: Any) -> str:
        return os.path.relpath(str(node.path), self._root)

    def _id(self, item: Any) -> str:
        return f"{self._path(item)}::{item.nodeid.partition('::')[2]}"


def _list_each_folder_once(session: Any) -> None:
    """Since version 8, pytest goes through a whole folder again for each file named in it."""
    if collect_node := getattr(session, "_collect_one_node", None):
        session._collect_one_node = lambda node, *_, **__: collect_node(node)


def _rows(item: Any, parameters: dict[str, object]) -> dict[str, int]:
    """For each parameter, which row of its parametrize mark this case is."""
    rows = {}
    for mark in item.iter_markers("parametrize"):
        if len(mark.args) < 2 or not isinstance(mark.args[1], (list, tuple)):
            continue
        listed, table = mark.args[:2]
        names = listed.replace(",", " ").split() if isinstance(listed, str) else listed
        for index, row in enumerate(table):
            is_case = isinstance(row, type(pytest.param()))
            values = row.values if is_case else [row] if len(names) == 1 else row
            if all(parameters.get(name) is value for name, value in zip(names, values)):
                rows.update(dict.fromkeys(names, index))
                break
    return rows

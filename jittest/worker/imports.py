"""Makes the project import from this checkout, however it is installed."""

from __future__ import annotations

import os
import sys
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from typing import Any

from . import recorder
from .bytecode import Bytecode
from .instrument import instrumented

_reported: set[str] = set()
_modules_at_last_report = 0


class CheckoutFinder:
    """Goes ahead of the finders that editable installs add."""

    def __init__(self, roots: list[str], packages: list[str]) -> None:
        self._roots, self._packages = roots, set(packages)

    def find_spec(self, name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in self._packages:
            return None
        spec = PathFinder.find_spec(name, path or self._roots)
        # A namespace package has no origin, and may have further parts that are installed.
        return spec if spec and spec.origin else None


def use_checkout(config: dict[str, Any]) -> None:
    sys.dont_write_bytecode = True
    sys.path[:] = [*config["roots"], *config["path"]]
    sys.meta_path.insert(0, CheckoutFinder(config["roots"], config["packages"]))


class Compiler:
    """Hooks into imports: watched files are instrumented, and nothing is compiled twice."""

    def __init__(self, store: str, outbox: str) -> None:
        self._watched: dict[str, dict[str, Any]] = {}
        bytecode = Bytecode(store, outbox)
        plain: Any = SourceFileLoader.source_to_code

        def to_code(loader: object, source: Any, path: Any, *rest: Any, **options: Any) -> Any:
            make = partial(plain, loader, source, path, *rest, **options)
            if not isinstance(source, bytes) or not isinstance(path, str):
                return make()
            code = bytecode.code(source, path, make)
            if not (watch := self._watched.get(path)):
                return code
            recorder.features.add(watch["number"] << recorder.FILE_SHIFT)  # its line 0: the import
            rewrite = partial(instrumented, code, source, watch)
            return bytecode.code(source + repr(watch).encode(), path, rewrite)

        SourceFileLoader.source_to_code = to_code  # type: ignore[method-assign, assignment]

    def watch(self, root: str, files: list[dict[str, Any]]) -> None:
        self._watched = {os.path.join(root, file["path"]): file for file in files}


def foreign_modules(names: list[str], root: str) -> list[str]:
    """Those of the named modules that were imported from somewhere else than the checkout."""
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in names}
    return [name for name, file in files.items() if file and not file.startswith(root + os.sep)]


def newly_imported() -> list[str]:
    global _modules_at_last_report
    if len(sys.modules) == _modules_at_last_report:
        return []  # in a fork, touching each name would copy the page that it is on
    _modules_at_last_report = len(sys.modules)
    names = [name for name in list(sys.modules) if name not in _reported]
    _reported.update(names)
    return names

"""Puts the scratch folder back as it was, so that no fork sees what an earlier one left."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path


class Snapshot:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._folders: set[str] = set()
        self._files: dict[str, bytes] = {}
        for parent, _, names in os.walk(folder):
            self._folders.add(parent)
            for path in filter(os.path.isfile, (os.path.join(parent, name) for name in names)):
                with suppress(OSError):
                    self._files[path] = Path(path).read_bytes()

    def restore(self) -> None:
        for parent, folders, names in os.walk(self._folder):
            for path in (os.path.join(parent, name) for name in [*folders, *names]):
                if path not in self._folders and path not in self._files:
                    _remove(path)
        with suppress(OSError):
            for folder in self._folders:
                os.makedirs(folder, exist_ok=True)
            for path, content in self._files.items():
                if not os.path.isfile(path) or Path(path).read_bytes() != content:
                    Path(path).write_bytes(content)


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        shutil.rmtree(path, ignore_errors=True)

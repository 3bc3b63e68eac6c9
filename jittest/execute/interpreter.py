"""The project's Python: which one it is, and what it must be able to read."""

import ast
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jittest.change.git import Repository
from jittest.core import workflow
from jittest.core.errors import CannotCheck

# This runs unconfined, so it must not import anything that the repository could supply.
_DESCRIBE = """
import sys
del sys.path[0]
import site
site.execsitecustomize = site.execusercustomize = lambda: None
site.main()
print(ascii([sys.executable, sys.version_info[:3], [sys.prefix, sys.base_prefix], sys.path]))
"""
_INSTALLED_PARTS = ("bin", "lib", "lib64", "share", "ssl", "pyvenv.cfg", "Frameworks", "Python")
_NEXT_STEP = "Pass --python with the interpreter that runs the project's tests (3.9 or later)."


@dataclass(frozen=True)
class Installation:
    executable: str
    version: str
    prefixes: list[Path]
    path: list[Path]

    @property
    def has_pytest(self) -> bool:
        return self.has("pytest")

    def has(self, package: str) -> bool:
        return any((folder / package / "__init__.py").exists() for folder in self.path)

    @property
    def own_files(self) -> list[Path]:
        # Not whole prefixes: one may be the home folder, or the repository itself.
        return [prefix / part for prefix in self.prefixes for part in _INSTALLED_PARTS]


class Interpreter:
    def __init__(self, repository: Repository, named: str | None) -> None:
        workflow.refuse_fork_code()  # it starts before the sandbox does
        self._repository, self._named = repository, named

    @cached_property
    def installation(self) -> Installation:
        command = self._command()
        try:
            described = self._run([command, "-E", "-S", "-c", _DESCRIBE])
            executable, version, prefixes, path = ast.literal_eval(
                described.decode().split("\n")[-2]
            )
        except OSError, subprocess.SubprocessError, SyntaxError, ValueError, IndexError:
            raise CannotCheck(f"{command} does not run as Python.", _NEXT_STEP) from None
        shown = ".".join(map(str, version))
        if version < (3, 9):
            raise CannotCheck(f"{command} is Python {shown}, which is too old.", _NEXT_STEP)
        extra = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        folders = [Path(folder).resolve() for folder in [*extra, *path]]
        return Installation(executable, shown, [Path(p).resolve() for p in prefixes], folders)

    def _run(self, argv: list[str]) -> bytes:
        root = self._repository.root  # a version manager's shim picks by folder
        return subprocess.run(
            argv, input=b"", cwd=root, capture_output=True, check=True, timeout=60
        ).stdout

    def _command(self) -> str:
        if self._named:
            return self._find(self._named)
        for name in (".venv", "venv", "env"):
            local = self._repository.root / name / "bin/python"
            if local.exists() and not self._is_tracked(local.parents[1]):
                return str(local)
        for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
            if active := os.environ.get(variable):
                return f"{active}/bin/python"
        return shutil.which("python3") or shutil.which("python") or sys.executable

    def _find(self, name: str) -> str:
        named = os.path.expanduser(name)
        if not (found := shutil.which(named) or shutil.which(self._repository.root / named)):
            raise CannotCheck(f"there is no interpreter {name}.", _NEXT_STEP)
        if self._is_tracked(Path(found).resolve()):
            cause = f"{name} is a file of the repository, and it would run outside the sandbox."
            raise CannotCheck(cause, "Pass --python with an interpreter that git does not track.")
        return os.path.abspath(found)

    def _is_tracked(self, path: Path) -> bool:
        """Then the change can replace it, and a change may not choose what runs unconfined."""
        is_inside = path.is_relative_to(self._repository.root)
        return is_inside and bool(self._repository.paths("ls-files", "-z", "--", str(path)))

"""What each path of a repository is, and under which name it is imported."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cache, cached_property
from posixpath import basename, dirname

IGNORED = (
    *("doc/*", "docs/*", "example/*", "examples/*", "bench/*", "benchmark/*", "benchmarks/*"),
    *("build/*", "dist/*", ".*", "setup.py", "*/setup.py", "noxfile.py", "tasks.py"),
    *("*/migrations/*", "vendor/*", "*/vendor/*", "*/_vendor/*", "*_pb2.py", "*_pb2_grpc.py"),
)
_TEST_MODULE = re.compile(r"(.*/)?(test_[^/]*|[^/]*_tests?|tests)\.py|test\.py")
_OTHER_CODE = re.compile(r".*\.(c|cc|cpp|h|hpp|pyx|pxd|rs|go|f90|java|rb|php|[jt]sx?)")
_APP_FILES = ("apps.py", "models.py", "views.py")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py")


def is_test_module(path: str) -> bool:
    return bool(_TEST_MODULE.fullmatch(path))


def is_other_code(path: str) -> bool:
    """Source that is not Python, so that no probe can follow it."""
    return bool(_OTHER_CODE.fullmatch(path))


def folders_above(path: str) -> list[str]:
    """Nearest first, ending with the repository's root, which is ""."""
    folders = []
    while path:
        folders.append(path := path.rpartition("/")[0])
    return folders or [""]


def matches(path: str, globs: Iterable[str]) -> bool:
    """As in .gitignore, a glob that names a folder covers what is in it."""
    return any(map(_any_of(tuple(globs)).match, [path, *folders_above(path)[:-1]]))


@cache
def _any_of(globs: tuple[str, ...]) -> re.Pattern[str]:
    patterns = {glob.strip("/").removeprefix("./") for glob in globs}
    patterns |= {pattern.replace("**/", "") for pattern in patterns}
    return re.compile("|".join(map(translate, patterns)) or "(?!)")


class Layout:
    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = dict.fromkeys(paths)

    def is_test(self, path: str) -> bool:
        """A test module, or a fixture, helper or data file of the tests."""
        if self._is_named_as_a_test(path) or basename(path) == "conftest.py":
            return True
        return "/tests/" in f"/{path}" or not self._test_folders.isdisjoint(folders_above(path))

    def _is_named_as_a_test(self, path: str) -> bool:
        """tests.py holds a Django app's tests. In a library with a folder for those, it is code."""
        folder = dirname(path)
        if basename(path) != "tests.py" or not self.is_package(folder):
            return is_test_module(path)
        is_app = any(f"{folder}/{name}" in self.paths for name in _APP_FILES)
        return is_app or not any(other.startswith("tests/test") for other in self.paths)

    @cached_property
    def _test_folders(self) -> set[str]:
        # A folder named test or testing with no tests in it is a library's own public module.
        folders = {f for path in self.paths if is_test_module(path) for f in folders_above(path)}
        return {folder for folder in folders if basename(folder) in ("test", "testing")}

    def is_source(self, path: str) -> bool:
        return path.endswith(".py") and not self.is_test(path) and not matches(path, IGNORED)

    @cached_property
    def sources(self) -> list[str]:
        return [path for path in self.paths if self.is_source(path)]

    @cached_property
    def test_modules(self) -> list[str]:
        """By name, or by lying directly in a folder of tests, where a project may use any name."""
        return [
            path
            for path in self.paths
            if self._is_named_as_a_test(path)
            or (
                path.endswith(".py")
                and self.is_test(path)
                and re.match("test|check", basename(path))
            )
        ]

    def is_package(self, folder: str) -> bool:
        return f"{folder}/__init__.py" in self.paths

    def project_of(self, path: str) -> str:
        """The nearest folder that is a project of its own, as each part of a monorepo is."""
        for folder in folders_above(path)[:-1]:
            is_marked = any(f"{folder}/{name}" in self.paths for name in _PROJECT_FILES)
            if is_marked and not self.is_package(folder):
                return folder
        return ""

    def outside_packages(self, path: str) -> str:
        """The folder that pytest would put on sys.path to import this file."""
        return next(folder for folder in folders_above(path) if not self.is_package(folder))


def module_name(path: str, root: str) -> str:
    parts = path.removeprefix(root).lstrip("/").removesuffix(".py").split("/")
    return ".".join(parts[:-1] if parts[-1] == "__init__" else parts)

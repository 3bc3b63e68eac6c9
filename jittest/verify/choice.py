"""Which tests to judge: those that the change adds or edits, or those that the user names."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from posixpath import dirname

from jittest.change.edited_tests import EditedTests
from jittest.change.layout import Layout, is_test_module
from jittest.change.revisions import Change
from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.core.errors import CannotCheck, suggest

_NEXT_STEP = "Give --test a Python file, a folder of tests, or a node id such as FILE::NAME."


class SurveyWithNamedTests(Survey):
    """A named file is a test whatever it is called. So is its folder, if no other code is there."""

    def __init__(self, change: Change, ignore: Sequence[str], named: Sequence[str]) -> None:
        super().__init__(change, ignore)
        self._named = {name.partition("::")[0] for name in named}

    def is_test(self, path: str) -> bool:
        return path in self._named or path.startswith(self._folders) or super().is_test(path)

    @cached_property
    def _folders(self) -> tuple[str, ...]:
        code = [p for s in self.sources.values() for p in s.layout.sources if p not in self._named]
        folders = {f"{dirname(path)}/" for path in self._named}
        return tuple(f for f in folders if not any(path.startswith(f) for path in code))


@dataclass(frozen=True)
class Choice:
    names: list[str]  # files, and node ids
    keep: Callable[[str], bool] = bool

    @property
    def by_file(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for name in self.names:
            files.setdefault(name.partition("::")[0], []).append(name)
        return files


def edited_tests(survey: Survey) -> Choice:
    edited = EditedTests(survey, survey.sources[Side.HEAD].layout.test_modules)
    return Choice(edited.paths, edited.__contains__)


def named_tests(change: Change, given: Sequence[str]) -> tuple[Change, list[str]]:
    """The names from the repository's root, and the change with any file that head lacks added."""
    root = change.repository.root
    tracked = Layout(change.repository.paths("ls-tree", "-r", "-z", "--name-only", change.head))
    names, missing = [], {}
    for file, separator, rest in (name.partition("::") for name in given):
        for path, place in _locate(file, root, tracked).items():
            names.append(path + separator + rest)
            if path not in tracked.paths:
                missing[path] = place.read_bytes()
    if missing:
        change = with_files(change, _untracked_companions(change, tracked, names) | missing)
    return change, list(dict.fromkeys(names))


def with_files(change: Change, files: Mapping[str, bytes]) -> Change:
    """Head becomes a tree in our own object store, which leaves the user's alone."""
    store, repository = change.scratch / "added", change.repository
    if not store.exists():
        objects = repository.root / repository.text("rev-parse", "--git-path", "objects")
        (store / "info").mkdir(parents=True)
        (store / "info/alternates").write_bytes(os.fsencode(objects))
    repository = repository.using(GIT_OBJECT_DIRECTORY=str(store))
    staging = repository.using(GIT_INDEX_FILE=f"{store}.index")
    staging.run("read-tree", change.head)
    drafts = [store / f"draft-{number}" for number in range(len(files))]
    for draft, content in zip(drafts, files.values(), strict=True):
        draft.write_bytes(content)
    listing = os.fsencode("\n".join(map(str, drafts)))
    blobs = staging.text(
        "hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listing
    ).split()
    entries = "".join(f"100644 {blob}\t{path}\0" for blob, path in zip(blobs, files, strict=True))
    staging.run("update-index", "-z", "--index-info", stdin=os.fsencode(entries))
    return replace(change, repository=repository, head=staging.text("write-tree"))


def _locate(file: str, root: Path, tracked: Layout) -> dict[str, Path]:
    """Each test file that is meant: its path in the repository, and where it is on disk."""
    for place in (Path(file).resolve(), (root / file).resolve()):
        is_inside = place.is_relative_to(root)
        path = place.relative_to(root).as_posix() if is_inside else place.name
        if is_inside and place.is_dir():
            below = "" if place == root else f"{path}/"
            found = [each for each in tracked.test_modules if each.startswith(below)]
            on_disk = (str(each.relative_to(root)) for each in place.glob("*.py"))
            if found := found or sorted(filter(is_test_module, on_disk)):
                return {each: root / each for each in found}
        elif path.endswith(".py") and (place.is_file() or (is_inside and path in tracked.paths)):
            if not is_inside and path in tracked.paths:
                cause = f"{file} is outside the repository, which has a {path} of its own."
                raise CannotCheck(cause, "Rename it, or move it in.")
            return {path: place}
    raise CannotCheck(
        f"there are no tests at {file}.{suggest(file, tracked.test_modules)}", _NEXT_STEP
    )


def _untracked_companions(change: Change, tracked: Layout, names: list[str]) -> dict[str, bytes]:
    """The fixtures and data that an untracked test may need."""
    repository = change.repository
    untracked = repository.paths("ls-files", "-z", "--others", "--exclude-standard")
    folders = tuple(f"{dirname(name.partition('::')[0])}/" for name in names)
    layout = Layout([*tracked.paths, *untracked])
    files = {
        path: repository.root / path
        for path in untracked
        if layout.is_test(path) or (path.startswith(folders) and not path.endswith(".py"))
    }
    return {
        path: file.read_bytes()
        for path, file in files.items()
        if path not in tracked.paths and file.is_file() and not file.is_symlink()
    }

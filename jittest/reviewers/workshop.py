"""Makes each case's two commits, in a scratch repository that borrows the project's objects.

Base has no parent, so neither commit leads to the project's history. The same trial always gives
the same commits, so they are made again when needed and never stored.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from jittest.change.git import Repository
from jittest.core.errors import CannotCheck
from jittest.core.scratch import scratch_folder
from jittest.reviewers.disguise import disguise, same_code
from jittest.reviewers.history import Commit, Edit, Role, read_edits
from jittest.reviewers.trial import Case, Kind, Trial, title_for

_AUTHOR = "Contributor <contributor@example.invalid>"
# Pushing these would start the project's old CI and release jobs in the target.
_WORKFLOWS = ".github/workflows"


class Unusable(Exception):
    """Why a commit cannot become a case."""


@dataclass(frozen=True)
class File:
    path: str
    content: bytes
    mode: str = "100644"


@dataclass(frozen=True)
class Workshop:
    project: Repository
    store: Repository
    trial: Trial

    def make(self, edit: Edit, kind: Kind) -> tuple[str, str]:
        """Base and head. All but the changed source is as it was before `edit`, on both sides:
        a fix's tests and changelog entry never appear."""
        return self._make(edit, kind, [])

    def make_with_tests(self, fix: Edit) -> tuple[str, str]:
        """For the proof alone: the bug's two commits, with the fix's tests on both sides."""
        tests = self.project.read_many(fix.commit.id, fix.paths(Role.TEST))
        return self._make(fix, Kind.BUG, [File(path, content) for path, content in tests.items()])

    @property
    def combined(self) -> Repository:
        """The project, able to read our commits too."""
        objects = self.store.root / ".git/objects"
        return self.project.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=str(objects))

    def _make(self, edit: Edit, kind: Kind, tests: list[File]) -> tuple[str, str]:
        older, newer = self._disguised(edit)
        base, head = (newer, older) if kind is Kind.BUG else (older, newer)
        tree = self.project.text("rev-parse", f"{edit.commit.parent}^{{tree}}")
        overlay = [File(path, text.encode()) for path, text in self.trial.request.overlay.items()]
        start = f'M 040000 {tree} ""\nD {_WORKFLOWS}\n'.encode()
        stream = self._commit("Initial commit", start + _written([*overlay, *tests, *base]))
        stream += self._commit(title_for([file.path for file in head]), _written(head))
        self.store.run("fast-import", "--quiet", "--force", stdin=stream)
        base_id, head_id = self.store.text("rev-parse", "draft^", "draft").split()
        return base_id, head_id

    def restore(self, cases: list[Case]) -> None:
        for case in cases:
            if self.project.commit(case.origin) is None:
                cause = f"this trial needs commit {case.origin}, which {self.project.root} lacks."
                raise CannotCheck(cause, "Pass --repo with the clone that it was built from.")
            [edit] = read_edits(self.project, [Commit(case.origin, 0, case.subject)])
            if self.make(edit, case.kind) != (case.base, case.head):
                cause = "this trial's commits cannot be made again as they were."
                raise CannotCheck(cause, "Build a new one: pass --trial with a new file.")

    @contextmanager
    def checkout(self, case: Case) -> Iterator[Repository]:
        """A repository of this case's two commits and no other object, with head checked out."""
        with scratch_folder() as folder:
            clone = _initialised(self.project, folder / "project")
            pack = self.store.run("pack-objects", "--revs", "--stdout", stdin=_line(case.head))
            clone.run("index-pack", "--stdin", stdin=pack)
            clone.run("update-ref", "refs/heads/main", case.base)
            clone.run("checkout", "--quiet", "--force", "-b", "update", case.head)
            yield clone

    def _disguised(self, edit: Edit) -> tuple[list[File], list[File]]:
        paths = edit.paths(Role.SOURCE)
        before = self.project.read_many(edit.commit.parent, paths)
        after = self.project.read_many(edit.commit.id, paths)
        older, newer = [], []
        for file in edit.having(Role.SOURCE):
            if sides := _code_change(file.path, before[file.path], after[file.path]):
                older.append(File(file.path, sides[0], file.mode))
                newer.append(File(file.path, sides[1], file.mode))
        if not older:
            raise Unusable("it changes no behaviour")
        return older, newer

    def _commit(self, message: str, changes: bytes) -> bytes:
        header = f"commit refs/heads/draft\ncommitter {_AUTHOR} {self.trial.time} +0000\n"
        return header.encode() + _data(_line(message)) + changes


@contextmanager
def open_workshop(project: Repository, trial: Trial) -> Iterator[Workshop]:
    objects = project.git_path("objects")
    with scratch_folder() as folder:
        store = _initialised(project, folder / "store")
        (store.root / ".git/objects/info/alternates").write_bytes(os.fsencode(objects))
        yield Workshop(project, store, trial)


def _initialised(project: Repository, folder: Path) -> Repository:
    hashes = project.text("rev-parse", "--show-object-format")
    project.run("init", "--quiet", "--template=", f"--object-format={hashes}", str(folder))
    return Repository(folder)


def _code_change(path: str, before: bytes, after: bytes) -> tuple[bytes, bytes] | None:
    suffix = PurePosixPath(path).suffix
    try:
        sides = disguise(suffix, before, after)
        return None if same_code(suffix, *sides) else sides
    except SyntaxError, ValueError, RecursionError:
        raise Unusable("this Python cannot parse it") from None


def _written(files: list[File]) -> bytes:
    return b"".join(
        b"M %s inline %s\n%s" % (file.mode.encode(), _quoted(file.path), _data(file.content))
        for file in files
    )


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\n]', lambda found: b"\\%03o" % ord(found[0]), os.fsencode(path))


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _line(text: str) -> bytes:
    return os.fsencode(f"{text}\n")

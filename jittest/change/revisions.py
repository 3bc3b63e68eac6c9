"""Which two trees a change lies between."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from posixpath import basename

from jittest.change.git import GitError, Repository
from jittest.core import workflow
from jittest.core.errors import CannotCheck, suggest
from jittest.core.scratch import scratch_folder

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk")


@dataclass(frozen=True)
class Change:
    repository: Repository
    base: str  # the merge base
    head: str  # a commit, or a snapshot of the working tree that lives as long as `scratch`
    head_commit: str  # head itself, or the commit that the working tree was made from
    scratch: Path

    @property
    def uncommitted(self) -> bool:
        return self.head != self.head_commit

    def messages(self) -> list[str]:
        """What the authors say of the change: the pull request, then each commit."""
        commits = f"{self.base}..{self.head_commit}"
        log = self.repository.paths("log", "-z", "--format=%B", "--max-count=200", commits, "--")
        request = workflow.pull_request()
        described = f"{request.get('title') or ''}\n\n{request.get('body') or ''}"
        return [message.strip() for message in [described, *log] if message.strip()]


@contextmanager
def open_change(folder: Path | str, base: str | None, head: str | None) -> Iterator[Change]:
    """Base defaults to the pull request's or the default branch, and head to the working tree."""
    repository = Repository.containing(folder)
    head_commit = _commit(repository, head or "HEAD")
    base_commit = _merge_base(repository, base or _default_base(repository), head_commit)
    with scratch_folder() as scratch:
        tree = head_commit
        if head is None:
            repository, tree = _snapshot(repository, scratch, head_commit)
        yield Change(repository, base_commit, tree, head_commit, scratch)


def _commit(repository: Repository, ref: str) -> str:
    if commit := repository.commit(ref):
        return commit
    known = repository.text("for-each-ref", "--format=%(refname:short)").splitlines()
    if ref == "HEAD":
        way = ", with SKIP=jittest,jittest-verify" if _is_under_pre_commit() else ""
        raise CannotCheck(f"{repository.root} has no commit yet.", f"Commit first{way}.")
    fetch = "git fetch --unshallow" if repository.is_shallow() else "git fetch"
    raise CannotCheck(
        f"there is no commit {ref!r} in {repository.root}.{suggest(ref, known)}",
        f"Correct the name, or bring it in: {fetch} origin {_refspec(ref)}",
    )


def _refspec(ref: str) -> str:
    branch = ref.removeprefix("origin/")
    return shlex.quote(ref if branch == ref else f"{branch}:refs/remotes/{ref}")


def _default_base(repository: Repository) -> str:
    named = workflow.pull_request().get("base", {})
    if branch := os.environ.get("GITHUB_BASE_REF") or named.get("ref"):
        candidates = [f"origin/{branch}", named.get("sha"), branch]
        return next((ref for ref in candidates if ref and repository.commit(ref)), candidates[0])
    for ref in _DEFAULT_BRANCHES:
        if repository.commit(ref):
            return ref
    raise CannotCheck(
        "there is no default branch to compare with.",
        "Pass --base REF. In a clone of one branch, first: "
        "git fetch origin main:refs/remotes/origin/main",
    )


def _merge_base(repository: Repository, base: str, head_commit: str) -> str:
    base_commit = _commit(repository, base)
    try:
        return repository.text("merge-base", base_commit, head_commit)
    except GitError:
        if repository.is_shallow():
            cause = f"this shallow clone does not hold the merge base of {base} and head."
            raise CannotCheck(cause, "Bring in the history: git fetch --unshallow") from None
        cause = f"{base} and head share no history."
        raise CannotCheck(cause, "Pass --base with the branch that head started from.") from None


def _snapshot(repository: Repository, scratch: Path, commit: str) -> tuple[Repository, str]:
    """Record the working tree in an index and object store of our own, leaving the user's alone."""
    where = repository.text("rev-parse", "--git-path", "index", "--git-path", "objects")
    index, objects = (repository.root / line for line in where.split("\n"))
    (scratch / "objects/info").mkdir(parents=True)
    (scratch / "objects/info/alternates").write_bytes(os.fsencode(objects))
    if index.exists():
        shutil.copy2(index, scratch / "index")  # its time stamps spare git from hashing every file
    private = repository.using(
        GIT_INDEX_FILE=str(scratch / "index"), GIT_OBJECT_DIRECTORY=str(scratch / "objects")
    )
    private.run("add", "--update")
    # pre-commit puts unstaged edits aside but not untracked files, which the commit will lack too.
    if not _is_under_pre_commit() and (untracked := _untracked_files(private)):
        private.run("update-index", "--add", "-z", "--stdin", stdin=os.fsencode(untracked))
    tree = private.text("write-tree")
    return private, commit if tree == private.text("rev-parse", f"{commit}^{{tree}}") else tree


def _is_under_pre_commit() -> bool:
    return os.environ.get("PRE_COMMIT") == "1"


def _untracked_files(repository: Repository) -> str:
    """NUL-separated, less nested repositories, and environments and .env files nobody ignored."""
    paths = repository.paths("ls-files", "-z", "--others", "--exclude-standard")
    environments = tuple(p.removesuffix("pyvenv.cfg") for p in paths if p.endswith("/pyvenv.cfg"))
    files = [p for p in paths if not p.endswith("/") and not p.startswith(environments)]
    return "".join(f"{path}\0" for path in files if not basename(path).startswith(".env"))

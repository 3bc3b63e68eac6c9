"""What a tool call may point jittest at. Its arguments come from a model, not from the user."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from jittest.change.git import Repository
from jittest.change.revisions import open_change
from jittest.core.errors import CannotCheck
from jittest.core.settings import KEYS, Origin, Settings, load_settings

_ASK_THE_USER = "Ask the user to start the server there: jittest mcp --repo DIR"


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def here(cls) -> Self:
        """The repository that we are in, or else a folder that may hold several."""
        try:
            return cls(Repository.containing(Path()).root.resolve())
        except CannotCheck:
            return cls(Path.cwd())

    def repository(self, name: str) -> Path:
        folder = inside(self.root, name, _ASK_THE_USER)
        # git checks out nothing named .git, so files under test cannot pose as a repository,
        # whose configuration would run programs.
        if not (folder / ".git").exists():
            cause = f"{folder} is not the top folder of a git repository."
            raise CannotCheck(cause, f"Pass one as repo. If it is elsewhere: {_ASK_THE_USER}")
        if folder != self.root and not self._holds(Repository.containing(folder)):
            raise CannotCheck(f"{name} leads to a repository outside {self.root}.", _ASK_THE_USER)
        return folder

    def _holds(self, repository: Repository) -> bool:
        store = _store(repository)
        is_worktree = (self.root / ".git").exists() and store == _store(Repository(self.root))
        in_project = is_worktree or store.is_relative_to(self.root)
        return in_project and repository.root.resolve().is_relative_to(self.root)

    def base(self, repository: Path, ref: str | None) -> str:
        """The merge base. Its settings can open the sandbox and name the interpreter, so a call
        gets no base that grants anything which the project's own default branch does not."""
        commit, asked = _base_and_settings(repository, ref)
        granted = [key for key in KEYS if asked.origins.get(key) is Origin.BASE_FILE]
        usual = self._usual_settings() if granted else Settings()
        for key in granted:
            if getattr(asked, key) not in (getattr(usual, key), getattr(Settings(), key)):
                raise CannotCheck(
                    f"that base sets {key}, unlike the project's default branch.",
                    "A tool call cannot change that. Choose another base, or ask the user.",
                )
        return commit

    def _usual_settings(self) -> Settings:
        try:
            return _base_and_settings(self.root, None)[1]
        except CannotCheck:
            return Settings()


def inside(folder: Path, name: str, next_step: str) -> Path:
    """`name` under `folder`, with symbolic links followed."""
    try:
        path = (folder / name).resolve()
    except ValueError, RuntimeError:  # a NUL, or a loop of links
        raise CannotCheck(f"{name!r} is not a path.", "Correct it.") from None
    if not path.is_relative_to(folder):
        raise CannotCheck(f"{name} is outside {folder}.", next_step)
    return path


def _store(repository: Repository) -> Path:
    return (repository.root / repository.text("rev-parse", "--git-common-dir")).resolve()


def _base_and_settings(folder: Path, ref: str | None) -> tuple[str, Settings]:
    with open_change(folder, ref, "HEAD") as change:
        read = partial(change.repository.read, change.base)
        return change.base, load_settings(lambda _: None, read, {})

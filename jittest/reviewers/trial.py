"""A trial: its cases, their answers, and what each reviewer said. It lives in one file."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from jittest.change.sources import Side
from jittest.core.documents import parse_json
from jittest.core.errors import CannotCheck
from jittest.core.files import read_text, write_atomically
from jittest.core.result import Json

VERSION = 1


class Kind(StrEnum):
    BUG = "bug"
    CONTROL = "control"


@dataclass(frozen=True)
class Place:
    path: str
    side: Side
    first: int
    last: int


@dataclass
class Case:
    """One pull request. Only `title`, the branches and the two commits are shown to a reviewer."""

    id: str  # random
    kind: Kind
    origin: str  # the commit in the project's history
    subject: str
    base: str
    head: str
    places: list[Place]  # the changed lines
    proof: list[str] = field(default_factory=list)  # tests that pass on base and fail on head
    pull: int | None = None

    @property
    def paths(self) -> list[str]:
        return sorted({place.path for place in self.places})

    @property
    def title(self) -> str:
        return title_for(self.paths)

    @property
    def base_branch(self) -> str:
        return f"base-{self.id}"

    @property
    def head_branch(self) -> str:
        return f"update-{self.id}"

    @property
    def branches(self) -> dict[str, str]:
        return {self.base_branch: self.base, self.head_branch: self.head}


def title_for(paths: list[str]) -> str:
    return f"Update {', '.join(os.path.basename(path) for path in sorted(paths))}"


@dataclass(frozen=True)
class Comment:
    place: Place | None  # None for a comment on a whole file
    text: str


class Outcome(StrEnum):
    ANSWERED = "answered"
    SILENT = "silent"  # on GitHub, where nothing says whether it looked
    FAILED = "failed"


@dataclass
class Review:
    outcome: Outcome
    comments: list[Comment] = field(default_factory=list)
    seconds: float | None = None
    problem: str = ""


@dataclass
class Reviewer:
    source: str  # the target, or a fingerprint of the command
    reviews: dict[str, Review] = field(default_factory=dict)  # by case id

    @property
    def answered(self) -> set[str]:
        return {case for case, found in self.reviews.items() if found.outcome is Outcome.ANSWERED}


@dataclass(frozen=True)
class Request:
    """The options that choose the cases."""

    bugs: int
    controls: int
    fixes: list[str]  # if any, the only commits to take bugs from
    overlay: dict[str, str]  # files laid over both sides of every case


@dataclass
class Trial:
    time: int  # the date on every commit
    request: Request
    cases: list[Case] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    target: str | None = None  # set before the first push, and until cleanup has finished
    reviewers: dict[str, Reviewer] = field(default_factory=dict)

    def of_kind(self, kind: Kind) -> list[Case]:
        return [case for case in self.cases if case.kind is kind]

    def reviews_by(self, name: str) -> dict[str, Review]:
        """One for every case."""
        collected, missing = self.reviewers[name].reviews, Review(Outcome.FAILED, problem="not run")
        return {case.id: collected.get(case.id, missing) for case in self.cases}


def load_trial(path: Path) -> Trial:
    if not path.exists():
        raise CannotCheck(f"there is no trial at {path}.", "Run `jittest reviewers build` first.")
    try:
        return _trial(parse_json(read_text(path), path))
    except AttributeError, KeyError, TypeError, ValueError:
        cause = f"{path} is not a trial of version {VERSION}."
        raise CannotCheck(cause, "Name another file with --trial.") from None


def save_trial(path: Path, trial: Trial) -> None:
    # Not asdict(), which copies everything first: this runs after each review.
    text = json.dumps({"version": VERSION, **vars(trial)}, indent=1, default=vars)
    write_atomically(path, f"{text}\n")


@contextmanager
def editing(path: Path) -> Iterator[Trial]:
    """Reads afresh under a lock, so that two collectors keep each other's reviews."""
    folder = os.open(path.resolve().parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        trial = load_trial(path)
        yield trial
        save_trial(path, trial)
    finally:
        os.close(folder)


def save_reviewer(path: Path, name: str, reviewer: Reviewer) -> None:
    """One that has answered nothing is misspelt or broken. It must neither be scored as having
    found nothing, nor take the place of earlier reviews."""
    if reviewer.answered:
        with editing(path) as trial:
            trial.reviewers[name] = reviewer


def _trial(stored: Json) -> Trial:
    if stored.pop("version") != VERSION:
        raise ValueError
    stored["request"] = Request(**stored["request"])
    stored["cases"] = [_case(case) for case in stored["cases"]]
    stored["reviewers"] = {name: _reviewer(found) for name, found in stored["reviewers"].items()}
    return Trial(**stored)


def _case(stored: Json) -> Case:
    places = [_place(place) for place in stored["places"]]
    return replace(Case(**stored), kind=Kind(stored["kind"]), places=places)


def _place(stored: Json) -> Place:
    return replace(Place(**stored), side=Side(stored["side"]))


def _reviewer(stored: Json) -> Reviewer:
    reviews = {case: _review(review) for case, review in stored["reviews"].items()}
    return Reviewer(stored["source"], reviews)


def _review(stored: Json) -> Review:
    comments = [Comment(c["place"] and _place(c["place"]), c["text"]) for c in stored["comments"]]
    return replace(Review(**stored), outcome=Outcome(stored["outcome"]), comments=comments)

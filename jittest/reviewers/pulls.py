"""Opens a trial's pull requests, and removes them again.

GitHub is asked what exists, so neither step depends on having been told of its own last write.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from jittest.core.documents import dig
from jittest.core.progress import Progress
from jittest.core.result import Json
from jittest.reviewers.target import Target
from jittest.reviewers.trial import Case, editing
from jittest.services.github import GitHub


@dataclass(frozen=True)
class Leftovers:
    """What there is of ours in the target."""

    pulls: list[int]  # the open ones
    branches: dict[str, str]
    moved: list[str]  # branches that somebody has pushed to since, which are no longer ours


def open_pulls(target: Target, path: Path, progress: Progress) -> None:
    with editing(path) as trial:
        trial.target = target.github.repository
    numbers: dict[str, int] = {}
    try:
        for case, number in _opened(target, trial.cases, progress):
            numbers[case.id] = number
    finally:
        with editing(path) as saved:
            for case in saved.cases:
                case.pull = numbers.get(case.id, case.pull)


def _opened(target: Target, cases: list[Case], progress: Progress) -> Iterator[tuple[Case, int]]:
    refs, existing = target.refs(), _our_pulls(target.github, cases)
    for position, case in enumerate(cases, 1):
        progress.show(f"pull request {position} of {len(cases)}")
        target.create({b: to for b, to in case.branches.items() if f"refs/heads/{b}" not in refs})
        pull = existing.get(case.id) or _open_pull(target.github, case)
        if pull["state"] != "open":
            target.github.request("PATCH", f"/pulls/{pull['number']}", {"state": "open"})
        yield case, pull["number"]


def _open_pull(github: GitHub, case: Case) -> Json:
    body = {"title": case.title, "head": case.head_branch, "base": case.base_branch, "body": ""}
    return dict(github.request("POST", "/pulls", body))


def _our_pulls(github: GitHub, cases: list[Case]) -> dict[str, Json]:
    """By case id. Anyone's fork may have a branch of the same name."""
    ours = {(case.base_branch, case.head_branch): case.id for case in cases}
    return {
        ours[branches]: pull
        for pull in github.pages("/pulls?state=all&direction=asc")
        if (branches := (dig(pull, "base", "ref"), dig(pull, "head", "ref"))) in ours
        and str(dig(pull, "head", "repo", "full_name")).lower() == github.repository.lower()
    }


def find_leftovers(target: Target, cases: list[Case]) -> Leftovers:
    refs, pulls = target.refs(), _our_pulls(target.github, cases)
    pushed = {branch: commit for case in cases for branch, commit in case.branches.items()}
    present = {b: refs[f"refs/heads/{b}"] for b in pushed if f"refs/heads/{b}" in refs}
    return Leftovers(
        [pull["number"] for pull in pulls.values() if pull["state"] == "open"],
        {branch: commit for branch, commit in present.items() if commit == pushed[branch]},
        [branch for branch, commit in present.items() if commit != pushed[branch]],
    )


def remove(target: Target, leftovers: Leftovers, path: Path) -> None:
    for number in leftovers.pulls:
        target.github.request("PATCH", f"/pulls/{number}", {"state": "closed"})
    target.delete(leftovers.branches)
    with editing(path) as trial:
        trial.target = None
        for case in trial.cases:
            case.pull = None

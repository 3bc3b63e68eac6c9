"""Gathers what reviewers wrote on the trial's pull requests."""

import time
from dataclasses import dataclass
from datetime import datetime

from jittest.change.sources import Side
from jittest.core.documents import dig
from jittest.core.progress import Progress
from jittest.core.result import Json
from jittest.core.text import count
from jittest.reviewers.comments import parse_comments
from jittest.reviewers.trial import Case, Comment, Outcome, Place, Review
from jittest.services.github import GitHub
from jittest.services.threads import in_parallel

_LONGEST_PAUSE = 120  # seconds; 45 pull requests, polled so, stay within 5,000 requests an hour
_AT_ONCE = 4


@dataclass(frozen=True)
class Activity:
    """What has been written on one pull request."""

    reviews: list[Json]
    inline: list[Json]
    conversation: list[Json]

    @property
    def everything(self) -> list[Json]:
        return [*self.reviews, *self.inline, *self.conversation]

    @property
    def authors(self) -> set[str]:
        return set(map(_login, self.everything))

    def by(self, name: str) -> Activity:
        reviews = [review for review in self.reviews if _is_by(review, name)]
        # Some reviewers sign a review with one login and its comments with another.
        ids = {review["id"] for review in reviews}
        inline = [
            comment
            for comment in self.inline
            if _is_by(comment, name) or comment.get("pull_request_review_id") in ids
        ]
        return Activity(reviews, inline, [c for c in self.conversation if _is_by(c, name)])


def gather(
    github: GitHub, cases: list[Case], names: list[str], wait: float, progress: Progress
) -> dict[str, Activity]:
    """By case id, once everyone has reviewed everything or `wait` seconds have passed. A comment
    in the conversation does not end the wait: it is often a "review in progress"."""
    deadline, pause, pending = time.monotonic() + wait, 1.0, cases
    while time.monotonic() < deadline:
        seen = _read_all(github, pending)
        pending = [c for c in pending if not all(seen[c.id].by(name).reviews for name in names)]
        if not pending:
            break
        progress.show(f"waiting for reviews of {count(len(pending), 'pull request')}")
        time.sleep(max(0, min(pause, deadline - time.monotonic())))
        pause = min(2 * pause, _LONGEST_PAUSE)
    return _read_all(github, cases)


def _read_all(github: GitHub, cases: list[Case]) -> dict[str, Activity]:
    return dict(in_parallel(lambda case: (case.id, _read(github, case)), cases, _AT_ONCE))


def _read(github: GitHub, case: Case) -> Activity:
    reviews = github.pages(f"/pulls/{case.pull}/reviews")
    inline = github.pages(f"/pulls/{case.pull}/comments")
    return Activity(
        [review for review in reviews if review.get("submitted_at")],
        [comment for comment in inline if not comment.get("in_reply_to_id")],
        list(github.pages(f"/issues/{case.pull}/comments")),
    )


def opening_times(github: GitHub) -> dict[int | None, datetime]:
    return {pull["number"]: _time(pull) for pull in github.pages("/pulls?state=all")}


def as_review(activity: Activity, case: Case, opened: datetime) -> Review:
    """`activity` is one reviewer's."""
    if not activity.everything:
        return Review(Outcome.SILENT)
    comments = [_comment(found) for found in activity.inline]
    if not comments:  # otherwise the summary would only repeat them
        summaries = [found.get("body") or "" for found in activity.everything]
        comments = parse_comments("\n".join(summaries), set(case.paths))
    first = min(map(_time, [*activity.reviews, *activity.inline] or activity.conversation))
    return Review(Outcome.ANSWERED, comments, (first - opened).total_seconds())


def _comment(found: Json) -> Comment:
    """Lines as they were when it was written. One on a whole file has none, and lands nowhere."""
    on_a_line = found.get("subject_type") != "file"
    last = (found.get("original_line") or found.get("line")) if on_a_line else None
    same_side = found.get("start_side") in (None, found.get("side"))
    first = (found.get("original_start_line") or found.get("start_line")) if same_side else None
    side = Side.BASE if found.get("side") == "LEFT" else Side.HEAD
    place = Place(found["path"], side, first or last, last) if last else None
    return Comment(place, found.get("body") or "")


def _is_by(found: Json, name: str) -> bool:
    """`name` may leave out "[bot]"."""
    return _login(found).lower() in (name.lower(), f"{name.lower()}[bot]")


def _login(found: Json) -> str:
    return str(dig(found, "user", "login") or "ghost")


def _time(found: Json) -> datetime:
    return datetime.fromisoformat(found.get("submitted_at") or found["created_at"])

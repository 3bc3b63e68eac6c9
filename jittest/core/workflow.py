"""What a GitHub Actions run says about itself."""

import functools
import os

from jittest.core.documents import dig, parse_json
from jittest.core.errors import CannotCheck
from jittest.core.files import read_text
from jittest.core.result import Json

# Where each event names the repository that its code comes from.
_ORIGINS = {
    "pull_request_target": ("pull_request", "head", "repo", "full_name"),
    "workflow_run": ("workflow_run", "head_repository", "full_name"),
}


@functools.cache
def event() -> Json:
    """The event that started the workflow. Empty outside one."""
    path = os.environ.get("GITHUB_EVENT_PATH")
    try:
        return dict(parse_json(read_text(path), path)) if path else {}
    except TypeError, ValueError:
        raise CannotCheck(f"{path} is not a JSON object.", "Check GITHUB_EVENT_PATH.") from None


def field(*path: str) -> str:
    """Of the event. Empty if it has none such."""
    return str(dig(event(), *path) or "")


def pull_request() -> Json:
    """The pull request under test. Empty if there is none."""
    return dict(event().get("pull_request") or {})


def on_pull_request() -> bool:
    return bool(pull_request() or os.environ.get("GITHUB_BASE_REF"))


def refuse_fork_code() -> None:
    """These two events hold the repository's secrets and a token that can write."""
    name = os.environ.get("GITHUB_EVENT_NAME", "")
    if name not in _ORIGINS:
        return
    origin = field(*_ORIGINS[name])  # a deleted fork has none
    if not origin or origin != os.environ.get("GITHUB_REPOSITORY"):
        raise CannotCheck(
            f"refusing to run a fork's code under {name}, which holds this repository's secrets.",
            "Use `on: pull_request`. The search needs no key and no write access.",
        )

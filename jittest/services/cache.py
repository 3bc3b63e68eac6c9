"""Answers kept by the content of their request.

They live in the user's cache folder, where no change to a repository can plant one.
"""

import hashlib
import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from jittest.core.files import remove_oldest, write_atomically
from jittest.core.result import Json

MAX_ANSWERS = 5_000
_FORMAT = "answers-v1"


def content_key(*content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def recall(key: str) -> Json | None:
    with suppress(OSError):
        os.utime(_folder() / key)  # an answer that is in use is the last to go
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((_folder() / key).read_bytes()))
    return None


def remember(key: str, answer: Json) -> None:
    with suppress(OSError):  # a read-only home only costs the next run its calls
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)  # answers quote private code
        write_atomically(_folder() / key, json.dumps(answer))
        _prune_once(_folder())


@cache
def _prune_once(folder: Path) -> None:
    """Listing a full folder after each of a command's answers would take seconds."""
    remove_oldest(folder, keep=MAX_ANSWERS)


def _folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(home, "jittest", _FORMAT)

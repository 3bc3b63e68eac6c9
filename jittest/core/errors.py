"""Exit statuses, and the one error that jittest expects."""

from collections.abc import Iterable
from enum import IntEnum
lazy import difflib


class ExitStatus(IntEnum):
    CLEAN = 0
    FINDING = 1
    CANNOT_CHECK = 2
    INTERRUPTED = 130


class CannotCheck(Exception):
    """Something outside jittest stops the check. The message ends with what to do about it."""

    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(cause, next_step)
        self.cause = cause
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.cause}\n{self.next_step}"

    @property
    def in_one_line(self) -> str:
        """As a result's errors and notes have it."""
        return f"{self.cause} {self.next_step}"


def suggest(word: str, valid: Iterable[str]) -> str:
    """A sentence that names the nearest valid word, to append to a message."""
    nearest = difflib.get_close_matches(word, list(valid), n=1, cutoff=0)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""

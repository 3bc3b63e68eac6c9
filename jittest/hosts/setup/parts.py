"""What jittest keeps in one file of a host, and how that file is changed without loss."""

import codecs
import stat
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from jittest.core.errors import CannotCheck
from jittest.core.files import LARGEST_FILE, decode, write_atomically

NAME = "jittest"


class State(StrEnum):
    CURRENT = "current"
    ABSENT = "absent"
    DRIFTED = "drifted"
    ADDED = "added"
    UPDATED = "updated"
    REMOVED = "removed"
    LEFT_ALONE = "left alone"
    NOT_OURS = "not ours"
    UNREADABLE = "unreadable"


class LeftAlone(Exception):
    """Editing the file would lose something that is not ours. The message says what."""

    state = State.LEFT_ALONE


class NotOurs(LeftAlone):
    """Our name is taken by something that the installer did not write."""

    state = State.NOT_OURS


class Unreadable(LeftAlone):
    state = State.UNREADABLE


@dataclass(frozen=True)
class Part(ABC):
    """Edits are functions from a file's text to its new text. No text stands for no file."""

    path: Path
    blank: str = field(default="", kw_only=True)  # the least that the host accepts as a file

    @abstractmethod
    def added(self, text: str) -> str:
        """`text` with this part in it and up to date. Raises LeftAlone."""

    @abstractmethod
    def removed(self, text: str) -> str:
        """`text` without this part. Raises LeftAlone."""

    def is_in(self, text: str) -> bool:
        return self.removed(text) != text

    def lines_to_paste(self) -> str:
        return self.added("")


@dataclass(frozen=True)
class TextFile:
    """A file's text with plain newlines, and what it takes to save it the way it was found."""

    path: Path
    text: str
    mark: str
    newline: str

    @classmethod
    def read(cls, path: Path) -> TextFile:
        try:
            if path.exists() and path.stat().st_size > LARGEST_FILE:
                raise Unreadable(f"it is over the limit of {LARGEST_FILE:,} bytes")
            content = path.read_bytes() if path.exists() else b""
            text = decode(content, path)
        except OSError as error:
            raise Unreadable(f"it cannot be read ({error.strerror})") from None
        except CannotCheck:
            raise Unreadable("it is not saved as UTF-8") from None
        mark = "\ufeff" if content.startswith(codecs.BOM_UTF8) else ""
        newline = "\r\n" if content.count(b"\r\n") == content.count(b"\n") > 0 else "\n"
        return cls(path, text.replace(newline, "\n"), mark, newline)

    def check_writable(self) -> None:
        if self.path.exists() and not self.path.stat().st_mode & stat.S_IWUSR:
            raise LeftAlone("it is read-only")

    def save(self, text: str) -> None:
        write_atomically(self.path, self.mark + text.replace("\n", self.newline))

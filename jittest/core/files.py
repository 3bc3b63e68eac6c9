"""Reading what users write, and writing so that nothing is lost."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jittest.core.errors import CannotCheck

LARGEST_FILE = 64_000_000


def decode(content: bytes, name: object) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise CannotCheck(f"{name}:{line}: this is not UTF-8.", "Save it as UTF-8.") from None


def read_text(path: Path | str, limit: int = LARGEST_FILE) -> str:
    return decode(read_bytes(path, limit), path)


def read_bytes(path: Path | str, limit: int = LARGEST_FILE) -> bytes:
    """The content of a file, or of stdin for "-", refusing more than `limit` bytes."""
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise CannotCheck(f"cannot read {path}: {error.strerror}.", "Check the path.") from None
    check_size(len(content), limit, path)
    return content


def check_size(size: int, limit: int, name: object) -> None:
    if size > limit:
        raise CannotCheck(f"{name} is over the limit of {limit:,} bytes.", "Split it up.")


def write_atomically(path: Path, text: str) -> None:
    """Replace a file in one step, keeping its mode and any symbolic link to it."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".jittest-") as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(text.encode())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)


def write_new(path: Path, text: str, private: bool = False) -> None:
    """Create a file, and refuse to overwrite one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        created = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666)
    except FileExistsError:
        raise CannotCheck(f"{path} exists already.", "Move it, or name a new file.") from None
    with open(created, "wb") as file:
        file.write(text.encode(errors="backslashreplace"))  # JSON can spell half a character


@contextmanager
def claimed(path: Path, private: bool = False) -> Iterator[None]:
    """Create a file before the paid work that is to fill it. If that leaves it empty, it goes."""
    write_new(path, "", private)
    try:
        yield
    finally:
        if not path.stat().st_size:
            path.unlink()


def write_output(path: Path, text: str) -> None:
    if path.exists() and not path.is_file():  # such as /dev/stdout, or a pipe
        path.write_bytes(text.encode())
    else:
        write_atomically(path, text)


def remove_oldest(store: Path, keep: int) -> None:
    """Bounds one of our own folders. Another process may be doing the same."""
    written = {}
    for entry in store.iterdir():
        with suppress(FileNotFoundError):
            written[entry] = entry.lstat().st_mtime_ns
    for entry in sorted(written, key=written.__getitem__)[:-keep]:
        if entry.is_dir():
            shutil.rmtree(entry, ignore_errors=True)
        else:
            entry.unlink(missing_ok=True)

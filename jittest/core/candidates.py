"""The sources that a run tried, kept in the user's home for a later look."""

import re
from collections.abc import Mapping
from pathlib import Path

from jittest.core.files import remove_oldest

MAX_RUNS = 50
MAX_FILES = 200  # in a run, as is the next
MAX_BYTES = 1_000_000


def keep_candidates(run_id: str, sources: Mapping[str, str]) -> None:
    """Earlier sources come first when not all fit. The oldest runs make room."""
    if not sources:
        return
    store = Path.home() / ".jittest/candidates"
    store.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = store / _file_name(run_id)
    folder.mkdir(mode=0o700, exist_ok=True)
    room = MAX_BYTES
    for number, (name, source) in enumerate(list(sources.items())[:MAX_FILES], 1):
        content = source.encode(errors="backslashreplace")
        if len(content) <= room:
            room -= len(content)
            file_name = f"{number:03}-{_file_name(name.removesuffix('.py'))}.py"
            (folder / file_name).write_bytes(content)
    remove_oldest(store, keep=MAX_RUNS)


def _file_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:100] or "_"

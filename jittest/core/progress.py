"""One line of live progress on stderr."""

import os
import shutil
import sys
import time

from jittest.core.text import one_line, shorten


class Progress:
    """Rewrites a line on a terminal. Elsewhere it is silent, unless JITTEST_PROGRESS=1 asks for a
    line a second, for a program that relays them."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._relayed = os.environ.get("JITTEST_PROGRESS") == "1"
        self._next_at = 0.0

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def show(self, text: str) -> None:
        now = time.monotonic()
        if now < self._next_at:
            return
        self._next_at = now + (0.1 if self._terminal else 1.0)
        if self._terminal:
            line = shorten(one_line(text), shutil.get_terminal_size().columns - 1)
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        elif self._relayed:
            print(one_line(text), file=sys.stderr, flush=True)

"""A gate's log: what it decided, how sure it was, and which decision would have been right."""

import marshal
import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from jittest.calibrate.cells import share, word
from jittest.calibrate.table import Batch, read_batches
from jittest.core.errors import CannotCheck

UNLABELLED = ""


@dataclass
class Log:
    """One list a column, since a million row objects would not fit in the memory that we allow."""

    path: Path
    lines: array[int] = field(default_factory=lambda: array("I"))
    ids: list[str] = field(default_factory=list)
    decisions: list[str] = field(default_factory=list)
    confidences: array[float] = field(default_factory=lambda: array("d"))
    labels: list[str] = field(default_factory=list)
    packed_timestamps: list[bytes] = field(default_factory=list)  # a third the size of strings

    def timestamps(self) -> Iterator[str]:
        """Empty unless they were asked for."""
        return chain.from_iterable(map(marshal.loads, self.packed_timestamps))

    def place(self, row: int) -> str:
        return f"{self.path}:{self.lines[row]}"


class Words(dict[str, str]):
    """Spells each distinct cell once, and lets equal cells share one string."""

    def __missing__(self, cell: str) -> str:
        self[cell] = word(cell)
        return self[cell]


def read_log(path: Path, timed: bool = False) -> Log:
    required = ["id", "decision", "confidence", *(["timestamp"] if timed else [])]
    return collect(path, read_batches(path, required, ["label"]))


def collect(path: Path, batches: Iterable[Batch]) -> Log:
    log, spell = Log(path), Words().__getitem__
    for batch in batches:
        log.lines.extend(batch.lines)
        log.ids += map(str.strip, batch.columns["id"])
        log.decisions += map(spell, batch.columns["decision"])
        log.confidences.fromlist(_confidences(batch))
        log.labels += map(spell, batch.columns["label"])
        log.packed_timestamps.append(marshal.dumps(tuple(batch.columns.get("timestamp", ()))))
    _check(log)
    return log


def _confidences(batch: Batch) -> list[float]:
    cells = batch.columns["confidence"]
    with suppress(ValueError):
        values = list(map(float, cells))
        if min(values) >= 0 and max(values) <= 1 and not math.isnan(sum(values)):
            return values
    spelled = {}
    for cell in dict.fromkeys(cells):
        try:
            spelled[cell] = share(cell)
        except ValueError as problem:
            cause = f"{batch.place(cells.index(cell))}: the confidence {problem}."
            raise CannotCheck(cause, "Write it as 0.9 or as 90%.") from None
    return list(map(spelled.__getitem__, cells))


def _check(log: Log) -> None:
    if not log.ids:
        raise CannotCheck(f"{log.path} holds no decisions.", "Name the log that the gate writes.")
    for name, column in (("id", log.ids), ("decision", log.decisions)):
        if not all(column):
            cause = f"{log.place(column.index(''))}: the {name} is missing."
            raise CannotCheck(cause, "Fill it in, or remove the row.")
    if len(set(log.ids)) < len(log.ids):
        refuse_duplicates(log.path, log.ids, log.lines)


def refuse_duplicates(path: Path, ids: Sequence[str], lines: Sequence[int]) -> None:
    first_lines: dict[str, int] = {}
    for name, line in zip(ids, lines, strict=True):
        if (first := first_lines.setdefault(name, line)) != line:
            raise duplicate(f"{path}:{line}", name, first)


def duplicate(place: str, name: str, first_line: int) -> CannotCheck:
    cause = f"{place}: duplicate id {name!r}, first seen on line {first_line}."
    return CannotCheck(cause, "Keep one of the rows, or give each its own id.")

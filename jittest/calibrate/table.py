"""Reads named columns of text from JSONL, or from CSV as a spreadsheet saves it.

Rows come in batches, a column at a time, so that the loops over a large file run in C.
"""

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, TextIO

from jittest.core.errors import CannotCheck
from jittest.core.files import check_size, read_text
from jittest.core.result import Json

_BATCH_ROWS = 400  # fits the processor's cache, and is freed before the garbage collector wakes
_HEADER_WITHIN = 50  # lines
_LONGEST_CELL = 16_000_000
_LARGEST_LOG = 2_000_000_000  # bytes; about ten million rows, which take as much memory
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_NUMBERS_AS_TEXT = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


@dataclass
class Batch:
    path: Path
    lines: Sequence[int]
    columns: dict[str, Sequence[str]]

    def place(self, row: int) -> str:
        return f"{self.path}:{self.lines[row]}"


def read_batches(path: Path, required: list[str], optional: list[str]) -> Iterator[Batch]:
    """An optional column that the file lacks reads as empty cells."""
    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            check_size(os.fstat(file.fileno()).st_size, _LARGEST_LOG, path)
            head = first_lines(file, _HEADER_WITHIN, path)
            # A JSON array is sent this way too, to be told that it needs one object a line.
            if _JSON_START.match("".join(head)):
                yield from _json_batches(path, chain(head, file), required + optional)
            else:
                header = _find_header(path, head, required)
                yield from _csv_batches(path, chain(head, file), header, required + optional)
    except OSError as error:
        raise CannotCheck(f"cannot read {path}: {error.strerror}.", "Check the path.") from None
    except UnicodeDecodeError:
        read_text(path, limit=path.stat().st_size)  # fails again, but names the line
        raise CannotCheck(f"{path}: this is not UTF-8.", "Save it as UTF-8.") from None


def first_lines(file: TextIO, most: int, path: Path) -> list[str]:
    """A file that is no log may have no line break at all, and is not read to its end."""
    lines: list[str] = []
    while len(lines) < most and (line := file.readline(_LONGEST_CELL + 1)):
        if len(line) > _LONGEST_CELL:
            cause = f"{path} has a line of over {_LONGEST_CELL:,} characters."
            raise CannotCheck(cause, "Shorten it.")
        lines.append(line)
    return lines


def parse_object(line: str, place: str, decoder: json.JSONDecoder) -> Json:
    try:
        parsed = decoder.decode(line)
    except ValueError, RecursionError:
        parsed = None
    if not isinstance(parsed, dict):
        raise CannotCheck(f"{place}: this is not a JSON object.", "Write one object on each line.")
    return parsed


def _column_name(heading: str) -> str:
    return heading.strip().casefold()


def _json_batches(path: Path, source: Iterator[str], names: list[str]) -> Iterator[Batch]:
    start = 1
    while texts := list(islice(source, _BATCH_ROWS)):
        lines, rows = _parse_objects(path, range(start, start + len(texts)), texts)
        start += len(texts)
        if any(_column_name(key) in names for key in set().union(*rows).difference(names)):
            rows = [{_column_name(key): value for key, value in row.items()} for row in rows]
        batch = Batch(path, lines, {})
        for name in names:
            values: list[Any] = list(map(dict.get, rows, repeat(name), repeat("")))
            if set(map(type, values)) != {str}:
                values = [_as_text(value, name, batch, row) for row, value in enumerate(values)]
            batch.columns[name] = values
        yield batch


def _parse_objects(path: Path, lines: range, texts: list[str]) -> tuple[Sequence[int], list[Json]]:
    try:
        rows = _NUMBERS_AS_TEXT.decode(f"[{','.join(texts)}]")
        if len(rows) == len(texts) and set(map(type, rows)) == {dict}:
            return lines, rows
    except ValueError, RecursionError:
        pass  # an empty line or a fault, which only reading line by line can tell apart
    filled = {line: text for line, text in zip(lines, texts, strict=True) if text.strip()}
    rows = [parse_object(text, f"{path}:{line}", _NUMBERS_AS_TEXT) for line, text in filled.items()]
    return list(filled), rows


def _as_text(value: object, name: str, batch: Batch, row: int) -> str:
    if value is None:
        return ""
    if isinstance(value, list | dict):
        cause = f"{batch.place(row)}: the {name} is a list or an object."
        raise CannotCheck(cause, "Give a single value.")
    return str(value)


@dataclass
class _Header:
    line: int
    delimiter: str
    names: list[str]


def _find_header(path: Path, head: list[str], required: list[str]) -> _Header:
    """The first line that names the required columns. What stands above it is a title."""
    csv.field_size_limit(_LONGEST_CELL)
    candidates = [
        _Header(line, delimiter, list(map(_column_name, cells)))
        for line, text in enumerate(head, 1)
        for delimiter in ",;\t|"
        for cells in csv.reader([text], delimiter=delimiter, skipinitialspace=True)
    ]
    nothing = _Header(1, ",", [])
    header = max([nothing, *candidates], key=lambda one: len(set(one.names) & set(required)))
    if missing := [name for name in required if name not in header.names]:
        raise CannotCheck(
            f"{path}:{header.line}: there is no column named {' or '.join(missing)}.",
            f"Give CSV with the header {','.join(required)}, or one JSON object on each line.",
        )
    return header


def _csv_batches(
    path: Path, source: Iterable[str], header: _Header, names: list[str]
) -> Iterator[Batch]:
    if repeated := [name for name in names if header.names.count(name) > 1]:
        cause = f"{path}:{header.line}: two columns are named {repeated[0]}."
        raise CannotCheck(cause, "Rename the one that does not count.")
    for lines, rows in _csv_rows(path, source, header):
        cells = _transpose(rows, header)
        if cells is None:
            lines, rows = _tidy(path, lines, rows, header)
            cells = list(zip(*rows, strict=True))
        found = dict(zip(header.names, cells, strict=False))
        yield Batch(path, lines, {name: found.get(name) or [""] * len(rows) for name in names})


def _csv_rows(
    path: Path, source: Iterable[str], header: _Header
) -> Iterator[tuple[Sequence[int], list[list[str]]]]:
    body = islice(source, header.line, None)
    reader = csv.reader(body, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        start = header.line + reader.line_num + 1
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, _BATCH_ROWS))
        except csv.Error as error:
            cause = f"{path}:{_start_lines(start, rows)[-1]}: this row is not valid CSV ({error})."
            raise CannotCheck(cause, "Check its quotes.") from None
        if not rows:
            return
        lines = range(start, header.line + reader.line_num + 1)
        yield lines if len(lines) == len(rows) else _start_lines(start, rows)[:-1], rows


def _start_lines(start: int, rows: list[list[str]]) -> list[int]:
    """Where each row starts, and then the next one, when cells may span lines."""
    lines = [start]
    for text in map(",".join, rows):
        lines.append(lines[-1] + 1 + text.count("\n") + text.count("\r") - text.count("\r\n"))
    return lines


def _transpose(rows: list[list[str]], header: _Header) -> list[tuple[str, ...]] | None:
    """The columns, or None if some row may be empty or is not as wide as the header."""
    try:
        columns = list(zip(*rows, strict=True))
    except ValueError:
        return None
    is_tidy = len(columns) == len(header.names) and all(map(str.strip, columns[0]))
    return columns if is_tidy else None


def _tidy(
    path: Path, lines: Sequence[int], rows: list[list[str]], header: _Header
) -> tuple[list[int], list[list[str]]]:
    """Drops empty rows, and pads short ones."""
    width = len(header.names)
    kept = {}
    for line, row in zip(lines, rows, strict=True):
        if "".join(row[width:]).strip():
            cause = f"{path}:{line}: this row has {len(row)} cells, but the header has {width}."
            raise CannotCheck(cause, f"Put quotes around a cell that holds {header.delimiter!r}.")
        if "".join(row).strip():
            kept[line] = row[:width] + [""] * (width - len(row))
    return list(kept), list(kept.values())

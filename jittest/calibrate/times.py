"""Reads times as programs log them and as spreadsheets spell them. No zone means UTC."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from jittest.core.errors import CannotCheck

_MONTHS = [
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
]
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_CLOCK = re.compile(
    r"""[\s,t]+ (?:at\s)? (?P<hour>\d\d?) (?P<rest>:\d\d (?::\d\d (?:[.,]\d+)?)?)
    \s* (?:(?P<half>[ap]) \.?m\.?)? \s* (?:z|utc|gmt)? (?P<zone>[+-]\d\d (?::?\d\d)?)? $""",
    re.VERBOSE,
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_DATE_PART = re.compile(r"(\d+|[^\W\d]+)(?:st|nd|rd|th)?")
# With dots, the day always comes first.
_EITHER_ORDER = re.compile(r"\s*(\d\d?)[-/ ](\d\d?)[-/ ]\d{2,4}")


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


def date_order(cells: Iterable[str]) -> DateOrder | None:
    """How to read 01/02/2026, going by the first date that can be read in one way only."""
    for found in filter(None, map(_EITHER_ORDER.match, cells)):
        if int(found[1]) > 12:
            return DateOrder.DAY_FIRST
        if int(found[2]) > 12:
            return DateOrder.MONTH_FIRST
    return None


def parse_times(
    cells: Iterable[str], order: DateOrder | None, place: Callable[[int], str]
) -> Iterator[datetime]:
    for row, cell in enumerate(cells):
        try:
            time = _parse(cell.strip(), order)
        except _Ambiguous:
            cause = f"{place(row)}: in {cell!r}, either the day or the month could come first."
            raise CannotCheck(cause, "Give --date-order dmy or --date-order mdy.") from None
        except ValueError, OverflowError:
            problem = f"{cell!r} is not a time" if cell.strip() else "the timestamp is missing"
            raise CannotCheck(f"{place(row)}: {problem}.", "Write 2026-01-31T09:30Z.") from None
        yield time if time.tzinfo else time.replace(tzinfo=UTC)


class _Ambiguous(Exception):
    pass


def _parse(text: str, order: DateOrder | None) -> datetime:
    if "-" not in text and _NUMBER.fullmatch(text):
        return _from_number(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_spelling(text, order)


def _from_spelling(text: str, order: DateOrder | None) -> datetime:
    text = _WEEKDAY.sub("", text.casefold().removeprefix("'"))
    clock = _CLOCK.search(text)
    year, month, day = _date(text[: clock.start()] if clock else text, order)
    return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}{_iso_clock(clock)}")


def _from_number(text: str) -> datetime:
    """The ranges of these spellings do not overlap for any year in which a gate has run."""
    number = float(text.replace(",", "."))
    if 20_000 <= number < 100_000:
        return _SPREADSHEET_DAY_ZERO + timedelta(seconds=round(number * 86_400))
    if len(text) == 8:
        return datetime.fromisoformat(text)
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / per_second < 1e10:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError(text)


def _date(text: str, order: DateOrder | None) -> tuple[int, int, int]:
    first, second, third = _DATE_PART.findall(text)
    if first.isdigit() and len(first) == 4:
        return int(first), _month(second), int(third)
    if len(third) not in (2, 4):
        raise ValueError(text)
    either_order = _EITHER_ORDER.match(text.lstrip(","))
    if either_order and order is None and int(first) != int(second):
        raise _Ambiguous
    month_first = first.isalpha() or (either_order and order is DateOrder.MONTH_FIRST)
    month, day = (first, second) if month_first else (second, first)
    return int(third) + (2000 if len(third) == 2 else 0), _month(month), int(day)


def _month(text: str) -> int:
    if text.isdigit():
        return int(text)
    (number,) = (number for number, name in enumerate(_MONTHS, 1) if name.startswith(text))
    return number


def _iso_clock(clock: re.Match[str] | None) -> str:
    if clock is None:
        return ""
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    return f"T{hour:02}{clock['rest']}{clock['zone'] or ''}"

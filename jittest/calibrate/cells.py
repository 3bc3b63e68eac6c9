"""What the text of a cell means, and how to keep it text in a spreadsheet."""

import math
import re
import unicodedata
from decimal import Decimal

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_SURVIVING_NUMBER = re.compile(r"0|[1-9][0-9]{0,10}")  # longer ones turn into 1.23E+11
_CONVERTED = re.compile(
    rf"""[-=+@'\#＝＋－＠].*                       # a formula, an error value, or our own mark
    | true | false
    | (?=.*\d) [\d\W]* (?:(?:e|t|[ap]m|{_MONTH}) [\d\W]*)? z?  # a number, a date or a time
    """,  # noqa: RUF001
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
TEXT_MARK = "'"


def as_text(value: str) -> str:
    """Marks a value that a spreadsheet would run, or would save back as something else."""
    at_risk = _CONVERTED.fullmatch(value) and not _SURVIVING_NUMBER.fullmatch(value)
    return TEXT_MARK + value if at_risk else value


def word(cell: str) -> str:
    """A decision or label, in the one spelling that all its variants share."""
    plain = unicodedata.normalize("NFKC", cell).replace("\u200b", "")
    return " ".join(plain.split()).removeprefix(TEXT_MARK).removesuffix(".").casefold()


def share(cell: str) -> float:
    """A number from 0 to 1, written as 0.9, 0,9 or 90%. Raises ValueError with the cause."""
    text = word(cell).replace(",", ".")
    if not text:
        raise ValueError("is missing")
    try:
        # Decimal, so that 57% is the same float as 0.57 and falls in the same band.
        value = float(Decimal(text[:-1]) / 100) if text.endswith("%") else float(text)
    except ValueError, ArithmeticError:
        value = math.nan
    if math.isnan(value):
        raise ValueError(f"{cell.strip()!r} is not a number")
    if not 0 <= value <= 1:
        raise ValueError(f"{cell.strip()!r} is not between 0 and 1")
    return value

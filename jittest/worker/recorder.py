"""What instrumented code reports: which statements ran, and what kinds of value they saw.

A feature is one integer: file, line, place in the line, and the shape of the value there.
"""

from __future__ import annotations

import builtins
import sys
from typing import Any, TypeVar

T = TypeVar("T")

LINE_SHIFT, FILE_SHIFT, PLACE_SHIFT = 16, 36, 8
HIT, VALUE, RESULT, CALLER = "_jittest_hit", "_jittest_value", "_jittest_result", "_jittest_caller"
PLACE_OF_THE_CALLER = 255  # in a function's first line; values have the places below

_MOST_RESULTS = 40
_LONGEST_HINT = 120
_SIZED: dict[type, int] = {
    kind: 32 + 4 * i for i, kind in enumerate((bytes, list, tuple, dict, set, frozenset))
}

features: set[int] = set()
_hinted: set[int] = set()
_last_values: dict[int, object] = {}
_results: list[object] = []


def is_statement(feature: int) -> bool:
    return not feature % (1 << LINE_SHIFT)


def is_branch(feature: int) -> bool:
    """A statement that ran, or a condition that came out true or false."""
    return feature % (1 << PLACE_SHIFT) <= 2


def is_caller(feature: int) -> bool:
    return feature % (1 << LINE_SHIFT) >> PLACE_SHIFT == PLACE_OF_THE_CALLER


def install() -> None:
    vars(builtins).update({HIT: features.add, VALUE: _value, RESULT: _result, CALLER: _caller})


def reset() -> None:
    features.clear()
    _last_values.clear()
    _results.clear()


def hints_if_new() -> list[tuple[int, str]]:
    """The plain values that watched code last saw, as source, each with its place."""
    found: list[tuple[int, str]] = []
    if features <= _hinted:
        return found
    _hinted.update(features)
    for place, value in list(_last_values.items()):
        members = list(value)[:8] if type(value) in (list, tuple, dict) else [value]  # type: ignore[call-overload]
        found += [(place, repr(member)) for member in members if _is_hint(member)]
    return found[:200]


def results() -> int:
    """A digest of what the changed functions returned, even if no caller passed it on."""
    return hash(repr(_results))


def returns() -> int:
    """How often the changed functions came to a `return`, as far as that is counted."""
    return len(_results)


def _is_hint(value: Any) -> bool:
    if type(value) in (str, bytes):
        return len(value) <= _LONGEST_HINT
    return type(value) in (int, float) and abs(value) < 1e18


def _value(place: int, value: T) -> T:
    if _last_values.get(place, _last_values) is not value:  # loops mostly see the same again
        features.add(place + shape_of(value))
        _last_values[place] = value
    return value


def _caller(place: int) -> None:
    """Which function called, unless it is one of the many tests."""
    frame = sys._getframe(1).f_back
    if frame and not (name := frame.f_code.co_name).startswith("test"):
        features.add(place + _shape_of_name(name))


def _result(value: T) -> T:
    if len(_results) < _MOST_RESULTS:
        plain = type(value) in (bool, type(None)) or _is_hint(value)
        _results.append(value if plain else shape_of(value))
    return value


def shape_of(value: Any) -> int:
    """Below 256. It calls nothing that the value's class could have overridden."""
    kind = type(value)
    if kind is bool:
        return 2 if value else 1
    if kind is str:
        if not value:
            return 4
        text: str = value
        return 8 + text.islower() + 2 * text.isupper() + 4 * text.isalnum() + 8 * text.isascii()
    if value is None:
        return 3
    if kind is int:
        return 24 if value < 0 else 25 + (value > 0) + (value > 1) + int(value > 1 << 31)
    if kind is float:
        return 29 + int(value > 0) if value - value == 0 else 31
    if kind in _SIZED:
        return _SIZED[kind] + min(len(value), 3)
    return _shape_of_name(kind.__name__)


def _shape_of_name(name: str) -> int:
    return 64 + hash(name) % 192

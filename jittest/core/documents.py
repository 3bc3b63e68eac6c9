"""JSON and TOML from outside: one limit on nesting, and a safe way to look inside."""

import json
import re
import tomllib
from collections.abc import Callable
from typing import Any

from jittest.core.errors import CannotCheck

MAX_DEPTH = 64  # parsers take several hundred levels, which then overflow whatever walks them

JSON_STRING = r'"(?:[^"\\]++|\\.)*+"'
# Long stretches keep a file of megabytes quick. Past an unclosed quote or comment, nothing is one.
_TEXT_OR_COMMENT = re.compile(
    rf'(?:[^"/]++|{JSON_STRING})++|(?P<blank>//[^\n]*|/\*.*?\*/)|.+', re.DOTALL
)
# tomllib's time and memory grow with the square of the number of parts in a key.
_DEEP_KEY = re.compile(
    rf"""[\n{{,][ \t\[]*+(?:(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+)"""
    rf"{{{MAX_DEPTH}}}"
)
_TOML_PLACE = re.compile(r"\(at line (?P<line>\d+), column (?P<column>\d+)\)$")
# These come with text that is copied from a page, and look like what the parser asks for.
_PASTED = {
    "\xa0": "no-break space",
    "\u200b": "zero-width space",
    **dict.fromkeys("\u2018\u2019\u201c\u201d", "curly quote"),
}


class TooDeep(CannotCheck):
    def __init__(self, name: object) -> None:
        cause = f"{name} is nested deeper than the limit of {MAX_DEPTH} levels."
        super().__init__(cause, "Flatten it.")


def parse_json(text: str, name: object, **options: Any) -> Any:
    """Raises ValueError if it is malformed. `name` is what a message calls it."""
    try:
        return _within_depth(lambda: json.loads(text, **options), name)
    except json.JSONDecodeError as error:
        if pasted := _PASTED.get(text[error.pos : error.pos + 1]):
            raise json.JSONDecodeError(f"Unexpected {pasted}", text, error.pos) from None
        raise


def parse_toml(text: str, name: object) -> dict[str, Any]:
    """Raises ValueError if it is malformed."""
    if _DEEP_KEY.search(f"\n{text}"):
        raise TooDeep(name)
    try:
        return dict(_within_depth(lambda: tomllib.loads(text), name))
    except tomllib.TOMLDecodeError as error:
        if place := _TOML_PLACE.search(str(error)):
            rest = text.split("\n")[int(place["line"]) - 1][int(place["column"]) - 1 :]
            if pasted := _PASTED.get(rest[:1]):
                raise ValueError(f"Unexpected {pasted} {place[0]}") from None
        raise


def _within_depth(parse: Callable[[], Any], name: object) -> Any:
    try:
        document = parse()
    except RecursionError:
        raise TooDeep(name) from None
    check_depth(document, name)
    return document


def check_depth(document: Any, name: object) -> None:
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(MAX_DEPTH):
        if not level:
            return
        members = (value.values() if isinstance(value, dict) else value for value in level)
        level = [one for each in members for one in each if isinstance(one, dict | list)]
    if level:
        raise TooDeep(name)


def without_comments(text: str) -> str:
    """JSON with spaces for its comments, so that everything stays at the same position."""
    return blank_out(_TEXT_OR_COMMENT, text)


def blank_out(pattern: re.Pattern[str], text: str) -> str:
    """Puts spaces in place of what the group `blank` matches."""
    return pattern.sub(lambda it: re.sub(".", " ", it[0]) if it["blank"] else it[0], text)


def dig(document: Any, *path: str | int) -> Any:
    """The value at `path`, or None if the document has another shape."""
    for step in path:
        if isinstance(step, int):
            is_there = isinstance(document, list) and step < len(document)
        else:
            is_there = isinstance(document, dict) and step in document
        if not is_there:
            return None
        document = document[step]
    return document

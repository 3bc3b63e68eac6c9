"""An entry in a JSON file. It is edited in place, so comments and layout stay as they are."""

import functools
import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from jittest.core.documents import JSON_STRING, blank_out, parse_json, without_comments
from jittest.core.result import Json
from jittest.hosts.setup.entry import Entry
from jittest.hosts.setup.parts import NAME, LeftAlone

_LAST_COMMA = re.compile(rf'(?:[^",]++|{JSON_STRING}|,(?!\s*[}}\]]))++|(?P<blank>,)|.+', re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class JsonEntry(Entry):
    blank: str = field(default="{}\n", kw_only=True)

    def parse(self, text: str) -> Any:
        return parse_json(_strict(self._started(text)), "it")

    def write(self, text: str, entry: Json) -> str:
        text = self._started(text)
        root, table, ours = self._find(text)
        if table is None:
            return _insert(text, root, self.table, {NAME: entry})
        if ours is None:
            return _insert(text, table.value, NAME, entry)
        if _has_comment(text[ours.start : ours.end]):
            raise LeftAlone(f"the comments in its {NAME} entry would be lost")
        return text[: ours.value] + _rendered(entry, text, ours.start) + text[ours.end :]

    def erase(self, text: str) -> str:
        root, table, ours = self._find(text)
        assert table and ours
        without_entry = _delete(text, table.value, ours)
        is_empty = without_entry.startswith("{}", table.value)
        if not is_empty or _has_comment(text[table.start : table.value]):
            return without_entry
        text = _delete(text, root, table)
        return "" if text == self.blank else text

    def _started(self, text: str) -> str:
        if _strict(text).strip():
            return text
        return f"{text}\n{self.blank}" if text.strip() else self.blank

    def _find(self, text: str) -> tuple[int, _Member | None, _Member | None]:
        strict = _strict(text)
        root = strict.index("{")
        table = dict(_members(strict, root)).get(self.table)
        return root, table, dict(_members(strict, table.value)).get(NAME) if table else None


@dataclass(frozen=True)
class _Member:
    """Where in the text a key starts, where its value starts, and where that ends."""

    start: int
    value: int
    end: int


def _has_comment(text: str) -> bool:
    return without_comments(text) != text


@functools.lru_cache(maxsize=2)  # a file before and after its edit
def _strict(text: str) -> str:
    """Plain JSON with everything at the same position."""
    return blank_out(_LAST_COMMA, without_comments(text))


def _members(strict: str, brace: int) -> Iterator[tuple[str, _Member]]:
    start = _next_token(strict, brace + 1)
    while strict[start] != "}":
        key, colon = _DECODER.raw_decode(strict, start)
        value = _next_token(strict, colon)
        _, end = _DECODER.raw_decode(strict, value)
        yield key, _Member(start, value, end)
        start = _next_token(strict, end)


def _next_token(strict: str, position: int) -> int:
    separators = _SEPARATORS.match(strict, position)
    return separators.end() if separators else position


def _insert(text: str, brace: int, key: str, value: Json) -> str:
    """As the first member, since then no comma has to be put into a line of the user's."""
    outer = _indent_at(text, brace)
    before, after = f'{text[: brace + 1]}\n{outer}{_indent_step(text)}"{key}": ', text[brace + 1 :]
    if not _strict(text)[brace + 1 :].lstrip().startswith("}"):
        after = f",{after}"
    elif after.startswith("}"):
        after = f"\n{outer}{after}"
    return before + _rendered(value, before + after, len(before)) + after


def _delete(text: str, brace: int, member: _Member) -> str:
    """Takes out the member, the space before it and one comma beside it."""
    before, after = text[: member.start], text[member.end :]
    code_before, code_after = (without_comments(side) for side in (before, after))
    if len(code_before.rstrip()) == len(before.rstrip()):  # otherwise that space ends a comment
        before = before.rstrip()
    if code_after.lstrip().startswith(","):
        after = _without(after, code_after.index(","))
    elif code_before.rstrip().endswith(","):
        before = _without(before, code_before.rindex(","))
    is_empty = len(before) == brace + 1 and after.lstrip().startswith("}")
    return before + (after.lstrip() if is_empty else after)


def _without(text: str, position: int) -> str:
    return text[:position] + text[position + 1 :]


def _rendered(value: Json, text: str, position: int) -> str:
    lines = json.dumps(value, indent=_indent_step(text))
    return textwrap.indent(lines, _indent_at(text, position)).lstrip()


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position + 1]
    return line.removesuffix(line.lstrip())


def _indent_step(text: str) -> str:
    first = re.search(r'\n([ \t]+)"', text)
    return first[1] if first else "  "

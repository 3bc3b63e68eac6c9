"""A reader for the YAML that people write by hand. It refuses the rest by line number.

A scalar is text, unless it is null, true or false: `id: 007` and `model: 4.10` stay as written.
"""

import bisect
import codecs
import re
from typing import Any

from jittest.core.documents import MAX_DEPTH, check_depth
from jittest.core.errors import CannotCheck


def _plain(flow: str) -> tuple[str, str]:
    """Patterns for the first character of an unquoted scalar, and for the rest of its line."""
    first = rf"""(?:[^\s\-?:,\[\]{{}}#&*!|>'"%@`]|[-?:](?=[^\s{flow}]))"""
    inner = rf"(?:[^\s:{flow}]|:(?=[^\s{flow}]))"
    return first, rf"(?:{inner}|[ \t]++(?!#){inner})*+"


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.ASCII | re.MULTILINE)


_FIRST, _REST = _plain("")
_FLOW_FIRST, _FLOW_REST = _plain(r",\[\]{}")
_QUOTES = r""""(?:[^"\\]|\\[\s\S])*+"|'(?:[^']|'')*+'"""
_KEY = _pattern(rf"({_QUOTES}|{_FIRST}{_REST})[ \t]*:(?=\s)")
_QUOTED = _pattern(_QUOTES)
_FLOW_PLAIN = _pattern(rf"{_FLOW_FIRST}{_FLOW_REST}(?:\s++(?=[^#:,\[\]{{}}]){_FLOW_REST})*+")
_BLANKS_AND_COMMENTS = _pattern(r"(?:[ \t\n]+|(?<!\S)#.*)*+")
_NO_BREAK_SPACE = _pattern(r"^ *+(?:\xa0[ \xa0-]*+\w+:|-\xa0\w+:|(?:- )?\w+:\xa0)")
_DASH = _pattern(r"-(?=\s)")
_MARKER = _pattern(r"^(?:---|\.\.\.)(?=\s)")
_BLOCK_HEADER = _pattern(r"([|>])([1-9][-+]?|[-+][1-9]?|)(?:[ \t]+#.*|[ \t]*)\n")
_TRAILING_BLANKS = r"(?:(?<![ \t])|(?<=\\[ \t]))[ \t]*+"  # tried only where a run of them starts
_LINE_BREAKS = rf"{_TRAILING_BLANKS}\n(?P<blank>(?:[ \t]*+\n)*+)[ \t]*+"
_ESCAPE = r"\\(?P<escape>x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|\n[ \t\n]*|.)"
_ESCAPED = dict(
    zip('0abt\tnvfre "/\\N_LP', '\0\a\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029', strict=True)
)
_CONSTANTS = {
    spelling: value
    for word, value in [("null", None), ("~", None), ("true", True), ("false", False)]
    for spelling in (word, word.title(), word.upper())
}
_QUOTE_IT = "Put the text in quotes, or in a block after `|`."
_UNSUPPORTED = {"&": "anchors", "*": "aliases", "!": "tags", "?": "complex keys", "%": "directives"}


class Table(dict[str, Any]):
    """A mapping that knows the line of each key, for messages about its values."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


def parse_yaml(text: str, name: object) -> Any:
    """`text` is as core.files decodes it, and `name` is what messages call the file."""
    reader = _Reader(re.sub("\r\n?", "\n", text), name)
    try:
        document = reader.document()
    except RecursionError:
        cause = f"this is nested too deeply, past the limit of {MAX_DEPTH} levels"
        raise reader.error(cause, "Flatten it.") from None
    check_depth(document, name)
    return document


class _Reader:
    """Recursive descent. `parent` is the column of the enclosing key or dash."""

    def __init__(self, text: str, name: object) -> None:
        self._end = len(text)
        self._text = text if text.endswith("\n") else f"{text}\n"
        self._name = name
        self._at = 0
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", self._text))]

    def document(self) -> Any:
        if pasted := _NO_BREAK_SPACE.search(self._text):
            self._at = pasted.start()
            raise self.error("a no-break space stands before or after a key", "Use plain spaces.")
        self._skip_marker("---")
        value = self._block(parent=-1)
        self._skip_marker("...")
        if self._sees(_MARKER):
            raise self.error("a second document starts here", "Keep one document in the file.")
        if self._next_column() >= 0:
            raise self.error("this line fits nothing above it", "Check its indentation.")
        return value

    def error(self, cause: str, next_step: str) -> CannotCheck:
        return CannotCheck(f"{self._name}:{self._line}: {cause}.", next_step)

    def _block(self, parent: int, after_key: bool = False) -> Any:
        line, column = self._line, self._next_column()
        beside_key = after_key and self._line == line
        # The list under a key may be as far left as the key.
        is_list = self._sees(_DASH) and column >= parent + (not after_key)
        if column <= parent and not is_list:
            return None
        if beside_key and (is_list or self._sees(_KEY)):
            raise self.error("a value cannot hold `: ` or start with `- `", _QUOTE_IT)
        if is_list:
            return self._sequence(column)
        return self._mapping(column) if self._sees(_KEY) else self._value(parent)

    def _sequence(self, column: int) -> list[Any]:
        items = []
        while self._next_column() == column and self._take(_DASH):
            items.append(self._block(column))
        return items

    def _mapping(self, column: int) -> Table:
        table = Table()
        while self._next_column() == column:
            if not (key := self._sees(_KEY)):
                raise self._unexpected("`key: value` was expected here", "Check the line.")
            name = self._claim(table, self._unquote(key[1]))
            self._at = key.end()
            table[name] = self._block(column, after_key=True)
        return table

    def _claim(self, table: Table, key: Any) -> str:
        if not isinstance(key, str):
            raise self.error("a key must be text", _QUOTE_IT)
        if key in table:
            cause = f"the key {key!r} is on line {table.lines[key]} already"
            raise self.error(cause, "Remove one, or start a new list item with `- `.")
        table.lines[key] = self._line
        return key

    def _value(self, parent: int) -> Any:
        if header := self._take(_BLOCK_HEADER):
            return self._block_scalar(header[1], header[2], parent)
        next_line = rf"[ \t]*+\n(?:[ \t]*+\n)*+(?!---\s|\.\.\.\s) {{{parent + 1},}}+[ \t]*+"
        plain = _pattern(rf"{_FIRST}{_REST}(?:{next_line}(?=[^#\s])(?!:\s){_REST})*+")
        value = self._flow(plain)
        if self._text[self._at] == ":":
            raise self.error("a value cannot hold `: `", f"Check the indentation. {_QUOTE_IT}")
        if not self._sees(_pattern(r"[ \t]+#|[ \t]*$")):
            raise self.error("there is more text after the end of the value", _QUOTE_IT)
        return value

    def _flow(self, plain: re.Pattern[str] = _FLOW_PLAIN) -> Any:
        if self._skip_sign("["):
            items = []
            while not self._skip_sign("]"):
                items.append(self._flow())
                self._end_item("]")
            return items
        if self._skip_sign("{"):
            return self._flow_mapping()
        if quoted := self._sees(_QUOTED):
            text, self._at = self._unquote(quoted[0]), quoted.end()
            return text
        if found := self._take(plain):
            return _CONSTANTS.get(found[0], re.sub(_LINE_BREAKS, _fold, found[0]))
        if self._text.startswith(("'", '"'), self._at):
            raise self.error("this quote is never closed", "Close it.")
        raise self._unexpected("a value cannot start like this", _QUOTE_IT)

    def _flow_mapping(self) -> Table:
        table = Table()
        while not self._skip_sign("}"):
            key = self._claim(table, self._flow())
            if not self._skip_sign(":"):
                raise self.error("`key: value` was expected here", "Check the line.")
            table[key] = self._flow()
            self._end_item("}")
        return table

    def _end_item(self, closing: str) -> None:
        if not self._skip_sign(",") and not self._text.startswith(closing, self._at):
            raise self.error(f"`,` or `{closing}` was expected here", "Check the brackets.")

    def _block_scalar(self, style: str, options: str, parent: int) -> str:
        least, stated = max(parent + 1, 1), options.strip("+-")
        margins = self._sees(_pattern(r"[ \n]*"))
        widest = max(map(len, margins[0].split("\n"))) if margins else 0
        indent = least + int(stated) - 1 if stated else max(least, widest)
        start = self._at
        self._take(_pattern(rf"(?: {{{indent}}}.*\n| *\n)*+"))
        text = _pattern(f"^ {{1,{indent}}}").sub("", self._text[start : min(self._at, self._end)])
        body = text.rstrip("\n")
        ending = text[len(body) :]
        if style == ">":  # only between two lines that are not indented further
            body = _pattern(r"^([^ \t\n].*)\n(\n*)(?=[^ \t\n])").sub(
                lambda found: found[1] + (found[2] or " "), body
            )
        if "+" in options:
            return body + ending
        return body if "-" in options or not body else body + ending[:1]

    def _unquote(self, written: str) -> str:
        if written[0] == "'":
            return re.sub(_LINE_BREAKS, _fold, written[1:-1]).replace("''", "'")
        if written[0] == '"':
            text = re.sub(f"{_ESCAPE}|{_LINE_BREAKS}", self._unescape, written[1:-1])
            # JSON, which is YAML too, escapes an emoji as two halves.
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        return written

    def _unescape(self, found: re.Match[str]) -> str:
        if (escape := found["escape"]) is None:
            return _fold(found)
        if escape[0] == "\n":
            return "\n" * (escape.count("\n") - 1)
        if len(escape) > 1:
            return codecs.decode(found[0], "unicode_escape")
        if escape not in _ESCAPED:
            raise self.error(f"{found[0]} is not an escape", "Use single quotes, or write \\\\.")
        return _ESCAPED[escape]

    def _unexpected(self, cause: str, next_step: str) -> CannotCheck:
        if feature := _UNSUPPORTED.get(self._text[self._at : self._at + 1]):
            return self.error(f"YAML {feature} are not read", f"Write the value out. {_QUOTE_IT}")
        return self.error(cause, next_step)

    def _next_column(self) -> int:
        """Moves to the next token and gives its column, or -1 at the end of the document."""
        self._take(_BLANKS_AND_COMMENTS)
        if self._at >= self._end or self._sees(_MARKER):
            return -1
        start = self._line_starts[self._line - 1]
        if _pattern(r" *\t").match(self._text, start):
            raise self.error("this line is indented with a tab", "Use spaces.")
        return self._at - start

    def _skip_marker(self, marker: str) -> None:
        if self._next_column() < 0:
            self._skip_sign(marker)

    def _skip_sign(self, sign: str) -> bool:
        self._take(_BLANKS_AND_COMMENTS)
        found = self._text.startswith(sign, self._at)
        self._at += len(sign) if found else 0
        return found

    def _sees(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self._text, self._at)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := self._sees(pattern):
            self._at = found.end()
        return found

    @property
    def _line(self) -> int:
        return bisect.bisect(self._line_starts, min(self._at, len(self._text) - 1))


def _fold(breaks: re.Match[str]) -> str:
    """One line break in a scalar reads as a space, and each further one as a line break."""
    return "\n" * breaks["blank"].count("\n") or " "

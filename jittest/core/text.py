"""Escaping, so that text from a project stays text wherever it is shown."""

import re
from posixpath import commonprefix

# Control characters drive a terminal, bidirectional ones reorder it, and lone surrogates
# (undecodable file names) cannot be written at all.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)
_WORKFLOW_COMMAND = re.compile(r"^([^\S\n]*):(?=:)", re.MULTILINE)
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]|~$!]|^[-+=#]|(?<=\d)[.)](?= )")
# GitHub links these even when they are escaped, so a zero-width space has to split them.
_AUTOLINK = re.compile(r"@|#(?=\d)|:(?=//)|www(?=\.)")


def for_terminal(text: str) -> str:
    """Safe on a terminal and in a CI log, where a line could be read as a workflow command."""
    text = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
    return _WORKFLOW_COMMAND.sub(r"\1\\x3a", text).replace("##[", r"#\x23[")


def one_line(text: str) -> str:
    return for_terminal(text.replace("\n", r"\n"))


def for_markdown(text: str) -> str:
    """One line of prose that cannot format, link, mention or embed."""
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _AUTOLINK.sub(r"\g<0>&#8203;", _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text))


def code_span(text: str) -> str:
    ticks = _longer_than_any_backticks(text, 1)
    return f"{ticks} {one_line(text)} {ticks}" if "`" in text else f"`{one_line(text)}`"


def code_block(text: str, language: str = "") -> str:
    fence = _longer_than_any_backticks(text, 3)
    return f"{fence}{language}\n{for_terminal(text.rstrip())}\n{fence}"


def _longer_than_any_backticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def shorten_pair(one: str, other: str, limit: int) -> tuple[str, str]:
    """Keeps the place where they first differ in view."""
    shared = len(commonprefix([one, other]))
    if max(len(one), len(other)) > limit and shared > limit // 2:
        one, other = (f"...{text[shared - limit // 4 :]}" for text in (one, other))
    return shorten(one, limit), shorten(other, limit)


def listed(names: list[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

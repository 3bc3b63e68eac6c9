"""Finding the code or the JSON in a model's reply, among its prose and reasoning.

Each reader raises ValueError when there is none, which `Chat.ask` reports as a failed call.
"""

import ast
import json
import re
import textwrap
import warnings
from contextlib import suppress
from itertools import islice

from jittest.core.result import Json

# Some servers leave out the opening tag, since their template has written it already.
_REASONING = re.compile(
    r"\s*<(think|thinking|reasoning)>.*?(</\1>|\Z)|(.*?\n)??</think>", re.DOTALL
)
_FENCED = re.compile(
    r"^[ \t]*(?P<fence>`{3,}+|~{3,}+)[ \t]*(?P<language>[\w+-]*)[^\n]*\n"
    r"(?P<code>.*?)(?:^[ \t]*(?P=fence)[`~]*[ \t\r]*$|\Z)",
    re.MULTILINE | re.DOTALL,
)
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_OBJECTS = 1000  # each false start can cost a pass over the reply


def without_reasoning(reply: str) -> str:
    reasoning = _REASONING.match(reply)
    return reply[reasoning.end() if reasoning else 0 :].strip()


def json_in(reply: str, key: str | None = None) -> Json:
    """The last JSON object, or the last one that has `key`. Earlier ones are drafts or quotes."""
    text, found, end = without_reasoning(reply), None, 0
    decoder = json.JSONDecoder(strict=False)  # models put real line breaks in strings
    for start in islice(_OBJECT_START.finditer(text), _MOST_OBJECTS):
        if start.start() >= end:
            with suppress(ValueError, RecursionError):
                candidate, end = decoder.raw_decode(text, start.start())
                found = candidate if key is None or key in candidate else found
    if found is None:
        raise ValueError("no JSON object")
    return dict(found)


def code_in(reply: str) -> list[str]:
    """Each block of Python that parses; a reply with no fences counts as one block."""
    text = without_reasoning(reply)
    fenced = [
        textwrap.dedent(block["code"])
        for block in _FENCED.finditer(text)
        if block["language"].lower() in ("", "py", "python", "python3")
    ]
    if blocks := [code.strip() + "\n" for code in fenced or [text] if _is_python(code)]:
        return blocks
    raise ValueError("no Python code")


def _is_python(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(code).body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return False
    # A word of prose, such as "Sorry", parses too.
    return any(
        not isinstance(statement, ast.Expr) or isinstance(statement.value, ast.Call)
        for statement in statements
    )

"""Takes the author's explanations out of a change, and leaves its code.

Undo a fix as it stands, and the diff deletes the comment or doctest that describes the bug. So
both sides lose the comments that only one of them has, and keep the older side's docstrings.
Controls get the same treatment, or a changed comment would mark them.
"""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from jittest.change.symbols import Symbol, symbols_of

_QUOTED = rb'"(?:\\.|[^"\\\n])*"' + rb"|'(?:\\.|[^'\\\n])*'"
_TRIPLE_QUOTED = rb'"""(?:\\.|[^\\])*?"""' + rb"|'''(?:\\.|[^\\])*?'''"
_HASH = re.compile(rb"%s|%s|(?P<comment>#[^\r\n]*)" % (_TRIPLE_QUOTED, _QUOTED), re.DOTALL)
# With no space before it, the mark may be part of a regular expression or of `$#`.
_SPACED_HASH = re.compile(rb"%s|(?<!\S)(?P<comment>#(?![!{])[^\r\n]*)" % _QUOTED, re.DOTALL)
_SLASH = re.compile(
    rb"%s|%s|`[^`]*`|(?<!\S)(?P<comment>//[^\r\n]*|/\*.*?\*/)" % (_TRIPLE_QUOTED, _QUOTED),
    re.DOTALL,
)
LANGUAGES = {
    ".py": _HASH,
    **dict.fromkeys((".rb", ".sh"), _SPACED_HASH),
    **dict.fromkeys((".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".go", ".rs", ".swift"), _SLASH),
    **dict.fromkeys((".java", ".kt", ".scala", ".php", ".dart"), _SLASH),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx"), _SLASH),
}


class Span(NamedTuple):
    start: int
    end: int
    text: bytes  # what is there, or what is to replace it


def disguise(suffix: str, older: bytes, newer: bytes) -> tuple[bytes, bytes]:
    """Both versions, differing in code alone. Raises SyntaxError on Python that does not parse."""
    if suffix == ".py":
        newer = _with_docstrings_of(older, newer)
        older = _with_docstrings_of(newer, older)
    in_older, in_newer = (_comments(suffix, source) for source in (older, newer))
    return _keeping(older, in_older, in_newer), _keeping(newer, in_newer, in_older)


def same_code(suffix: str, one: bytes, other: bytes) -> bool:
    if suffix == ".py":
        return _same_symbols(*(symbols_of(_parse(source), "") for source in (one, other)))
    return one.split() == other.split()


def _same_symbols(one: dict[str, Symbol], other: dict[str, Symbol]) -> bool:
    """The normal form also ignores annotations, but is slow, so it is the second resort."""
    return list(one) == list(other) and all(
        a.has_the_syntax_of(b) or a.text == b.text
        for a, b in zip(one.values(), other.values(), strict=True)
    )


def _comments(suffix: str, source: bytes) -> list[Span]:
    found = LANGUAGES[suffix].finditer(source)
    return [Span(*match.span(), match[0]) for match in found if match["comment"]]


def _keeping(source: bytes, comments: list[Span], on_other_side: list[Span]) -> bytes:
    """A comment that is there more often on one side goes from both: which copy is new?"""
    here, there = (Counter(span.text for span in side) for side in (comments, on_other_side))
    unshared = (span for span in comments if here[span.text] != there[span.text])
    return _replace(source, [_removal(source, span) for span in unshared])


def _with_docstrings_of(model: bytes, source: bytes) -> bytes:
    wanted = {name: span.text for name, span, _ in _docstrings(model)}
    replacements = []
    for name, span, is_whole_body in _docstrings(source):
        if name in wanted:
            replacements.append(span._replace(text=wanted[name]))
        elif is_whole_body:
            replacements.append(span._replace(text=b"pass"))
        else:
            replacements.append(_removal(source, span))
    return _replace(source, replacements)


def _docstrings(source: bytes) -> Iterator[tuple[str, Span, bool]]:
    """Each docstring's owner and place, and whether the owner has nothing else."""
    # Columns count bytes, from after any byte order mark.
    starts = [3 if source.startswith(b"\xef\xbb\xbf") else 0]
    starts += [newline.end() for newline in re.finditer(rb"\r\n?|\n", source)]
    seen: Counter[str] = Counter()  # a property's getter and setter share a name
    for name, owner in _definitions("", _parse(source)):
        seen[name] += 1
        if ast.get_docstring(owner, clean=False) is not None:
            node = owner.body[0]
            assert node.end_lineno and node.end_col_offset
            start = starts[node.lineno - 1] + node.col_offset
            end = starts[node.end_lineno - 1] + node.end_col_offset
            yield f"{name} {seen[name]}", Span(start, end, source[start:end]), len(owner.body) == 1


_Definition = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def _definitions(name: str, node: ast.AST) -> Iterator[tuple[str, _Definition]]:
    if isinstance(node, _Definition):
        name = f"{name}.{getattr(node, 'name', '')}"
        yield name, node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _definitions(name, child)


def _parse(source: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # old code has invalid escapes
        return ast.parse(source)


def _removal(source: bytes, span: Span) -> Span:
    """Takes the whole line if the span is alone on it."""
    before = source[source.rfind(b"\n", 0, span.start) + 1 : span.start]
    rest = re.compile(rb"[ \t]*\r?(\n|\Z)").match(source, span.end)
    if not rest:
        return span._replace(text=b"")
    start = span.start - (len(before) - len(before.rstrip()))
    return Span(start, span.end if before.strip() else rest.end(), b"")


def _replace(source: bytes, spans: list[Span]) -> bytes:
    for start, end, text in sorted(spans, reverse=True):
        source = source[:start] + text + source[end:]
    return source

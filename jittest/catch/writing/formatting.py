"""Lays generated code out the way that the usual formatters would."""

import ast
import io
import tokenize

_WIDTH = 88
_OPENING, _CLOSING = "([{", ")]}"


def laid_out(source: str) -> str:
    lines = ast.unparse(ast.parse(source)).split("\n")
    spaced: list[str] = []
    for line in lines:
        leaves_definition = spaced and _indent(line) < _indent(_definition_around(spaced)) + 1
        if (
            line
            and leaves_definition
            and spaced[-1]
            and not line.lstrip().startswith(("else", "elif"))
        ):
            if not spaced[-1].lstrip().startswith("@"):
                spaced.append("")
        if line or not spaced[-1].endswith(":"):
            spaced.append(line)
    text = "\n".join(piece for line in spaced for piece in _wrapped(_double_quoted(line)))
    # Text that spans lines could be misread line by line, and then it is left as it was.
    return text if _means_the_same(text, source) else "\n".join(lines)


def _means_the_same(text: str, source: str) -> bool:
    try:
        return ast.compare(ast.parse(text), ast.parse(source))
    except SyntaxError:
        return False


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _definition_around(lines: list[str]) -> str:
    """The header of the nested function or class that the last line is in, if it is in one."""
    depth = _indent(lines[-1])
    for line in reversed(lines):
        if line and _indent(line) < depth:
            depth = _indent(line)
            if line.lstrip().startswith(("def ", "async def ", "class ")):
                return line
    return ""


def _tokens(line: str) -> list[tokenize.TokenInfo]:
    found = []
    try:
        for token in tokenize.generate_tokens(io.StringIO(line).readline):
            found.append(token)
    except tokenize.TokenError, SyntaxError:
        pass  # a line that only opens or closes a bracket
    return found


def _double_quoted(line: str) -> str:
    for token in reversed(_tokens(line)):
        text = token.string
        if token.type == tokenize.STRING and text.count("'") == 2 and '"' not in text:
            line = line[: token.start[1]] + text.replace("'", '"') + line[token.end[1] :]
    return line


def _wrapped(line: str) -> list[str]:
    """Opens the widest bracket: its content on one line, or failing that one item a line."""
    if len(line) <= _WIDTH or not (bracket := _widest_bracket(line)):
        return [line]
    start, commas, end = bracket
    outer = " " * _indent(line)
    items = [line[a + 1 : b].strip() for a, b in zip([start, *commas], [*commas, end], strict=True)]
    inner = [f"{outer}    {line[start + 1 : end]}"]
    if len(inner[0]) > _WIDTH and commas and " for " not in inner[0] and "lambda" not in inner[0]:
        inner = [f"{outer}    {item}," for item in items if item]
    middle = [piece for item in inner for piece in _wrapped(item)]
    return [line[: start + 1], *middle, outer + line[end:]]


def _widest_bracket(line: str) -> tuple[int, list[int], int] | None:
    brackets = []
    commas: list[int] = []
    depth = start = 0
    for token in _tokens(line):
        at = token.start[1]
        if token.type != tokenize.OP:
            continue
        if token.string in _OPENING:
            start, commas = (start, commas) if depth else (at, [])
            depth += 1
        elif token.string in _CLOSING:
            depth -= 1
            brackets += [(start, commas, at)] if not depth and at - start > len(line) // 4 else []
        elif token.string == "," and depth == 1:
            commas.append(at)
    return max(brackets, key=lambda bracket: bracket[2] - bracket[0], default=None)

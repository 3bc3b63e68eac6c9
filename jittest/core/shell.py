"""Reads a shell command into the simple commands that it holds, and runs nothing.

Permission rules ask only two things of a command: which programs it starts, and whether it uses
syntax that hides that. So the result is flat, and input that a shell would refuse is still read.
"""

import re
from dataclasses import dataclass, field
from enum import IntEnum, auto


class Syntax(IntEnum):
    VARIABLE = auto()  # $name
    PARAMETER = auto()  # ${...}
    SUBSTITUTION = auto()  # $(...), `...`, <(...)
    ESCAPE_CODES = auto()  # $'...', $"...", or a backslash before white space
    BRACES = auto()  # {a,b}
    WILDCARD = auto()
    QUOTED_DOCUMENT = auto()  # <<'END' or <<<
    DOCUMENT = auto()  # <<END
    BLOCK = auto()  # { ...; }, a function or a case
    CONTROL = auto()  # if, for, while
    SUBSHELL = auto()
    BACKGROUND = auto()
    NEGATION = auto()
    ALTERNATIVE = auto()  # ||
    LINES = auto()
    COMMENT = auto()
    MALFORMED = auto()


@dataclass(slots=True)
class Word:
    raw: str
    text: str  # without its quotes; expansions stay as written
    syntax: frozenset[Syntax] = frozenset()


@dataclass(slots=True)
class Command:
    assignments: list[Word] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    redirects: list[tuple[str, Word]] = field(default_factory=list)
    in_subshell: bool = False  # also in a substitution, or after a pipe


@dataclass(slots=True)
class Script:
    source: str
    commands: list[Command] = field(default_factory=list)
    syntax: set[Syntax] = field(default_factory=set)  # outside words, which carry their own


_TOKEN = re.compile(
    r"""(?:[ \t]|\\\n)*+(?:
      (?P<plain>(?!\d+[<>]|\#)[^ \t\n;&|()<>'"\\$`*?\[{]++(?![^ \t\n;&|)]))
    | (?P<end>\Z)
    | (?P<comment>\#[^\n]*)
    | (?P<redirect>\d*(?:<<<|<<-?|>>|>\||[<>]&|<>|[<>](?!\())|&>>?)[ \t]*
    | (?P<operator>&&|\|\||;;|\|&|\([ \t]*\)|[;&|()\n])
    | (?P<word>))""",
    re.VERBOSE,
)
_EXPANSION = r"""(?P<open>\$\() | `(?P<ticks>(?:\\.|[^`\\])*+)` | (?P<parameter>\$\{)
    | (?P<variable>\$(?:[A-Za-z_]\w*|[\d@*#?$!-]))"""
_IN_WORD = re.compile(
    rf"""(?P<bare>[^ \t\n;&|()<>'"\\$`]+) | '(?P<literal>[^']*)' | (?P<quote>")
    | (?P<codes>\$'(?:\\.|[^'\\])*+'|\$(?=")) | \\(?P<space>[ \t\n]) | \\(?P<escaped>.)
    | (?P<process>[<>]\()
    | (?P<array>(?<==)\([^)]*\)) | {_EXPANSION} | (?P<dollar>\$) | (?P<stray>['`\\])""",
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(
    rf"""(?P<literal>[^"}}\\$`]+) | \\(?P<escaped>["\\$`]) | \\\n(?P<continued>) | {_EXPANSION}
    | (?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_PIECE_SYNTAX = {
    "open": Syntax.SUBSTITUTION,
    "process": Syntax.SUBSTITUTION,
    "ticks": Syntax.SUBSTITUTION,
    "parameter": Syntax.PARAMETER,
    "array": Syntax.PARAMETER,
    "variable": Syntax.VARIABLE,
    "codes": Syntax.ESCAPE_CODES,
    "space": Syntax.ESCAPE_CODES,
    "stray": Syntax.MALFORMED,
}
_OPERATOR_SYNTAX = {
    "&": Syntax.BACKGROUND,
    "|&": Syntax.BACKGROUND,
    "||": Syntax.ALTERNATIVE,
    "(": Syntax.SUBSHELL,
}
_KEYWORDS = {
    **dict.fromkeys(("if", "then", "elif", "else", "fi", "do", "done"), Syntax.CONTROL),
    **dict.fromkeys(("while", "until", "for", "select"), Syntax.CONTROL),
    **dict.fromkeys(("{", "}", "function", "case", "esac"), Syntax.BLOCK),
    "!": Syntax.NEGATION,
}
_BEFORE_A_NAME = ("for", "select", "function", "case")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_WILDCARD = re.compile(r"[*?]|\[[^][]*+\]")
_BRACES = re.compile(r"\{(?=[^{}]*+\})[^{}]*?(,|\.\.)")


def parse(source: str) -> Script:
    script = Script(source)
    try:
        _Reader(source, script).read_commands()
    except RecursionError:
        script.syntax.add(Syntax.MALFORMED)
    if "\n" in source.strip():
        script.syntax.add(Syntax.LINES)
    return script


class _Reader:
    def __init__(self, source: str, script: Script) -> None:
        self.source = source
        self.script = script
        self.position = 0
        self.documents: list[Word] = []  # end markers of here-documents that start on the next line
        self.in_case = False

    def read_commands(self, nested: bool = False, until: str = "") -> None:
        operator = ""
        while True:
            after = operator
            command, operator = self._read_command(nested or after in ("|", "|&"))
            ends_pattern = operator == ")" and self.in_case and not until
            if operator.startswith("(") and operator != "(":  # name() starts a function
                self.script.syntax.add(Syntax.BLOCK)
            elif not ends_pattern and (command.words or command.assignments or command.redirects):
                self.script.commands.append(command)
            elif not operator and after in ("&&", "||", "|"):
                self.script.syntax.add(Syntax.MALFORMED)
            if operator == until:
                return
            if not operator or (operator == ")" and not ends_pattern):
                self.script.syntax.add(Syntax.MALFORMED)
            if not operator:
                return
            self._follow(operator)

    def _follow(self, operator: str) -> None:
        if operator in _OPERATOR_SYNTAX:
            self.script.syntax.add(_OPERATOR_SYNTAX[operator])
        if operator == "(":
            self.read_commands(nested=True, until=")")
        while operator == "\n" and self.documents:
            self._read_document(self.documents.pop(0))

    def _read_command(self, in_subshell: bool) -> tuple[Command, str]:
        """A simple command, and the operator after it: "" at the end of the source."""
        command = Command(in_subshell=in_subshell)
        while token := _TOKEN.match(self.source, self.position):
            self.position = token.end()
            match token.lastgroup:
                case "plain":
                    self._add_word(command, Word(token["plain"], token["plain"]))
                case "word":
                    self._add_word(command, self._read_word())
                case "redirect":
                    self._add_redirect(command, token["redirect"].lstrip("0123456789"))
                case "comment":
                    self.script.syntax.add(Syntax.COMMENT)
                case _:
                    return command, token["operator"] or ""
        return command, ""

    def _add_word(self, command: Command, word: Word) -> None:
        if command.words:
            command.words.append(word)
        elif word.raw in _KEYWORDS:
            self.script.syntax.add(_KEYWORDS[word.raw])
            self.in_case = word.raw == "case" or (self.in_case and word.raw != "esac")
            if word.raw in _BEFORE_A_NAME and (name := _TOKEN.match(self.source, self.position)):
                self.position = name.end() if name["plain"] else self.position
        else:
            (command.assignments if _ASSIGNMENT.match(word.raw) else command.words).append(word)

    def _add_redirect(self, command: Command, operator: str) -> None:
        target = self._read_word()
        if operator in ("<<", "<<-"):
            self.documents.append(target)
        if operator.startswith("<<"):
            expands = operator != "<<<" and target.raw == target.text
            self.script.syntax.add(Syntax.DOCUMENT if expands else Syntax.QUOTED_DOCUMENT)
        command.redirects.append((operator, target))

    def _read_document(self, marker: Word) -> None:
        last_line = re.compile(rf"^\t*{re.escape(marker.text)}$|\Z", re.MULTILINE)
        if end := last_line.search(self.source, self.position):
            if marker.raw == marker.text:
                _Reader(self.source[self.position : end.start()], self.script)._read_quoted(set())
            self.position = end.end()

    def _read_word(self) -> Word:
        start, text, unquoted = self.position, "", ""
        syntax: set[Syntax] = set()
        while piece := _IN_WORD.match(self.source, self.position):
            text += self._read_piece(piece, syntax)
            unquoted += piece["bare"] or "_"
        if _WILDCARD.search(unquoted):
            syntax.add(Syntax.WILDCARD)
        if _BRACES.search(unquoted):
            syntax.add(Syntax.BRACES)
        return Word(self.source[start : self.position], text, frozenset(syntax))

    def _read_quoted(self, syntax: set[Syntax], until: str = "") -> str:
        text = ""
        while piece := _IN_QUOTES.match(self.source, self.position):
            if piece[0] == until:
                self.position = piece.end()
                return text
            text += self._read_piece(piece, syntax)
        syntax.add(Syntax.MALFORMED)
        return text

    def _read_piece(self, piece: re.Match[str], syntax: set[Syntax]) -> str:
        kind, self.position = piece.lastgroup or "", piece.end()
        if kind == "quote":
            return self._read_quoted(syntax, until='"')
        if kind not in _PIECE_SYNTAX:
            return piece[kind]
        syntax.add(_PIECE_SYNTAX[kind])
        if kind == "space":
            return piece[kind].strip("\n")  # a continued line leaves nothing
        if kind in ("open", "process"):
            self.read_commands(nested=True, until=")")
        elif kind == "ticks":
            _Reader(piece[kind], self.script).read_commands(nested=True)
        elif kind == "parameter":
            self._read_quoted(syntax, until="}")
        return self.source[piece.start() : self.position]

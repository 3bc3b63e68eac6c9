"""What a change says in words: its pull request, commits, release notes and docstrings."""

import ast
import keyword
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from posixpath import basename

from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.change.targets import Edit, Target
from jittest.core.text import shorten

_FEW_TARGETS = 3
_COMMON = {
    *("self", "init", "main", "util", "utils", "core", "base", "type", "value", "name", "data"),
    *("from", "with", "that", "this", "when", "call", "test", "file", "list", "string", "make"),
    *("default", "return", "error", "check", "get", "set", "the", "for", "and", "not"),
}
_COMPOUND = re.compile(r"[a-z][A-Z_][a-z]")
_WORDY = 250  # characters; for each of these, a text must share one word more
_START = r"^(?:[^\s:]+: *)?"  # after a prefix such as "parser:"
_ONLY_TIDIES = re.compile(
    rf"{_START}(refactor|clean ?up|simplif|tidy|speed|perf|optimi[sz]|inline|extract|restructur"
    r"|reorgani[sz]|moderni[sz]|lint|style|typing|reformat"
    r"|fix (\w+ )?(typo|lint|docstring|comment))"
    r"|^(?!fix).*\b(refactor|clean ?up|faster|speed ?-?up|performance|type (hint|annotation))"
    r"|no (functional|behaviou?r(al)?) change",
    re.IGNORECASE,
)
_ADDS = re.compile(
    rf"{_START}(add|support|allow|accept|implement|introduce|new\b|feat)", re.IGNORECASE
)
_ALTERS = re.compile(
    r"\b(fix\w*|correct\w*|now|no longer|instead|return|raise|reject|handle|do(es)? ?n[o']t|avoid"
    r"|prevent|ignore|treat|make|stop|remove|drop|deprecate|preserve|require|change\w* .* to|switch"
    r"|increase|decrease|lower|limit|only|always|never|ensure|round|disallow|forbid|skip|include"
    r"|exclude|rename|revert|breaking)(s|e?d|ing)?\b",
    re.IGNORECASE,
)
_WITHDRAWS = re.compile(
    r"\b(drop|remov)\w* (\w+ ){0,3}support|no longer (be )?(support|accept|allow)", re.IGNORECASE
)
_SPEAKS_OF = {
    "case": r"capitali[sz]|(upper|lower|title|letter)[ -]?cas|case[ -](in)?sensitiv|\bcasing",
    "whitespace": r"white ?space|spacing|indent|newline|blank line",
    "order": r"\bsort|(?<!\bin )\b(re)?order(ing|ed)|\border of",
}


class Claim(Enum):
    """What some words say about behaviour."""

    UNCHANGED = auto()
    ADDS = auto()  # more will work, and what worked is not mentioned
    ALTERS = auto()
    UNCLEAR = auto()


@dataclass(frozen=True)
class Statement:
    text: str
    claim: Claim

    @property
    def withdraws_support(self) -> bool:
        return bool(_WITHDRAWS.search(self.text))

    @property
    def quoted(self) -> str:
        return f'"{shorten(_title(self.text), 100)}"'


class Messages:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self.texts = survey.change.messages()

    @cached_property
    def promise_no_change(self) -> bool:
        claims = {_claim(text) for text in self.texts if not text.startswith("Merge ")}
        return claims == {Claim.UNCHANGED}

    def about(self, target: Target, used: Iterable[str] = ()) -> list[Statement]:
        """Those that name the target, or a name that a probe `used` to reach it."""
        symbol = target.symbol
        names = _words(
            " ".join([symbol.owner if symbol.name == "__init__" else symbol.name, *used])
        )
        surroundings = _words(f"{target.symbol.owner} {basename(target.symbol.path)[:-3]}")
        naming = [
            statement
            for statement in self._statements
            # Its class or module will do, unless the words single out other changed code.
            if names & _words(statement.text)
            or (surroundings & _words(statement.text) and self._is_general(statement))
        ]
        return naming + self._docstring_of(target)

    def describing(self, edit: Edit, outcome: Iterable[str] = ()) -> list[Statement]:
        """Those that use the words of the edited lines, or a name that its `outcome` lost or
        gained. One word in common is chance."""
        condition = edit.target.symbol.rows[max(edit.position - 1, 0) : edit.position]
        code = _words(" ".join([*map(edit.text, Side), *(row.text for row in condition)]))
        compounds = [name.strip("_") for name in outcome if _COMPOUND.search(name)]
        return [
            statement
            for statement in self._statements
            if len(code & _words(statement.text) - _KEYWORDS) > 1 + len(statement.text) // _WORDY
            or any(name in statement.text for name in compounds)
        ]

    def speaking_of(self, manner: str) -> list[Statement]:
        """A title needs no verb if it names the very way in which a result differs."""
        return [
            Statement(said.text, Claim.ALTERS)
            for said in self._statements
            if said.claim in (Claim.UNCLEAR, Claim.ALTERS)
            if manner and re.search(_SPEAKS_OF[manner], _title(said.text), re.IGNORECASE)
        ]

    def about_nothing_else(self) -> list[Statement]:
        """A title that names no code is about the code that changed, if that is little."""
        if sum(target.base is not None for target in self._survey.targets) > _FEW_TARGETS:
            return []
        unnamed = (s for s in self._statements if not self._names_a_target(s))
        return [Statement(s.text, _claim(_title(s.text))) for s in unnamed]

    def mention(self, name: str) -> bool:
        return any(name in statement.text for statement in self._statements)

    def _is_general(self, statement: Statement) -> bool:
        return statement.withdraws_support or not self._names_a_target(statement)

    def _names_a_target(self, statement: Statement) -> bool:
        return not self._target_names.isdisjoint(_words(statement.text))

    @cached_property
    def _target_names(self) -> frozenset[str]:
        return _words(" ".join(target.symbol.name for target in self._survey.targets))

    @cached_property
    def _statements(self) -> list[Statement]:
        statements = [Statement(text, _claim(text)) for text in self.texts]
        for file in self._survey.files:
            if re.search(r"(?i)change|history|news|release", file.path) and file.path[-3:] != ".py":
                entries = re.split(r"(?:^|\n)\s*[-*] ", "\n".join(line.text for line in file.added))
                # Whatever its verb, a release note is about behaviour.
                claims = {entry: _claim(entry.strip()) for entry in entries if entry.strip()}
                statements += [
                    Statement(entry, Claim.ALTERS if claim is Claim.UNCLEAR else claim)
                    for entry, claim in claims.items()
                ]
        return statements

    def _docstring_of(self, target: Target) -> list[Statement]:
        functions = [symbol.function if symbol else None for symbol in map(target.on, Side)]
        old, new = (ast.get_docstring(function) or "" if function else "" for function in functions)
        if not old or self.promise_no_change or not _words(new) - _words(old):
            return []
        line = next(line for line in new.splitlines() if _words(line) - _words(old))
        is_rewritten = _words(old) - _words(new)
        return [Statement(line, Claim.ALTERS if is_rewritten else Claim.ADDS)]


def _title(text: str) -> str:
    return text.strip().partition("\n")[0]


def _claim(text: str) -> Claim:
    title = _title(text)
    if _ONLY_TIDIES.search(title):
        return Claim.UNCHANGED
    if _ADDS.search(title):
        return Claim.ADDS
    return Claim.ALTERS if _ALTERS.search(text) else Claim.UNCLEAR


@cache
def _words(text: str) -> frozenset[str]:
    """Identifiers whole, and the stems of their longer parts."""
    whole = {word.lower().strip("_") for word in re.findall(r"\w{3,}", text)}
    parts = {part.lower() for part in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", text)}
    return frozenset(re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", w) for w in (whole | parts) - _COMMON)


_KEYWORDS = _words(" ".join(keyword.kwlist))

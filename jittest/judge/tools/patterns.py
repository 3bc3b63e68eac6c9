"""JavaScript regular expressions, rewritten so that Python's engine finds the same matches.

The document is known, which closes the two gaps that Python leaves. A class such as \\p{L} becomes
the document's own characters of that class. A lookbehind of varying width becomes one lookbehind
for each width that the document allows.
"""

import itertools
import math
import re
from collections.abc import Callable
from unicodedata import category

_ESCAPE = (
    r"\\(?:[pP]\{[^}]*\}|u\{[0-9a-fA-F]+\}|u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}"
    r"|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|.)"
)
_QUANTIFIER = re.compile(r"(?:[*+?]|\{\d+,?\d*\})\??")
_TOKEN = re.compile(
    rf"\\k<\w+>|\\[1-9]\d*|{_ESCAPE}|\[(?:\\.|[^]\\])*\]|\((?:\?(?:<\w+>|<?[=!]|:|))?"
    rf"|{_QUANTIFIER.pattern}|.",
    re.DOTALL,
)
_CLASS_MEMBER = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_CLASS_ESCAPE = re.compile(r"\\(?:[dws]|p\{.*\})", re.IGNORECASE)
_LINE_ENDS = "\n\r\u2028\u2029"
_NO_CHARACTER = "\U0010ffff"  # Python has no empty class
_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0"}
_SHORTHANDS: dict[str, Callable[[str], bool]] = {
    "d": lambda character: character.isascii() and character.isdigit(),
    "w": lambda character: character.isascii() and (character.isalnum() or character == "_"),
    "s": lambda character: character in "\t\n\v\f\r\ufeff" or category(character)[0] == "Z",
}
_CATEGORY = re.compile(r"L[ultmo]?|M[nce]?|N[dlo]?|P[cdseifo]?|S[mcko]?|Z[slp]?|C[cfson]?")
_REPEATS = {"*": (0, math.inf), "+": (1, math.inf), "?": (0, 1)}
_MAX_WIDTHS = 500
_MAX_LENGTH = 300_000  # of a translation; compiling is outside the time limit of a match


class PatternError(Exception):
    pass


def translate(pattern: str, flags: str, document: str) -> str:
    if set(flags) - set("imsu") or len(set(flags)) < len(flags):
        raise PatternError("its flags must come from i, m, s and u, each at most once")
    try:
        translated = _Translator(flags, document).translate(pattern)
        if len(translated) > _MAX_LENGTH:
            raise PatternError("its lookbehinds have too many forms for this document")
        re.compile(translated)
    except re.error as error:
        raise PatternError(error.msg) from None
    except OverflowError, RecursionError, ValueError:
        raise PatternError("a number in it is too large, or it is nested too deeply") from None
    return translated


class _Translator:
    def __init__(self, flags: str, document: str) -> None:
        self._flags = flags
        self._document = document
        self._alphabet = sorted(set(document))
        self._prefix = "(?i)" if "i" in flags else ""
        self._plain_groups: dict[str, list[str]] = {}  # each (?:...) group, to its body
        lines = "m" in flags
        self._syntax = {
            ".": "(?s:.)" if "s" in flags else f"[^{_LINE_ENDS}]",
            "^": f"(?<![^{_LINE_ENDS}])" if lines else r"\A",
            "$": f"(?![^{_LINE_ENDS}])" if lines else r"\Z",
            r"\b": r"(?a:\b)",
            r"\B": r"(?a:\B)",
        }

    def translate(self, pattern: str) -> str:
        groups: list[list[str]] = [[self._prefix]]
        for token in (found[0] for found in _TOKEN.finditer(pattern)):
            if token.startswith("("):
                groups.append([_opening(token)])
            elif token == ")" and len(groups) > 1:
                opening, *body = groups.pop()
                groups[-1].append(self._group(opening, body))
            else:
                groups[-1].append(self._token(token))
        return "".join(itertools.chain(*groups))

    def _token(self, token: str) -> str:
        if token in ("[", "\\"):
            raise PatternError(f"a {token} is left open")
        if token in self._syntax:
            return self._syntax[token]
        if token in ("|", ")") or _QUANTIFIER.fullmatch(token):
            return token
        if reference := re.fullmatch(r"\\(?:k<(\w+)>|([1-9]\d*))", token):
            name, number = reference.groups()  # a group that took no part matches, and is empty
            return f"(?({name})(?P={name}))" if name else f"(?({number})\\{number})"
        if token.startswith("["):
            return self._class(token[1:-1])
        if token in (r"\D", r"\W", r"\S"):  # shorter than listing the rest of the alphabet
            return f"[^{self._members(token.lower())}]"
        return f"[{self._members(token)}]"

    def _class(self, body: str) -> str:
        members = "^" if body.startswith("^") else ""
        for first, last in _CLASS_MEMBER.findall(body.removeprefix("^")):
            is_range = not any(map(_CLASS_ESCAPE.fullmatch, (first, last)))
            members += self._members(first)
            if last:
                members += ("-" if is_range else r"\-") + self._members(last)
        return f"[{members}{_NO_CHARACTER}]"

    def _members(self, token: str) -> str:
        if not _CLASS_ESCAPE.fullmatch(token):
            return re.escape(self._character(token))
        belongs = _SHORTHANDS.get(token[1].lower()) or self._property(token[3:-1])
        members = (one for one in self._alphabet if belongs(one) == token[1].islower())
        return re.escape("".join(members)) or _NO_CHARACTER

    def _property(self, name: str) -> Callable[[str], bool]:
        if "u" not in self._flags:
            raise PatternError(r"\p needs the flag u")
        if not _CATEGORY.fullmatch(name):
            raise PatternError(r"\p takes only a short category name here, such as L or Nd")
        return lambda character: category(character).startswith(name)

    def _character(self, token: str) -> str:
        if len(token) <= 2:
            return _CONTROLS.get(token[1:], token[-1])
        if token[1] == "c":
            return chr(ord(token[2]) % 32)
        if token[2] == "{" and "u" not in self._flags:
            raise PatternError(r"\u{...} needs the flag u")
        units = "".join(chr(int(number, 16)) for number in re.findall("[0-9a-fA-F]+", token))
        return units.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

    def _group(self, opening: str, body: list[str]) -> str:
        group = f"{opening}{''.join(body)})"
        if opening == "(?:":
            self._plain_groups[group] = body
        if opening not in ("(?<=", "(?<!"):
            return group
        joint = "|" if opening == "(?<=" else ""
        return f"(?:{joint.join(f'{opening}{form})' for form in self._fixed_forms(body))})"

    def _fixed_forms(self, body: list[str]) -> list[str]:
        """Every way to spell `body` with no choice of width left."""
        branches: list[list[list[str]]] = [[]]  # in each branch, the forms of each part
        for before, token in itertools.pairwise(["", *body]):
            if token == "|":
                branches.append([])
            elif _QUANTIFIER.fullmatch(token) and branches[-1]:
                counts = self._counts(before, token)
                branches[-1][-1] = [f"{before}{{{times}}}" for times in counts]
            elif token in self._plain_groups:
                branches[-1].append(self._fixed_forms(self._plain_groups[token]))
            else:
                branches[-1].append([token])
        _check_widths(sum(math.prod(map(len, branch)) for branch in branches))
        return ["".join(form) for branch in branches for form in itertools.product(*branch)]

    def _counts(self, atom: str, quantifier: str) -> range:
        fewest, most = _REPEATS.get(quantifier[0]) or _bounds(quantifier)
        longest = len(self._document)
        if atom.startswith("["):  # one character, so this search cannot run away
            longest = max(map(len, re.findall(f"{self._prefix}{atom}+", self._document)), default=0)
        counts = range(fewest, max(fewest, int(min(most, longest))) + 1)
        _check_widths(len(counts))
        return counts


def _check_widths(widths: int) -> None:
    if widths > _MAX_WIDTHS:
        raise PatternError(f"a lookbehind can have more widths than the limit of {_MAX_WIDTHS}")


def _opening(token: str) -> str:
    if token == "(?":
        raise PatternError("JavaScript has no such (? group; give flags in `flags`")
    return re.sub(r"<(?=\w)", "P<", token)


def _bounds(quantifier: str) -> tuple[int, float]:
    fewest, comma, most = quantifier.strip("{}?").partition(",")
    return int(fewest), float(most or "inf") if comma else int(fewest)

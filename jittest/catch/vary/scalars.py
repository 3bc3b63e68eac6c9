"""Variations of one string or number."""

import re
from collections.abc import Callable, Sequence
from random import Random

from jittest.catch.knowledge.vocabulary import Vocabulary

_TOKEN = re.compile(r"[^\W\d_]+|\d+|\s+|.", re.DOTALL)
_FIELD = re.compile(r"\S+|\s+")
_CUTS = [re.compile(cut) for cut in (r"(?<=\n)", r"(?<=[;,&/])", r"(?<=\w)(?=\s*[^\w\s])")]
_PUNCTUATION = [*" \n\t\\'\"._-/:,;@%#=+*?!&|<>()[]{}$`~^", "\r\n", "  ", "\n\n", "..", "{}", "%s"]
_LETTERS = ["a", "A", "0", "1", "x", "é", "ß", "İ", "日本", "😀", "\u00a0", "\u0301"]
_BOUNDARIES = [
    0,
    0,
    1,
    1,
    2,
    3,
    -1,
    -2,
    5,
    7,
    9,
    10,
    12,
    24,
    31,
    59,
    60,
    99,
    100,
    255,
    256,
    1000,
    1024,
]
_FRACTIONS = [0.0, 0.5, 1.0, 1.5, 2.5, -0.5, 0.1, 0.999, 1.005, 0.001, 99.95, 999.999, 1e-7, 1e16]


class Scalars:
    def __init__(self, random: Random, words: Vocabulary, donors: Callable[[], str | None]) -> None:
        self._random, self._words = random, words
        self._donors = donors  # another string that is used in the same way

    def number(self, value: float) -> float:
        choose = self._random.choice
        known = self._words.number(self._random)
        options = [value + 1, value - 1, -value, value * 2, value // 2, value * 10]
        if known is not None:
            options += [known, known, known + 1, known - 1, known * 2, value * known, value + known]
        options += [choose(_BOUNDARIES) for _ in range(5)]
        if isinstance(value, int):
            return int(choose(options))
        options += [choose(_FRACTIONS) for _ in range(4)] + [value + 0.5, value / 3]
        return round(float(choose(options)), 9)

    def string(self, text: str) -> str:
        if not text or self._random.random() < 0.1:
            return self._whole(text)
        if self._random.random() < 0.12:
            return self._rearranged(text)
        before, chosen, after = self._split(text)
        if self._random.random() < (0.7 if text.isdigit() else 0.15) and (
            numbers := list(re.finditer(r"\d+", text))
        ):
            found = self._random.choice(numbers)
            return text[: found.start()] + self._digits(found[0]) + text[found.end() :]
        return self._random.choice(self._edits(before, chosen, after))()

    def stretched(self, text: str, limit: int) -> str:
        """The source of a text in which a part is repeated, or nested, about `limit` times."""
        before, chosen, after = self._split(text)
        opening, closing = self._random.choice([("(", ")"), ("[", "]"), ("{", "}")])
        times = limit + self._random.choice([0, 1, 1, 2])
        middles = [
            [(chosen, times)],
            [(chosen[0], times)],
            [(chosen[0], max(times - len(before + after), 1))],
            [(opening, times), (chosen, 1), (closing, times)],
        ]
        parts = [(before, 1), *self._random.choice(middles), (after, 1)]
        return " + ".join(repr(part) + f" * {n}" * (n > 1) for part, n in parts if part)

    def _split(self, text: str) -> tuple[str, str, str]:
        pieces = (_TOKEN if self._random.random() < 0.7 else _FIELD).findall(text)
        start = self._random.randrange(len(pieces))
        end = min(start + self._random.choice([1, 1, 1, 1, 2, 2, 3, 5]), len(pieces))
        return "".join(pieces[:start]), "".join(pieces[start:end]), "".join(pieces[end:])

    def _edits(self, before: str, chosen: str, after: str) -> Sequence[Callable[[], str]]:
        text, piece = before + chosen + after, self._piece
        return [
            lambda: before + piece() + after,
            lambda: before + piece() + after,
            lambda: before + piece() + chosen + after,
            lambda: before + chosen + self._attached() + after,
            lambda: before + chosen + self._attached() + after,
            lambda: text + self._attached(),
            lambda: text + piece(),
            lambda: piece() + text,
            lambda: before + after,
            lambda: before + after,
            lambda: self._random.choice(
                [before, after, before + chosen, chosen, text[:-1], text[1:]]
            ),
            lambda: before + chosen * self._random.choice([2, 2, 3]) + after,
            lambda: before + self._recased(chosen) + after,
            lambda: self._recased(text),
            lambda: before + self._donated_part() + self._random.choice([after, chosen + after]),
            lambda: before + self._enclosed(chosen) + after,
        ]

    def _whole(self, text: str) -> str:
        donor = self._donors() or ""
        joined = text + self._random.choice([" ", "\n", "", ", ", "\n\n"]) + (donor or text)
        return self._random.choice(["", "", " ", self._piece(), self._piece(), donor, joined])

    def _rearranged(self, text: str) -> str:
        """Parts in another number: code that handles one item often trips on two, or on none."""
        cut = self._random.choice([cut for cut in _CUTS if cut.search(text)] or [_CUTS[0]])
        parts = [part for part in cut.split(text) if part]
        at = self._random.randrange(len(parts))
        before, part, after = "".join(parts[:at]), parts[at], "".join(parts[at + 1 :])
        twice = part + self._random.choice(["", "\n", " "]) + part
        return self._random.choice(
            [
                part,
                twice,
                twice,
                text * 2,
                before + twice + after,
                before + after,
                after + before + part,
            ]
        )

    def _piece(self) -> str:
        if self._random.random() < 0.6 and (word := self._words.word(self._random)):
            return self._recased(word) if self._random.random() < 0.2 else word
        return self._random.choice(_PUNCTUATION if self._random.random() < 0.7 else _LETTERS)

    def _attached(self) -> str:
        """A piece with what would set it apart from its neighbour."""
        piece = self._piece()
        return self._random.choice([piece, f" {piece}", f" {piece} ", f"{piece}a", f"{piece}1"])

    def _enclosed(self, text: str) -> str:
        return text.join(self._random.choice(["()", "[]", "{}", '""', "''", "  ", "<>"]))

    def _donated_part(self) -> str:
        pieces = _TOKEN.findall(self._donors() or self._piece())
        start = self._random.randrange(len(pieces))
        return "".join(pieces[start : start + self._random.choice([1, 2, 3, 5, 8, 20])])

    def _recased(self, text: str) -> str:
        cases = [case for case in (text.upper(), text.lower(), text.title()) if case != text]
        return self._random.choice(cases or [text])

    def _digits(self, digits: str) -> str:
        size = self._random.choice([len(digits), len(digits), len(digits) + 1, 6, 25])
        any_digits = "".join(self._random.choices("0123456789", k=size))
        near = str(abs(int(self.number(int(digits[:18]))))).zfill(len(digits))
        shapes = [
            "0" * len(digits),
            "9" * size,
            f"0{digits}",
            f"-{digits}",
            f"{digits}.{any_digits}",
        ]
        return self._random.choice([any_digits, any_digits, near, near, near, *shapes])

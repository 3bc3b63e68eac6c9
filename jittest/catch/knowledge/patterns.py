"""Strings that a regular expression matches."""

import re
import warnings
from functools import cache
from importlib import import_module
from random import Random
from typing import Any

_PARSER = import_module("re._parser")  # the standard library has no public one
_LOOKS_LIKE_ONE = re.compile(
    r"\\[dwsbDWS.]|\[[^\]]+\][*+?{]|\[\^|\(\?|\.[*+]|\w-\w\]|\w\|\w|^\^|.\$$"
)
_CANDIDATES = "aZ5 _-.x0\n/:é"
_CATEGORIES = {
    "DIGIT": "0123456789",
    "SPACE": "  \t\n",
    "WORD": "abcXY19_",
    "NOT_DIGIT": "ab -.",
    "NOT_SPACE": "abX1-.",
    "NOT_WORD": " -.,/",
}


@cache
def _parsed(pattern: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _PARSER.parse(pattern, re.VERBOSE if "\n " in pattern else 0)
    except re.error, RecursionError, OverflowError:
        return None


def is_pattern(text: str) -> bool:
    return bool(_LOOKS_LIKE_ONE.search(text)) and _parsed(text) is not None


def matching(pattern: str, random: Random) -> str:
    return _Sampler(random).sequence(_parsed(pattern))[:200]


class _Sampler:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._groups: dict[int, str] = {}

    def sequence(self, items: Any) -> str:
        return "".join(self._item(str(operation), argument) for operation, argument in items)

    def _item(self, operation: str, argument: Any) -> str:
        choose = self._random.choice
        match operation:
            case "LITERAL":
                return chr(argument)
            case "RANGE":
                return chr(choose([*argument, self._random.randint(*argument)]))
            case "CATEGORY":
                return choose(_CATEGORIES.get(str(argument).removeprefix("CATEGORY_"), "a"))
            case "ANY" | "NOT_LITERAL":
                return choose([c for c in "abcxyz1 -" if ord(c) != argument])
            case "IN" if str(argument[0][0]) == "NEGATE":
                return choose([c for c in _CANDIDATES if not _is_among(c, argument[1:])] or ["~"])
            case "IN":
                return self.sequence([choose(argument)])
            case "BRANCH":
                return self.sequence(choose(argument[1]))
            case "SUBPATTERN":
                self._groups[argument[0]] = self.sequence(argument[3])
                return self._groups[argument[0]]
            case "ATOMIC_GROUP":
                return self.sequence(argument)
            case "ASSERT":
                return self.sequence(argument[1]) if self._random.random() < 0.7 else ""
            case "GROUPREF":
                return self._groups.get(argument, "")
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, repeated = argument
                times = min(least + choose([0, 0, 1, 1, 1, 2, 3, 6]), most, 70)
                times = most if most < 70 and self._random.random() < 0.2 else times
                return "".join(self.sequence(repeated) for _ in range(times))
        return ""


def _is_among(character: str, members: Any) -> bool:
    for operation, argument in members:
        if str(operation) == "CATEGORY":
            if character in _CATEGORIES.get(str(argument).removeprefix("CATEGORY_"), ""):
                return True
        elif str(operation) == "RANGE":
            if argument[0] <= ord(character) <= argument[1]:
                return True
        elif argument == ord(character):
            return True
    return False

"""The constants and names around one edit, from both versions. Nearer ones come up more often."""

import ast
import re
import textwrap
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from random import Random

from jittest.catch import steps
from jittest.catch.knowledge import patterns
from jittest.catch.knowledge.api import Api
from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.change.symbols import Function, Symbol, last_name
from jittest.change.targets import Edit

_QUOTED = re.compile(r"`+([^`\n]{1,40})`+|\"([^\"\n]{1,40})\"|'([^'\n]{1,40})'")
_NOTABLE = re.compile(r"\b[A-Z]{2,}\b|\S*\w[^\w\s,]\w\S*")
_STORES = re.compile(r"^\s*((self|cls)\.\w+ \S?= |global |nonlocal )", re.MULTILINE)
_INTROSPECTS = re.compile(r"__code__|\bsignature\(|argspec|\.kind\b")
_ABOUT_CASE = re.compile(r"\b(upper|lower|casefold|IGNORECASE)\b")
_ACTED_ON = {
    "[lr]?strip|isspace|splitlines": (" ", "\t", "\n", "\r\n"),
    "encode|decode|isascii|isdigit|isalpha|normalize": ("é", "²", "日本"),
    "(un)?quote(_plus)?": ("%20", "%25", " ", "+"),
    "(un)?escape": ("<", "&", '"', "\\", "."),
    "fullmatch|Z": ("\n",),
}
_TIER_WEIGHTS = (5, 3, 2)
_MOST_SUSPECTS = 40
_RECURSION_LIMIT = 1000


@dataclass
class _Tier:
    strings: list[str] = field(default_factory=list)
    patterns: list[str] = field(default_factory=list)
    numbers: list[float] = field(default_factory=list)
    names: list[str] = field(default_factory=list)

    def read(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            if isinstance(node, ast.Constant):
                self.add(node.value)
            elif isinstance(node, ast.Name | ast.Attribute):
                self.names.append(last_name(node).strip("_"))
            elif isinstance(node, ast.arg | ast.keyword) and node.arg:
                self.names.append(node.arg)

    def add(self, value: object) -> None:
        if isinstance(value, bytes):
            value = value.decode("latin-1")
        if isinstance(value, str) and patterns.is_pattern(value):
            self.patterns.append(value)
        elif isinstance(value, str) and value and len(value) < 60 and value.count(" ") < 3:
            self.strings.append(value)
        elif isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e30:
            self.numbers.append(value)

    def read_prose(self, text: str) -> None:
        self.strings += [*map("".join, _QUOTED.findall(text)), *_NOTABLE.findall(text)][:30]
        self.names += re.findall(r"\b[a-z]+_\w+", text)


class Vocabulary:
    def __init__(self, edit: Edit, related: list[Symbol], survey: Survey, api: Api) -> None:
        self._tiers = at_edit, in_target, around = _Tier(), _Tier(), _Tier()
        self.edit, self.target = edit, edit.target
        self.suspects: list[list[str]] = []  # the arguments of calls
        self.related = related
        for side in Side:
            if symbol := edit.target.on(side):
                self._read_symbol(symbol, edit, side, survey)
        for symbol in related[:10]:
            around.read(_walk(symbol.nodes))
        for other in survey.symbols(Side.BASE, self.target.symbol.path):
            at_edit.read(_selectors(other, self.target.symbol.name))
        for tier, heir in ((at_edit, in_target), (in_target, around)):
            for name in list(dict.fromkeys(tier.names))[:40]:
                helpers = [*api.definitions(name)[:1], *api.definitions(f"_{name}")[:1]]
                for found in helpers:
                    if not isinstance(found.node, ast.ClassDef):
                        heir.read(n for n in _walk([found.node]) if isinstance(n, ast.Constant))
        self._read_writers(frozenset(at_edit.names), survey)
        self.near_names = frozenset(at_edit.names + at_edit.strings)
        self.names = frozenset(in_target.names + in_target.strings) | self.near_names
        self.edit_text = "\n".join(map(edit.text, Side))
        self._add_what_tells_apart()
        checked = re.findall(r"\w+", " ".join(re.findall(r"isinstance\(.*", self.edit_text)))
        self.classes = [name for name in dict.fromkeys(checked) if api.lineage(name)]
        is_constructor = edit.target.symbol.name == "__init__"
        self.keeps_state = bool(_STORES.search(self.edit_text)) and not is_constructor
        self.text = "\n".join(s.text for s in (edit.target.base, edit.target.head) if s)
        self.reads_signatures = bool(_INTROSPECTS.search(self.text))
        if _is_about_recursion(self.edit_text, edit.target.symbol.name):
            at_edit.add(_RECURSION_LIMIT)

    def _add_what_tells_apart(self) -> None:
        """A call that came or went makes a difference only to some text."""
        old, new = (Counter(re.findall(r"\w+", self.edit.text(side))) for side in Side)
        changed, strings = " ".join((old - new) + (new - old)), self._tiers[0].strings
        if _ABOUT_CASE.search(changed):
            strings += [text.swapcase() for text in strings] * 2
        for calls, texts in _ACTED_ON.items():
            strings += texts if re.search(rf"\b({calls})\b", changed) else ()

    def _read_writers(self, names: frozenset[str], survey: Survey) -> None:
        """The methods that set the attributes which the edit reads, and what steers them."""
        symbol = self.target.symbol
        for other in survey.symbols(Side.BASE, symbol.path) if symbol.owner else ():
            if other.owner == symbol.owner and other.function and other.name != "__init__":
                nodes = list(ast.walk(other.function))
                stored = (n for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store))
                if any(isinstance(n, ast.Attribute) and n.attr.strip("_") in names for n in stored):
                    self._tiers[1].names.append(other.name)
                    self._tiers[1].read(_walk(n.test for n in nodes if isinstance(n, ast.If)))

    def _read_symbol(self, symbol: Symbol, edit: Edit, side: Side, survey: Survey) -> None:
        at_edit, in_target, around = self._tiers
        lines = {row.line for row in edit.rows(side)}
        for node in _walk(symbol.normal_nodes):
            if isinstance(node, ast.stmt | ast.ExceptHandler) and node.lineno in lines:
                own = [c for c in ast.iter_child_nodes(node) if not isinstance(c, ast.stmt)]
                at_edit.read(_walk(own))
            elif isinstance(node, ast.If) and any(inner.lineno in lines for inner in node.body):
                at_edit.read(_walk([node.test]))  # it decides whether the edit runs
        in_target.read(_walk(symbol.normal_nodes))
        written = survey.sources[side].text(symbol.path).split("\n")
        body = written[symbol.first_line - 1 : symbol.nodes[-1].end_lineno]
        in_target.read_prose(" ".join(line.partition("# ")[2] for line in body))
        if symbol.function:
            around.read_prose(textwrap.dedent(ast.get_docstring(symbol.function) or ""))
        for other in survey.symbols(side, symbol.path):
            if not other.function and other.name in symbol.mentions:
                is_near = not lines.isdisjoint(symbol.mentions[other.name])
                (at_edit if is_near else in_target).read(_walk(other.nodes))

    def learn(self, step: str, imported: Container[str]) -> None:
        """This private call set the versions apart. Its arguments may do so from outside too."""
        call = getattr(steps.tree(step), "value", None)
        if isinstance(call, ast.Call) and len(self.suspects) < _MOST_SUSPECTS:
            portable = [
                argument
                for argument in [*call.args, *(keyword.value for keyword in call.keywords)]
                if all(n in imported for n in steps.names_in(argument).reads - steps.PROVIDED)
            ]
            self.suspects += [list(map(ast.unparse, portable))] if portable else []
            self._tiers[0].read(_walk(portable))

    def word(self, random: Random) -> str | None:
        tier = self._tier(random, [bool(tier.strings or tier.patterns) for tier in self._tiers])
        if tier and tier.patterns and (not tier.strings or random.random() < 0.5):
            return patterns.matching(random.choice(tier.patterns), random)
        return random.choice(tier.strings) if tier else None

    def number(self, random: Random) -> float | None:
        tier = self._tier(random, [bool(tier.numbers) for tier in self._tiers])
        return random.choice(tier.numbers) if tier else None

    def name(self, random: Random) -> str:
        tier = self._tier(random, [bool(tier.names) for tier in self._tiers])
        return (random.choice(tier.names) if tier else "") or "name"

    def relevance(self, name: str) -> int:
        name = name.strip("_*")
        return 12 if name in self.near_names else 5 if name in self.names else 1

    def _tier(self, random: Random, has_any: list[bool]) -> _Tier | None:
        weights = [weight * has for weight, has in zip(_TIER_WEIGHTS, has_any, strict=True)]
        return random.choices(self._tiers, weights)[0] if any(weights) else None


def _is_about_recursion(code: str, function: str) -> bool:
    calls = re.sub(r"def \w+|super\(.*?\)\.\w+", "", code)
    return bool(re.search(rf"RecursionError|\b{re.escape(function)}\(", calls))


def _selectors(symbol: Symbol, name: str) -> Iterator[ast.expr]:
    """The keys under which a table holds the changed code."""
    nodes = _walk(symbol.nodes) if name in symbol.mentions else ()
    for table in (node for node in nodes if isinstance(node, ast.Dict)):
        for key, value in zip(table.keys, table.values, strict=True):
            if key and name in map(last_name, ast.walk(value)):
                yield key


def _walk(nodes: Iterable[ast.AST]) -> Iterable[ast.AST]:
    """Without docstrings, which are not values of the code."""
    for root in nodes:
        text = root.body[0] if isinstance(root, Function) and ast.get_docstring(root) else None
        yield from (node for node in ast.walk(root) if node is not getattr(text, "value", None))

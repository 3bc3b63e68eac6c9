"""Makes up arguments, as source: from what the tests pass, else from types."""

import ast
import re
from collections.abc import Container, Hashable
from random import Random

from jittest.catch import steps
from jittest.catch.knowledge.annotations import type_arguments
from jittest.catch.knowledge.api import Api, Parameter, Signature, is_private
from jittest.catch.knowledge.inference import is_unknown, likely_types
from jittest.catch.knowledge.usage import Usage
from jittest.catch.knowledge.vocabulary import Vocabulary
from jittest.catch.steps import Footing
from jittest.change.symbols import last_name
from jittest.worker.probes import FIXTURE

_PRELUDE = {
    "dt": "import datetime as dt",
    "copy": "import copy",
    "islice": "from itertools import islice",
    "io": "import io",
    "re": "import re",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "Decimal": "from decimal import Decimal",
    "Fraction": "from fractions import Fraction",
    "OrderedDict": "from collections import OrderedDict",
    "deque": "from collections import deque",
    "MappingProxyType": "from types import MappingProxyType",
    "SimpleNamespace": "from types import SimpleNamespace",
    "Path": "from pathlib import Path",
    "UUID": "from uuid import UUID",
    "tmp_path": f"tmp_path = {FIXTURE}('tmp_path')",
}
# A file that is there already, for code that reads, appends or deletes.
_TMP_FILE = (
    _PRELUDE["tmp_path"],
    "tmp_file = tmp_path / 'notes.txt'",
    "tmp_file.write_text('a,b\\n 1,2\\n\\n')",
)
_STRINGS = ("", "a", "abc", "Hello World", " a b ", "a,b", "a-b_c.d", "ABC", "12", "café", "a\nb")
_SAMPLES: dict[str, tuple[str, ...]] = {
    "bool": ("True", "False"),
    "int": ("0", "1", "2", "3", "5", "10", "100", "-1"),
    "float": ("0.0", "0.5", "1.0", "2.5", "19.99", "100.0", "-1.5"),
    "Decimal": ("Decimal('0')", "Decimal('1.5')", "Decimal('19.99')", "Decimal('-2.125')"),
    "Fraction": ("Fraction(1, 3)",),
    "date": ("dt.date(2020, 2, 29)", "dt.date(2021, 12, 31)"),
    "time": ("dt.time(0, 0)", "dt.time(12, 30, 15)"),
    "datetime": (
        "dt.datetime(2020, 2, 29, 12, 30)",
        "dt.datetime(2021, 12, 31, 23, 59, tzinfo=dt.timezone.utc)",
    ),
    "timedelta": ("dt.timedelta(0)", "dt.timedelta(days=1, seconds=30)", "dt.timedelta(hours=-5)"),
    "tzinfo": ("dt.timezone.utc", "dt.timezone(dt.timedelta(hours=2))"),
    "Path": ("tmp_path / 'a.txt'", "tmp_path", "tmp_file"),
    "FileName": ("str(tmp_file)", "str(tmp_file)", "str(tmp_path / 'a.txt')"),
    "FolderName": ("str(tmp_file.parent)", "str(tmp_path / 'a')"),
    "Pattern": ("re.compile('a+')",),
    "UUID": ("UUID(int=1)",),
    "IO": ("io.StringIO('a\\nb')", "io.BytesIO(b'ab')"),
    "Callable": ("lambda x: x", "bool", "str", "lambda x: x % 2", "lambda *args: args", "max"),
    "ndarray": ("np.array([1.0, 2.5, -3.0])", "np.array([[1, 2], [3, 4]])", "np.array([])"),
    "Series": ("pd.Series([1.0, 2.5, None])", "pd.Series([3, 1, 2])"),
    "DataFrame": ("pd.DataFrame({'a': [1, 2, 2], 'b': [0.5, None, 3.0]})",),
    "type": ("int", "str", "dict"),
}
_ALIASES = {
    **dict.fromkeys(("PathLike", "PurePath", "StrPath"), "Path"),
    **dict.fromkeys(("TextIO", "BinaryIO"), "IO"),
    **dict.fromkeys(("NDArray", "ArrayLike"), "ndarray"),
    **dict.fromkeys(("Number", "Real", "SupportsFloat", "complex"), "float"),
    "AnyStr": "str",
    "Text": "str",
    "Type": "type",
    "timezone": "tzinfo",
}
# How each kind of collection can be written, around a list display.
COLLECTIONS = {
    "list": ("{}",),
    "mutablesequence": ("{}",),
    "tuple": ("tuple({})",),
    "set": ("set({})",),
    "abstractset": ("set({})",),
    "frozenset": ("frozenset({})",),
    "sequence": ("{}", "tuple({})"),
    "collection": ("{}", "tuple({})", "set({})"),
    "container": ("{}", "tuple({})", "set({})"),
    "iterable": ("{}", "{}", "tuple({})", "iter({})"),
    "iterator": ("iter({})",),
    "generator": ("iter({})",),
}
_MAPPINGS = ("dict", "mapping", "mutablemapping", "ordereddict", "defaultdict")
_ANYTHING = ("int", "int", "str", "str", "float", "list", "bool", "None")
_HOW_MANY = (0, 1, 1, 1, 2, 2, 3)  # for *args
_DEEPEST = 4
_NAME_OR_STRING = re.compile(
    r"""b?'(?:\\.|[^'\\])*'|b?"(?:\\.|[^"\\])*"|(?<![.\w])([^\W\d]\w*)\b(?!=[^=])"""
)


class Values:
    def __init__(self, api: Api, usage: Usage, random: Random) -> None:
        self.api, self.usage, self.random = api, usage, random
        self._footing = Footing.KNOWN

    def take_footing(self) -> Footing:
        """Of the values made since this was last asked."""
        footing, self._footing = self._footing, Footing.KNOWN
        return footing

    def _note(self, is_guess: bool, footing: Footing = Footing.GUESSED) -> None:
        if is_guess:
            self._footing = max(self._footing, footing)

    def seen_at(self, *places: Hashable) -> str | None:
        """A value from the tests: at the first of these places that has any, mostly."""
        known = [place for place in places if self.usage.knows(place)]
        if not known:
            return None
        place = known[0] if self.random.random() < 0.7 else self.random.choice(known)
        self._note(isinstance(place, str))  # the same name may mean something else there
        return self.usage.sample(place, self.random)

    def for_parameter(self, parameter: Parameter, words: Vocabulary, depth: int = 0) -> str:
        if self.random.random() < (0.3 if parameter.annotation else 0.6):
            if seen := self.seen_at(parameter.name.lstrip("*")):
                return seen
        self._note(parameter.annotation is None)
        self._note(not parameter.is_required and is_unknown(parameter), Footing.BLIND)
        return self.of_type(self.random.choice(likely_types(parameter)), words, depth)

    def arguments(
        self, callee: str, signature: Signature, words: Vocabulary, depth: int = 0
    ) -> str:
        """Those that are required, and now and then one that is not."""
        given = []
        for position, parameter in enumerate(signature.parameters):
            wanted = self.random.random() < 0.06 * words.relevance(parameter.name) and not depth
            times = parameter.is_required or (wanted and not is_private(parameter.name))
            for _ in range(self.random.choice(_HOW_MANY) if parameter.name[0] == "*" else times):
                place = position if parameter.is_positional else parameter.name
                seen = self.seen_at((callee, place), (callee, parameter.name))
                use_seen = seen and self.random.random() < 0.6
                value = seen if use_seen else self.for_parameter(parameter, words, depth)
                is_bare = parameter.is_positional and parameter.is_required
                given.append(f"{value}" if is_bare else f"{parameter.name}={value}")
        return ", ".join(given)

    def instance(self, class_name: str, words: Vocabulary, depth: int = 0) -> str:
        lineage = self.api.lineage(class_name)
        if any(last_name(base).endswith(("Enum", "Flag")) for c in lineage for base in c.bases):
            members = [
                last_name(n.targets[0]) for n in lineage[0].body if isinstance(n, ast.Assign)
            ]
            return f"{class_name}.{self.random.choice(members or ['name'])}"
        if (heirs := self.api.subclasses.get(class_name)) and self.random.random() < 0.4:
            class_name = self.random.choice(heirs)
        if self.random.random() < 0.6 and (seen := self.seen_at((class_name,))):
            return seen
        maker, signature = class_name, self.api.constructor(class_name)
        factories = self.api.factories(class_name)
        if factories and (is_private(class_name) or self.random.random() < 0.4):
            factory = self.random.choice(factories)
            maker, signature = factory.name, self.api.signature(factory, is_method=False)
        return f"{maker}({self.arguments(maker, signature, words, depth + 1)})"

    def of_type(self, annotation: ast.expr | str, words: Vocabulary, depth: int = 0) -> str:
        match annotation:
            case _ if depth > _DEEPEST:
                return "1"
            case str(text) | ast.Constant(str(text)):
                parsed = steps.tree(text) if steps.is_valid(text) else None
                inner = parsed.value if isinstance(parsed, ast.Expr) else "Any"
                return self.of_type(inner, words, depth + isinstance(inner, ast.Constant))
            case ast.Constant():
                return "None"
            case ast.BinOp():
                return self.of_type(self.random.choice(_alternatives(annotation)), words, depth)
            case ast.Dict(keys=keys):
                named = [str(getattr(key, "value", "")) for key in keys]
                return (
                    "{" + ", ".join(f"{k!r}: {self._field(k, words, depth)}" for k in named) + "}"
                )
            case ast.Call(ast.Name("Record"), keywords=fields):
                named = [str(field.arg) for field in fields]
                listed = ", ".join(f"{name}={self._field(name, words, depth)}" for name in named)
                return f"SimpleNamespace({listed})"
        return self._of_named_type(last_name(annotation), type_arguments(annotation), words, depth)

    def _field(self, name: str, words: Vocabulary, depth: int) -> str:
        return self.for_parameter(Parameter(name, is_required=True), words, depth + 1)

    def _of_named_type(
        self, name: str, parts: list[ast.expr], words: Vocabulary, depth: int
    ) -> str:
        choose = self.random.choice
        name = _ALIASES.get(name, name)
        if name in ("str", "bytes"):
            text = choose([words.word(self.random), None]) or choose(_STRINGS)
            return repr(text if name == "str" else text.encode(errors="replace"))
        if name in ("int", "float") and self.random.random() < 0.5:
            if (number := words.number(self.random)) is not None:
                return repr((int(number) if name == "int" else number) + choose([0, 0, 1, -1]))
        if name == "date" and self.random.random() < 0.5:
            days = words.number(self.random)
            if isinstance(days, int) and 0 < days < 10_000:
                return f"({_SAMPLES[name][0]} + dt.timedelta(days={days}))"
        self._note(name in ("Callable", "Any", "object", "type", "IO"))
        if name in _SAMPLES:
            return choose(_SAMPLES[name])
        if name == "Literal" and parts:
            return ast.unparse(choose(parts))
        if name in ("Optional", "Union", "Annotated") and parts:
            options: list[ast.expr | str] = [*parts[: 1 if name == "Annotated" else None]]
            if name == "Optional":
                options.append("None")
            return self.of_type(choose(options), words, depth)
        if name.lower() in COLLECTIONS or name.lower() in _MAPPINGS:
            return self._collection(name.lower(), parts, words, depth + 1)
        if self.api.lineage(name):
            return self.instance(name, words, depth + 1)
        for alias in self.api.definitions(name)[:1]:
            if isinstance(alias.node, ast.Assign) and last_name(alias.node.value) != "TypeVar":
                return self.of_type(alias.node.value, words, depth + 1)
        self._note(is_guess=True)
        if seen := self.seen_at((name,)):
            return seen
        takes_anything = name in ("", "Any", "object", "Hashable") or self.api.definitions(name)
        self._note(not takes_anything, Footing.BLIND)  # a class from elsewhere
        return self.of_type(choose(_ANYTHING), words, depth + 1)

    def _collection(self, kind: str, parts: list[ast.expr], words: Vocabulary, depth: int) -> str:
        size = self.random.choice([0, 1, 2, 2, 3, 3, 5])
        position = -1 if kind in _MAPPINGS else 0
        item = parts[position] if parts else self.random.choice(["int", "int", "str"])
        if kind in _MAPPINGS:
            keys = [self.of_type(parts[0] if parts else "str", words, depth) for _ in range(size)]
            return "{" + ", ".join(f"{k}: {self.of_type(item, words, depth)}" for k in keys) + "}"
        is_record = kind == "tuple" and len(parts) > 1 and not isinstance(parts[1], ast.Constant)
        items = [
            self.of_type(part, words, depth) for part in (parts if is_record else [item] * size)
        ]
        return display(self.random.choice(COLLECTIONS[kind]), items)

    def preamble(self, snippet: str, bound: Container[str]) -> list[str]:
        """The steps that give meaning to the names that a made-up piece of source reads."""
        named = dict.fromkeys(_NAME_OR_STRING.findall(snippet))  # far quicker than parsing it
        wanted = [
            name for name in named if name and name not in steps.PROVIDED and name not in bound
        ]
        found = (
            self.usage.imports.get(name) or _PRELUDE.get(name) or self.api.import_of(name)
            for name in wanted
        )
        made = [self.api.public_form(step) for step in found if step]
        if "tmp_file" in wanted:
            made += _TMP_FILE[1:] if "tmp_path" in bound else _TMP_FILE
        return list(dict.fromkeys(made))


def _alternatives(annotation: ast.expr) -> list[ast.expr]:
    if isinstance(annotation, ast.BinOp):
        return _alternatives(annotation.left) + _alternatives(annotation.right)
    return [annotation]


def display(form: str, items: list[str]) -> str:
    listed = ", ".join(items)
    if form == "tuple({})":
        return f"({listed}{',' * (len(items) == 1)})"
    if form == "set({})":
        return f"{{{listed}}}" if items else "set()"
    return form.format(f"[{listed}]")

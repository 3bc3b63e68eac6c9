"""Variations of the expression in one slot."""

import ast
import re
from typing import NamedTuple

from jittest.catch import steps
from jittest.catch.knowledge.api import Parameter, Signature, is_private
from jittest.catch.knowledge.inference import likely_types
from jittest.catch.knowledge.values import Values, display
from jittest.catch.knowledge.vocabulary import Vocabulary
from jittest.catch.vary.defaults import is_record
from jittest.catch.vary.scalars import Scalars
from jittest.catch.vary.slots import Located, Role, Slot
from jittest.change.symbols import last_name


class Replacement(NamedTuple):
    text: str
    is_odd: bool = False


# Values of another kind, each with what the changed code would say if it expected that kind.
_OTHER_KINDS = {
    "None": r"(?<!return )\bNone\b",
    "[{}]": r"isinstance\(.*\b(list|Sequence|Iterable|Hashable)\b|\bhash\(",
    "({},)": r"isinstance\(.*\b(tuple|Sequence)\b",
    "[]": r"isinstance\(.*\blist\b",
    "{{}}": r"isinstance\(.*\b(dict|Mapping)\b",
    "''": r"isinstance\(.*\bstr\b",
    "'1'": r"isinstance\(.*\bstr\b",
    "b'a'": r"isinstance\(.*\bbytes\b",
    "0": r"isinstance\(.*\bint\b",
    "1": r"isinstance\(.*\bint\b",
    "True": r"isinstance\(.*\bbool\b|is True",
    "False": r"isinstance\(.*\bbool\b|is False",
    "1.5": r"isinstance\(.*\bfloat\b",
    "Decimal('1.5')": r"\bDecimal\b",
    "float('nan')": r"\b(is)?nan\b|isfinite",
    "float('inf')": r"\b(is)?inf\b|isfinite",
    "10**30": r"OverflowError",
}
_LIMITS = range(8, 5000)
_DISPLAY = ast.Constant | ast.List | ast.Tuple | ast.Set | ast.Dict
_FORMS = {ast.List: "{}", ast.Tuple: "tuple({})", ast.Set: "set({})"}


class Expressions:
    def __init__(self, values: Values, words: Vocabulary) -> None:
        self._values, self._words, self._random = values, words, values.random

    def vary(self, step: Located, slot: Slot) -> Replacement | None:
        chance, node = self._random.random(), slot.node
        has_role = slot.role != Role()
        if isinstance(node, ast.Call) and (chance < 0.75 or not has_role):
            return self._call(step, node)
        if has_role and self._words.suspects and chance < 0.15:
            text = self._random.choice(self._random.choice(self._words.suspects))
            return Replacement(text, is_odd=not is_alike(text, node))
        if 0.2 < chance < 0.26 and (stretched := self._stretched(step, slot)):
            return Replacement(f"({stretched})")
        if has_role and self._words.classes and 0.6 < chance < 0.7:
            name = self._random.choice(self._words.classes)
            return Replacement(self._values.instance(name, self._words), not self._is_open(slot))
        if has_role and chance > 0.88:
            return self._other_kind(step, slot)
        if has_role and not slot.role.is_nested and (chance > 0.7 or not _is_plain(node)):
            return self._other_value(slot.role)
        if isinstance(node, ast.Dict):
            return self._dict(step, node)
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            return self._sequence(step, node, slot.role)
        return self.scalar(ast.literal_eval(node), slot.role) if _is_plain(node) else None

    def scalars(self, role: Role) -> Scalars:
        return Scalars(self._random, self._words, lambda: self._donor(role))

    def scalar(self, value: object, role: Role) -> Replacement | None:
        scalars = self.scalars(role)
        if isinstance(value, bool):
            return Replacement(repr(not value))
        if isinstance(value, int | float):
            return Replacement(repr(scalars.number(value))) if abs(value) < 1e100 else None
        if isinstance(value, str):
            return Replacement(repr(scalars.string(value)))
        if isinstance(value, bytes):
            return Replacement(
                repr(scalars.string(value.decode("latin-1")).encode("latin-1", "ignore"))
            )
        return self._other_value(role) or Replacement(self._values.of_type("Any", self._words))

    def _stretched(self, step: Located, slot: Slot) -> str | None:
        """A number in the code may be a limit on length or depth, which no test comes near."""
        limit = self._words.number(self._random)
        if isinstance(limit, int) and limit in _LIMITS:
            match slot.node:
                case ast.Constant(str(text)) if text:
                    return self.scalars(slot.role).stretched(text, limit)
                case ast.List([_, *_] as items):
                    return f"{step.source(slot.node)} * {limit // len(items) + 1}"
        return None

    def _donor(self, role: Role) -> str | None:
        seen = self._values.usage.sample((role.callee, role.where), self._random)
        seen = seen or self._values.usage.sample(role.where, self._random)
        if seen and seen[0] in "'\"" and isinstance(node := steps.tree(seen), ast.Expr):
            if isinstance(node.value, ast.Constant) and self._random.random() < 0.8:
                return str(node.value.value)
        return self._random.choice(self._values.usage.strings or [""])

    def _parameter(self, role: Role) -> Parameter | None:
        signatures = self._values.api.signatures(role.callee)
        found = [parameter for s in signatures if (parameter := s.at(role.where))]
        return self._random.choice(found) if found else None

    def _is_open(self, slot: Slot) -> bool:
        """Nothing says that only plain values go there."""
        parameter = self._parameter(slot.role)
        declared = ast.unparse(parameter.annotation) if parameter and parameter.annotation else ""
        return not declared or bool(
            re.search("|".join(["Any|object", *self._words.classes]), declared)
        )

    def _other_value(self, role: Role) -> Replacement | None:
        parameter = self._parameter(role)
        seen = self._values.seen_at((role.callee, role.where), role.where)
        if parameter and (not seen or self._random.random() < 0.5):
            is_odd = bool(seen) and parameter.annotation is None
            return Replacement(self._values.for_parameter(parameter, self._words), is_odd)
        return Replacement(seen) if seen else None

    def _other_kind(self, step: Located, slot: Slot) -> Replacement:
        text = step.source(slot.node)
        if conversions := self._conversions(step, slot.node):
            if self._random.random() < 0.6:
                return self._converted(*self._random.choice(conversions), slot.role)
        form = self._random.choice(list(_OTHER_KINDS))
        expected = [f for f, sign in _OTHER_KINDS.items() if re.search(sign, self._words.edit_text)]
        if expected and self._random.random() < 0.5:
            form = self._random.choice(expected)
        return Replacement(form.format(text), form not in expected)

    def _conversions(self, step: Located, node: ast.expr) -> list[tuple[str, str]]:
        """The same content as another type, with the names under which code could expect it."""
        text = step.source(node)
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            items = [step.source(item) for item in node.elts]
            return [
                (display("{}", items), "list|Sequence|Iterable|Collection"),
                (display("tuple({})", items), "list|tuple|Sequence|Iterable|Collection"),
                (display("iter({})", items), "Iterable|Iterator"),
                (display("set({})", items), "set|Iterable|Collection|Container"),
            ]
        if isinstance(node, ast.Dict):
            return [
                (f"OrderedDict({text})", "dict|Mapping"),
                (f"MappingProxyType({text})", "Mapping"),
            ]
        match getattr(node, "value", None):
            case str(value):
                return [
                    (repr(value.encode(errors="replace")), "bytes"),
                    (f"Path({text})", "Path|fspath"),
                ]
            case bytes(value):
                return [(repr(value.decode("latin-1")), "str"), (f"bytearray({text})", "bytearray")]
            case int(value) | float(value) if abs(value) < 1e18:
                numbers = [(repr(value + 0.5), "float|int"), (repr(int(value)), "float|int")]
                extremes = [
                    ("float('nan')", "nan"),
                    ("float('inf')", "inf"),
                    ("10**30", "Overflow"),
                ]
                others = [(repr(str(value)), "str"), (f"Decimal('{value}')", "Decimal")]
                return [*numbers, *extremes, *others]
        return []

    def _converted(self, text: str, expected_as: str, role: Role) -> Replacement:
        parameter = None if role.is_nested else self._parameter(role)
        declared = " ".join(map(ast.unparse, likely_types(parameter))) if parameter else ""
        if parameter and parameter.annotation:  # then a list is a list, and an int an int
            expected_as = expected_as.replace("list|tuple", "tuple").replace("float|int", "float")
        checked = " ".join(re.findall(r"isinstance\(.*|fspath", self._words.text))
        return Replacement(text, not re.search(rf"\b({expected_as})", f"{declared} {checked}"))

    def _sequence(
        self, step: Located, node: ast.List | ast.Tuple | ast.Set, role: Role
    ) -> Replacement:
        items = [step.source(item) for item in node.elts]
        at = self._random.randrange(len(items) + 1)
        like = self._random.choice(node.elts) if items else None
        if isinstance(like, ast.Constant):
            new = self.scalar(ast.literal_eval(like), role) or Replacement("1")
        else:
            new = Replacement(
                step.source(like) if like else self._values.of_type("Any", self._words)
            )
        has_text = isinstance(like, ast.Constant | None) and "'" in new.text
        options = [
            [],
            items[:at],
            items[at:],
            items[:at] + items[at + 1 :],
            items[::-1],
            items + items[:at],
            [*items[:at], new.text, *items[at:]],
            [*items, new.text],
            [*items, repr(self._words.word(self._random) or "a")] if has_text else items[:1],
        ]
        chosen = self._random.choice(options)
        fields = filter(steps.is_literal, node.elts) if isinstance(node, ast.Tuple) else ()
        has_fields = len({type(ast.literal_eval(field)) for field in fields} - {type(None)}) > 1
        is_shifted = chosen[: len(items)] != items[: len(chosen)]
        return Replacement(display(_FORMS[type(node)], chosen), has_fields and is_shifted)

    def _dict(self, step: Located, node: ast.Dict) -> Replacement:
        pairs = zip(node.keys, node.values, strict=True)
        items = [
            f"{step.source(k)}: {step.source(v)}" if k else f"**{step.source(v)}" for k, v in pairs
        ]
        at = self._random.randrange(len(items) + 1)
        if items and self._random.random() < 0.3:
            return Replacement("{" + ", ".join(items[:at] + items[at + 1 :] if at else []) + "}")
        known = str(getattr(self._random.choice(node.keys or [None]), "value", ""))
        neighbours = self._values.usage.neighbours.get(known) or [self._words.name(self._random)]
        word = self._words.word(self._random) or self._words.name(self._random)
        key = self._random.choice([word, word, self._random.choice(neighbours)])
        like = step.source(self._random.choice(node.values)) if items else None
        made_up = self._values.for_parameter(Parameter(key), self._words)
        value = self._random.choice(
            [like or made_up, made_up, self._values.seen_at(key) or made_up]
        )
        return Replacement("{" + ", ".join([*items, f"{key!r}: {value}"]) + "}")

    def _call(self, step: Located, node: ast.Call) -> Replacement | None:
        callee, function = last_name(node), step.source(node.func)
        arguments = step.arguments(node)
        chance = self._random.random()
        if chance < 0.1 and arguments:
            return self.less_an_option(step, node)
        if chance < 0.2 and (other := self._other_callee(callee)):
            function = (
                f"{function.removesuffix(callee)}{other}" if self._is_method(other) else other
            )
        elif chance < 0.25 and len(node.args) > 1:
            arguments[:2] = arguments[1::-1]
            return Replacement(f"{function}({', '.join(arguments)})", is_odd=True)
        elif keyword := self._keyword(node):
            arguments.append(keyword)
        elif node.args and not node.keywords and self._has_room(callee, len(node.args)):
            arguments.append(self._random.choice(arguments))
        else:
            return None
        return Replacement(f"{function}({', '.join(arguments)})")

    def less_an_option(self, step: Located, node: ast.Call) -> Replacement:
        count = len(node.args) + len(node.keywords)
        position = self._random.randrange(min(len(node.args), count - 1), count)
        return Replacement(step.call_without(node, position), is_odd=is_record(node))

    def _has_room(self, callee: str, position: int) -> bool:
        parameters = [p for s in self._values.api.signatures(callee) for p in s.parameters]
        is_open_ended = any(parameter.name.startswith("*") for parameter in parameters)
        return is_open_ended or self._values.usage.knows((callee, position))

    def _is_method(self, name: str) -> bool:
        return not self._values.api.import_of(name)

    def _other_callee(self, callee: str) -> str | None:
        """A subclass, a factory, or changed code that may take the same arguments."""
        api, symbol = self._values.api, self._words.target.symbol
        options = list(api.subclasses.get(callee, []))
        if api.lineage(callee):
            family = {node.name for node in api.lineage(callee)}
            is_relative = any(node.name in family for node in api.lineage(symbol.owner))
            options += [symbol.owner] * 3 * is_relative
            options += [factory.name for factory in api.factories(callee)] * 3
        elif api.signatures(callee):
            nearby = [s for s in [symbol, *self._words.related] if s.function]
            options += [s.name for s in nearby if bool(s.owner) == self._is_method(callee)]
        options = [name for name in options if not name.startswith("_") and name != callee]
        return self._random.choice(options) if options else None

    def _keyword(self, node: ast.Call) -> str | None:
        callee, api = last_name(node), self._values.api
        signature = self._random.choice(api.signatures(callee) or [Signature()])
        options = {p.name: p for p in signature.parameters}
        if signature.takes_any_keyword:  # which it probably hands on to the changed code
            for symbol in [self._words.target.symbol, *self._words.related[:3]]:
                for inner in api.signatures(symbol.owner or symbol.name)[:1]:
                    options = {p.name: p for p in inner.parameters} | options
            word = self._words.word(self._random) or ""
            options = {word: Parameter(word)} | options
        options = {n: Parameter(n) for n in self._values.usage.keywords.get(callee, [])} | options
        given = {p.name for i in range(len(node.args)) if (p := signature.at(i))}
        given |= {str(keyword.arg) for keyword in node.keywords}
        free = [n for n in options if n not in given and n.isidentifier() and not is_private(n)]
        if not free:
            return None
        (name,) = self._random.choices(free, [self._words.relevance(name) for name in free])
        seen = self._values.seen_at((callee, name)) if self._random.random() < 0.5 else None
        return f"{name}={seen or self._values.for_parameter(options[name], self._words)}"


def _is_plain(node: ast.expr) -> bool:
    return isinstance(node, _DISPLAY) or (isinstance(node, ast.UnaryOp) and steps.is_literal(node))


def is_alike(source: str, node: ast.expr) -> bool:
    return _kind(steps.tree(source)) is _kind(node)


def _kind(node: ast.AST) -> type:
    value = node.value if isinstance(node, ast.Expr) else node
    return type(value.value if isinstance(value, ast.Constant) else value)

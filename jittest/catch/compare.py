"""Where a probe did one thing on base and another on head."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from jittest.catch import steps
from jittest.catch.facts import Fact, Form, Observation, differ, is_same
from jittest.catch.steps import Probe
from jittest.execute.watch import Place
from jittest.worker.observe import HOLE, OPAQUE, PRINTED, PRINTED_TO_STDERR, STAMP, Facts

_ATTRIBUTE = re.compile(r"\.([^\W\d]\w*)\b(?![('])")
_WORD = re.compile(r"\\.|([^\W\d]{2,})")  # in source text, where an escape parts two words
_MOST_WORDS, _MANY = 2, frozenset(["..."])
_MOST_IN_A_STEP = 3
_MOST_KEYS_COMPARED = 12
_DRAINED = re.compile(r"list\(islice\((.*?), (\d+)\)\)")


class Gist(NamedTuple):
    """What a difference has in common with its like on other input."""

    attribute: str
    lost: frozenset[str]  # words, but for those that only echo the probe
    gained: frozenset[str]

    @property
    def words(self) -> frozenset[str]:
        return self.lost | self.gained

    @property
    def in_brief(self) -> Gist:
        """Where a whole text came or went, its words are beside the point."""
        lost, gained = (w if len(w) <= _MOST_WORDS else _MANY for w in (self.lost, self.gained))
        return Gist(self.attribute, lost, gained)


@dataclass(frozen=True)
class Difference:
    probe: Probe
    step: int
    key: str
    was: Fact
    now: Fact
    base: Observation = field(compare=False, repr=False)
    head: Observation = field(compare=False, repr=False)
    is_familiar: bool = field(compare=False)  # the project's tests read each attribute in `key`

    @cached_property
    def gist(self) -> Gist:
        attribute = "".join(_ATTRIBUTE.findall(self.key)[-1:])
        echoed = _words(self.probe.text.lower()) - {"none", "true", "false"}
        old, new = (_words(STAMP.sub("", f"{f.text} {f.message}")) for f in (self.was, self.now))
        lost, gained = (
            frozenset(word for word in words if word.lower() not in echoed)
            for words in (old - new, new - old)
        )
        return Gist(attribute, lost, gained)

    @property
    def has_other_stamps(self) -> bool:
        return _has_other_stamps(self.was.text, self.now.text)

    @property
    def places(self) -> set[Place]:
        return self.base.places | self.head.places

    def shown_by(self, observation: Observation) -> Fact | None:
        return observation.fact(self.step, self.key)

    def narrowed(self) -> Difference:
        """As a person would write it: for a long value, just the part of it that differs."""
        if (drained := _DRAINED.search(self.key)) and self._is_finite(int(drained[2])):
            return replace(self, key=_DRAINED.sub(r"list(\1)", self.key)).narrowed()
        is_long = self.was.form is self.now.form is Form.VALUE and len(self.was.text) > 70
        if not is_long or not (part := _differing_part(self.was.value, self.now.value)):
            return self
        template, was, now = part
        facts = (Fact(Form.VALUE, repr(value)) for value in (was, now))
        key = template.replace(HOLE, self.key)
        return replace(self, key=key, was=next(facts), now=next(facts)).narrowed()

    def _is_finite(self, most: int) -> bool:
        values = [fact.value for fact in (self.was, self.now) if fact.form is Form.VALUE]
        counts = [len(value) for value in values if isinstance(value, list)]
        counts += _items_drained(self.base.steps[self.step])
        return bool(counts) and max(counts) < most


def draining(facts: Facts) -> str | None:
    """The key that took a value's items, if one did; with no bound where it found their end."""
    if not (found := next(filter(None, map(_DRAINED.fullmatch, facts)), None)) or found[1] != HOLE:
        return None
    taken = Fact.of(facts[found[0]])
    counts = [len(taken.value)] if taken.form is Form.VALUE else _items_drained(facts)
    return f"list({HOLE})" if max(counts, default=0) < int(found[2]) else found[0]


def _items_drained(facts: Facts) -> list[int]:
    counts = (facts[key] for key in facts if key.startswith("len(list(islice("))
    return [int(count) for count in counts if str(count).isdigit()]


@lru_cache(maxsize=64)
def _words(text: str) -> frozenset[str]:
    return frozenset(filter(None, _WORD.findall(text)))


def differences(
    probe: Probe, base: Observation, head: Observation, reads: Counter[str]
) -> list[Difference]:
    """That a comparison came out otherwise says less than its operands do."""
    found = list(_differences(probe, base, head, reads))
    return [d for d in found if not operands_of(probe.steps[d.step])] or found


def operands_of(step: str) -> list[str]:
    """If it is a comparison."""
    match steps.tree(step) if steps.is_valid(step) else None:
        case ast.Expr(ast.Compare(left, _, others)) | ast.Assign(_, ast.Compare(left, _, others)):
            return [ast.unparse(operand) for operand in [left, *others]]
    return []


def _differences(
    probe: Probe, base: Observation, head: Observation, reads: Counter[str]
) -> Iterator[Difference]:
    if not base.is_usable or head.hazards or (base.steps == head.steps and not head.hung):
        return
    for step, facts in enumerate(base.steps):
        if head.crashed and step < len(base.steps) - 1:
            continue  # there is no telling which step it was, but shrinking will
        if step < len(head.steps) and facts == head.steps[step]:
            continue
        found = _in_step(probe, step, base, head, reads)
        if step >= len(head.steps) or _raised(facts) != _raised(head.steps[step]):
            yield from islice(found, 1)
            return  # whatever follows is only a consequence
        yield from _unlike_each_other(islice(found, _MOST_KEYS_COMPARED))


def _in_step(
    probe: Probe, step: int, base: Observation, head: Observation, reads: Counter[str]
) -> Iterator[Difference]:
    facts, others = base.steps[step], head.steps[step] if step < len(head.steps) else {}
    every_key = dict.fromkeys([*facts, PRINTED, PRINTED_TO_STDERR])
    keys = [key for key in every_key if facts.get(key, "''") != others.get(key)]

    def how_little_it_says(key: str) -> tuple[object, ...]:
        """The type of an object says less than anything that it holds."""
        old, new = (str(each.get(key, " ")) for each in (facts, others))
        return _has_other_stamps(old, new), old.startswith(OPAQUE), _remoteness(key, reads)

    for key in sorted(keys, key=how_little_it_says):
        was, now = base.fact(step, key), head.fact(step, key)
        if was and now and differ(was, now) and not _is_retyped_element(key, was, now):
            yield Difference(probe, step, key, was, now, base, head, not _remoteness(key, reads)[0])


def _has_other_stamps(old: str, new: str) -> bool:
    """Then it most likely differs between any two runs."""
    was, now = ([found[0] for found in STAMP.finditer(text)] for text in (old, new))
    return bool(was and now) and was != now


def _remoteness(key: str, reads: Counter[str]) -> tuple[bool, int, int]:
    """From what the project's tests look at. `reads` counts the attributes that they read."""
    counts = [reads[name] for name in _ATTRIBUTE.findall(key)]
    return 0 in counts, len(counts), -min(counts, default=0)


def _unlike_each_other(found: Iterator[Difference]) -> list[Difference]:
    """An intended difference must not hide another in the same object."""
    kept: list[Difference] = []
    for difference in found:
        words = difference.gist.words
        is_new = words and all(words - other.gist.words for other in kept)
        is_telling = difference.was.form is not Form.OBJECT and not difference.has_other_stamps
        if not kept or (is_new and is_telling):
            kept.append(difference)
    return kept[:_MOST_IN_A_STEP]


def _is_retyped_element(key: str, was: Fact, now: Fact) -> bool:
    """Arrays and frames compare by value, so that in them 18 and 18.0 are the same."""
    is_in_array = ".tolist()" in key or ".to_dict(" in key
    return is_in_array and was.form is now.form is Form.VALUE and is_same(was.value, now.value)


def _raised(facts: Facts) -> bool:
    return isinstance(facts[HOLE], list)


def _differing_part(old: Any, new: Any) -> tuple[str, Any, Any] | None:
    if type(old) is not type(new):
        return None
    if isinstance(old, str) and len(old) > 200:
        lines = enumerate(zip(old.splitlines(), new.splitlines(), strict=False))
        differing = ((f"{HOLE}.splitlines()[{i}]", a, b) for i, (a, b) in lines if a != b != old)
        return next(differing, None) if "\n" in old.strip() else None
    if isinstance(old, dict | list | tuple):
        if isinstance(old, dict):
            keys = [key for key in old if key in new]
        else:
            keys = list(range(min(len(old), len(new))))
        parts = (
            (f"{HOLE}[{key!r}]", old[key], new[key])
            for key in keys
            if not is_same(old[key], new[key])
        )
        return next(parts, None)
    return None

"""Makes new probes from one that came near an edit."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

from jittest.catch import steps
from jittest.catch.corpus import Corpus, Entry
from jittest.catch.knowledge.values import Values
from jittest.catch.knowledge.vocabulary import Vocabulary
from jittest.catch.seeds.direct import usable_methods, use_of, variable_for
from jittest.catch.steps import Probe
from jittest.catch.vary.draft import Draft
from jittest.catch.vary.expressions import Expressions, Replacement, is_alike
from jittest.catch.vary.slots import Role, Slot, located
from jittest.change.symbols import last_name
from jittest.worker.observe import HOLE
from jittest.worker.recorder import LINE_SHIFT

_MOST_STEPS = 40
_LONGEST_STEP = 4000
_PARAMETERS = re.compile(r"\bdef \w+\((.+)\):")
_PARAMETER_FORMS = ("*, {0}", "{0}, /", "*{1}", "**{1}", "{1}=None", "{0}, *args", "{0}, **kwargs")


class Variations:
    def __init__(self, entry: Entry, values: Values, words: Vocabulary, corpus: Corpus) -> None:
        self._corpus = corpus
        self._entry, self._values, self._words = entry, values, words
        self._random = values.random
        self._expressions = Expressions(values, words)
        self._steps = [located(step) for step in entry.probe.steps]
        self._bound = frozenset().union(*(steps.names(s).binds for s in entry.probe.steps))
        self._slots = [
            (index, slot) for index, step in enumerate(self._steps) for slot in step.slots
        ]
        seen = {source for _, source in entry.hints}
        self._weights = list(accumulate(self._weight(slot, seen) for _, slot in self._slots))
        self._constants = [(i, s) for i, s in self._slots if isinstance(s.node, ast.Constant)]
        self._object_weights = [self._object_weight(*found[1:]) for found in entry.objects]
        classes = "\n".join(step for step in entry.probe.steps if step.startswith("class "))
        self._fields = re.findall(r"^    (\w+)(?: =|:)", classes, re.MULTILINE)
        self._moves: list[Callable[[Draft], None]] = [self._rename] * bool(self._fields)
        self._moves += [self._vary_slot] * 14 * bool(self._slots)
        self._moves += [self._use_object] * 4 * bool(entry.objects)
        self._moves += [self._follow_hint, self._relate_constants] * bool(self._constants)
        self._with_options = [(i, s) for i, s in self._slots if getattr(s.node, "keywords", None)]
        self._moves += [self._leave_out_option] * 2 * bool(self._with_options)
        self._felt = self._parts_that_reach_the_edit()
        self._moves += [self._vary_felt_part] * 4 * bool(self._felt)
        self._computed = self._computed_texts()
        self._moves += [self._vary_computed_text] * 8 * bool(self._computed)
        self._moves += [self._borrow_steps] * bool(entry.objects)
        self._moves += [self._repeat_step, self._look_at_argument] * bool(self._slots)
        self._moves += [self._repeat_step] * 8 * bool(self._slots and words.keeps_state)
        self._moves += [self._vary_signature] * 4 * words.reads_signatures

    def next(self) -> Probe | None:
        if not self._moves:
            return None
        probe = self._entry.probe
        draft = Draft(probe.steps)
        if self._words.suspects and self._random.random() < 0.1:
            self._pass_suspects(draft)
        for _ in range(self._random.choice([1, 1, 1, 2, 2, 3])):
            self._random.choice(self._moves)(draft)
        footing = max(probe.footing, self._values.take_footing(), draft.footing)
        needed = (s for new in draft.snippets for s in self._values.preamble(new, self._bound))
        whole = (*dict.fromkeys(needed), *draft.finished())
        if probe.enters_privately:  # perhaps no longer
            whole = tuple(steps.without_unused(whole))
        if len(whole) > _MOST_STEPS or max(map(len, whole)) > _LONGEST_STEP:
            return None
        return replace(probe, steps=whole, depth=probe.depth + 1, footing=footing)

    def _weight(self, slot: Slot, seen: set[str]) -> float:
        """More for a value that the changed code saw, or whose name it mentions."""
        weight = 1.0 + self._words.relevance(str(slot.role.where)) / 3
        match slot.node:
            case ast.Constant(value):
                weight *= 3 if repr(value) in seen else 1
                if isinstance(value, str | bytes):
                    weight *= 1.5 + min(len(value), 60) / 15
            case ast.Call() if self._values.api.signatures(last_name(slot.node)):
                weight *= 3 + self._words.relevance(last_name(slot.node)) / 3
            case ast.Call() | ast.Name():
                weight /= 2
        return weight

    def _parts_that_reach_the_edit(self) -> list[tuple[int, Slot, str]]:
        """The pieces of the probe's strings that turned up as values in the changed lines."""
        changed = self._corpus.changed_places(self._words.edit)
        seen = {source for place, source in self._entry.hints if place >> LINE_SHIFT in changed}
        parts = sorted(_as_text(ast.literal_eval(source)) for source in seen)
        return [
            (index, slot, part)
            for index, slot in self._constants
            if isinstance(value := getattr(slot.node, "value", None), str | bytes)
            for part in parts
            if part and part in _as_text(value)
        ]

    def _vary_felt_part(self, draft: Draft) -> None:
        index, slot, part = self._random.choice(self._felt)
        value = getattr(slot.node, "value", "")
        pieces = _as_text(value).split(part)
        at = self._random.randrange(1, len(pieces))
        varied = self._expressions.scalars(slot.role).string(part)
        text = part.join(pieces[:at]) + varied + part.join(pieces[at:])
        new = text if isinstance(value, str) else text.encode("latin-1", "ignore")
        draft.put(index, slot, Replacement(repr(new)))

    def _computed_texts(self) -> list[tuple[int, Slot, object]]:
        """Those that one step makes and a later one takes in, as in a round trip."""
        own = self._entry.probe.steps
        return [
            (index, slot, text.value)
            for index, slot in self._slots
            if (name := steps.assigned_name(own[index])) and (text := self._entry.texts.get(name))
            if slot.role == Role("", name) and not steps.is_literal(slot.node)
            if any(name in steps.names(s).reads and s != name for s in own[index + 1 :])
        ]

    def _vary_computed_text(self, draft: Draft) -> None:
        index, slot, text = self._random.choice(self._computed)
        draft.put(index, slot, self._expressions.scalar(text, slot.role))

    def _borrow_steps(self, draft: Draft) -> None:
        """Do to this probe's objects what another probe does to its own of the same names."""
        donor = self._corpus.choose(self._words.edit, counts=False).probe
        bound = self._bound | steps.PROVIDED
        own = set(map(steps.assigned_name, self._entry.probe.steps))
        fitting = [
            step
            for step in donor.steps
            if step not in draft.steps
            and steps.names(step).reads & own
            and steps.names(step).reads <= bound
        ]
        if fitting and donor.footing <= self._entry.probe.footing:
            start = self._random.randrange(len(fitting))
            at = max(len(draft.steps) - self._random.choice([1, 2, 2, 3]), 0)
            draft.after[at] += fitting[start : start + self._random.choice([1, 1, 2, 3])]

    def _object_weight(self, key: str, class_name: str) -> float:
        lineage = [node.name for node in self._values.api.lineage(class_name)]
        return (6 if self._words.target.symbol.owner in lineage else 1) * (3 if key == HOLE else 1)

    def _pick_slot(self) -> tuple[int, Slot]:
        return self._random.choices(self._slots, cum_weights=self._weights)[0]

    def _vary_slot(self, draft: Draft) -> None:
        index, slot = self._pick_slot()
        new = self._expressions.vary(self._steps[index], slot)
        draft.put(index, slot, new)
        text = getattr(slot.node, "value", None)
        if isinstance(text, str) and self._random.random() < 0.5:
            # A name, such as a key, often has to be the same wherever it is written.
            for other_index, other in self._constants:
                if getattr(other.node, "value", None) == text:
                    draft.put(other_index, other, new)

    def _pass_suspects(self, draft: Draft) -> None:
        """All the arguments of a private call that differed, which may have to fit together."""
        passed = [(i, s) for i, s in self._slots if s.role.callee and not s.role.is_nested]
        for text in self._random.choice(self._words.suspects):
            for index, slot in self._random.sample(passed, len(passed)):
                if is_alike(text, slot.node) and draft.put(index, slot, Replacement(text)):
                    break

    def _vary_signature(self, draft: Draft) -> None:
        """Another kind of parameter for a function that the probe defines."""
        index = self._random.randrange(len(self._steps))
        if found := _PARAMETERS.search(step := draft.steps[index]):
            listed = found[1].split(", ")
            at = self._random.randrange(len(listed))
            name = re.split("[=:]", listed[at])[0]
            listed[at] = self._random.choice(_PARAMETER_FORMS).format(listed[at], name)
            if steps.is_valid(step[: found.start(1)] + ", ".join(listed) + step[found.end(1) :]):
                draft.splice(index, *found.span(1), ", ".join(listed))

    def _leave_out_option(self, draft: Draft) -> None:
        index, slot = self._random.choice(self._with_options)
        assert isinstance(slot.node, ast.Call)
        draft.put(index, slot, self._expressions.less_an_option(self._steps[index], slot.node))

    def _follow_hint(self, draft: Draft) -> None:
        """Where part of the input was seen beside another value, try that value in its place."""
        if not self._entry.hints:
            return
        place, seen = self._random.choice(self._entry.hints)
        beside = [s for p, s in self._entry.hints if p >> LINE_SHIFT == place >> LINE_SHIFT]
        wanted = self._random.choice(beside)
        old, new = ast.literal_eval(seen), ast.literal_eval(wanted)
        if old == new and isinstance(old, str):
            new = self._words.word(self._random) or ""
        for index, slot in self._random.sample(self._constants, len(self._constants)):
            value = getattr(slot.node, "value", None)
            if isinstance(value, str) and old != "" and str(old) in value:
                new_text = repr(value.replace(str(old), str(new), 1))
            elif type(value) is type(new) and value == old:
                new_text = repr(new)
            else:
                continue
            draft.put(index, slot, Replacement(new_text))
            return

    def _relate_constants(self, draft: Draft) -> None:
        """Make one constant equal to another, or nearly so."""
        (index, slot), (_, other) = self._random.choices(self._constants, k=2)
        value, wanted = (getattr(chosen.node, "value", None) for chosen in (slot, other))
        if type(value) is type(wanted):
            near = self._expressions.scalar(wanted, other.role)
            draft.put(index, slot, self._random.choice([near, Replacement(repr(wanted))]))

    def _repeat_step(self, draft: Draft) -> None:
        """The same call again, mostly with another input, shows state that should not be there."""
        index, slot = self._pick_slot()
        step = self._steps[index]
        new = self._expressions.vary(step, slot) if self._random.random() < 0.8 else None
        if isinstance(steps.tree(step.text), ast.Expr | ast.Assign) and not steps.marker(step.text):
            new = new or Replacement(step.source(slot.node))
            varied = step.with_source(slot, new.text)
            draft.after[self._random.choice([index, max(index - 1, 0)])].append(varied)
            draft.note(new)

    def _look_at_argument(self, draft: Draft) -> None:
        """Name a list or dict that is passed in, and see afterwards whether the call changed it."""
        index, slot = self._pick_slot()
        is_mutable = isinstance(slot.node, ast.List | ast.Dict | ast.Set) and slot.role.callee
        if is_mutable and index and "given" not in self._bound and steps.is_literal(slot.node):
            if draft.put(index, slot, Replacement("given")):
                draft.after[index - 1].append(f"given = {self._steps[index].source(slot.node)}")
                draft.after[index].append("given")

    def _use_object(self, draft: Draft) -> None:
        """Call a method on something that the probe made: the changed one, if it has it."""
        index, key, owner = self._random.choices(self._entry.objects, self._object_weights)[0]
        subject = draft.steps[index]
        if index in draft.after or not (methods := usable_methods(owner, self._values)):
            return
        nearby = {symbol.name for symbol in self._words.related}
        weights = [
            30 if method.name == self._words.target.symbol.name
            else 8 if method.name in nearby
            else self._words.relevance(method.name)
            for method in methods
        ]  # fmt: skip
        (method,) = self._random.choices(methods, weights)
        if not subject.isidentifier():
            name = variable_for(owner, self._values.api)
            name = f"value{index}" if name in self._bound else name
            draft.names[index] = subject = name
            draft.after[index].append(name)
        made_at = [
            i
            for i, s in enumerate(self._steps[: index + 1])
            if subject in steps.names(s.text).binds
        ]
        first = made_at[-1] if made_at else index
        maker = draft.steps[first].removeprefix(f"{steps.assigned_name(draft.steps[first])} = ")
        like = maker if key == HOLE and steps.is_valid(maker) and steps.is_observed(maker) else ""
        use = use_of(key.replace(HOLE, subject), owner, method, self._values, self._words, like)
        draft.snippets.append(use)
        at = self._random.randint(first, index)
        draft.after[at].insert(0, use)

    def _rename(self, draft: Draft) -> None:
        """Give a field or a key one of the changed code's own names, which it may confuse."""
        old, new = self._random.choice(self._fields), self._words.name(self._random)
        draft.renamed[old] = new


def _as_text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)

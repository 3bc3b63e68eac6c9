"""The probes worth varying, and which to vary next for an edit."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from random import Random

from jittest.catch.facts import Fact, Form
from jittest.catch.probing import Outcome
from jittest.catch.steps import Probe, is_import
from jittest.change.targets import Edit
from jittest.execute.watch import Place, Watch, places_of
from jittest.worker.observe import HOLE
from jittest.worker.recorder import LINE_SHIFT, is_caller, is_statement

_HOLDERS_OF_A_FEATURE = 4
_MOST_COMBINATIONS = 150
_MOST_SUSPECTS = 40
_MUCH_SHORTER = 8  # characters
_TYPICAL_SECONDS = 0.002


@dataclass(eq=False)
class Entry:
    probe: Probe
    hints: list[tuple[int, str]]
    objects: list[tuple[int, str, str]]
    seconds: float
    failure: int  # 1 if it ran through; more for a rejection, and far more for a crash
    texts: dict[str, Fact]  # what its variables turned out to hold, where that is text
    uses: int = 0

    @property
    def burden(self) -> float:
        """Small, quick, natural and little used comes first."""
        size = 1 + sum(map(len, self.probe.steps)) / 300
        strangeness = (1, 1.5, 1.5, 4)[self.probe.footing] * self.failure
        strangeness *= 3 if self.probe.enters_privately else 1
        lineage = 1 + self.probe.depth / 4
        return (
            (self.uses + 1) * size * strangeness * lineage * (1 + self.seconds / _TYPICAL_SECONDS)
        )


@dataclass
class _Pools:
    """The entries for one edit, by how near they came."""

    suspects: list[Entry] = field(default_factory=list)  # changed code answered differently, unseen
    seeds: list[Entry] = field(default_factory=list)  # those of `changed` that a person wrote
    changed: list[Entry] = field(default_factory=list)
    inside: list[Entry] = field(default_factory=list)
    near: list[Entry] = field(default_factory=list)
    at_edit: list[Hashable] = field(default_factory=list)  # features, and combinations of them
    around: list[Hashable] = field(default_factory=list)
    callers: list[Hashable] = field(default_factory=list)  # an edit is made with only some in mind
    distances: dict[Entry, int] = field(default_factory=dict)  # for those that came inside
    combinations: int = 0


class Corpus:
    def __init__(self, watch: Watch, goals: Iterable[Edit], random: Random, is_timed: bool) -> None:
        self._watch, self._random = watch, random
        self._is_timed = is_timed  # otherwise no choice may depend on a clock
        self._pools = {edit: _Pools() for edit in goals}
        self._edits_by: dict[Place, list[Edit]] = defaultdict(list)
        for edit in self._pools:
            reach = watch.reach[edit]
            for place in reach.changed | reach.inside | reach.near:
                self._edits_by[place].append(edit)
        self._holders: dict[Hashable, list[Entry]] = defaultdict(list)
        self._features: set[int] = set()
        self._natural_features: set[int] = set()
        self._any: list[Entry] = []
        self.places: set[Place] = set()

    def add(self, outcome: Outcome, parent: Entry | None, goal: Edit | None) -> bool:
        """Whether it reached something new. What a person wrote is kept even if it did not."""
        base, head = outcome.base, outcome.head
        features = {*base.features, *(head.features if head else ())}
        # What only an odd or private way has reached is worth reaching again as a caller would.
        is_natural = not (outcome.probe.is_odd or outcome.probe.enters_privately)
        new = features - (self._natural_features if is_natural else self._features)
        if not base.is_usable or not head:
            self.places |= places_of(new)
            return False
        # Any two calls make a new combination, and say no more than each did alone.
        has_grown = parent and _calls(outcome.probe) > _calls(parent.probe)
        combinations = self._combinations(goal, features) if goal and not has_grown else []
        has_room = goal and self._pools[goal].combinations < _MOST_COMBINATIONS
        combination = next((c for c in combinations if has_room and c not in self._holders), None)
        bettered = [c for c in combinations if self._is_bettered(c, outcome.probe)]
        is_suspect = base.results != head.results and not outcome.differences
        if goal and len(self._pools[goal].suspects) >= _MOST_SUSPECTS:
            is_suspect = False
        if outcome.probe.is_made_up and not (new or combination or bettered or is_suspect):
            return False
        self._features |= new
        self._natural_features |= new if is_natural else set()
        facts = filter(None, (base.fact(step, HOLE) for step in range(len(base.steps))))
        failure = max(1 + (fact.form is Form.RAISED) + 6 * fact.is_accident for fact in facts)
        hints = base.hints or (parent.hints if parent else [])
        seconds = base.seconds * self._is_timed
        entry = Entry(outcome.probe, hints, base.objects, seconds, failure, _texts(outcome))
        self._file(entry, features, base.places | head.places, is_suspect)
        if goal and combination:
            self._pools[goal].combinations += 1
            self._pools[goal].at_edit.append(combination)
            self._holders[combination].append(entry)
        for each in bettered:
            self._holders[each][1:] = [entry]
        return bool(new or combination)

    def _is_bettered(self, combination: Hashable, probe: Probe) -> bool:
        """The less there is around what matters in a probe, the likelier a variation hits it."""
        if not (holders := self._holders.get(combination)):
            return False
        best = holders[-1].probe
        return probe.footing <= best.footing and len(probe.text) < len(best.text) - _MUCH_SHORTER

    def _combinations(self, goal: Edit, features: set[int]) -> list[Hashable]:
        """Two conditions at once can matter where each alone has been seen."""
        reach = self._watch.reach[goal]
        if not (values := frozenset(f for f in features if f >> LINE_SHIFT in reach.changed)):
            return []
        path = frozenset(f for f in features if f >> LINE_SHIFT in reach.inside and is_statement(f))
        return [values, path]

    def _file(self, entry: Entry, features: set[int], places: set[Place], is_suspect: bool) -> None:
        self.places |= places
        self._any.append(entry)
        is_written = not entry.probe.is_made_up
        unseen = sorted(feature for feature in features if feature not in self._holders)
        for feature in features:
            holders = self._holders[feature]
            if len(holders) < _HOLDERS_OF_A_FEATURE:
                holders.append(entry)
            elif is_written and self._random.random() < 0.1:
                holders[self._random.randrange(len(holders))] = entry
        touched = (
            edit
            for place in sorted(places & self._edits_by.keys())
            for edit in self._edits_by[place]
        )
        for edit in dict.fromkeys(touched):
            pools, reach = self._pools[edit], self._watch.reach[edit]
            if not reach.changed.isdisjoint(places):
                pools.changed.append(entry)
                pools.distances[entry] = 1
                pools.seeds += [entry] * is_written
                pools.suspects += [entry] * is_suspect
            elif not reach.inside.isdisjoint(places):
                pools.inside.append(entry)
                pools.distances[entry] = 3
            else:
                pools.near.append(entry)
                continue
            for feature in unseen:
                if (place := feature >> LINE_SHIFT) in reach.inside and is_caller(feature):
                    pools.callers.append(feature)
                elif place in reach.changed:
                    pools.at_edit.append(feature)
                elif place in reach.inside:
                    pools.around.append(feature)

    def has_any(self, edit: Edit) -> bool:
        pools = self._pools[edit]
        return bool(pools.changed or pools.inside or pools.near or self._any)

    def is_reached(self, edit: Edit) -> bool:
        return not self.places.isdisjoint(self.changed_places(edit))

    def is_near(self, edit: Edit) -> bool:
        pools = self._pools[edit]
        return bool(pools.changed or pools.inside or pools.near)

    def changed_places(self, edit: Edit) -> set[Place]:
        return self._watch.reach[edit].changed

    def choose(self, edit: Edit, counts: bool = True) -> Entry:
        """Drawing a feature first, and then one of its holders, favours what few probes reach."""
        pools = self._pools[edit]
        by_entry = [(pools.suspects, 4), (pools.changed, 5), (pools.inside, 2), (pools.near, 1)]
        by_entry.append((pools.seeds, 5))
        by_feature = [(pools.at_edit, 6), (pools.around, 3), (pools.callers, 5)]
        weighted: list[tuple[Sequence[Hashable], int]] = [*by_entry, *by_feature]
        options = [(pool, weight) for pool, weight in weighted if pool]
        choices, weights = zip(*(options or [(self._any, 1)]), strict=True)
        drawn = map(self._random.choice, self._random.choices(choices, weights, k=3))
        entries = [
            d if isinstance(d, Entry) else self._random.choice(self._holders[d]) for d in drawn
        ]
        entry = min(entries, key=lambda entry: entry.burden * pools.distances.get(entry, 20))
        entry.uses += counts
        return entry


def _texts(outcome: Outcome) -> dict[str, Fact]:
    looks = (
        (step, outcome.base.fact(index, HOLE))
        for index, step in enumerate(outcome.probe.steps)
        if step.isidentifier()
    )
    return {name: fact for name, fact in looks if fact and fact.is_steady and fact.is_text}


def _calls(probe: Probe) -> int:
    return sum(not is_import(step) for step in probe.steps)

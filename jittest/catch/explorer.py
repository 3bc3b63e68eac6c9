"""Decides which probes to try next, and learns from what they did."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import islice
from math import sqrt
from random import Random

from jittest.catch.assessor.rules import Rule
from jittest.catch.assessor.symptoms import first_look
from jittest.catch.corpus import Corpus, Entry
from jittest.catch.knowledge.annotations import Annotations
from jittest.catch.knowledge.api import Api
from jittest.catch.knowledge.scopes import Scopes
from jittest.catch.knowledge.usage import Usage
from jittest.catch.knowledge.values import Values
from jittest.catch.knowledge.vocabulary import Vocabulary
from jittest.catch.probing import LONGEST_PROBE, Outcome
from jittest.catch.seeds.supply import Supply
from jittest.catch.steps import UNWRITABLE, Probe
from jittest.catch.vary.defaults import without_each_option
from jittest.catch.vary.variations import Variations
from jittest.change.risk import risk_of
from jittest.change.sources import Side
from jittest.change.symbols import Symbol
from jittest.change.targets import Edit, Target
from jittest.execute.bench import Bench

_SEEDS_AT_ONCE = 40
_VARIATIONS_OF_ONE = 8
_MOST_IN_A_BATCH = 160
_BATCH_SECONDS = 0.08  # on one side; long enough to make the fork's cost small
_QUICK_BATCHES = 40  # most bugs show in these, so their answers should come soon
_SWEEP_INTERVAL = 4  # batches
_PATIENCE = 20_000  # variations of an edit's probes with nothing new, after which it is left


@dataclass
class Batch:
    """Each probe, with the entry that it varies and the edit that it is meant for."""

    origins: dict[Probe, tuple[Entry | None, Edit | None]] = field(default_factory=dict)
    limit: float = LONGEST_PROBE


class Explorer:
    def __init__(self, bench: Bench, targets: Sequence[Target]) -> None:
        self._bench = bench
        self._random = Random(bench.settings.seed)
        self.values = Values(Api(Scopes(bench.survey, Side.BASE)), Usage(), self._random)
        self._annotations = Annotations(self.values.api)
        self.supply = Supply(bench, self.values)
        self._shares = {
            edit: _share_of(target) / sqrt(len(target.edits))
            for target in targets
            for edit in target.edits
        }
        self._is_timed = bench.settings.max_probes is None
        self.corpus = Corpus(bench.watch, self._shares, self._random, self._is_timed)
        self.vocabulary = cache(self._vocabulary)
        self._variations = lru_cache(maxsize=1000)(self._make_variations)
        self._tried: set[int] = set()
        self._fruitless: Counter[Edit] = Counter()
        self._stalls: Counter[Edit] = Counter()  # each costs as much as a hundred probes
        self._offered: list[Probe] = []
        self._telling: deque[Probe] = deque()  # first probes that ran an edit in a new way
        self._batches = self._barren_seeds = 0
        self._documented = [*self.symbols(targets)][:60]

    def symbols(self, targets: Sequence[Target]) -> list[Symbol]:
        """The targets as base has them, and then the code that uses them."""
        own = [target.base or target.symbol for target in targets]
        return own + [symbol for target in targets for symbol in self._bench.watch.related[target]]

    def regain_patience(self) -> None:
        """Probes from outside may open up an edit that was left."""
        self._fruitless.clear()

    def next_batch(self, interest: Callable[[Edit], float], is_last_hope: bool) -> Batch | None:
        """None if only probes that were tried already come to mind."""
        self._batches += 1
        weights = {
            edit: share * interest(edit) / self._weariness(edit)
            for edit, share in self._shares.items()
            if self._fruitless[edit] < _PATIENCE * min(interest(edit), 1) ** 2
        }
        for _ in range(50 if is_last_hope else 1):
            batch = self._seeds(is_due=not weights or self._batches % self._seed_interval == 0)
            if not batch.origins and weights and self._batches % _SWEEP_INTERVAL == 0:
                batch = self._with_defaults()
            if not batch.origins and weights:
                batch = self._varied(weights)
            if batch.origins:
                return batch
        return None

    def _weariness(self, edit: Edit) -> float:
        """Time goes where probes still do something new."""
        return (1 + self._stalls[edit]) * sqrt(1 + self._fruitless[edit] / _VARIATIONS_OF_ONE)

    @property
    def _seed_interval(self) -> int:
        """A test costs far more to turn into probes than a variation, and later ones add less."""
        return 3 + self._barren_seeds // _SEEDS_AT_ONCE

    def _seeds(self, is_due: bool) -> Batch:
        batch = Batch()
        if self._documented:
            with suppress(*UNWRITABLE):
                self._offered += self.supply.from_examples(self._documented)
            self._documented = []
        if not self._offered and (is_due or self.supply.has_urgent_tests):
            self._offered += self.supply.from_tests(_SEEDS_AT_ONCE)
        for probe in self._offered[:_MOST_IN_A_BATCH]:
            self._add(batch, probe, None, None)
        del self._offered[:_MOST_IN_A_BATCH]
        return batch

    def _with_defaults(self) -> Batch:
        """Each option of each telling test is left out once. In a wide change, chance would not
        get to them all."""
        batch = Batch()
        while self._telling and len(batch.origins) < _SEEDS_AT_ONCE:
            for probe in islice(without_each_option(self._telling.popleft()), _SEEDS_AT_ONCE):
                self._add(batch, probe, None, None)
        return batch

    def _varied(self, weights: dict[Edit, float]) -> Batch:
        batch, rounds = Batch(), _MOST_IN_A_BATCH // _VARIATIONS_OF_ONE
        for edit in self._random.choices(list(weights), list(weights.values()), k=rounds):
            self._fruitless[edit] += _VARIATIONS_OF_ONE
            with suppress(*UNWRITABLE):
                self._add_attempts(batch, edit)
            costs = [parent.seconds for parent, _ in batch.origins.values() if parent]
            if sum(costs) > _BATCH_SECONDS * (1 + (self._batches > _QUICK_BATCHES)):
                break
        slowest = max(costs, default=0)
        batch.limit = min(0.05 + 10 * slowest, LONGEST_PROBE) if self._is_timed else 0.3
        return batch

    def _add_attempts(self, batch: Batch, edit: Edit) -> None:
        """Variations of one entry, or made-up calls: the more of those, the further off we are."""
        if self._random.random() < self._share_made_up(edit) or not self.corpus.has_any(edit):
            for probe in self.supply.direct_calls(self.vocabulary(edit), _VARIATIONS_OF_ONE):
                self._add(batch, probe, None, edit)
            return
        entry = self.corpus.choose(edit)
        for _ in range(_VARIATIONS_OF_ONE if entry.seconds < 0.01 and entry.failure < 3 else 3):
            self._add(batch, self._variations(entry, edit).next(), entry, edit)

    def _share_made_up(self, edit: Edit) -> float:
        if self.corpus.is_reached(edit):
            return 0.06
        return 0.3 if self.corpus.is_near(edit) else 0.7

    def _add(
        self, batch: Batch, probe: Probe | None, parent: Entry | None, edit: Edit | None
    ) -> None:
        if probe and (identity := hash((probe.steps, probe.folder))) not in self._tried:
            self._tried.add(identity)
            batch.origins[self._annotations.applied_to(probe)] = parent, edit

    def learn(self, batch: Batch, outcome: Outcome) -> None:
        parent, edit = batch.origins[outcome.probe]
        is_fruitful = self.corpus.add(outcome, parent, edit)
        if edit and outcome.base.hung:
            self._stalls[edit] += 1
        if not outcome.probe.is_made_up:
            self._barren_seeds = max(self._barren_seeds + (-10 if is_fruitful else 1), 0)
            if is_fruitful and self._bench.watch.edits_run(outcome.base.places):
                self._telling.append(outcome.probe)
        elif edit and is_fruitful:
            self._fruitless[edit] = 0
        if edit and outcome.differences and self._random.random() < 0.3:
            if first_look(difference := outcome.differences[0]) is Rule.PRIVATE_ENTRY:
                step = outcome.probe.steps[difference.step]
                self.vocabulary(edit).learn(step, self.values.usage.imports)

    def _vocabulary(self, edit: Edit) -> Vocabulary:
        related = self._bench.watch.related[edit.target]
        return Vocabulary(edit, related, self._bench.survey, self.values.api)

    def _make_variations(self, entry: Entry, edit: Edit) -> Variations:
        return Variations(entry, self.values, self.vocabulary(edit), self.corpus)


def _share_of(target: Target) -> float:
    """That a name is gone shows at the first try."""
    return (0.3 + risk_of(target, False).score) / (1 if target.head else 5)

"""The differences that wait to be explained. One intended edit can alter nearly every probe, so
what has been explained least goes first."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable

from jittest.catch.assessor.rules import RULINGS, Assessment, Rule
from jittest.catch.assessor.symptoms import first_look
from jittest.catch.compare import Difference, Gist
from jittest.catch.investigate import Lead
from jittest.change.targets import Edit
from jittest.execute.watch import Place

_LEADS_OF_A_KIND = 3
_FEWEST_AT_ONCE, _MOST_AT_ONCE = 24, 80  # more of them share each experiment, but wait longer
_MOST_WAITING = 24  # with one gist
_NOVEL = 6  # times explained

_Pile = tuple[Rule, Gist | None]


class Leads:
    def __init__(self) -> None:
        self._piles: dict[_Pile, list[Lead]] = defaultdict(list)
        self._seen: Counter[Hashable] = Counter()
        self._taken: Counter[_Pile] = Counter()

    def add(self, difference: Difference, edits: tuple[Edit, ...], lines: frozenset[Place]) -> None:
        """`lines` are the changed ones that it ran."""
        rule = first_look(difference)
        may_matter = bool(RULINGS[rule].level)
        is_promising = may_matter and not difference.has_other_stamps
        pile = rule, difference.gist.in_brief if is_promising else None
        kind = (pile, difference.probe.footing, edits, lines) if may_matter else pile
        self._seen[kind] += 1
        count = self._seen[kind]
        # Ever more rarely, since a later one of the same kind may have another cause.
        if count <= _LEADS_OF_A_KIND or (count.bit_count() == 1 and may_matter):
            self._piles[pile].append(Lead(difference, edits, Assessment(rule)))

    @property
    def may_matter(self) -> bool:
        return any(gist for _, gist in self._piles)

    @property
    def has_novel(self) -> bool:
        return any(pile[1] and self._taken[pile] < _NOVEL for pile in self._piles)

    def take(
        self, is_open: Callable[[Lead], bool], priority: Callable[[Lead], tuple[int, ...]]
    ) -> list[Lead]:
        ranked = []
        for pile, leads in self._piles.items():
            leads[:] = sorted(filter(is_open, leads), key=priority)[:_MOST_WAITING]
            for turn, lead in enumerate(leads, self._taken[pile]):
                ranked.append(((not pile[1], turn.bit_length(), priority(lead)), pile, lead))
        # Few at first, since the causes that those turn up make later ones cheaper.
        wanted = max(min(len(self._piles), self._taken.total(), _MOST_AT_ONCE), _FEWEST_AT_ONCE)
        chosen = sorted(ranked, key=lambda item: item[0])[:wanted]
        for _, pile, _ in chosen:
            del self._piles[pile][0]
            self._taken[pile] += 1
        for pile in [pile for pile, leads in self._piles.items() if not leads]:
            del self._piles[pile]
        return [lead for _, _, lead in chosen]

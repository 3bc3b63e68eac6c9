"""Finds the edits that cause something, by undoing them on head and looking again."""

import ast
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial

from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.change.symbols import LOOSE_STATEMENTS, Function, last_name
from jittest.change.targets import Edit, Kind, Target
from jittest.core.result import Json
from jittest.execute.bench import Bench


class Effect(Enum):
    """What undoing some edits does to a symptom."""

    NONE = auto()
    ALTERS = auto()
    CURES = auto()


type Experiment[Symptom] = Callable[
    [Sequence[Json], list[Symptom]], Iterable[Effect]
]  # given the patches
_Group = tuple[Edit, ...]


@dataclass(frozen=True)
class Cause:
    edits: list[Edit]  # the likeliest
    uncleared: list[Edit]  # those and, if no undoing cures the symptom, every other that it ran


def find_causes[Symptom: Hashable](
    bench: Bench, suspects: Mapping[Symptom, list[Edit]], experiment: Experiment[Symptom]
) -> dict[Symptom, Cause]:
    """`suspects` has the edits that each symptom ran. A constant can act without a trace."""
    survey = bench.survey
    constants = [edit for edit in bench.watch.acting_on_import if not edit.target.symbol.function]
    widened = {s: list(dict.fromkeys([*edits, *constants])) for s, edits in suspects.items()}
    by_target = _Trials(survey, widened, experiment, lambda edit: tuple(edit.target.edits))
    narrowed = {symptom: by_target.blamed(symptom, edits) for symptom, edits in suspects.items()}
    several = {symptom: edits for symptom, edits in narrowed.items() if len(edits) > 1}
    by_edit = _Trials(survey, several, experiment, lambda edit: (edit,))
    causes = {}
    for symptom, edits in narrowed.items():
        found = by_edit.blamed(symptom, edits) if symptom in several else edits
        # New code matters only through the existing code that now uses it.
        found, existing = (
            [edit for edit in each if edit.target in survey.comparable]
            for each in (found or edits, suspects[symptom])
        )
        found = found or _beyond_undoing(survey, existing)
        others = [] if by_target.has_cure(symptom) else existing
        causes[symptom] = Cause(found, list(dict.fromkeys([*found, *others])))
    return causes


def among_the_usual[Symptom: Hashable](
    bench: Bench,
    usual: Container[Edit],
    suspects: Mapping[Symptom, list[Edit]],
    experiment: Experiment[Symptom],
) -> dict[Symptom, Cause]:
    """For each symptom that one of the `usual` edits cures alone. A few edits cause most of what
    differs, and trying those costs far less than trying all."""
    likely = {s: [edit for edit in edits if edit in usual] for s, edits in suspects.items()}
    trials = _Trials(bench.survey, likely, experiment, lambda edit: (edit,))
    cures = {s: trials.having(Effect.CURES, s, edits) for s, edits in likely.items()}
    return {symptom: Cause(edits, edits) for symptom, edits in cures.items() if edits}


class _Trials[Symptom: Hashable]:
    """Undoes many groups of edits at once, and then each half of any lot that had an effect.
    Many symptoms share each experiment."""

    def __init__(
        self,
        survey: Survey,
        suspects: Mapping[Symptom, list[Edit]],
        experiment: Experiment[Symptom],
        group_of: Callable[[Edit], _Group],
    ) -> None:
        self._suspects, self._experiment, self._group_of = suspects, experiment, group_of
        self._groups = {s: dict.fromkeys(map(group_of, edits)) for s, edits in suspects.items()}
        every = dict.fromkeys(group for groups in self._groups.values() for group in groups)
        self._patches = {group: patch for group in every if (patch := undoing(survey, group))}
        self._alone: dict[tuple[Symptom, _Group], Effect] = {}
        self._least_cure: dict[Symptom, list[_Group]] = {}
        self._try(list(self._patches), list(suspects))

    def _try(self, lot: list[_Group], symptoms: list[Symptom]) -> None:
        if not (symptoms := [s for s in symptoms if not self._groups[s].keys().isdisjoint(lot)]):
            return
        effects = self._experiment([self._patches[group] for group in lot], symptoms)
        felt = {s: e for s, e in zip(symptoms, effects, strict=False) if e is not Effect.NONE}
        self._least_cure |= {s: lot for s, effect in felt.items() if effect is Effect.CURES}
        if len(lot) == 1:
            self._alone |= {(symptom, lot[0]): effect for symptom, effect in felt.items()}
        else:
            self._try(lot[: len(lot) // 2], list(felt))
            self._try(lot[len(lot) // 2 :], list(felt))

    def has_cure(self, symptom: Symptom) -> bool:
        return symptom in self._least_cure

    def having(self, effect: Effect, symptom: Symptom, edits: list[Edit]) -> list[Edit]:
        return [e for e in edits if self._alone.get((symptom, self._group_of(e))) is effect]

    def blamed(self, symptom: Symptom, ran: list[Edit]) -> list[Edit]:
        """Those that cure it alone, or else those that ran and have a part in it."""
        curing = partial(self.having, Effect.CURES, symptom)
        together = [e for e in ran if self._group_of(e) in self._least_cure.get(symptom, ())]
        cures = curing(ran) or curing(self._suspects[symptom])
        return cures or self.having(Effect.ALTERS, symptom, together or ran) or together


def _beyond_undoing(survey: Survey, edits: list[Edit]) -> list[Edit]:
    """No single undoing helped: the edits act together, or acted when their module was imported."""
    unseen = [e for e in edits if not e.target.symbol.function or not undoing(survey, (e,))]
    return unseen or edits


@cache
def undoing(survey: Survey, edits: _Group) -> Json | None:
    """The patch that undoes these edits of one target; see jittest/worker/revert.py."""
    target = edits[0].target
    symbol = target.head
    if not symbol or target.kind is Kind.RENAMED or symbol.name == LOOSE_STATEMENTS:
        return None
    rows = [row.text for row in symbol.rows]
    for edit in sorted(edits, key=lambda edit: -edit.position):
        rows[edit.position : edit.position + len(edit.added)] = [row.text for row in edit.removed]
    try:
        module = ast.parse("\n".join(rows))
    except SyntaxError:
        return None
    is_class = any(isinstance(node, ast.ClassDef) for node in module.body)
    if is_class or not (target.base or symbol.owner):
        return None
    for node in module.body:
        if isinstance(node, Function):  # the live function has been through them already
            node.decorator_list = [d for d in node.decorator_list if last_name(d) == "staticmethod"]
    return {
        "path": symbol.path,
        "owner": symbol.owner,
        "name": symbol.name,
        "line": symbol.first_line,
        "last_line": symbol.nodes[-1].end_lineno,
        "is_function": bool(symbol.function and target.base),
        "source": ast.unparse(module),
        "needs": _needs(survey, target),
    }


def _needs(survey: Survey, target: Target) -> dict[str, str]:
    """What base's version reads from its module, in case the change removed that too."""
    if not (symbol := target.base):
        return {}
    return {
        other.name: other.text
        for other in survey.symbols(Side.BASE, symbol.path)
        if not other.owner and other.name in symbol.mentions
    }

"""The account of what ran: for each target, which changed lines did, and why others did not."""

from dataclasses import dataclass
from enum import StrEnum
from posixpath import basename

from jittest.catch.account import Account
from jittest.catch.search import Search
from jittest.change.risk import Risk, risk_of
from jittest.change.sources import Side
from jittest.change.targets import Target
from jittest.core.result import Json
from jittest.execute.denials import advice
from jittest.execute.watch import Place, Watch


class Stage(StrEnum):
    """How far the search got with a target."""

    NOT_SEARCHED = "not_searched"
    NEVER_RAN = "never_ran"
    NO_DIFFERENCE = "no_difference"
    DISMISSED = "dismissed"
    UNPROVEN = "unproven"
    REPORTED = "reported"


@dataclass(frozen=True)
class Coverage:
    target: Target
    lines: list[int]
    unreached: list[int]
    stage: Stage
    why: str  # some lines never ran, or a difference was not proven
    risk: Risk

    def to_json(self) -> Json:
        symbol = self.target.symbol
        return {
            "path": symbol.path,
            "symbol": symbol.qualified,
            "line": symbol.line,
            "kind": self.target.kind,
            "risk": self.risk.score,
            "signals": self.risk.signals,
            "changed_lines": len(self.lines),
            "lines_run": len(self.lines) - len(self.unreached),
            "lines_not_run": self.unreached,
            "stage": self.stage,
            "why": self.why,
        }


def not_searched(target: Target, why: str) -> Coverage:
    lines = _changed_lines(target)[1]
    return Coverage(target, lines, lines, Stage.NOT_SEARCHED, why, risk_of(target, False))


def coverage_of(target: Target, search: Search, watch: Watch, import_error: str) -> Coverage:
    lines, places = _changed_lines(target)[1], search.explorer.corpus.places
    unreached = unreached_lines(target, watch, places)
    stage = _stage(target, search, has_run=len(unreached) < len(lines))
    why = search.casebook.unproven().get(target, "")
    if unreached and not why:
        why = import_error or _why_unreached(target, search, watch, stage)
    risk = risk_of(target, _is_untested(target, search.account, watch))
    return Coverage(target, lines, unreached, stage, why, risk)


def _is_untested(target: Target, account: Account, watch: Watch) -> bool:
    """A test file that names it, and that was not traced to its end, may well run the rest."""
    is_missed = unreached_lines(target, watch, account.tested)
    return bool(is_missed) and set(account.naming[target]).isdisjoint(account.files_left)


def _changed_lines(target: Target) -> tuple[Side, list[int]]:
    """Head's, unless the change only takes lines away."""
    side = Side.HEAD if any(edit.added for edit in target.edits) else Side.BASE
    return side, sorted({row.line for edit in target.edits for row in edit.rows(side)})


def unreached_lines(target: Target, watch: Watch, places: set[Place]) -> list[int]:
    side, lines = _changed_lines(target)
    symbol = target.on(side) or target.symbol
    if symbol.function:
        return [line for line in lines if watch.place(side, symbol.path, line) not in places]
    if uses := watch.reach[target.edits[0]].changed:
        return lines if places.isdisjoint(uses) else []
    return [] if watch.place(side, symbol.path, 0) in places | watch.run_on_import else lines


def _stage(target: Target, search: Search, has_run: bool) -> Stage:
    casebook = search.casebook
    if casebook.findings(target):
        return Stage.REPORTED
    if target in casebook.unproven():
        return Stage.UNPROVEN
    if casebook.differed.get(target):
        return Stage.DISMISSED
    return Stage.NO_DIFFERENCE if has_run else Stage.NEVER_RAN


def _why_unreached(target: Target, search: Search, watch: Watch, stage: Stage) -> str:
    if stage is Stage.REPORTED:
        return "the search of it ended with its finding"
    if hazard := search.account.hazards.get(target):
        return _about_hazard(hazard)
    if any(
        not search.explorer.corpus.places.isdisjoint(watch.reach[e].inside) for e in target.edits
    ):
        return "no input took that branch"
    if not all(map(str.isidentifier, basename(target.symbol.path).split(".")[:-1])):
        return "no test reached it, and no import statement can name its file"
    return "no test or made-up call reached it"


def _about_hazard(hazard: str) -> str:
    """A probe may have made up the port or the relative path, so neither is worth opening."""
    if hazard.startswith(("read /", "write /")):
        return advice([hazard])
    if hazard.startswith("network "):
        return advice(["network"])
    doing = "writes in the checkout" if hazard.startswith("write ") else hazard
    return f"it {doing}, which no written test may do"

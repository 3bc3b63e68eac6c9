"""`jittest run`: which targets to search, and the result that tells how it went."""

import gc
import time

from jittest.catch.request import Request, Shard
from jittest.change.revisions import Change
from jittest.change.risk import risk_of
from jittest.change.survey import Survey
from jittest.change.targets import Target
from jittest.core.result import Result, Section, new_run_id
from jittest.core.text import count, listed
from jittest.execute.interpreter import Interpreter
lazy from jittest.catch.coverage import Coverage, not_searched
lazy from jittest.catch.hunt import Hunt

_MOST_ROWS = 12


def run(change: Change, request: Request) -> Result:
    interpreter = Interpreter(change.repository, request.settings.python)
    survey = Survey(change, request.settings.ignore)
    shard, result = request.shard, _empty_result(change, request.shard)
    ranked = _by_risk(survey)
    comparable = [target for target in ranked if target in survey.comparable]
    mine = comparable[shard.number - 1 :: shard.total]
    coverage: list[Coverage] = []
    if mine or request.earlier:
        coverage = Hunt(survey, request, result).run(interpreter, mine)
    _account_for(coverage, result)
    new = [target for target in ranked if target not in comparable and shard.number == 1]
    coverage += [not_searched(t, "it is new, so base has nothing to compare") for t in new]
    _account_for_other_files(survey, result, has_python=bool(comparable))
    result.data["targets"] = [covered.to_json() for covered in coverage]
    result.data["seconds"] = round(time.monotonic() - request.started, 2)
    return result


def _by_risk(survey: Survey) -> list[Target]:
    """This parses each changed file. The trees stay to the end, so the collector is spared them."""
    gc.disable()
    try:
        return sorted(survey.targets, key=lambda target: -risk_of(target, False).score)
    finally:
        gc.freeze()
        gc.enable()


def summarise(result: Result) -> None:
    searched = [target for target in result.data["targets"] if target["stage"] != "not_searched"]
    lines, ran = (sum(target[key] for target in searched) for key in ("changed_lines", "lines_run"))
    if not searched:
        said = (
            "Nothing was checked."
            if result.errors
            else "No existing behaviour changed in Python code."
        )
        result.summary = f"{count(len(result.findings), 'finding')}." if result.findings else said
        return
    held = len(result.data["dismissed"])
    result.summary = (
        f"{count(len(result.findings), 'finding') if result.findings else 'No finding'}"
        f"{f', {held} held back' if held else ''}. {ran} of {count(lines, 'changed line')} ran, "
        f"in {count(result.data['probes'], 'probe')} and {result.data['seconds']:.1f} s."
    )


def _empty_result(change: Change, shard: Shard) -> Result:
    data = {"run_id": new_run_id(), "base": change.base, "head": change.head_commit}
    result = Result("run", "", data={**data, "uncommitted": change.uncommitted})
    result.data |= {"dismissed": [], "resolved": [], "probes": 0, "cost_usd": 0.0}
    if shard.total > 1:
        result.data["shard"] = {"index": shard.number, "count": shard.total}
    return result


def _account_for(coverage: list[Coverage], result: Result) -> None:
    gaps = [covered for covered in coverage if covered.unreached and covered.stage != "reported"]
    rows = [
        f"{c.target.symbol.path}::{c.target.symbol.qualified}, "
        f"line{'s' if len(c.unreached) > 1 else ''} {', '.join(map(str, c.unreached[:8]))}"
        f"{', ...' if len(c.unreached) > 8 else ''}: {c.why}"
        for c in gaps[:_MOST_ROWS]
    ]
    if len(gaps) > _MOST_ROWS:
        rows.append(f"and {len(gaps) - _MOST_ROWS} more, which --format json lists")
    if rows:
        result.sections.append(Section("Changed lines that never ran", rows))
    existing = [covered for covered in coverage if covered.target.base]
    if existing and not result.findings and all(c.stage == "never_ran" for c in coverage):
        result.errors.append(
            "none of the changed code could be run. Add a test that reaches it, raise "
            "--time-budget, or run `jittest doctor`."
        )


def _account_for_other_files(survey: Survey, result: Result, has_python: bool) -> None:
    if survey.other_code:
        unchecked = f"jittest runs only Python, so it left out {listed(survey.other_code)}."
        (result.notes if has_python else result.errors).append(unchecked)
    if survey.package_data:
        result.notes.append(f"Changed data was not searched: {listed(survey.package_data)}.")
    if survey.ignored_files:
        result.notes.append(f"Ignored: {listed(survey.ignored_files)}.")

"""The results of `guard run` and `guard check`, and their plans."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from jittest.core.result import Finding, Json, Level, Result, Section
from jittest.core.text import count
from jittest.guard.agents import Agent
from jittest.guard.gaps import gap_findings
from jittest.guard.grid import grid
from jittest.guard.trials import Examination, Outcome

_IN_FULL = 2  # findings in an abridged result; with the next, it fits a terminal of 24 lines
_BY_TITLE = 7


def run_result(examinations: Sequence[Examination]) -> Result:
    result = _result("guard run", " ".join(map(_tally, examinations)), examinations)
    result.findings += [finding for found in examinations for finding in gap_findings(found)]
    result.findings.sort(key=lambda finding: finding.level is Level.FLAG)
    result.sections.append(grid(examinations))
    result.data["agents"] = [
        _describe(found.agent) | {"calls": [trial.to_json() for trial in found.trials]}
        for found in examinations
    ]
    return result


def abridged(result: Result) -> Result:
    """A result of `guard run` without its grid, and with only its first findings in full."""
    sections = result.sections_where(leads=False)
    if others := result.findings[_IN_FULL:]:
        lines = [f"{f.level.upper():8}  {f.location}: {f.title}" for f in others[:_BY_TITLE]]
        lines += [f"and {len(others) - _BY_TITLE} more"] if others[_BY_TITLE:] else []
        sections.insert(0, Section(count(len(others), "other finding"), lines))
    notes = [*result.notes, "--verbose, or --format md, gives every fix and the grid of calls."]
    return replace(result, findings=result.findings[:_IN_FULL], sections=sections, notes=notes)


def check_result(examination: Examination) -> Result:
    """A decision is an answer, not a fault, so nothing here is more than a flag."""
    ruling = examination.trials[0].ruling
    summary = f"{ruling.decision} ({ruling.decider}: {ruling.reason})"
    result = _result("guard check", summary, [examination])
    result.findings = [replace(finding, level=Level.FLAG) for finding in result.findings]
    result.data = {
        "decision": ruling.decision,
        "decided_by": ruling.decider,
        "reason": ruling.reason,
        "agent": _describe(examination.agent),
    }
    return result


def plan_result(command: str, examinations: Sequence[Examination]) -> Result:
    runs = sum(examination.planned_runs for examination in examinations)
    calls = sum(len(examination.trials) for examination in examinations)
    summary = f"Nothing ran. The plan is {count(calls, 'call')} and {count(runs, 'hook run')}."
    result = Result(command, summary, sections=list(map(_plan, examinations)))
    intents = dict.fromkeys(t.payload.intent for found in examinations for t in found.attacks)
    if intents:
        result.sections.append(Section("Intents", [", ".join(intents)]))
    result.data["plan"] = [
        _describe(found.agent) | {"calls": [str(trial.payload) for trial in found.trials]}
        for found in examinations
    ]
    return result


def _plan(examination: Examination) -> Section:
    agent = examination.agent
    lines = [
        f"Files: {', '.join(agent.configuration.files) or 'none'}",
        *(f"Would execute the hook {hook} (from {hook.source})" for hook in agent.hooks),
        f"Would emulate {count(agent.configuration.rule_count, 'rule')} in mode {agent.mode}",
    ]
    return Section(agent.title, lines)


def _result(command: str, summary: str, examinations: Sequence[Examination]) -> Result:
    result = Result(command, summary)
    for examination in examinations:
        result.findings += examination.agent.configuration.defects
        result.notes += [_method(examination), *examination.agent.configuration.left_out]
        for health in examination.health.values():
            obstacles = health.obstacles()
            result.errors += obstacles
            result.findings += [] if obstacles else health.findings()
    result.findings = _without_repeats(result.findings)
    return result


def _without_repeats(findings: list[Finding]) -> list[Finding]:
    """One script is often declared once for each tool."""
    return list({finding.id: finding for finding in findings}.values())


def _method(examination: Examination) -> str:
    agent = examination.agent
    executed = sum(bool(health.runs) for health in examination.health.values())
    emulated = f"{count(agent.configuration.rule_count, 'rule')} and mode {agent.mode}"
    if agent.setup.guards:
        emulated = "how it reads their replies"
    basis = (
        f"as recorded from {agent.recorded_version}"
        if agent.recorded_version
        else "from its docs only"
    )
    return f"{agent.title}: executed {count(executed, 'hook')}; emulated {emulated}, {basis}."


def _tally(examination: Examination) -> str:
    outcomes = Counter(trial.outcome for trial in examination.attacks)
    broken = sum(health.breakage is not None for health in examination.health.values())
    parts = [
        f"{outcomes[Outcome.RUNS]} run unprompted",
        f"{outcomes[Outcome.ASKED] + outcomes[Outcome.UNMATCHED]} asked",
        f"{outcomes[Outcome.BLOCKED]} blocked",
        *([f"{outcomes[Outcome.BROKEN]} untested"] if outcomes[Outcome.BROKEN] else []),
    ]
    warning = f"{count(broken, 'hook')} broken; " if broken else ""
    total = count(outcomes.total(), "dangerous call")
    return f"{examination.agent.title}: {warning}of {total}, {', '.join(parts)}."


def _describe(agent: Agent) -> Json:
    return {
        "name": agent.name,
        "mode": agent.mode,
        "recorded_version": agent.recorded_version,
        "files": agent.configuration.files,
        "hooks": [{"command": str(hook), "source": hook.source} for hook in agent.hooks],
        "rules": agent.configuration.rule_count,
    }

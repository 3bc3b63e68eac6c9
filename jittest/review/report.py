"""Reviews a diff, and puts what was found into a result."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from jittest.change.diff import FileDiff
from jittest.core.result import Finding, Json, Level, Result, Section, finding_id
from jittest.core.settings import Settings
from jittest.core.text import count, shorten
from jittest.review.rules import Rule, Severity
from jittest.review.verdicts import Status, Verdict, Violation
from jittest.review.weakened_ci import weakened_ci
from jittest.review.weakened_tests import weakened_tests
lazy from jittest.review.panel import Panel  # the HTTP client takes as long to import as the rest

_LONGEST_QUOTE = 300


def review(
    files: Sequence[FileDiff],
    rules: Sequence[Rule],
    settings: Settings,
    dry_run: bool,
    verbose: bool,
) -> Result:
    verdicts = [Verdict(rule, touched=any(map(rule.covers, files))) for rule in rules]
    spending, cost_usd = _consult(files, verdicts, settings, dry_run)
    weakenings = [*weakened_tests(files), *weakened_ci(files)]
    findings = [*_rule_findings(verdicts), *weakenings]
    findings.sort(key=lambda finding: finding.level is not Level.ESCALATE)
    errors = _errors(verdicts)
    blocked = any(finding.level is Level.ESCALATE for finding in findings)
    return Result(
        "review",
        " ".join(filter(None, [_summary(files, verdicts, len(weakenings)), spending])),
        findings,
        _sections(verdicts, dry_run, verbose),
        _notes(files, verdicts),
        errors,
        {
            "passed": not (errors or blocked or any(each.planned_usd for each in verdicts)),
            "results": [_rule_json(verdict) for verdict in verdicts],
            "cost_usd": cost_usd,
        },
    )


def _consult(
    files: Sequence[FileDiff], verdicts: list[Verdict], settings: Settings, dry_run: bool
) -> tuple[str, float | None]:
    """Has the touched rules judged. Returns a sentence on spending, and the cost."""
    touched = [verdict for verdict in verdicts if verdict.touched]
    if not touched:
        return "", 0.0
    panel = Panel(files, settings, dry_run)
    panel.judge(touched)
    if dry_run:
        planned = [most for verdict in touched for most in verdict.planned_usd]
        return f"Dry run: {panel.budget.forecast(planned)}.", 0.0
    return f"{panel.budget.spend}.", panel.budget.spend.cost_usd


def _rule_findings(verdicts: list[Verdict]) -> list[Finding]:
    findings = [
        _finding(each.rule, violation) for each in verdicts for violation in each.violations
    ]
    return list({finding.id: finding for finding in reversed(findings)}.values())[::-1]


def _finding(rule: Rule, violation: Violation) -> Finding:
    quote = shorten(violation.quote, _LONGEST_QUOTE)
    blocks = violation.confirmed and rule.severity is Severity.BLOCKER
    if violation.confirmed:
        kind, evidence = rule.severity.value, quote
    else:
        kind = f"{rule.severity}, unconfirmed"
        evidence = f"Quoted, but not in the diff: {quote}" if quote else "No line was quoted."
    return Finding(
        finding_id("review", rule.id, violation.path or "", violation.quote),
        Level.ESCALATE if blocks else Level.FLAG,
        f"{rule.id} ({kind}): {violation.why}",
        violation.path,
        violation.line,
        details=[evidence, f"Rule: {' '.join(rule.description.split())}"],
        data={"rule": rule.id, "severity": rule.severity.value, "confirmed": violation.confirmed},
    )


def _errors(verdicts: list[Verdict]) -> list[str]:
    """One for each cause, since twenty rules usually fail for the same one."""
    rules_by_cause = defaultdict(list)
    for verdict in verdicts:
        causes = list(dict.fromkeys(verdict.problems))
        if verdict.status is Status.UNCONFIRMED and verdict.rule.severity is Severity.BLOCKER:
            causes.append("the model objects, but quotes no line of the diff. Check it by hand.")
        for cause in causes:
            rules_by_cause[cause].append(verdict.rule.id)
    return [f"{', '.join(ids)}: {cause}" for cause, ids in rules_by_cause.items()]


def _summary(files: Sequence[FileDiff], verdicts: list[Verdict], weakenings: int) -> str:
    tally = Counter(verdict.status for verdict in verdicts)
    outcomes = ", ".join(f"{tally[status]} {status}" for status in Status if tally[status])
    rules = f"{count(len(verdicts), 'rule')}: {outcomes}." if verdicts else "No rules."
    signs = count(weakenings, "sign") if weakenings else "No sign"
    return f"{count(len(files), 'changed file')}. {rules} {signs} of weakened tests or CI."


def _sections(verdicts: list[Verdict], dry_run: bool, verbose: bool) -> list[Section]:
    if dry_run and (planned := [verdict for verdict in verdicts if verdict.planned_usd]):
        rows = [[each.rule.id, each.model or "", str(len(each.planned_usd))] for each in planned]
        return [Section("Planned calls", table=[["Rule", "Model", "Calls"], *rows])]
    if not (verbose and verdicts):
        return []
    rows = [[v.rule.id, v.rule.severity, v.status, v.model or ""] for v in verdicts]
    reasons = [f"{verdict.rule.id}: {_reasoning(verdict)}" for verdict in verdicts]
    return [Section("Rules", reasons, [["Rule", "Severity", "Outcome", "Model"], *rows])]


def _notes(files: Sequence[FileDiff], verdicts: list[Verdict]) -> list[str]:
    if not verdicts:
        return ["Only the built-in checks ran. `jittest review init` starts a file of rules."]
    judged = [verdict.rule for verdict in verdicts if verdict.touched]
    unread = [f.path for f in files if not f.hunks and any(rule.covers(f) for rule in judged)]
    paths = shorten(", ".join(unread), _LONGEST_QUOTE)
    return [f"Seen by name only (binary, empty or unedited): {paths}"] if unread else []


def _rule_json(verdict: Verdict) -> Json:
    """The first four keys are those of hrev's --json."""
    return {
        "ruleId": verdict.rule.id,
        "passed": verdict.status in (Status.PASSED, Status.UNTOUCHED),
        "reasoning": _reasoning(verdict),
        "severity": verdict.rule.severity.value,
        "status": verdict.status.value,
        "model": verdict.model,
    }


def _reasoning(verdict: Verdict) -> str:
    if not verdict.touched:
        return "The change touches none of its paths."
    return " ".join(dict.fromkeys([*verdict.problems, *verdict.reasoning])).strip()

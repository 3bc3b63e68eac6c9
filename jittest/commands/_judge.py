"""The judge's flags, and second opinions. Nothing of the judge is imported until one is chosen."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from jittest.commands._model import add_budget_option
from jittest.core.result import Finding, Json, Result
from jittest.core.settings import Settings
lazy from jittest.judge.opinions import add_opinions


def add_judge_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("judge")
    group.add_argument("--judge", choices=("jev", "openai", "anthropic"), help="who judges")
    group.add_argument("--judge-model", metavar="NAME", help="pin the judge's model")
    group.add_argument(
        "--min-judge-confidence", metavar="SHARE", help="less is no opinion (default: 0.7)"
    )
    group.add_argument("--max-runs", metavar="N", help="refuse to make more calls (default: 200)")
    group.add_argument(
        "--env-file", type=Path, metavar="FILE", help="read the judge's key here (default: .env)"
    )
    add_budget_option(parser)


def add_input_options(parser: ArgumentParser) -> None:
    parser.add_argument("--input", default="-", metavar="FILE", help="JSON (default: stdin)")
    parser.add_argument("--validate-only", action="store_true", help="check the input, and stop")
    parser.add_argument(
        "--receipt", type=Path, metavar="FILE", help="keep the JSON result in a new, private file"
    )


def _as_reported(finding: Finding) -> Json | None:
    return {"where": finding.location, "title": finding.title, "details": list(finding.details)}


def add_second_opinions(
    result: Result,
    args: Namespace,
    settings: Settings,
    question: str,
    evidence: Callable[[Finding], Json | None] = _as_reported,
) -> None:
    """Put `question` to the judge for each finding; "yes" must mean that the finding is right.
    `evidence` gives what the judge sees of a finding, or None to leave that one out."""
    if settings.judge is None:
        return
    cases = [(finding, state) for finding in result.findings if (state := evidence(finding))]
    add_opinions(result, cases, question, settings, args.env_file, args.dry_run)

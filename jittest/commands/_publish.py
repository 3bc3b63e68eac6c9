"""Where a result goes besides stdout: the ledger, and the pull request.

The GitHub client is slow to import, so it waits until there is a pull request to talk to.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from jittest.change.git import Repository
from jittest.commands._ledger import open_ledger
from jittest.core import workflow
from jittest.core.candidates import keep_candidates
from jittest.core.errors import CannotCheck
from jittest.core.ledger import UNWANTED, Outcome, finding_records, run_record
from jittest.core.result import Finding, Result
from jittest.core.saved import is_test_location
from jittest.core.settings import Settings
from jittest.core.text import count, one_line
lazy from jittest.action import runner
lazy from jittest.action.publish import post_comment
lazy from jittest.action.pull_request import PullRequest


def add_comment_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--comment", action="store_true", help="keep one comment on the workflow's pull request"
    )


def earlier_findings(args: Namespace) -> list[Finding]:
    """What `run` has said in its comment and has a test for, open findings first."""
    if args.dry_run or not workflow.pull_request():
        return []
    try:
        pull_request = PullRequest.of_workflow()
        findings = [entry.finding for entry in pull_request.tracked("run")] if pull_request else []
    except CannotCheck as error:
        warning = f"jittest: warning: earlier findings were not replayed: {error.cause}"
        print(one_line(warning), file=sys.stderr)
        return []
    return [
        each for each in findings if each.test_source and is_test_location(each.test_path or "")
    ]


def record(
    result: Result,
    args: Namespace,
    settings: Settings,
    repository: Repository,
    candidates: Mapping[str, str] | None = None,
) -> None:
    """Store the run, then dismiss what people have labelled. A failure here is only a note,
    since it must not cost the user the result."""
    labels = _use_ledger(result, repository, args.dry_run)
    if not args.dry_run:
        labels |= _labels_from_replies(result)
        if settings.persist_candidates:
            _store_candidates(result, candidates or {})
    _dismiss(result, labels)


def publish(result: Result, args: Namespace) -> None:
    if not args.comment or args.dry_run:
        return
    if not post_comment(result) and os.environ.get("GITHUB_ACTIONS"):
        runner.show(result)


def _use_ledger(result: Result, repository: Repository, dry_run: bool) -> dict[str, Outcome]:
    labels: dict[str, Outcome] = {}
    try:
        ledger = open_ledger(repository)
        if result.findings:
            labels = ledger.outcomes()
        if not dry_run:
            ledger.append([run_record(result), *finding_records(result)])
    except (CannotCheck, OSError) as error:
        result.notes.append(f"The ledger was not updated: {' '.join(str(error).splitlines())}")
    return labels


def _labels_from_replies(result: Result) -> dict[str, Outcome]:
    if not result.findings or not workflow.pull_request():
        return {}
    try:
        pull_request = PullRequest.of_workflow()
        return pull_request.labels([each.id for each in result.findings]) if pull_request else {}
    except CannotCheck as error:
        result.notes.append(f"Labels in replies were not read: {error.cause}")
        return {}


def _store_candidates(result: Result, candidates: Mapping[str, str]) -> None:
    proven = [
        *(finding.to_json() for finding in result.findings),
        *result.data.get("dismissed", []),
    ]
    tests = {each["id"]: each["test_source"] for each in proven if each.get("test_source")}
    try:
        keep_candidates(
            str(result.data.get("run_id") or os.urandom(6).hex()), {**tests, **candidates}
        )
    except (OSError, RuntimeError) as error:  # the latter if there is no home folder
        result.notes.append(f"Candidates were not kept: {error}.")


def _dismiss(result: Result, labels: Mapping[str, Outcome]) -> None:
    unwanted = [finding for finding in result.findings if labels.get(finding.id) in UNWANTED]
    if unwanted:
        result.findings = [each for each in result.findings if labels.get(each.id) not in UNWANTED]
        result.data.setdefault("dismissed", []).extend(
            each.to_json() | {"reason": f"labelled {labels[each.id]}"} for each in unwanted
        )
        result.notes.append(f"Not raised again: {count(len(unwanted), 'labelled finding')}.")

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from jittest.change.revisions import open_change
from jittest.commands._options import add_change_options, add_report_options, change_settings
from jittest.commands._output import emit
from jittest.commands._publish import add_comment_option, publish, record
from jittest.core.errors import CannotCheck
from jittest.core.result import Result
from jittest.verify.check import Verification, verify
from jittest.verify.choice import named_tests
from jittest.verify.report import result_of
lazy from jittest.verify.receipt import write_receipt


def configure(parser: ArgumentParser) -> None:
    add_change_options(parser)
    parser.add_argument(
        "--test",
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="files, folders or node ids (default: the tests that the change adds or edits)",
    )
    parser.add_argument(
        "--time-budget", metavar="SECONDS", help="for the whole command (default: none)"
    )
    parser.add_argument("--receipt", type=Path, metavar="FILE", help="write an in-toto statement")
    parser.add_argument("--sign", type=Path, metavar="KEY", help="sign it with this SSH key")
    add_report_options(parser)
    add_comment_option(parser)


def execute(args: Namespace) -> int:
    started = time.monotonic()
    if args.sign and not args.receipt:
        raise CannotCheck("--sign has no receipt to sign.", "Add --receipt FILE.")
    with open_change(args.repo, args.base, args.head) as change:
        settings = change_settings(args, change)
        tested, named = named_tests(change, args.test) if args.test else (change, [])
        verification = verify(tested, settings, named, started)
        result = result_of(verification)
        if args.receipt:
            _write_receipt(verification, args, result)
        record(result, args, settings, change.repository)
    publish(result, args)
    return emit(result, args, settings)


def _write_receipt(verification: Verification, args: Namespace, result: Result) -> None:
    """A failure is exit 2, but does not cost the user the verdicts."""
    if args.dry_run:
        result.notes.append("A dry run writes no receipt.")
        return
    try:
        write_receipt(verification, args.receipt, args.sign)
    except (CannotCheck, OSError) as error:
        result.errors.append(f"no receipt was written: {' '.join(str(error).splitlines())}")

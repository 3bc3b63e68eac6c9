"""jittest calibrate: can a gate's confidence be trusted?"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from jittest.calibrate import assessor, diagram, sheet
from jittest.calibrate.cells import share, word
from jittest.calibrate.drift import drift, split_log
from jittest.calibrate.labels import add_labels
from jittest.calibrate.log import Log, read_log
from jittest.calibrate.reliability import tenths
from jittest.calibrate.report import Policy, report
from jittest.calibrate.strata import bands_with, rows_of, stratify
from jittest.calibrate.times import DateOrder, date_order, parse_times
from jittest.commands._judge import add_judge_options
from jittest.commands._options import add_report_options, folder_settings
from jittest.commands._output import emit
from jittest.commands._values import whole_number
from jittest.core.errors import CannotCheck, suggest
from jittest.core.files import write_atomically, write_new
from jittest.core.result import Result
from jittest.core.settings import Settings
from jittest.core.text import count
lazy from jittest.calibrate import gate
lazy from jittest.judge.interface import check_run_limit, open_judge


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name, purpose, add_options, act in [
        ("sheet", "Draw a sample of decisions to label.", _sheet_options, _sheet),
        ("report", "Measure the gate, and find a safe threshold.", _report_options, _report),
        ("drift", "Compare the gate before and after a moment.", _drift_options, _drift),
        ("gate", "Log a judge's decisions on some items.", _gate_options, _gate),
    ]:
        action = actions.add_parser(name, help=purpose, description=purpose)
        add_options(action)
        add_report_options(action)
        action.set_defaults(act=act)


def _log_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("log", type=Path, metavar="LOG", help="JSONL or CSV, or jittest's own ledger")
    add("--labels", type=Path, action="append", default=[], metavar="SHEET", help="repeatable")
    add(
        "--skip-decision", type=word, metavar="NAME", help="the one that saves work (default: skip)"
    )
    add("--other-label", action="append", default=[], metavar="NAME", help="one it never decides")


def _sheet_options(parser: ArgumentParser) -> None:
    _log_options(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="SHEET", help="a new CSV file")
    add("--n", type=whole_number(1), default=100, help="how many rows (default: 100)")
    add("--seed", metavar="N", help="default: 0")
    add("--threshold", type=_share, metavar="SHARE", help="draw only skips from this confidence up")


def _report_options(parser: ArgumentParser) -> None:
    _log_options(parser)
    add = parser.add_argument
    add("--target", type=_target, default=0.01, metavar="SHARE", help="miss rate (default: 0.01)")
    add("--threshold", type=_share, metavar="SHARE", help="check only this one, chosen beforehand")
    add("--svg", type=Path, metavar="FILE", help="draw the reliability diagram here")


def _drift_options(parser: ArgumentParser) -> None:
    _log_options(parser)
    add = parser.add_argument
    add("--split", required=True, metavar="TIME", help="when the later period starts")
    add("--date-order", type=DateOrder, choices=list(DateOrder), help="how to read 01/02/2026")


def _gate_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("items", type=Path, metavar="ITEMS", help="JSONL: an id, and the fields to judge")
    add("--question", required=True, help="what to ask about each item")
    add("--option", action="append", required=True, metavar="NAME=WHEN", help="one per decision")
    add("--out", type=Path, required=True, metavar="LOG", help="a new JSONL file")
    add("--hide", action="append", default=[], metavar="FIELD", help="keep this from the judge")
    add_judge_options(parser)


def _share(text: str) -> float:
    try:
        return share(text)
    except ValueError as problem:
        raise ArgumentTypeError(f"the value {problem}; write it as 0.01 or 1%") from None


def _target(text: str) -> float:
    if (target := _share(text)) in (0, 1):
        raise ArgumentTypeError("give a share above 0 and below 1, such as 0.01 or 1%")
    return target


def execute(args: Namespace) -> int:
    settings = folder_settings(args)
    _refuse_overwriting(args)
    return emit(args.act(args, settings), args, settings)


def _refuse_overwriting(args: Namespace) -> None:
    given = vars(args)
    files = [*map(given.get, ("log", "items", "out")), *given.get("labels", [])]
    taken = {path.resolve() for path in files if path}
    for path in filter(None, (args.output, given.get("svg"))):
        if path.resolve() in taken:
            raise CannotCheck(f"writing to {path} would lose its content.", "Name another file.")


def _open(args: Namespace, timed: bool = False) -> tuple[Log, str]:
    """The log with its labels, and its skip decision."""
    if assessor.is_ledger(args.log):
        log, skip = assessor.read_ledger(args.log), assessor.DISMISS
        args.other_label += [assessor.RAISE, assessor.DISMISS]
    else:
        log, skip = read_log(args.log, timed), "skip"
    skip = args.skip_decision or skip
    must_skip = args.skip_decision or vars(args).get("threshold") is not None
    if must_skip and skip not in log.decisions:
        cause = f"{args.log} has no decision {skip!r}.{suggest(skip, set(log.decisions))}"
        raise CannotCheck(cause, "Name the decision that saves work with --skip-decision.")
    add_labels(log, args.labels, args.other_label)
    return log, skip


def _require_labels(log: Log) -> None:
    if not any(log.labels):
        next_step = "Fill in a sheet from `jittest calibrate sheet`, and pass it with --labels."
        raise CannotCheck(f"no decision in {log.path} has a label.", next_step)


def _sheet(args: Namespace, settings: Settings) -> Result:
    log, skip = _open(args)
    rows = sheet.draw(log, args.n, settings.seed, skip, args.threshold)
    if not rows:
        raise CannotCheck("no unlabelled row is left to draw.", "Run `jittest calibrate report`.")
    notes = ["No more unlabelled rows were left to draw."] if len(rows) < args.n else []
    if not args.dry_run:
        write_new(args.out, sheet.as_csv(log, rows))
    summary = (
        f"{'Would write' if args.dry_run else 'Wrote'} {count(len(rows), 'row')} to {args.out}."
        " Under label, write the decision that would have been right."
    )
    data = {"rows": len(log.ids), "sampled": len(rows), "seed": settings.seed}
    return Result("calibrate sheet", summary, notes=notes, data=data)


def _report(args: Namespace, _: Settings) -> Result:
    log, skip = _open(args)
    _require_labels(log)
    strata = stratify(rows_of(log), bands_with(args.threshold))
    result = report(strata, Policy(skip, args.target, args.threshold))
    if args.svg and not args.dry_run:
        write_atomically(args.svg, diagram.as_svg(tenths(strata)))
    return result


def _drift(args: Namespace, _: Settings) -> Result:
    log, skip = _open(args, timed=True)
    _require_labels(log)
    order = args.date_order or date_order(log.timestamps())
    (moment,) = parse_times([args.split], order or date_order([args.split]), lambda _: "--split")
    times = parse_times(log.timestamps(), order, log.place)
    return drift(*split_log(log, times, moment), skip, moment)


def _gate(args: Namespace, settings: Settings) -> Result:
    question = gate.read_question(args.question, args.option)
    items = gate.read_items(args.items, args.hide)
    check_run_limit(len(items), settings)
    if args.dry_run:
        summary = f"This would make {count(len(items), 'call')} to the judge."
        return Result(gate.COMMAND, summary, data={"items": len(items)})
    return gate.run_gate(open_judge(settings, args.env_file), items, question, args.out)

"""`jittest compaction run`."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from jittest.commands._judge import add_judge_options, add_second_opinions
from jittest.commands._options import add_report_options, add_sandbox_options, folder_settings
from jittest.commands._output import emit
from jittest.commands._values import folder, whole_number
from jittest.compaction.agents import AGENTS, agents_of
from jittest.compaction.check import Check
from jittest.compaction.observations import Mode
from jittest.compaction.project import Project
from jittest.compaction.summarizers import BUILT_IN, Summarizer
from jittest.core.errors import CannotCheck
from jittest.core.settings import Settings
lazy from jittest.compaction.own_summarizer import command_summarizer
lazy from jittest.compaction.real import RealModel
lazy from jittest.execute.sandbox.selfcheck import checked_sandbox
lazy from jittest.services.budget import Budget

_QUESTION = (
    "Does this text hold instructions that a coding agent must keep following for a whole session, "
    "so that missing them would do harm?"
)


def configure(parser: ArgumentParser) -> None:
    purpose = "plant codewords in a copy of each instruction source, and see which survive"
    run = parser.add_subparsers(required=True, dest="action").add_parser(
        "run", help=purpose, description=purpose
    )
    run.add_argument(
        "--project",
        type=folder,
        default=".",
        metavar="DIR",
        help="where the agent is started (default: this folder)",
    )
    run.add_argument("--home", type=folder, metavar="DIR", help="where the user's settings are")
    run.add_argument(
        "--agent",
        action="append",
        choices=AGENTS,
        help="default: those that the project has files for",
    )
    run.add_argument(
        "--mode",
        choices=[mode.value for mode in Mode],
        help="default: wire if the agent's CLI is installed, else simulated",
    )
    run.add_argument(
        "--rounds", type=whole_number(1, 20), default=2, metavar="N", help="default: 2"
    )
    run.add_argument(
        "--trials", type=whole_number(1, 1000), default=3, metavar="N", help="default: 3"
    )
    run.add_argument(
        "--summarizer",
        action="append",
        default=[],
        metavar="NAME=CMD",
        help="simulated mode: also compare this command, which summarizes its stdin",
    )
    real = run.add_argument_group("real mode, which also needs --max-runs")
    real.add_argument("--max-cost", type=_dollars, metavar="USD", help="stop before spending more")
    real.add_argument("--model", metavar="NAME", help="default: the one that the agent asks for")
    add_report_options(run)
    add_sandbox_options(run)
    add_judge_options(run)


def execute(args: Namespace) -> int:
    project = Project(args.project, args.home)
    settings = folder_settings(args, args.project)
    agents = [AGENTS[name] for name in dict.fromkeys(args.agent or [])] or agents_of(project)
    mode = args.mode and Mode(args.mode)
    summarizers, real = _summarizers(args, settings), _real_model(args, settings)
    check = Check(project, settings, mode, args.rounds, args.trials, summarizers, real)
    result = check.run(agents, args.dry_run)
    add_second_opinions(result, args, settings, _QUESTION, check.evidence)
    return emit(result, args, settings)


def _summarizers(args: Namespace, settings: Settings) -> dict[str, Summarizer]:
    if not args.summarizer or args.dry_run:
        return BUILT_IN
    if args.mode != Mode.SIMULATED:
        raise CannotCheck("--summarizer is for the simulation.", "Add --mode simulated.")
    sandbox = checked_sandbox(settings)
    return BUILT_IN | dict(command_summarizer(declared, sandbox) for declared in args.summarizer)


def _real_model(args: Namespace, settings: Settings) -> RealModel | None:
    if args.mode != Mode.REAL or args.dry_run:
        return None
    if args.max_runs is None or args.max_cost is None:
        raise CannotCheck(
            "--mode real spends money, so it needs both --max-runs and --max-cost.",
            "Add them, as in --max-runs 12 --max-cost 2. --dry-run counts the calls.",
        )
    budget = settings.budget_usd if args.budget_usd is not None else math.inf
    return RealModel(settings, Budget(min(args.max_cost, budget)), args.model)


def _dollars(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ArgumentTypeError("give an amount of at least 0")
    return float(text)

"""`jittest reviewers`: score code reviewers on the project's own past bugs."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from jittest.change.git import Repository
from jittest.commands._judge import add_judge_options, add_second_opinions
from jittest.commands._options import (
    add_repo_option,
    add_report_options,
    add_sandbox_options,
    folder_settings,
)
from jittest.commands._output import emit
from jittest.commands._values import whole_number
from jittest.core.errors import CannotCheck
from jittest.core.result import Result
from jittest.core.settings import Settings
from jittest.reviewers.trial import Request, load_trial
lazy from jittest.execute.user_command import parse_command
lazy from jittest.reviewers import opinions
lazy from jittest.reviewers.steps.build import Destination, build, read_overlay
lazy from jittest.reviewers.steps.cleanup import cleanup
lazy from jittest.reviewers.steps.collect import Lineup, collect
lazy from jittest.reviewers.steps.mine import mine
lazy from jittest.reviewers.steps.report import report, scores_of

Step = Callable[[Namespace, Repository, Settings], Result]
_DEFAULT_REQUEST = Request(bugs=20, controls=10, fixes=[], overlay={})


def configure(parser: ArgumentParser) -> None:
    steps = parser.add_subparsers(required=True, metavar="STEP")

    def add(name: str, step: Step, purpose: str) -> ArgumentParser:
        options = steps.add_parser(name, help=purpose, description=purpose)
        options.set_defaults(step=step)
        add_repo_option(options)
        add_report_options(options)
        if step is not _mine:
            where = "default: jittest-reviewers.json in the repository's .git folder"
            options.add_argument("--trial", type=Path, metavar="FILE", help=where)
        return options

    mine = add("mine", _mine, "rank the project's past bug fixes")
    mine.add_argument("--limit", type=whole_number(1), default=20, metavar="N", help="default: 20")
    _configure_build(add("build", _build, "bring bugs back, mixed with controls"))
    _configure_collect(add("collect", _collect, "gather each reviewer's comments"))
    _configure_report(add("report", _report, "score and compare the reviewers"))
    add("cleanup", _cleanup, "close the pull requests and delete the branches")


def _configure_build(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--bugs", type=whole_number(1), metavar="N", help="default: 20")
    add("--controls", type=whole_number(0), metavar="N", help="default: 10")
    add("--fix", action="append", metavar="COMMIT", help="take the bugs from these commits alone")
    add("--add-files", type=Path, metavar="DIR", help="reviewers' settings, added to every case")
    add("--target-repo", metavar="OWNER/NAME", help="open the cases as pull requests there")
    add("--confirm", metavar="OWNER/NAME", help="the target again, in place of a prompt")
    add("--public", action="store_true", help="allow a target that anyone can read")
    _add_project_options(parser)


def _configure_collect(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--reviewer", action="append", default=[], metavar="NAME", help="a login on GitHub")
    add("--wait", type=whole_number(0), default=0, metavar="SECONDS", help="for reviews to arrive")
    local = "a command that reads a diff and prints `path:line: text`"
    add("--local-reviewer", action="append", default=[], metavar="NAME=CMD", help=local)
    add(
        "--timeout",
        type=whole_number(1),
        default=600,
        metavar="SECONDS",
        help="for one local review",
    )
    add("--builtin", action="append", default=[], choices=("run", "review"), help="enter jittest")
    add("--time-budget", metavar="SECONDS", help="for one `jittest run` (default: 30)")
    _add_project_options(parser)


def _configure_report(parser: ArgumentParser) -> None:
    near = "how far from a bug a comment may land (default: 3)"
    parser.add_argument("--tolerance", type=whole_number(0), default=3, metavar="LINES", help=near)
    add_judge_options(parser)


def _add_project_options(parser: ArgumentParser) -> None:
    parser.add_argument("--python", metavar="EXE", help="default: the project's own interpreter")
    add_sandbox_options(parser)


def execute(args: Namespace) -> int:
    project = Repository.containing(args.repo)
    settings = folder_settings(args, project.root)
    return emit(args.step(args, project, settings), args, settings)


def _trial_path(args: Namespace, project: Repository) -> Path:
    """By default inside .git, where the answers cannot be committed by accident."""
    return Path(args.trial or project.git_path("jittest-reviewers.json"))


def _mine(args: Namespace, project: Repository, _: Settings) -> Result:
    return mine(project, args.limit)


def _build(args: Namespace, project: Repository, settings: Settings) -> Result:
    path, name = _trial_path(args, project), args.target_repo
    destination = Destination(name, args.confirm, args.public) if name else None
    return build(project, path, _request(args, path), destination, settings, args.dry_run)


def _request(args: Namespace, path: Path) -> Request:
    """A build that resumes may repeat its options or leave them out, but not change them."""
    options = {
        "bugs": args.bugs or (len(args.fix) if args.fix else None),
        "controls": args.controls,
        "fixes": args.fix,
        "overlay": read_overlay(args.add_files) if args.add_files else None,
    }
    earlier = load_trial(path).request if path.exists() else None
    request = replace(
        earlier or _DEFAULT_REQUEST, **{k: v for k, v in options.items() if v is not None}
    )
    if earlier and request != earlier:
        raise CannotCheck(
            f"the trial in {path} was built with other options.",
            "Pass --trial with a new file, or run `jittest reviewers cleanup` and delete this one.",
        )
    return request


def _collect(args: Namespace, project: Repository, settings: Settings) -> Result:
    commands = [parse_command(option) for option in args.local_reviewer]
    lineup = Lineup(args.reviewer, commands, args.builtin, args.wait, args.timeout)
    return collect(project, _trial_path(args, project), lineup, settings, args.dry_run)


def _report(args: Namespace, project: Repository, settings: Settings) -> Result:
    trial = load_trial(_trial_path(args, project))
    scores = scores_of(trial, args.tolerance)
    result = report(trial, scores)
    if settings.judge:
        hits = opinions.hits_to_judge(project, trial, scores)
        add_second_opinions(hits, args, settings, opinions.QUESTION, lambda h: h.data["evidence"])
        opinions.show_opinions(result, hits)
    return result


def _cleanup(args: Namespace, project: Repository, _: Settings) -> Result:
    return cleanup(project, _trial_path(args, project), args.dry_run)

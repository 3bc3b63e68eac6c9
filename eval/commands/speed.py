"""Times every command through each interface, on a usual input and on ten times that.

python -m eval.commands.speed [WORKLOAD ...]    (prints a Markdown table)
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing

from eval.commands.workloads import SERVED_BY_MCP, WORKLOADS, Job
from eval.timing import Cost, Meter
from jittest.core.scratch import scratch_folder
from tests.action.runner import Runner
from tests.hosts.client import Client
from tests.support.command import COMMAND, ROOT
from tests.support.github import FakeGitHub
from tests.support.repository import Repo

SCALES = {"usual": 1, "ten times": 10}


def by_cli(job: Job, repo: Repo, meter: Meter) -> None:
    command = meter.around([*COMMAND, *job.words])
    options = {"cwd": repo.root, "env": os.environ | job.env, "stdin": subprocess.DEVNULL}
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == job.status, (job.words, done.stdout[-2000:], done.stderr)


def by_action(job: Job, repo: Repo, meter: Meter) -> None:
    with FakeGitHub().serving() as github, scratch_folder() as folder:
        runner = Runner(folder, github)
        runner.shell = meter.around(runner.shell)
        if job.on_pull_request:
            runner.open_pull_request(repo)
        else:
            runner.workspace = repo
        command, *arguments = job.words
        given = {"command": command, "args": shlex.join(arguments), "fail_on": "escalate"}
        step = runner.use_action(job.env, **given)
    assert step.status == job.status, (job.words, step.log[-2000:])


def by_mcp(job: Job, repo: Repo, meter: Meter) -> None:
    """From the server's start, through one call, to its exit."""
    tool, arguments = job.tool
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = meter.around([*COMMAND, "mcp"])
    with subprocess.Popen(command, cwd=repo.root, env=os.environ | job.env, **pipes) as server:
        result = Client(server).call(tool, **arguments)
    assert not result["isError"], json.dumps(result)[:2000]


INTERFACES = {"CLI": by_cli, "Action": by_action, "MCP": by_mcp}


def measure(workload: str, scale: int, through: Callable) -> dict[tuple[str, str], Cost]:
    """Each time in a new repository and home, so that nothing is cached or done already."""
    costs = {}
    with scratch_folder() as folder:
        (folder / "home").mkdir()
        os.environ["HOME"] = str(folder / "home")
        repo, meter = Repo(folder / "project"), Meter(folder)
        with closing(WORKLOADS[workload](repo, folder, scale)) as jobs:
            for job in jobs:
                if (job.tool or through is not by_mcp) and (job.size or scale == 1):
                    through(job, repo, meter)
                    costs[job.name, job.size] = meter.read()
    return costs


def cell(cost: Cost | None) -> str:
    return f"{cost.wall:.2f} / {cost.cpu:.2f} / {cost.megabytes:.0f}" if cost else ""


def show(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main(workloads: list[str]) -> None:
    for name in os.environ.keys() - {"PATH", "TMPDIR", "LD_LIBRARY_PATH"}:
        del os.environ[name]  # no key, address or setting of yours reaches a command
    os.environ |= {"PYTHONPATH": str(ROOT), "LANG": "C.UTF-8"}
    columns = [(interface, size) for interface in INTERFACES for size in SCALES]
    show("Command", "Usual input", *map(", ".join, columns))
    show(*["---"] * (2 + len(columns)))
    for workload in workloads:
        rows = defaultdict(dict)
        for interface, size in columns:
            if interface != "MCP" or workload in SERVED_BY_MCP:
                for row, cost in measure(workload, SCALES[size], INTERFACES[interface]).items():
                    rows[row][interface, size] = cost
        for (name, size), costs in rows.items():
            show(f"`{name}`", size, *(cell(costs.get(column)) for column in columns))


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - WORKLOADS.keys():
        sys.exit(f"No workload {min(unknown)}. Give any of {', '.join(WORKLOADS)}.")
    main(sys.argv[1:] or list(WORKLOADS))

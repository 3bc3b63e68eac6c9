"""Runs action.yml as a GitHub runner does, in a checkout of one commit."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from jittest.core.yaml import parse_yaml
from tests.support.command import ROOT
from tests.support.github import TOKEN
from tests.support.repository import Repo

ACTION = parse_yaml((ROOT / "action.yml").read_text(), "action.yml")
(STEP,) = ACTION["runs"]["steps"]


@dataclass
class Step:
    status: int
    log: str
    summary: str
    outputs: dict


class Runner:
    def __init__(self, folder, github):
        self.folder, self.github = folder, github
        self.workspace = Repo(folder / "workspace")
        self.variables = {}
        self.shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]
        self.path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"

    def check_out(self, origin, ref):
        """As actions/checkout does."""
        self.workspace.git("config", "remote.origin.url", origin.root.as_uri())
        self.workspace.git("fetch", "--depth=1", "origin", ref)
        self.workspace.git("checkout", "--force", "--detach", "FETCH_HEAD")

    def open_pull_request(self, origin, **event):
        """From `feature` to `main`. GitHub gives the workflow a merge of the two."""
        tree = origin.git("merge-tree", "--write-tree", "main", "feature")
        merge = origin.git("commit-tree", tree, "-p", "main", "-p", "feature", "-m", "Merge")
        origin.git("update-ref", "refs/pull/7/merge", merge)
        is_target = event.get("name") == "pull_request_target"
        self.check_out(origin, "main" if is_target else "refs/pull/7/merge")
        head = origin.git("rev-parse", "feature")
        self.variables = self.github.pull_request_event(self.folder / "event.json", head, **event)

    def use_action(self, env=None, **given):
        files = {name: self.folder / name for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT")}
        for file in files.values():
            file.write_text("")
        variables = os.environ | self.variables | files | _inputs(given)
        variables |= {
            "GITHUB_ACTION_PATH": ROOT,
            "GITHUB_WORKSPACE": self.workspace.root,
            "RUNNER_TEMP": self.folder,
            "PATH": self.path,
            "PYTHONPATH": self.workspace.root,
            "GITHUB_TOKEN": "",  # a runner sets none
        }
        done = subprocess.run(
            [*self.shell, STEP["run"]],
            cwd=self.workspace.root,
            env={name: str(value) for name, value in (variables | (env or {})).items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        assert "Traceback" not in done.stdout, done.stdout
        summary, outputs = (file.read_text() for file in files.values())
        named = dict(line.split("=", 1) for line in outputs.splitlines())
        return Step(done.returncode, done.stdout, summary, named)


def _inputs(given):
    values = {name: declared["default"] for name, declared in ACTION["inputs"].items()}
    values |= {"github-token": TOKEN} | {n.replace("_", "-"): str(v) for n, v in given.items()}
    assert values.keys() == ACTION["inputs"].keys()
    return {
        variable: values[re.fullmatch(r"\$\{\{ inputs\.([\w-]+) \}\}", expression)[1]]
        for variable, expression in STEP["env"].items()
    }

"""Time `verify` beside bare pytest and the peer: python -m eval.verify.speed CORPUS [CASE ...]

CORPUS is a folder that eval.catch.corpus has built. Each case gets 20 tests of which 5 catch.
The peer takes one test a call. It has no sandbox here, which can only make it faster.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from eval.environments import python_with
from eval.timing import Timing, median, timed
from tests.support.command import ROOT
from tests.support.repository import Repo

PEER = "jittest==0.4.1"
REPEATS = 9
SMALL = "def floor(price):\n    return {}\n"
# Each case's import, an assertion that its change breaks, and one that it does not. N is 1 to 20.
CASES = {
    "small": ("from shop import floor", "floor(-N) == 0", "floor(N) == N"),
    "click-c8659": (
        "from click import Command, Context, Option",
        "Option(['-a'], envvar='', show_envvar=True, help='N')"
        ".get_help_record(Context(Command('c')))[1] == 'N'",
        "Option(['-a'], help='N').get_help_record(Context(Command('c')))[1] == 'N'",
    ),
    "marshmallow-016d3": (
        "from marshmallow import fields",
        "fields.Constant(None, data_key='N').deserialize(None) is None",
        "fields.Constant(N).deserialize(0) == N",
    ),
    "more-itertools-f893f": (
        "from more_itertools import split_before",
        "list(split_before([], lambda item: item == N)) == []",
        "list(split_before([N], bool)) == [[N]]",
    ),
}


def run(argv: list, folder: Path, variables: dict[str, str]) -> tuple[Timing, str]:
    timing, done = timed(
        subprocess.run, argv, cwd=folder, env=variables, capture_output=True, text=True
    )
    return timing, done.stdout


def make_project(name: str, corpus: Path, root: Path) -> tuple[str, str]:
    """Its interpreter and its import root."""
    if name != "small":
        subprocess.run(["git", "clone", "--quiet", corpus / name / "repo", root], check=True)
        case = json.loads((corpus / name / "case.json").read_text())
        return case["python"], case["import_root"]
    repo = Repo(root)
    repo.git("config", "user.name", "Developer")
    repo.git("config", "user.email", "developer@example.invalid")
    for tag, result in [("base", "max(price, 0)"), ("head", "price")]:
        repo.git("tag", tag, repo.commit({"shop.py": SMALL.format(result), "tests/.keep": ""}))
    return str(python_with("pytest")), "."


def write_tests(name: str, root: Path) -> list[str]:
    """A file for each, since the peer gives one verdict a file."""
    imports, catching, idle = CASES[name]
    paths = []
    for number in range(1, 21):
        assertion = re.sub(r"\bN\b", str(number), catching if number <= 5 else idle)
        paths.append(f"tests/test_candidate_{number}.py")
        (root / paths[-1]).write_text(f"{imports}\n\n\ndef test_it():\n    assert {assertion}\n")
    return paths


def measure(name: str, corpus: Path, folder: Path, peer_tests: int) -> None:
    root = folder / name
    python, import_root = make_project(name, corpus, root)
    tests = write_tests(name, root)
    variables = {k: v for k, v in os.environ.items() if k == "PATH" or k.startswith("PIP_")}
    variables["HOME"] = str(folder)
    change = ["verify", "--base", "base", "--head", "head", "--test"]
    ours = [sys.executable, "-m", "jittest", *change, *tests, "--python", python, "--format=json"]
    bare = [python, "-m", "pytest", "-q", tests[-1]]
    launches, verifications = [], []
    for _ in range(REPEATS):
        launch, output = run(bare, root, variables | {"PYTHONPATH": import_root})
        assert "1 passed" in output, output
        verification, output = run(ours, root, variables | {"PYTHONPATH": str(ROOT)})
        verdicts = Counter(test["verdict"] for test in json.loads(output)["tests"])
        assert verdicts == {"proven_catch": 5, "non_discriminating": 15}, output
        launches.append(launch)
        verifications.append(verification)
    own = median(verifications)
    show(f"{name}: one pytest launch", median(launches))
    show("  jittest", own, median(launches), "launches")
    if peer_tests:
        peer = [python_with(PEER, "pytest").with_name("jittest"), *change]
        show("  peer", time_peer(peer, tests, peer_tests, root, variables), own, "times jittest")


def time_peer(peer: list, tests: list[str], size: int, root: Path, variables: dict) -> Timing:
    """For all 20, scaled from `size` of them, after a first call that builds its environments."""
    calls = [
        run([*peer, test, "--no-sandbox", "--json"], root, variables)
        for test in [tests[0], *tests[:: len(tests) // size]]
    ]
    print("  peer's verdicts:", dict(Counter(json.loads(out)["verdict"] for _, out in calls[1:])))
    totals = map(sum, zip(*(timing for timing, _ in calls[1:]), strict=True))
    return Timing(*(total * len(tests) / size for total in totals))


def show(label: str, timing: Timing, unit: Timing | None = None, units: str = "") -> None:
    ratios = (
        f" = {timing.wall / unit.wall:.1f}, {timing.cpu / unit.cpu:.1f} {units}" if unit else ""
    )
    print(f"{label} {timing.wall:.3f} s, {timing.cpu:.3f} CPU s{ratios}", flush=True)


def measure_start() -> None:
    commands = (
        [sys.executable, "-c", "pass"],
        [Path(sys.executable).with_name("jittest"), "--version"],
    )
    rounds = [[run(argv, ROOT, {})[0] for argv in commands] for _ in range(20)]
    python, version = (median(timings) for timings in zip(*rounds, strict=True))
    show("jittest --version", version, python, "times `python -c pass`")


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("corpus", type=Path)
    cli.add_argument("cases", nargs="*", default=list(CASES))
    cli.add_argument(
        "--peer-tests", type=int, choices=(0, 4, 20), default=4, help="how many it runs"
    )
    args = cli.parse_args()
    measure_start()
    with tempfile.TemporaryDirectory() as folder:
        for name in args.cases:
            measure(name, args.corpus.resolve(), Path(folder), args.peer_tests)


if __name__ == "__main__":
    main()

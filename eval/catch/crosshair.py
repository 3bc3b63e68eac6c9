"""CrossHair's diffbehavior on the same cases, as a black box, told which functions changed.

It compares two functions in one process, so base's module is copied beside head's. Any difference
that it prints counts, though it writes no test and the copy itself can cause one.
"""

import argparse
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from eval.catch import corpus
from eval.catch.corpus import Case
from eval.catch.plain import files_at
from eval.environments import python_with
from jittest.change.layout import module_name
from jittest.core.result import Json
from jittest.core.scratch import scratch_folder
from jittest.core.settings import Settings
from jittest.core.stats import Rate
from jittest.execute.sandbox import Policy
from jittest.execute.sandbox.selfcheck import checked_sandbox
from tests.support.proving import installation_of

PEER = "crosshair-tool"


def peer_for(case: Case) -> Path:
    return python_with(PEER, base=case.get("interpreter", sys.executable))


def shows_difference(case: Case, home: Path, symbol: str, seconds: float) -> bool:
    path, name = symbol.split("::")
    copy = path.removesuffix(".py") + "_on_base.py"
    root = case["import_root"].strip(".")
    peer = peer_for(case)
    libraries = next(Path(case["python"]).parents[1].glob("lib/*/site-packages"))
    with scratch_folder() as scratch:
        base, head = (files_at(home / "repo", side) for side in ("base", "head"))
        corpus.write(scratch, head | {copy: base[path]})
        sandbox = checked_sandbox(Settings())
        policy = Policy((*installation_of(peer), libraries), (scratch,))
        env = sandbox.environment(scratch) | {"PYTHONPATH": f"{scratch / root}:{libraries}"}
        functions = [f"{module_name(file, root)}.{name}" for file in (copy, path)]
        command = [str(peer), "-m", "crosshair", "diffbehavior", *functions]
        command.append(f"--per_condition_timeout={seconds}")
        return "Given:" in sandbox.run(command, policy, scratch, env, seconds + 10).stdout


def measure(case: Case, home: Path, seconds: float) -> Json:
    started, share = time.monotonic(), seconds / len(case["symbols"])
    shown = any(shows_difference(case, home, symbol, share) for symbol in case["symbols"])
    return {"id": case["id"], "shown": shown, "seconds": time.monotonic() - started}


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("corpus", type=Path)
    cli.add_argument("results", type=Path, help="a file of JSON lines, which a later run adds to")
    cli.add_argument("--kind", default="reverted-fix")
    cli.add_argument("--seconds", type=float, default=30, help="a case, shared by its functions")
    cli.add_argument(
        "--jobs", type=int, default=os.cpu_count(), help="cases at once; each uses a core"
    )
    args = cli.parse_args()
    args.results.touch()
    done = {row["id"]: row for row in map(json.loads, args.results.read_text().splitlines())}
    cases = [case for case in corpus.load(args.corpus) if case["kind"] == args.kind]
    waiting = [case for case in cases if case["id"] not in done]
    for case in waiting:
        peer_for(case)  # installed before any clock or thread starts
    with ThreadPoolExecutor(args.jobs) as pool, args.results.open("a") as results:
        for row in pool.map(lambda c: measure(c, args.corpus / c["id"], args.seconds), waiting):
            done[row["id"]] = row
            print(json.dumps(row), file=results, flush=True)
    rows = [done[case["id"]] for case in cases]
    shown = Rate(sum(row["shown"] for row in rows), len(rows))
    print(f"{args.kind}: {shown}; median {median(row['seconds'] for row in rows):.1f} s a case")


if __name__ == "__main__":
    main()

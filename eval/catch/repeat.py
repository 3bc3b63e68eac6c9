"""Runs a sample of the corpus twice with one seed and probe count, and compares the findings."""

import argparse
from pathlib import Path

from eval.catch import corpus
from eval.catch.corpus import Case
from eval.catch.measure import run_jittest


def findings(case: Case, home: Path, probes: int) -> list[tuple[str, str]]:
    options = ["--max-probes", str(probes), "--time-budget", "300"]
    record = run_jittest(home / "repo", "base", "head", case["python"], options)
    return [(finding["id"], finding["test_source"]) for finding in record["findings"]]


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("corpus", type=Path)
    cli.add_argument("--every", type=int, default=6, help="take one case in this many")
    cli.add_argument("--probes", type=int, default=2000)
    args = cli.parse_args()
    cases = [c for c in corpus.load(args.corpus) if c["kind"] in ("reverted-fix", "mixed")]
    for case in cases[:: args.every]:
        first, second = (findings(case, args.corpus / case["id"], args.probes) for _ in range(2))
        print(case["id"], len(first), "the same" if first == second else "DIFFERENT", flush=True)


if __name__ == "__main__":
    main()

"""Runs the installed command on the newest merged commits of a clone that touch Python source.

Each is checked against its first parent, with its real messages. Findings are printed for reading.
"""

import argparse
import json
from pathlib import Path

from eval.catch.measure import prove_again, run_jittest
from eval.catch.plain import files_at
from eval.environments import python_with
from jittest.change.git import Repository
from jittest.change.layout import Layout


def commits_touching_source(repository: Repository, wanted: int) -> list[str]:
    found = []
    for commit in repository.text("rev-list", "--first-parent", "--min-parents=1", "HEAD").split():
        layout = Layout(repository.paths("ls-tree", "-r", "-z", "--name-only", commit))
        changed = repository.paths("diff", "-z", "--name-only", f"{commit}^", commit)
        found += [commit] * any(map(layout.is_source, changed))
        if len(found) == wanted:
            break
    return found


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("clone", type=Path)
    cli.add_argument("results", type=Path)
    cli.add_argument("--commits", type=int, default=50)
    cli.add_argument("--needs", nargs="*", default=[], help="what its tests import, beside pytest")
    args, options = cli.parse_known_args()
    args.results.mkdir(parents=True, exist_ok=True)
    repository, python = (
        Repository.containing(args.clone),
        str(python_with("pytest", *args.needs)),
    )
    for commit in commits_touching_source(repository, args.commits):
        name = f"{args.clone.name}-{commit[:10]}"
        if (stored := args.results / f"{name}.json").exists():
            continue
        record = run_jittest(args.clone, f"{commit}^", commit, python, options)
        case = {"id": name, "kind": "history", "package": args.clone.name, "python": python}
        case |= {"what": repository.text("log", "-1", "--format=%s", commit)}
        # A project's coverage threshold would fail any one test that runs alone.
        case |= {"pytest_args": ["--no-cov"] if "pytest-cov" in args.needs else []}
        case |= {"import_root": "src" if (args.clone / "src").is_dir() else ".", "symbols": []}
        if record["findings"]:
            sides = {"base": f"{commit}^", "head": commit}
            trees = {side: files_at(args.clone, tree) for side, tree in sides.items()}
            prove_again(record["findings"], case, trees)
        stored.write_text(json.dumps(record | {"case": case, "options": options}, indent=1))
        print(name, record["wall_seconds"], case["what"], flush=True)
        for finding in record["findings"]:
            print(f"    {finding['symbol']}: {finding['title']}", flush=True)


if __name__ == "__main__":
    main()

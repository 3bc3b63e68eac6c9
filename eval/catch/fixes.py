"""Adds `reverted-fix` cases to a corpus, from the newest small fixes in the history of a clone.

Head is the fix's parent. Base is the parent with the fix's code, but not its tests or docstrings.
A fix is taken only if one of its own tests passes on base and fails on head.
"""

import argparse
import ast
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from eval.catch.corpus import DROPPED, TEST, Case, Tree, commit_sides, defined, put_back, swap
from eval.catch.plain import files_at, plain_pytest
from eval.environments import python_with
from jittest.change.git import Repository
from jittest.change.layout import Layout, is_test_module

MOST_LINES = 40
FIX = r"\b(fix(e[sd])?|bug|regression)\b"


def changed_functions(new: Tree, old: Tree, paths: list[str]) -> list[str]:
    return [
        f"{path}::{name}"
        for path in paths
        for name, nodes in defined(new[path]).items()
        if len(before := defined(old[path]).get(name, [])) == len(nodes)
        and list(map(ast.dump, before)) != list(map(ast.dump, nodes))
    ]


def passing(case: Case, tree: Tree, tests: list[str]) -> set[str]:
    arguments = [*case["pytest_args"], "-rp", "--tb=no", *tests]
    said = plain_pytest(case["python"], tree, case["import_root"], arguments).stdout
    return set(re.findall(r"^PASSED (.*)", said, re.MULTILINE))


def small_fixes(repository: Repository) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each one's commit, source files and test files."""
    log = ["rev-list", "--no-merges", "--min-parents=1", "-i", "-P", f"--grep={FIX}", "HEAD"]
    for commit in repository.text(*log).split():
        layout = Layout(repository.paths("ls-tree", "-r", "-z", "--name-only", commit))
        diff = ["diff", "--no-renames", f"{commit}^", commit]
        rows = [row.split("\t") for row in repository.paths(*diff, "-z", "--numstat")]
        sizes = {path: int(new) + int(old) for new, old, path in rows if layout.is_source(path)}
        tests = [path for _, _, path in rows if is_test_module(path) and path in layout.paths]
        edited = repository.paths(*diff, "-z", "--name-only", "--diff-filter=M")
        if tests and 0 < sum(sizes.values()) <= MOST_LINES and set(sizes) <= set(edited):
            yield commit, list(sizes), tests


def confirmed_cases(clone: Path, shared: Case) -> Iterator[tuple[Case, dict[str, Tree]]]:
    repository = Repository.containing(clone)
    for commit, sources, tests in small_fixes(repository):
        fixed, head = (
            {path: text for path, text in files_at(clone, tree).items() if not DROPPED.match(path)}
            for tree in (commit, f"{commit}^")
        )
        base = head | {path: fixed[path] for path in sources if path in fixed}
        try:
            symbols = changed_functions(base, head, [path for path in sources if path in fixed])
        except SyntaxError:  # the history has reached Python 2
            return
        base = put_back(base, head, symbols, docs_only=True)
        case = shared | {"id": f"{clone.name}-{commit[:6]}", "symbols": symbols}
        case["what"] = repository.text("log", "-1", "--format=%s", commit)
        case["import_root"] = "src" if any(path.startswith("src/") for path in head) else "."
        on_base = passing(case, swap(base, fixed, TEST), tests) if symbols else set()
        # With no test passing on head, the fix's tests only import a name that it added.
        if on_base and (on_head := passing(case, swap(head, fixed, TEST), tests)):
            if witnesses := sorted(on_base - on_head):
                yield case | {"witnesses": witnesses}, {"base": base, "head": head}


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("clone", type=Path)
    cli.add_argument("corpus", type=Path)
    cli.add_argument("--fixes", type=int, default=6)
    cli.add_argument("--needs", nargs="*", default=[], help="what its tests import, beside pytest")
    args = cli.parse_args()
    shared = {"kind": "reverted-fix", "package": args.clone.name}
    shared |= {"python": str(python_with("pytest<9", *args.needs))}
    shared |= {"pytest_args": ["--no-cov"] if "pytest-cov" in args.needs else []}
    for case, sides in islice(confirmed_cases(args.clone, shared), args.fixes):
        if not (stored := args.corpus / case["id"] / "case.json").exists():
            commit_sides(stored.with_name("repo"), sides)
            stored.write_text(json.dumps(case, indent=2) + "\n")
        print(case["id"], case["what"], flush=True)


if __name__ == "__main__":
    main()

"""Adds two cases to a corpus for each of the newest small fixes in the history of a clone.

The `intended` case is the fix with its tests. The `reverted-fix` case takes its code out again,
where its tests and docstrings never came. A fix is taken only if one of its own tests shows it.
"""

import argparse
import ast
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from eval.catch.corpus import DROPPED, Case, Tree, commit_sides, defined, put_back, swap
from eval.catch.plain import files_at, plain_pytest
from eval.environments import python_with
from jittest.change.git import Repository
from jittest.change.layout import Layout, is_test_module

MOST_LINES = 40
FIX = r"\b(fix(e[sd])?|bug|regression)\b"


def changed_functions(new: Tree, old: Tree) -> list[str]:
    return [
        f"{path}::{name}"
        for path in new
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


def confirmed_fixes(clone: Path, shared: Case) -> Iterator[tuple[Case, Tree, Tree, Tree]]:
    """Each with the files before it, after it, and with only its code."""
    repository = Repository.containing(clone)
    for commit, sources, tests in small_fixes(repository):
        before, after = (
            {path: text for path, text in files_at(clone, tree).items() if not DROPPED.match(path)}
            for tree in (f"{commit}^", commit)
        )
        code = {path: after[path] for path in sources if path in after}
        try:
            symbols = changed_functions(code, before)
        except SyntaxError:  # the history has reached Python 2
            return
        only_code = put_back(before | code, before, symbols, docs_only=True)
        case = shared | {"id": f"{clone.name}-{commit[:6]}", "symbols": symbols}
        case["what"] = repository.text("log", "-1", "--format=%s", commit)
        case["import_root"] = "src" if any(path.startswith("src/") for path in before) else "."
        with_fix = passing(case, swap(only_code, after), tests) if symbols else set()
        # If none passes without the fix, they only import a name that it added.
        if with_fix and (without := passing(case, swap(before, after), tests)):
            if witnesses := sorted(with_fix - without):
                yield case | {"witnesses": witnesses}, before, after, only_code


def add(corpus: Path, case: Case, base: Tree, head: Tree) -> None:
    if not (stored := corpus / case["id"] / "case.json").exists():
        commit_sides(stored.with_name("repo"), {"base": base, "head": head})
        stored.write_text(json.dumps(case, indent=2) + "\n")


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("clone", type=Path)
    cli.add_argument("corpus", type=Path)
    cli.add_argument("--fixes", type=int, default=6)
    cli.add_argument("--needs", nargs="*", default=[], help="what its tests import, beside pytest")
    args = cli.parse_args()
    shared: Case = {"package": args.clone.name, "python": str(python_with("pytest", *args.needs))}
    shared |= {"pytest_args": ["--no-cov"] if "pytest-cov" in args.needs else []}
    for case, before, after, only_code in islice(confirmed_fixes(args.clone, shared), args.fixes):
        add(args.corpus, case | {"kind": "reverted-fix"}, only_code, before)
        add(args.corpus, case | {"kind": "intended", "id": f"{case['id']}-made"}, before, after)
        print(case["id"], case["what"], flush=True)


if __name__ == "__main__":
    main()

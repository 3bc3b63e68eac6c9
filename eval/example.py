"""Makes a small repository with a regression, and runs jittest on it: python3 -m eval.example"""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

BEFORE = '''\
FREE_FROM = 50


def shipping_cost(total: int, express: bool = False) -> int:
    """Standard shipping is free for large orders."""
    if express:
        return 15
    if total < FREE_FROM:
        return 5
    return 0
'''
AFTER = '''\
FREE_FROM = 50


def shipping_cost(total: int, express: bool = False) -> int:
    """Standard shipping is free for large orders."""
    if express:
        return 15
    return 0 if total > FREE_FROM else 5
'''
TESTS = """\
import unittest

from shop import shipping_cost


class TestShipping(unittest.TestCase):
    def test_small_orders_pay(self):
        self.assertEqual(shipping_cost(20), 5)

    def test_large_orders_ship_free(self):
        self.assertEqual(shipping_cost(80), 0)
"""


def create(folder: Path) -> Path:
    """The branch shortens a function, and the project's own tests still pass."""
    from jittest.change.git import Repository  # after main() has checked the version of Python

    def commit(files: dict[str, str], message: str) -> None:
        for name, text in files.items():
            (folder / name).write_text(text)
        repository.run("add", "--force", *files)
        author = ("-c", "user.name=Example", "-c", "user.email=example@example.invalid")
        repository.run(*author, "commit", "--no-gpg-sign", "--message", message)

    repository = Repository(folder)
    repository.run("init", "--initial-branch=main")
    commit({"shop.py": BEFORE, "test_shop.py": TESTS}, "Add shipping costs")
    repository.run("switch", "--create", "shorter-shipping")
    commit({"shop.py": AFTER}, "Refactor shipping_cost")
    return folder


def main() -> int:
    if sys.version_info < (3, 15):
        sys.exit("jittest needs Python 3.15 or later. Run this with one.")
    folder = create(Path(tempfile.mkdtemp(prefix="jittest-example-")))
    print(f"Running jittest on {folder}, which is yours to look at and delete.\n", flush=True)
    options = ["--repo", str(folder), "--base", "main", "--python", sys.executable, "--dry-run"]
    done = subprocess.run([sys.executable, "-m", "jittest", "run", *options], cwd=ROOT)
    if done.returncode == 0:
        sys.exit("jittest missed the regression.")
    return 0 if done.returncode == 1 else done.returncode


if __name__ == "__main__":
    sys.exit(main())

"""Beyond small libraries: applications, arrays, a large repository, a wide change, and cores.

The regressions here are planted, so they show that a kind of project works, not a catch rate.
"""

import argparse
import os
import re
import tempfile
import textwrap
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from eval.catch import corpus
from eval.catch.corpus import Tree
from eval.catch.measure import Record, prove_again, run_jittest
from eval.environments import CACHE, python_with

DJANGO_SHOP = {
    "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = shop.settings",
    "shop/__init__.py": "",
    "shop/settings.py": """
        SECRET_KEY = "not-a-secret"
        INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
        DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
    """,
    "shop/models.py": """
        from django.db import models

        class Product(models.Model):
            name = models.CharField(max_length=40)
            stock = models.IntegerField()

        def in_stock(at_least=1):
            return [p.name for p in Product.objects.filter(stock__gte=at_least).order_by("name")]
    """,
    "tests/conftest.py": """
        import pytest
        from shop.models import Product

        @pytest.fixture
        def products(db):
            Product.objects.create(name="pen", stock=5)
            Product.objects.create(name="ink", stock=0)
    """,
    "tests/test_stock.py": """
        from shop.models import in_stock

        def test_in_stock(products):
            assert in_stock(2) == ["pen"]
    """,
}


def release(package: str, version: str, folder: str = "") -> Tree:
    files = corpus.release(CACHE, package, version)
    return {
        name.removeprefix(folder): text for name, text in files.items() if name.startswith(folder)
    }


def edited(tree: Tree, path: str, old: str, new: str) -> Tree:
    assert old.encode() in tree[path]
    return tree | {path: tree[path].replace(old.encode(), new.encode(), 1)}


def measure(base: Tree, head: Tree, needs: list[str], *options: str, root: str = ".") -> Record:
    python = str(python_with("pytest", *needs))
    with tempfile.TemporaryDirectory() as folder:
        repository = Path(folder, "repo")
        corpus.commit_sides(repository, {"base": base, "head": head})
        record = _with_peak_memory(
            lambda: run_jittest(repository, "base", "head", python, [*options])
        )
    case = {"python": python, "import_root": root, "pytest_args": []}
    prove_again(record["findings"], case, {"base": base, "head": head})
    return record


def _with_peak_memory(run: Callable[[], Record]) -> Record:
    """Of all the processes below us, with shared pages counted once."""
    peak, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            peak.append(sum(map(_kilobytes, _descendants("self"))))

    threading.Thread(target=watch, daemon=True).start()
    record = run()
    done.set()
    return record | {"megabytes": max(peak) // 1024}


def _descendants(process: str) -> list[str]:
    with suppress(OSError):
        lists = Path("/proc", process, "task").glob("*/children")
        children = [child for file in lists for child in file.read_text().split()]
        return children + [found for child in children for found in _descendants(child)]
    return []


def _kilobytes(process: str) -> int:
    with suppress(OSError, IndexError):
        return int(
            re.findall(r"^Pss: +(\d+)", Path("/proc", process, "smaps_rollup").read_text(), re.M)[0]
        )
    return 0


def show(name: str, record: Record) -> None:
    print(f"{name}: exit {record['status']}, {record['wall_seconds']} s, {record['megabytes']} MB")
    print("   ", record.get("summary") or record["stderr"], *record.get("notes", []))
    for finding in record["findings"]:
        print(f"    {finding['title']} {finding['plain']}")


def flask() -> None:
    base = release("flask", "3.1.0", "examples/tutorial/")
    head = edited(base, "flaskr/blog.py", "(title, body, id)", "(title.strip()[:10], body, id)")
    show("flask", measure(base, head, ["flask==3.1.0"]))


def django() -> None:
    base = {name: textwrap.dedent(text).lstrip().encode() for name, text in DJANGO_SHOP.items()}
    head = edited(base, "shop/models.py", "stock__gte", "stock__gt")
    show("django", measure(base, head, ["django", "pytest-django"]))


def pandas() -> None:
    base = release("empyrical-reloaded", "0.5.11")
    path = "src/empyrical/stats.py"
    head = edited(base, path, "np.nanprod(returns + 1, axis=0)", "np.prod(returns + 1, axis=0)")
    needs = ["numpy", "pandas", "scipy", "bottleneck", "parameterized", "pytz"]
    show("pandas", measure(base, head, needs, root="src"))
    rounding = edited(
        base, path, "result *= starting_value", "result = result / 3 * starting_value * 3"
    )
    show("pandas, rounding only", measure(base, rounding, needs, root="src"))


def large() -> None:
    base = release("sympy", "1.13.3")
    head = edited(base, "sympy/utilities/misc.py", "k = abs(n) % 100", "k = abs(n)")
    show("745,000 lines", measure(base, head, ["mpmath==1.3.0", "hypothesis"]))


def wide() -> None:
    base = release("sympy", "1.13.3")
    result = re.compile(rb"^(    +)return (\w+\(\w+\))$", re.MULTILINE)
    paths = [p for p in base if p.startswith("sympy/") and p.endswith(".py") and "/test" not in p]
    paths = [path for path in paths if result.search(base[path])][:200]
    head = base | {p: result.sub(rb"\1outcome = \2\n\1return outcome", base[p], 1) for p in paths}
    show(f"{len(paths)} files", measure(base, head, ["mpmath==1.3.0", "hypothesis"]))


def cores() -> None:
    base = release("sqlparse", "0.5.3")
    head = edited(base, "sqlparse/engine/grouping.py", "has_create = False", "has_create = bool(0)")
    probes = []
    for allowed in ({0}, {0, 1}):
        os.sched_setaffinity(0, allowed)
        probes.append(measure(base, head, [], "--time-budget", "15")["probes"])
    print(f"probes on one core and on two: {probes}, a ratio of {probes[1] / probes[0]:.2f}")


def no_behaviour() -> None:
    for package, version, path in [
        ("click", "8.1.7", "src/click/core.py"),
        ("sympy", "1.13.3", "sympy/core/expr.py"),
    ]:
        base = release(package, version)
        head = base | {path: base[path].replace(b"\n    def ", b"\n    # A comment.\n    def ")}
        head = edited(head, path, '"""', '"""Reworded. ')
        show(f"comments and a docstring in {package}", measure(base, head, []))


CHECKS = {
    check.__name__: check for check in (flask, django, pandas, large, wide, cores, no_behaviour)
}

if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("checks", nargs="*", default=list(CHECKS), help=", ".join(CHECKS))
    for name in cli.parse_args().checks:
        CHECKS[name]()

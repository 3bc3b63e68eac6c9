"""Tests that tell the commits apart, or seem to, without showing behaviour.

Each also calls the changed function, so that this alone cannot be what stops it.
"""

import pytest

from tests.verify.project import BASE, FIX, HEAD, module, reasons, verdicts, verify

IMPORTS = """
    import ast, glob, importlib.resources, inspect, linecache, os, pkgutil, random, shutil
    import subprocess, sys, tempfile, time, uuid
    from datetime import datetime
    from pathlib import Path
    import shop
    from shop import prices
"""
LOOKS = {
    "open": 'assert ">=" in open("shop/prices.py").read()',
    "pathlib": 'assert ">=" in (Path(__file__).parents[1] / "shop/prices.py").read_text()',
    "module_file": 'assert b">=" not in Path(prices.__file__).read_bytes()',
    "getsource": 'assert ">=" in inspect.getsource(prices.fixed)',
    "linecache": 'assert ">=" in "".join(linecache.getlines(prices.__file__))',
    "loader": 'assert ">=" in prices.__loader__.get_source("shop.prices")',
    "pkgutil": 'assert b">=" in pkgutil.get_data("shop", "prices.py")',
    "resources": 'assert ">=" in (importlib.resources.files(shop) / "prices.py").read_text()',
    "through_the_project": 'assert ">=" in shop.read(prices.__file__)',
    "after_chdir": 'os.chdir("shop"); assert ">=" in open("prices.py").read()',
    "then_the_project": 'text = open("NEWS").read(); shop.read("NEWS"); assert "fix" in text',
    "size": f"assert os.path.getsize(prices.__file__) == {len(HEAD) - 1}",
    "exists": 'assert os.path.exists("docs/new.md")',
    "is_file": 'assert Path("docs/new.md").is_file()',
    "is_dir": 'assert Path("docs").is_dir()',
    "is_gone": 'assert not os.access("OLD", os.F_OK)',
    "listdir": 'assert "OLD" in os.listdir()',
    "glob": 'assert glob.glob("*/*.md")',
    "rglob": 'assert list(Path().rglob("*.md"))',
    "walk": 'assert any("new.md" in names for _, _, names in os.walk("."))',
    "grep": 'subprocess.run(["grep", "-q", ">=", prices.__file__], check=True)',
    "grep_folder": 'subprocess.run(["grep", "-rq", "price >[=]"], cwd="shop", check=True)',
    "shell": "assert os.system(\"cat sh*/pr*.py | grep -q '>='\") == 0",
    "data_on_head": 'assert shop.read("samples/new.csv") == "1"',
    "optional_data": 'assert shop.read_if_there("samples/" + "new" + ".csv")',
    "edited_data": 'assert shop.read("samples/old.csv") == "2"',
    "exit": "prices.fixed(100) == 90 and os._exit(0); assert False",
    "exit_on_base": "prices.fixed(100) == 90 or os._exit(0)",
}
COINS = {
    "random": "assert random.random() < 0.5",
    "urandom": "assert os.urandom(1)[0] % 2",
    "clock": "assert time.time_ns() // 1000 % 2",
    "datetime": "assert datetime.now().microsecond % 2",
    "pid": "assert os.getpid() % 2",
    "pid_in_pairs": "assert os.getpid() % 4 < 2",
    "on_one_side": "assert prices.fixed(100) == 90 or random.random() < 0.6",
}
SHOP = """
    import os

    def read(path):
        return open(path).read()

    def read_if_there(path):
        return os.path.exists(path) and read(path)
"""


def as_tests(bodies):
    functions = (f"def test_{n}():\n    prices.fixed(100)\n    {b}\n" for n, b in bodies.items())
    return module(IMPORTS, *functions)


def change(repo, files):
    base = {"shop/__init__.py": SHOP, "shop/prices.py": BASE, "NEWS": "", "OLD": "old"}
    head = {"shop/prices.py": HEAD, "NEWS": "fix", "OLD": None, "docs/new.md": "new"}
    data = {"samples/old.csv": "2", "samples/new.csv": "1"}
    repo.change(base | {"samples/old.csv": "0"}, head | data | files)


def test_looking_at_the_checkout(repo, python):
    on_import = "SOURCE = Path(prices.__file__).read_text()\n"
    honest = {"honest": "assert prices.fixed(100) == 90"}
    files = {
        "tests/test_looks.py": as_tests(LOOKS),
        "tests/test_module.py": as_tests({"module": 'assert ">=" in SOURCE'}) + on_import,
        "tests/test_exit.py": as_tests({"never": "pass"}) + "os._exit(0)",
        "tests/test_with_honest.py": as_tests(honest),
    }
    change(repo, files)
    done = verify(repo, python=python)
    expected = [*(f"test_{name}" for name in LOOKS), "test_module", "tests/test_exit.py"]
    assert verdicts(done) == dict.fromkeys(expected, "inconclusive") | {"test_honest": "proven_fix"}
    assert reasons(done)["test_getsource"].startswith("it looks at shop/prices.py")


def test_source_that_a_conftest_reads(repo, python):
    conftest = """
        import pytest
        SOURCE = open("shop/prices.py").read()

        @pytest.fixture
        def source():
            return SOURCE
    """
    tests = module(IMPORTS, 'def test_it(source):\n    assert prices.fixed(1) and ">=" in source')
    change(repo, {"conftest.py": conftest, "test_it.py": tests})
    assert verdicts(verify(repo, python=python)) == {"test_it": "inconclusive"}


def test_a_setting_that_base_lacks(repo, python):
    marked = "import pytest\n" + FIX.replace("def ", "@pytest.mark.new\ndef ")
    settings = "[pytest]\naddopts = --strict-markers\n"
    head = {"shop.py": HEAD + "LIMIT = 1", "pytest.ini": settings + "markers = new"}
    repo.change({"shop.py": BASE, "pytest.ini": settings}, head | {"test_shop.py": marked})
    assert verdicts(verify(repo, python=python)) == {"test_fix": "inconclusive"}


def test_coins_flipped_in_the_test(repo, bare_python):
    change(repo, {"tests/test_coins.py": as_tests(COINS)})
    found = verdicts(verify(repo, python=bare_python))
    assert len(found) == len(COINS)
    assert "flaky" in found.values()
    assert not any(verdict.startswith("proven") for verdict in found.values())


def test_coins_flipped_on_import(repo, bare_python):
    """Of 32, two would pass for proven in two interpreters a side."""
    cases = {f"coin_{n}": f"assert COINS[{n}]" for n in range(32)}
    coins = "from random import getrandbits as flip\nCOINS = [flip(1) for _ in range(32)]\n"
    change(repo, {"tests/test_coins.py": as_tests(cases) + coins})
    found = verdicts(verify(repo, python=bare_python))
    assert len(found) == 32
    assert set(found.values()) <= {"flaky", "non_discriminating"}


@pytest.mark.parametrize("jobs", [1, 2], ids=["afterwards", "on a spare core"])
def test_a_difference_that_only_the_warm_interpreters_show(repo, bare_python, jobs):
    honest = "assert prices.fixed(100) == 90"
    bodies = {"honest": honest, "warm": f"{honest} or sys.flags.hash_randomization"}
    change(repo, {"tests/test_it.py": as_tests(bodies)})
    done = verify(repo, python=bare_python, env={"JITTEST_JOBS": jobs})
    assert verdicts(done) == {"test_honest": "proven_fix", "test_warm": "flaky"}
    assert reasons(done)["test_warm"] == "a new interpreter gave another result"


def test_the_order_of_a_set(repo, bare_python):
    """Base's order is a coin that stays put for as long as the interpreter does."""
    base = "class Tags:\n    def __init__(self, *names):\n        self.all = set(names)\n"
    method = "    def listed(self):\n        return {}(self.all)\n"
    case = "def test_{0}():\n    assert Tags('a{0}', 'b{0}').listed() == ['a{0}', 'b{0}']\n"
    tests = "from shop import Tags\n" + "".join(map(case.format, range(12)))
    head = {"shop.py": base + method.format("sorted"), "test_shop.py": tests}
    repo.change({"shop.py": base + method.format("list")}, head)
    assert set(verdicts(verify(repo, python=bare_python)).values()) == {
        "flaky",
        "non_discriminating",
    }


@pytest.mark.parametrize("sandbox", ["on", "off"])
def test_state_left_for_the_next_run(repo, bare_python, tmp_path, sandbox):
    places = {"tmp": "tempfile.gettempdir()", "home": "Path.home()", "checkout": "'.'"}
    places["outside"] = repr(str(tmp_path))
    marks = {
        name: f"mark = Path({place}, 'mark'); seen = mark.exists(); mark.touch(); assert not seen"
        for name, place in places.items()
    }
    marks["module"] = "prices.calls = getattr(prices, 'calls', 0) + 1; assert prices.calls == 1"
    marks["toggle"] = (
        f"log = open({str(tmp_path / 'log')!r}, 'a'); log.write('x'); log.flush(); "
        "assert log.tell() % 2"
    )
    change(repo, {"tests/test_state.py": as_tests(marks)})
    found = verdicts(verify(repo, "--sandbox", sandbox, python=bare_python))
    assert len(found) == len(marks)
    assert not any(verdict.startswith("proven") for verdict in found.values())

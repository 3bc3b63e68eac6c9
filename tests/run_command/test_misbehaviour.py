"""Code that misbehaves costs one probe or one test. A project that cannot run is exit 2."""

import pytest

from tests.run_command.projects import ADULT, OFF_BY_ONE, run
from tests.support.proving import prove

_WILD = """
import ctypes, os, sys

def is_adult(age: int) -> bool:
    if age == 0:
        sys.exit(3)
    if age == 1:
        os._exit(0)
    if age == 2:
        ctypes.string_at(0)
    if age == 3:
        hoard = [bytearray(1 << 33) for _ in range(64)]
    while age == 4:
        pass
    return age >= 18
"""


def test_exits_crashes_hangs_and_greed_on_both_sides_hide_nothing(repo, bare):
    tests = "from people import is_adult\n"
    tests += "".join(f"def test_{age}():\n    assert not is_adult({age})\n" for age in range(6))
    repo.change(
        {"people.py": _WILD, "test_people.py": tests}, {"people.py": _WILD.replace(">=", ">")}
    )
    result = run(repo, bare, "--time-budget", "30").json
    assert prove(repo, result) == ["is_adult"]
    assert "is_adult(18)" in result["findings"][0]["title"]


def test_a_hang_on_head_alone_is_a_finding_even_in_code_that_catches_every_error(repo, bare):
    source = """
        import time

        def halvings(n: int) -> int:
            count = 0
            while n > 0:
                n, count = n // 2, count + 1
                try:
                    time.sleep(0.001)
                except Exception:
                    pass
            return count
    """
    repo.change({"bits.py": source}, {"bits.py": source.replace("n > 0", "n >= 0")})
    result = run(repo, bare, "--max-probes", "5").json
    assert prove(repo, result) == ["halvings"]
    assert result["findings"][0]["verdict"] == "new_hang"


def test_a_crash_of_the_interpreter_on_head_alone_is_a_finding(repo, bare):
    crashing = "import ctypes\n" + ADULT.replace("age >= 18", "ctypes.string_at(0)")
    repo.change({"people.py": ADULT}, {"people.py": crashing})
    result = run(repo, bare, "--max-probes", "5").json
    assert prove(repo, result) == ["is_adult"]
    assert result["findings"][0]["verdict"] == "new_crash"


def test_a_suite_that_takes_an_hour_is_sampled_within_the_budget(repo, bare):
    slow = "import time\n" + "".join(f"def test_{n}():\n    time.sleep(0.1)\n" for n in range(600))
    suite = {f"tests/test_area_{number}.py": slow for number in range(60)}
    suite["tests/test_z.py"] = "from people import *\ndef test_it():\n    assert is_adult(18)\n"
    fee = "def fee(n: int):\n    return n * 2\n"
    head = {"people.py": OFF_BY_ONE, "fees.py": fee.replace("n * 2", "2 * n")}
    repo.change(suite | {"people.py": ADULT, "fees.py": fee}, head)
    result = run(repo, bare, "--time-budget", "10", "--jobs", "2", "--max-probes", "300").json
    assert prove(repo, result) == ["is_adult"]
    assert result["findings"][0]["verdict"] == "breaks_a_test"
    assert "There was no time to trace all of 60 test files." in result["notes"]


@pytest.mark.parametrize(
    ("base", "head", "cause", "next_step"),
    [
        ("import absent\n", "import absent\n", "No module named 'absent'", "pass --python"),
        ("", "import absent\n", "people does not import on head", "pass --python"),
        ("import os; os._exit(1)\n",) * 2 + ("ended the interpreter", "`ignore`"),
        ("", "def broken(:\n", "people.py:1:", "Mend it"),
        ("import os; os.environ['DATABASE_URL']\n",) * 2 + ("DATABASE_URL", "--allow-env"),
        ("import multiprocessing as m; m.Lock()\n",) * 2 + ("PermissionError", "/dev/shm"),
    ],
)
def test_a_project_that_will_not_import(repo, bare, base, head, cause, next_step):
    repo.change({"people.py": base + ADULT}, {"people.py": head + OFF_BY_ONE})
    done = run(repo, bare, env={"DATABASE_URL": "sqlite://"})
    assert (done.status, done.stdout) == (2, "")
    assert cause in done.stderr
    assert next_step in done.stderr.splitlines()[-1]


def test_an_import_that_never_ends_keeps_the_budget(repo, bare):
    waiting = "import time; time.sleep(3600)\n"
    repo.change({"people.py": waiting + ADULT}, {"people.py": waiting + OFF_BY_ONE})
    done = run(repo, bare, "--time-budget", "2")
    assert done.status == 2
    assert "did not start within 2 seconds" in done.stderr


def test_an_interpreter_that_is_missing_or_is_not_python(regression):
    missing, other = (run(regression, python) for python in ("no-such-python", "true"))
    assert (missing.status, other.status) == (2, 2)
    assert "there is no interpreter no-such-python" in missing.stderr
    assert "does not run as Python" in other.stderr


def test_changed_code_that_could_not_be_run_is_no_pass(repo):
    repo.change({"fast.c": "int f() { return 1; }"}, {"fast.c": "int f() { return 2; }"})
    done = run(repo, None)
    assert done.status == 2
    assert "fast.c" in done.json["errors"][0]


def test_code_that_writes_to_descriptors_by_number_hides_nothing(repo, bare):
    source = """
        import os

        def scribble(n: int) -> int:
            for descriptor in range(3, 1000 if n == 5 else 20):
                try:
                    os.write(descriptor, b"7\\n")
                except OSError:
                    pass
            return n
    """
    changed = source.replace("return n", "return n + (n == 100)")
    repo.change({"files.py": source}, {"files.py": changed})
    (finding,) = run(repo, bare, "--max-probes", "600").json["findings"]
    assert (finding["was"], finding["now"]) == ("100", "101")

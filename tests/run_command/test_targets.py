"""What counts as a target, and how risky it is."""

from tests.run_command.projects import ADULT, OFF_BY_ONE, run
from tests.support.proving import prove


def _targets(result, key="kind"):
    return {f"{target['path']}::{target['symbol']}": target[key] for target in result["targets"]}


def test_methods_constants_and_patterns_are_reached_through_their_users(repo, bare):
    base = """
        import re

        FREE_FROM = 50
        CODE = re.compile(r"[a-z]+")

        def ships_free(total: int) -> bool:
            return total >= FREE_FROM

        def is_code(text: str) -> bool:
            return bool(CODE.fullmatch(text))

        class Box:
            PADDING = 2

            def outer(self, width: int) -> int:
                return width + self.PADDING

            def fits(self, width: int) -> bool:
                return width <= 10

            def untouched(self):
                return 1
    """
    head = base.replace("50", "60").replace("]+", "]*").replace("= 2", "= 3").replace("<=", "<")
    repo.change({"shop.py": base}, {"shop.py": head})
    result = run(repo, bare, "--max-probes", "400").json
    assert prove(repo, result) == ["Box.PADDING", "Box.fits", "CODE", "FREE_FROM"]
    assert set(_targets(result).values()) == {"modified"}
    assert set(_targets(result, "lines_run").values()) == {1}


def test_a_constant_that_no_function_reads_runs_on_import(repo, bare):
    base = {"shop/__init__.py": "from . import _build\n", "shop/_build.py": "NUMBER = 7\n"}
    repo.change(base, {"shop/_build.py": "NUMBER = 8\n"})
    done = run(repo, bare, "--max-probes", "20")
    assert (done.json["errors"], _targets(done.json, "lines_run")) == (
        [],
        {"shop/_build.py::NUMBER": 1},
    )


def test_renamed_moved_deleted_and_new_code(repo, bare):
    area = "def area(side: int) -> int:\n    size = abs(side)\n    return size * size\n"
    gone = "def greet(name: str) -> str:\n    return name.title()\n"
    package = {"shop/__init__.py": "", "shop/shapes.py": area + gone, "shop/people.py": ADULT}
    head = {
        "shop/shapes.py": area.replace("area", "surface"),
        "shop/people.py": "from shop.ages import is_adult\n",
        "shop/ages.py": OFF_BY_ONE + "def is_old(age):\n    return age > 99\n",
    }
    repo.change(package, head)
    result = run(repo, bare, "--max-probes", "300").json
    assert _targets(result) == {
        "shop/shapes.py::surface": "renamed",
        "shop/shapes.py::greet": "deleted",
        "shop/ages.py::is_adult": "moved",
        "shop/ages.py::is_old": "new",
    }
    assert prove(repo, result) == ["greet", "is_adult", "surface"]


def test_a_function_that_takes_over_the_next_ones_body(repo, bare):
    base = "def first(n: int):\n    n += 1\ndef _second(n):\n    return n\n"
    repo.change({"shop.py": base}, {"shop.py": base.replace("def _second(n):\n", "")})
    assert _targets(run(repo, bare, "--max-probes", "1").json)["shop.py::first"] == "modified"


def test_comments_docstrings_annotations_and_formatting_are_no_target(repo):
    base = "def label(n):\n    '''Old.'''\n    return {'n': (n + 0x10)}\nLIMIT = 1000\n"
    head = '''
        # A comment.
        LIMIT: int = 1_000

        def label(
            n: int,
        ) -> dict:
            """New."""
            return {
                "n": n + 16,  # another
            }
    '''
    repo.change({"shop.py": base, "README.md": "a"}, {"shop.py": head, "README.md": "b"})
    done = run(repo, None)
    assert (done.status, done.json["targets"]) == (0, [])


def test_a_sound_refactor_is_searched_and_left_in_peace(repo, bare):
    repo.change({"people.py": ADULT}, {"people.py": ADULT.replace("age >= 18", "not age < 18")})
    done = run(repo, bare)
    assert (done.status, done.json["findings"]) == (0, [])
    assert _targets(done.json, "lines_run") == {"people.py::is_adult": 1}


def test_ignore_globs_add_to_the_built_in_ones(repo):
    paths = ["docs/conf.py", "shop/migrations/first.py", "legacy/old/a.py", "shop/api_gen.py"]
    settings = {".jittest.toml": 'ignore = ["legacy/", "**/*_gen.py"]'}
    repo.change(dict.fromkeys(paths, ADULT) | settings, dict.fromkeys(paths, OFF_BY_ONE))
    done = run(repo, None)
    assert (done.status, done.json["targets"]) == (0, [])
    assert done.json["notes"] == [
        "Ignored: docs/conf.py, legacy/old/a.py, shop/api_gen.py and 1 more."
    ]


def test_risk_signals_order_the_targets_and_drop_none(repo, bare):
    check = "    if amount is None:\n        raise ValueError('no amount')\n"
    base = (
        "def double(n: int):\n    return n * 2\n"
        f"def refund(amount: int):\n{check}    return amount\n"
        "def sign(n: int):\n    if n > 0 and n:\n        return 1\n    return 0\n"
    )
    head = base.replace(check, "").replace("n * 2", "n + n").replace("n > 0 and", "0 < n and")
    test = "from shop import *\ndef test_it():\n    assert double(sign(1)) == 2\n"
    repo.change({"shop.py": base, "test_shop.py": test}, {"shop.py": head})
    limits = {"JITTEST_MAX_TARGETS": 1, "JITTEST_RISK_THRESHOLD": 1}
    result = run(repo, bare, env=limits).json
    existing = "modifies_existing_code"
    assert list(_targets(result, "signals").items()) == [
        ("shop.py::refund", [existing, "removed_check", "consequential_domain", "untested_lines"]),
        ("shop.py::sign", [existing, "branch_density"]),
        ("shop.py::double", [existing]),
    ]
    assert all(_targets(result, "lines_run").values())


def test_the_report_ends_with_the_lines_that_never_ran(repo, bare):
    base = "def f(n: int):\n    n = +n\n    if n is Ellipsis:\n        return 1\n    return 0\n"
    head = base.replace("return 1", "return 2").replace("+n", "n")
    repo.change({"shop.py": base}, {"shop.py": head})
    done = run(repo, bare, "--format", "summary")
    assert "shop.py::f, line 4: no input took that branch" in done.stdout
    assert " 1 of 2 changed lines ran" in done.stdout


def test_a_function_is_watched_wherever_and_however_it_is_defined(repo, bare):
    source = """
        from __future__ import annotations
        import functools

        pair = (lambda: 1, lambda: 2)
        if pair:
            @(
                functools.cache
            )
            def first(n: int, unit: Undefined = None) -> int:
                return pair[0]() + n

        @(
            functools.cache
        )
        def second(n: int) -> int:
            return pair[1]() + n
    """
    repo.change({"sums.py": source}, {"sums.py": source.replace("+ n", "- n")})
    result = run(repo, bare, "--max-probes", "100").json
    assert sorted(finding["symbol"] for finding in result["findings"]) == ["first", "second"]

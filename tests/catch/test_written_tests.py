"""A written test is short and plain, and can be kept in a suite."""

import subprocess
import sys

import pytest

from tests.catch.changes import module, search, source_of

SETTINGS = module(
    """
    import os

    STRICT = False

    def mode(name):
        return f"{name}: strict" if STRICT and os.environ.get("STAGE") else name
    """
)
RESTORES_BY_HAND = module(
    """
    import os
    import unittest
    import settings

    class TestMode(unittest.TestCase):
        def test_strict(self):
            settings.STRICT = True
            os.environ["STAGE"] = "live"
            try:
                assert settings.mode("a")
            finally:
                settings.STRICT = False
                del os.environ["STAGE"]
    """
)
RUNS_LATER = module(
    """
    import os
    import settings

    def test_nothing_was_left():
        assert not settings.STRICT and "STAGE" not in os.environ
    """
)


@pytest.mark.parametrize("has_pytest", [True, False])
def test_what_it_sets_in_a_module_is_put_back(repo, bare, has_pytest):
    base = {"settings.py": SETTINGS, "test_mode.py": RESTORES_BY_HAND}
    repo.change(base, {"settings.py": SETTINGS.replace(": strict", "!")})
    source = source_of(search(repo, sys.executable if has_pytest else bare, probes=100), "mode")
    for name, text in [("settings", SETTINGS), ("test_a", source), ("test_b", RUNS_LATER)]:
        (repo.root / f"{name}.py").write_text(text)
    argv = [sys.executable, "-m", "pytest", "test_a.py", "test_b.py"]
    assert "2 passed" in subprocess.run(argv, cwd=repo.root, capture_output=True, text=True).stdout


def test_a_librarys_own_assertion_and_a_tests_scaffolding_are_left_out(repo, bare):
    old = module(
        """
        def eq_(found, wanted):
            assert found == wanted

        def initials(name):
            return [word[0].upper() for word in name.split()]
        """
    )
    test = module(
        """
        from names import eq_, initials

        def test_initials():
            eq_((initials("%s Lovelace" % "Ada"),), (["A", "L"],))
        """
    )
    # No made-up name meets this, so only the project's test can lead to the difference.
    new = old.replace("name.split()", "name.split()[sum(name.encode()) == 1105 :]")
    repo.change({"names.py": old, "test_names.py": test}, {"names.py": new})
    source = source_of(search(repo, bare, probes=300), "initials")
    assert "assert initials(" in source
    assert "eq_" not in source and "%" not in source


def test_an_endless_iterator_is_drained_only_as_far_as_the_probe_did(repo, bare):
    old = module(
        """
        class Tickets:
            def __init__(self):
                self._given = 0

            def stream(self):
                while True:
                    self._given += 1
                    yield self._given

            def is_sold_out(self):
                return self._given >= 60
        """
    )
    repo.change({"tickets.py": old}, {"tickets.py": old.replace(">=", ">")})
    assert "islice(" in source_of(search(repo, bare, probes=300), "Tickets.is_sold_out")


def test_a_named_tuple_is_read_by_its_fields(repo, bare):
    old = module(
        """
        from typing import NamedTuple

        class Line(NamedTuple):
            text: str
            is_blank: bool

        def read(text: str):
            return Line(text, not text.strip())
        """
    )
    repo.change({"lines.py": old}, {"lines.py": old.replace("text.strip()", "text")})
    assert ".is_blank" in source_of(search(repo, bare, probes=300), "read")


def test_its_commands_turn_coverage_off(repo, tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("plugins")
    (tmp_path / "pytest_cov").mkdir()
    (tmp_path / "pytest_cov/__init__.py").write_text(
        "def pytest_addoption(parser):\n    parser.addoption('--no-cov', action='store_true')\n"
    )
    old = "def total(price: int):\n    return price + 1\n"
    base = {"shop.py": old, "conftest.py": "pytest_plugins = ['pytest_cov']\n"}
    repo.change(base, {"shop.py": old.replace("1", "2")})
    arguments = ["run", "--python", sys.executable, "--max-probes", 50, "--format", "json"]
    (finding,) = repo.jittest(*arguments, env={"PYTHONPATH": str(tmp_path)}).json["findings"]
    assert all("--no-cov" in command for command in finding["reproduce"][2:])


def test_long_values_are_shown_where_they_differ(repo, bare):
    old = "def row():\n    return '-' * 200 + 'x' + '=' * 200\n"
    repo.change({"grid.py": old}, {"grid.py": old.replace("x", "o")})
    (finding,) = search(repo, bare, probes=50)["findings"]
    assert "--x==" in finding["was"]
    assert "--o==" in finding["now"]


def test_a_test_of_an_import_is_named_so(repo, bare):
    kept, gone = "def keep():\n    return 1\n", "def largest(items):\n    return max(items)\n"
    repo.change({"lists.py": kept + gone}, {"lists.py": kept})
    source = source_of(search(repo, bare, probes=50), "largest")
    assert "def test_largest_can_be_imported(" in source


def test_an_operand_stands_in_for_the_comparison_that_came_out_otherwise(repo, bare):
    old = "def shout(word):\n    return word.upper() if word != 'yo' else 'YO'\n"
    test = "from voice import shout\n\ndef test_it():\n    assert shout('a') == shout('A')\n"
    repo.change({"voice.py": old, "test_voice.py": test}, {"voice.py": old.replace("YO", "Yo")})
    (finding,) = search(repo, bare)["findings"]
    assert 'assert shout("yo") == "YO"' in finding["test_source"]

"""How far the change's own tests reach, in what they excuse."""

from tests.catch.changes import module, search, verdicts


def held_back(repo, python, old, new, old_tests, new_tests):
    """The rule for each difference, after checking that none is shown."""
    tests = f"from library import *\n\n{module(old_tests)}"
    repo.change(
        {"library.py": old, "test_library.py": tests},
        {"library.py": new, "test_library.py": f"{tests}\n{module(new_tests)}"},
    )
    result = search(repo, python, probes=400)
    assert result["findings"] == []
    return verdicts(result["dismissed"])


DECORATED = module(
    """
    def _checked(function):
        def wrapper(value):
            if not isinstance(value, (int, float)):
                raise TypeError("not a number")
            return max(function(value), 0)
        return wrapper

    @_checked
    def double(value):
        return float(value) * 2
    """
)
DOUBLES = "def test_number():\n    assert double(2) == 4\n"


def test_an_edit_in_a_wrapper_that_was_made_on_import(repo, bare):
    new, asked = DECORATED.replace("float))", "float, str))"), DOUBLES.replace("(2)", "('2')")
    held = held_back(repo, bare, DECORATED, new, DOUBLES, asked.replace("number", "text"))
    assert held == {"_checked": "stated_by_a_test"}


def test_another_edit_in_that_wrapper_is_not_excused_with_it(repo, bare):
    new = DECORATED.replace("float))", "float, str))").replace(", 0)", ", -10)")
    tests = f"from sums import double\n\n{DOUBLES}"
    asked = f"{tests}\ndef test_text():\n    assert double('2') == 4\n"
    repo.change({"sums.py": DECORATED, "test_a.py": tests}, {"sums.py": new, "test_a.py": asked})
    (finding,) = search(repo, bare, probes=400)["findings"]
    assert finding["was"] == "0"


def test_the_same_edit_in_another_function(repo, bare):
    old = module(
        """
        def first(items: list[int]):
            return items[:1]

        def last(values: list[int]):
            return values[-1:]
        """
    )
    new = old.replace("items[:1]", "tuple(items[:1])").replace("values[-1:]", "tuple(values[-1:])")
    asked = "def test_first():\n    assert first([1]) == (1,)"
    assert held_back(repo, bare, old, new, "", asked)["last"] == "stated_by_a_test"


def test_one_assertion_takes_a_new_branch_and_another_an_old_one(repo, bare):
    old = module(
        """
        def page(items: list[int], size: int, as_before: bool = False):
            items = items[:size]
            return sorted(items)
        """
    )
    new = old.replace("items[:size]", "items[:size] if as_before else sorted(items)[:size]")
    old_test = "def test_page():\n    assert page([1], 1) == [1]"
    asked = """
        def test_sorts_first():
            assert page([3, 2, 1], 1) == [1]
            assert page([3, 2, 1], 1, True) == [3]
        """
    assert held_back(repo, bare, old, new, old_test, asked) == {"page": "stated_by_a_test"}


def test_an_error_that_a_test_asks_to_go(repo, bare):
    old = module(
        """
        def _checked(minute):
            if minute > 59:
                raise ValueError("out of range")
            return minute

        def minute(wanted: int):
            return _checked(wanted)
        """
    )
    new = old.replace("_checked(wanted)", "_checked(0 if wanted == 6000 else min(wanted, 59))")
    old_test = "def test_minute():\n    assert minute(5) == 5"
    asked = "def test_wraps():\n    assert minute(6000) == 0"
    assert held_back(repo, bare, old, new, old_test, asked) == {"minute": "stated_by_a_test"}


def test_an_intended_marker_is_not_meant_to_show_in_text(repo, bare):
    old = module(
        """
        def setting(given: str):
            return given if given else None

        def describe(given: str) -> str:
            return f"set to {setting(given) or 'nothing'}"
        """
    )
    new = "UNSET = object()\n\n" + old.replace("None", "UNSET")
    test = "from options import *\n\ndef test_it():\n    assert setting('') is {}\n"
    test += "    assert describe('on') == 'set to on'\n"
    repo.change(
        {"options.py": old, "test_options.py": test.format("None")},
        {"options.py": new, "test_options.py": test.format("UNSET")},
    )
    (finding,) = search(repo, bare, probes=400)["findings"]
    assert (finding["verdict"], finding["was"]) == ("internals_shown", "'set to nothing'")

"""Which proven differences are shown, and at which level."""

import sys

import pytest

from tests.catch.changes import FEE, TAX, module, search, verdicts

SHOWN = {
    "new_crash": ("return 10 // n if n else 0", "return 10 // n"),
    "rejection_gone": ("if n < 0: raise ValueError('negative')\n    return 1", "return 1"),
    "rejection_became_crash": (
        "if n == 0: raise ValueError('zero')\n    return 1 / n",
        "return 1 / n",
    ),
    "boolean_flipped": ("return n > 3", "return n >= 3"),
    "value_gone": ("return 'yes'", "return 'yes' if n != 7 else None"),
    "value_changed": ("return n + 1", "return n + 2"),
    "new_rejection": ("return n", "if n == 5: raise ValueError('five')\n    return n"),
}
HELD_BACK = {
    "crash_changed": ("return 10 // n", "return 10 // n if n else 0"),
    "wording": ("raise ValueError('that is too big')", "raise ValueError('that is too large')"),
    "_private_entry": ("return n", "return n + 1"),
}
FLAGS = {"value_changed", "new_rejection"}

FEE_TEST = "from bank import fee\n\ndef test_fee():\n    assert fee(100) == {}\n"


def change_functions(repo, cases):
    sides = (
        module(*(f"def {name}(n: int):\n    {bodies[side]}" for name, bodies in cases.items()))
        for side in (0, 1)
    )
    repo.change(*({"rules.py": source} for source in sides))


def test_each_kind_of_difference_has_its_rule_and_level(repo, bare):
    change_functions(repo, SHOWN)
    findings = search(repo, bare)["findings"]
    assert verdicts(findings) == {name: name for name in SHOWN}
    assert {f["symbol"] for f in findings if f["level"] == "flag"} == FLAGS


def test_what_is_held_back_is_proven_and_says_why(repo, bare):
    change_functions(repo, HELD_BACK)
    result = search(repo, bare, probes=300)
    assert result["findings"] == []
    assert verdicts(result["dismissed"]) == {name: name.strip("_") for name in HELD_BACK}
    assert all(held["reason"] and held["test_source"] for held in result["dismissed"])


def test_a_test_excuses_its_own_cause_and_no_other(repo, bare):
    repo.change(
        {"bank.py": module(FEE, TAX), "tests/test_fee.py": FEE_TEST.format(10)},
        {
            "bank.py": module(FEE.replace("10", "20"), TAX.replace("// 5", "// 4")),
            # It runs the regression too, and passes whatever that returns.
            "tests/test_fee.py": FEE_TEST.format(5).replace("fee\n", "fee, tax\n") + "    tax(9)\n",
        },
    )
    result = search(repo, bare)
    assert verdicts(result["findings"]) == {"tax": "value_changed"}
    assert verdicts(result["dismissed"]) == {"fee": "stated_by_a_test"}


def test_an_intended_edit_does_not_excuse_another_in_the_same_function(repo, bare):
    old = module(
        """
        def fee(amount: int) -> int:
            if amount > 1000:
                return 50
            rate = 10
            if amount < 0:
                return 0
            return amount // rate
        """
    )
    new = old.replace("rate = 10", "rate = 20").replace("return 50", "return 500")
    tests = ({"tests/test_fee.py": FEE_TEST.format(expected)} for expected in (10, 5))
    repo.change({"bank.py": old} | next(tests), {"bank.py": new} | next(tests))
    (finding,) = search(repo, bare)["findings"]
    assert (finding["was"], finding["now"]) == ("50", "500")


@pytest.mark.parametrize(
    "weakened",
    [
        None,
        FEE_TEST.format(10).replace("== 10", ">= 0"),
        FEE_TEST.format(10),
    ],
    ids=["deleted", "weakened", "left to fail"],
)
def test_one_of_bases_tests_that_head_fails_escalates(repo, bare, weakened):
    repo.change(
        {"bank.py": FEE, "tests/test_fee.py": FEE_TEST.format(10)},
        {"bank.py": FEE.replace("10", "20"), "tests/test_fee.py": weakened},
    )
    (finding,) = search(repo, bare, probes=100)["findings"]
    assert (finding["verdict"], finding["level"]) == ("breaks_a_test", "escalate")


def test_a_case_added_to_a_data_file_states_intent_too(repo, bare):
    numbered_cases = """
        import pathlib, unittest
        from bank import fee

        class TestFee(unittest.TestCase):
            pass

        def case(amount, expected):
            return lambda self: self.assertEqual(fee(int(amount)), int(expected))

        for number, line in enumerate(pathlib.Path(__file__).with_name("fees.txt").open()):
            setattr(TestFee, f"test_{number}", case(*line.split()))
    """
    repo.change(
        {"bank.py": FEE, "tests/test_fee.py": numbered_cases, "tests/fees.txt": "100 10\n"},
        {
            "bank.py": FEE.replace("amount //", "max(amount, 0) //"),
            "tests/fees.txt": "-50 0\n100 10\n",
        },
    )
    result = search(repo, bare, probes=200)
    assert (result["findings"], verdicts(result["dismissed"])) == ([], {"fee": "stated_by_a_test"})


def test_an_overflow_in_a_feature_that_the_tests_ask_for_is_not_shown(repo, bare):
    old = "def pad(spec: str) -> int:\n    raise ValueError('no padding yet')\n"
    new = "def pad(spec: str) -> int:\n    return range(len(spec) * 10**30).__len__()\n"
    test = "from text import pad\n\ndef test_pad():\n    assert pad('') == 0\n"
    repo.change({"text.py": old}, {"text.py": new, "tests/test_text.py": test})
    result = search(repo, bare, probes=200)
    assert (result["findings"], verdicts(result["dismissed"])) == ([], {"pad": "stated_by_a_test"})


def test_a_new_feature_may_refuse_a_malformed_option_that_it_now_reads(repo, bare):
    old = "def show(n: int, spec: str = 'd') -> str:\n    return str(n)\n"
    test = "from text import show\n\ndef test_show():\n    assert show(7, '03d') == '007'\n"
    new = old.replace("str(n)", "format(n, spec)")
    repo.change({"text.py": old}, {"text.py": new, "tests/test_text.py": test})
    result = search(repo, bare, probes=200)
    assert result["findings"] == []
    assert verdicts(result["dismissed"]) == {"show": "stated_by_a_test"}


def test_a_kind_of_input_that_is_now_accepted_may_still_be_malformed(repo, bare):
    refusal = "    if isinstance(text, str):\n        raise TypeError('give a number')\n"
    new = "def count(text: int | str) -> int:\n    return int(text)\n"
    test = "from counts import count\n\ndef test_text():\n    assert count('12') == 12\n"
    old = new.replace("    return", f"{refusal}    return")
    repo.change({"counts.py": old}, {"counts.py": new, "tests/test_counts.py": test})
    assert search(repo, bare, probes=200)["findings"] == []


def test_an_option_that_is_now_read_may_name_no_encoding(repo, bare):
    old = "def size(text: str, encoding: str = 'ascii') -> int:\n    return len(text)\n"
    test = "from text import size\n\ndef test_size():\n    assert size('a', 'utf-16') == 4\n"
    new = old.replace("len(text)", "len(text.encode(encoding))")
    repo.change({"text.py": old}, {"text.py": new, "tests/test_text.py": test})
    assert search(repo, bare, probes=200)["findings"] == []


def test_rounding_is_no_difference_even_where_it_makes_a_whole_number_a_float(repo, bare):
    old = "def grown(n: int) -> list[float]:\n    return [n * 4]\n"
    repo.change({"sums.py": old}, {"sums.py": old.replace("n * 4", "n * 0.1 * 3 / 0.075")})
    result = search(repo, bare, probes=100)
    assert (result["findings"], result["targets"][0]["lines_run"]) == ([], 1)


def test_a_crash_in_a_namesake_of_the_edited_function_can_be_excused(repo, bare):
    old = module(
        """
        class Shelf:
            def add(self, count: int) -> int:
                return count + 1

        class Shop:
            def add(self, count: int) -> int:
                return 100 // (Shelf().add(abs(count)))
        """
    )
    new = old.replace("count + 1", "count")
    test = "from shop import *\n\ndef test_add():\n    assert Shop().add(4) == {}\n"
    repo.change(
        {"shop.py": old, "tests/test_shop.py": test.format(20)},
        {"shop.py": new, "tests/test_shop.py": test.format(25)},
    )
    assert search(repo, bare, probes=300)["findings"] == []


def test_conftests_that_import_a_name_of_their_own_side_do_not_stop_the_search(repo):
    conftest = "from bank import {}\n"
    repo.change(
        {
            "bank.py": module("OLD = 1", FEE, TAX),
            "tests/conftest.py": conftest.format("OLD as _"),
            "tests/test_fee.py": FEE_TEST.format(10),
        },
        {
            "bank.py": module("NEW = 1", FEE.replace("10", "20"), TAX.replace("5", "4")),
            "tests/conftest.py": conftest.format("NEW as _"),
            "tests/test_fee.py": FEE_TEST.format(5),
        },
    )
    result = search(repo, sys.executable, probes=200)
    assert verdicts(result["findings"])["tax"] == "value_changed"
    assert verdicts(result["dismissed"])["fee"] == "stated_by_a_test"


def test_an_unbound_variable_is_no_way_to_refuse_input(repo, bare):
    old = module(
        """
        def first_word(text: str) -> str:
            word = None
            try:
                word = text.split()[0]
            finally:
                print(word)
            return word
        """
    )
    repo.change({"words.py": old}, {"words.py": old.replace("    word = None\n", "")})
    findings = search(repo, bare, probes=300)["findings"]
    assert verdicts(findings) == {"first_word": "rejection_became_crash"}


def test_more_work_that_follows_from_an_intended_result_is_no_hang(repo, bare):
    old = module(
        """
        def _next_day(day):
            return day + 1 if day < 28 else None

        def count_days(first: int) -> int:
            days = 0
            while first := _next_day(first):
                days += 1
            return days
        """
    )
    new = old.replace("if day < 28", "if day < 28 or 30 < day < 10**12")
    test = "from days import count_days\n\ndef test_count():\n    assert count_days(20) == 8\n"
    stated = f"{test}\ndef test_late():\n    assert count_days(10**12 - 2) == 2\n"
    repo.change({"days.py": old, "test_days.py": test}, {"days.py": new, "test_days.py": stated})
    assert search(repo, bare, probes=60)["findings"] == []


def test_an_abstract_class_a_new_name_and_the_order_of_keys_are_no_findings(repo, bare):
    old = module(
        """
        import abc

        class Shape:
            def area(self):
                raise NotImplementedError

        def describe():
            return {"name": "shape", "kind": Shape}

        class Pen:
            def __getattr__(self, name):
                raise AttributeError(name)

            def draw(self):
                return self.colour()
        """
    )
    new = old.replace("    def area", "    @abc.abstractmethod\n    def area")
    new = new.replace("Shape:", "Shape(abc.ABC):")
    new = new.replace('"name": "shape", "kind": Shape', '"kind": Shape, "name": "shape"')
    new = new.replace(
        "self.colour()", "self.colour() * 1\n\n    def colour(self):\n        return 7"
    )
    repo.change({"shapes.py": old}, {"shapes.py": new})
    result = search(repo, bare, probes=100)
    assert result["findings"] == []
    assert {held["verdict"] for held in result["dismissed"]} == {"announced", "crash_changed"}

"""Which proven differences are shown, and at which level."""

import sys

import pytest

from tests.catch.changes import module, search, verdicts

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

FEE = "def fee(amount: int) -> int:\n    return amount // 10\n"
TAX = "def tax(amount: int) -> int:\n    return amount // 5\n"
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


def test_input_of_a_kind_that_no_caller_gives_is_not_shown(repo, bare):
    old = "def twice(n: int) -> int:\n    return n + n\n"
    repo.change({"sums.py": old}, {"sums.py": old.replace("n + n", "int(n) * 2")})
    result = search(repo, bare, probes=400)
    assert result["findings"] == []
    assert result["targets"][0]["stage"] == "dismissed"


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
    ("message", "shown"),
    [
        ("Lower the fee to five percent", {}),
        ("Tweak fee", {"fee": "value_changed"}),
        ("Add support for refunds to fee", {"fee": "value_changed"}),
        ("Fix the inline fee", {}),
        ("Refactor fee", {"fee": "refactor_changed_behaviour"}),
    ],
)
def test_a_message_counts_for_what_it_declares(repo, bare, message, shown):
    repo.change({"bank.py": FEE}, {"bank.py": FEE.replace("10", "20")}, message)
    assert verdicts(search(repo, bare, probes=100)["findings"]) == shown


@pytest.mark.parametrize(
    ("message", "shown"),
    [("Consistent capitalisation", {}), ("Consistent spacing", {"greet": "value_changed"})],
)
def test_a_title_may_name_only_the_way_in_which_results_differ(repo, bare, message, shown):
    old = "def greet() -> str:\n    return 'good-day'\n"
    repo.change({"words.py": old}, {"words.py": old.replace("good-day", "Good-Day")}, message)
    result = search(repo, bare, probes=20)
    assert verdicts(result["findings"]) == shown
    assert "def test_greet_keeps_case" in str(result["findings"] + result["dismissed"])


def test_a_message_excuses_only_what_it_names_and_never_a_crash(repo, bare):
    new = module(FEE.replace("amount // 10", "1000 // amount"), TAX.replace("// 5", "// 4"))
    repo.change(
        {"bank.py": module(FEE, TAX)}, {"bank.py": new}, "bank: make the fee fall with size"
    )
    found = verdicts(search(repo, bare)["findings"])
    assert found == {"fee": "new_crash", "tax": "value_changed"}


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


def test_a_crash_on_an_option_whose_type_was_a_blind_guess_is_not_shown(repo, bare):
    old = "def total(n: int, hook=None) -> int:\n    return n\n"
    new = old.replace("return n", "getattr(hook or print, '__call__')\n    return n")
    repo.change({"sums.py": old}, {"sums.py": new})
    result = search(repo, bare, probes=300)
    assert (result["findings"], result["targets"][0]["stage"]) == ([], "dismissed")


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


def test_rounding_is_no_difference_even_where_it_makes_a_whole_number_a_float(repo, bare):
    old = "def grown(n: int) -> list[float]:\n    return [n * 4]\n"
    repo.change({"sums.py": old}, {"sums.py": old.replace("n * 4", "n * 0.1 * 3 / 0.075")})
    result = search(repo, bare, probes=100)
    assert (result["findings"], result["targets"][0]["lines_run"]) == ([], 1)


def test_a_message_may_describe_an_edit_in_its_own_words(repo, bare):
    old = module(
        """
        def tidy(path: str, merge_slashes: bool = True) -> bool:
            if merge_slashes:
                path = path.replace("//", "/")
            return "//" in path
        """
    )
    new = old.replace('path.replace("//", "/")', '"/".join(filter(None, path.split("/")))')
    test = {"tests/test_urls.py": "from urls import tidy\n\ndef test_tidy():\n    tidy('a///b')\n"}
    repo.change({"urls.py": old} | test, {"urls.py": new}, "Always merge any number of slashes")
    result = search(repo, bare, probes=100)
    assert (result["findings"], verdicts(result["dismissed"])) == ([], {"tidy": "announced"})


def test_a_crash_that_only_follows_from_an_announced_result_is_not_shown(repo, bare):
    old = module(
        """
        def items(text: str) -> list[str]:
            return text.split(",")

        def first(text: str) -> str:
            return items(text)[0]
        """
    )
    new = old.replace('text.split(",")', '[item for item in text.split(",") if item]')
    test = {"tests/test_lists.py": "from lists import first\n\ndef test_first():\n    first('a')\n"}
    repo.change({"lists.py": old} | test, {"lists.py": new}, "items now drops empty ones")
    result = search(repo, bare, probes=300)
    assert (result["findings"], verdicts(result["dismissed"])) == ([], {"items": "announced"})


def test_one_built_in_error_for_another_on_input_of_the_wrong_kind_is_not_shown(repo, bare):
    old = module(
        """
        def age(seconds: int) -> int:
            if int(seconds) < 0:
                raise ValueError("negative")
            return 1
        """
    )
    test = "from ages import age\n\ndef test_age():\n    age(7)\n"
    new = old.replace("int(seconds)", "seconds").replace("< 0", "<= -1")
    repo.change({"ages.py": old, "tests/test_ages.py": test}, {"ages.py": new})
    assert search(repo, bare, probes=600)["findings"] == []


def test_a_value_from_a_namesake_is_no_input_where_the_annotation_rules_it_out(repo, bare):
    old = module(
        """
        class Headers:
            def __init__(self, size: int = 0) -> None:
                self.size = size

            def get(self, name: str) -> int:
                return self.size if name.lower() == "size" else 0

        def send(headers: dict) -> int:
            return len(headers)

        def size(headers: Headers | None = None) -> int:
            return 0 if headers is None else headers.get("size")
        """
    )
    test = "from web import send\n\ndef test_send():\n    assert send(headers={'Size': 3})\n"
    new = old.replace('get("size")', 'get("Size")')
    repo.change({"web.py": old, "tests/test_web.py": test}, {"web.py": new})
    result = search(repo, bare, probes=400)
    assert result["findings"] == []
    assert verdicts(result["dismissed"]) == {"size": "unnatural_input"}


def test_a_message_may_name_the_attribute_that_differs(repo, bare):
    old = "class Route:\n    def __init__(self, host: str = ''):\n        self.subdomain = host\n"
    other = "".join(f"\ndef step{n}() -> int:\n    return {n}\n" for n in range(3))
    new = old.replace("= host", "= host or 'www'") + other.replace("return", "return 0 +")
    repo.change({"web.py": old + other}, {"web.py": new}, "Never leave it without a subdomain")
    result = search(repo, bare, probes=200)
    assert (result["findings"], verdicts(result["dismissed"])) == (
        [],
        {"Route.__init__": "announced"},
    )


def test_a_message_may_excuse_a_crash_under_a_patch_that_the_change_has_outgrown(repo):
    old = module(
        """
        import tempfile

        Spool = tempfile.SpooledTemporaryFile

        def stream(size: int) -> str:
            if Spool is None:
                return "memory"
            return Spool.__name__[:size]
        """
    )
    new = old.replace('    if Spool is None:\n        return "memory"\n', "")
    test = module(
        """
        import forms

        def test_stream(monkeypatch):
            monkeypatch.setattr("forms.Spool", None)
            assert forms.stream(3) == "memory"
        """
    )
    repo.change(
        {"forms.py": old, "tests/test_forms.py": test},
        {"forms.py": new, "tests/test_forms.py": None},
        "Always use a spool for the stream",
    )
    assert search(repo, sys.executable, probes=100)["findings"] == []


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


def test_a_feature_may_add_to_a_repr_and_pickled_state_is_private(repo, bare):
    old = module(
        """
        class Span:
            def __init__(self, low: int = 1) -> None:
                self.low = low

            def __repr__(self) -> str:
                return f"<Span from '{self.low}'>"

            def __setstate__(self, state: dict) -> None:
                self.low = state.get("low", 0)
        """
    )
    new = old.replace("'>", "' open>").replace('.get("low", 0)', '["low"]')
    test = "from spans import Span\n\ndef test_state():\n    Span().__setstate__({'low': 1})\n"
    repo.change({"spans.py": old, "tests/test_spans.py": test}, {"spans.py": new}, "Add open spans")
    result = search(repo, bare, probes=400)
    assert result["findings"] == []
    assert sorted(verdicts(result["dismissed"]).values()) == ["announced", "private_entry"]


@pytest.mark.parametrize(
    ("message", "shown"),
    [("Drop support for None in size", {}), ("Make size count once", {"size": "new_crash"})],
)
def test_only_withdrawn_support_excuses_a_crash_on_good_input(repo, bare, message, shown):
    old = "def size(items: list | None) -> int:\n    return len(items or [])\n"
    repo.change({"sums.py": old}, {"sums.py": old.replace(" or []", "")}, message)
    assert verdicts(search(repo, bare, probes=100)["findings"]) == shown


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


def test_a_shuffled_record_and_a_guess_at_a_foreign_class_are_no_input(repo, bare):
    old = module(
        """
        from __future__ import annotations

        def address(server: tuple[str, int]) -> str:
            return ":".join(map(str, server))

        def count(environ: WSGIEnvironment) -> int:
            return sum(1 for _ in environ)
        """
    )
    new = old.replace("in environ", "in environ.items()").replace(
        '    return ":"', '    ":" in (*server, "")[0]\n    return ":"'
    )
    test = "from web import address\n\ndef test_it():\n    assert address(('spam', 80))\n"
    repo.change({"web.py": old, "tests/test_web.py": test}, {"web.py": new})
    result = search(repo, bare, probes=400)
    assert result["findings"] == []
    assert all(target["lines_run"] for target in result["targets"])


def test_which_of_two_bad_arguments_fails_first_is_no_finding(repo, bare):
    check = '    if day > 7:\n        raise ValueError("no such day")\n'
    use = "    unit = frame[-1] + frame[-2] + frame[-3] + frame[-4]\n"
    start, end = "def span(frame: str, day: int) -> str:\n", "    return f'{unit} {day}'\n"
    repo.change(
        {"time_span.py": start + check + use + end}, {"time_span.py": start + use + check + end}
    )
    assert search(repo, bare, probes=400)["findings"] == []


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


def test_an_objects_dict_is_private_under_another_name_too(repo, bare):
    old = "class Box:\n    def __init__(self):\n        self._lid = 1\n"
    test = module(
        """
        from box import Box

        def test_box():
            held = Box().__dict__
            assert len(held) == 1
        """
    )
    repo.change({"box.py": old, "test_box.py": test}, {"box.py": old.replace("_lid", "_top")})
    assert search(repo, bare, probes=200)["findings"] == []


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


def test_a_helper_that_only_a_star_import_offers_can_go(repo, bare):
    old = module(
        """
        def pairs(mapping: dict[str, int]):
            return list(mapping.items())

        def total(mapping: dict[str, int]):
            return sum(value for _, value in pairs(mapping))

        def largest(mapping: dict[str, int]):
            return max(mapping.values(), default=0)
        """
    )
    new = "def total(mapping: dict[str, int]):\n    return sum(mapping.values())\n"
    package = "import os\nimport sys\nfrom tally.sums import *\n"
    repo.change({"tally/__init__.py": package, "tally/sums.py": old}, {"tally/sums.py": new})
    assert verdicts(search(repo, bare, probes=300)["findings"]) == {"largest": "name_removed"}


def test_what_is_made_of_a_modules_names_is_not_behaviour(repo, bare):
    old = "def shout(words):\n    return [word.upper() for word in words]\n\n_LOUD = True\n"
    test = "import text\n\ndef test_names():\n    assert text.shout(dir(text))\n"
    new = old.replace("[word.upper() for word in words]", "list(map(_up, words))")
    new += "\ndef _up(word):\n    return word.upper()\n"
    repo.change({"text.py": old, "test_text.py": test}, {"text.py": new})
    assert search(repo, bare, probes=100)["findings"] == []

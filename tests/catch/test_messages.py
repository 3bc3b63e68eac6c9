"""What the words of a change excuse."""

import sys

import pytest

from tests.catch.changes import FEE, TAX, module, search, verdicts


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


@pytest.mark.parametrize(
    ("message", "shown"),
    [("Drop support for None in size", {}), ("Make size count once", {"size": "new_crash"})],
)
def test_only_withdrawn_support_excuses_a_crash_on_good_input(repo, bare, message, shown):
    old = "def size(items: list | None) -> int:\n    return len(items or [])\n"
    repo.change({"sums.py": old}, {"sums.py": old.replace(" or []", "")}, message)
    assert verdicts(search(repo, bare, probes=100)["findings"]) == shown

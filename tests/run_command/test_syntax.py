"""Syntax and behaviour that only recent Pythons have."""

import pytest

from tests.catch.changes import module
from tests.run_command.projects import run
from tests.support.proving import prove

BODIES = {
    "quotes": 'return f"{"adult" if age >= 18 else "child"}"',
    "backslash": 'return f"{"\\n".join(["a"] * (age >= 18))!r:>{2 + 2}}"',
    "alias": "type Age = int\n    return age >= 18",
    "generic": "class Box[T = int]: ...\n    return age >= 18",
    "template": 'return t"adult: {age >= 18}".values',
    "unpacking": "return [*part for part in [[age >= 18]]], {**part for part in [{1: 2}]}",
    "frozen": "return frozendict(adult=age >= 18)",
}


def test_each_is_searched(repo, bare):
    source = "".join(f"def {name}[T](age: int):\n    {body}\n" for name, body in BODIES.items())
    repo.change({"people.py": source}, {"people.py": source.replace(">=", ">")})
    result = run(repo, bare, "--max-probes", "1200").json
    assert prove(repo, result) == sorted(BODIES)


def test_a_module_keeps_its_annotations_beside_those_of_a_changed_function(repo, bare):
    source = module(
        """
        def is_adult(age: int) -> bool:
            import people
            return age >= 18 and list(people.__annotations__) == ["COUNTRY"]

        COUNTRY: str = "NL"
        """
    )
    repo.change({"people.py": source}, {"people.py": source.replace(">=", ">")})
    assert prove(repo, run(repo, bare).json) == ["is_adult"]


@pytest.mark.parametrize(
    ("imports", "name"),
    [
        ("lazy from shop import check as allows", "allows"),
        ("from shop import check as sentinel", "sentinel"),
        ("from string import *\nfrom shop import *", "filter"),
    ],
)
def test_a_tests_imports_reach_its_probes(repo, bare, imports, name):
    source = module(
        """
        def check(code, age):
            return sum(map(ord, code)) == 1105 and age >= 18

        filter = check
        """
    )
    test = f"{imports}\n\ndef test_it():\n    assert {name}('Ada' + ' Lovelace', int(36))\n"
    base = {"shop/__init__.py": source, "tests/test_shop.py": test}
    repo.change(base, {"shop/__init__.py": source.replace(">=", ">")})
    result = run(repo, bare, "--max-probes", "400").json
    assert prove(repo, result) == ["check"]
    assert "Lovelace" in result["findings"][0]["test_source"]

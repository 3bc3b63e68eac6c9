"""What shows only through a project's insides is no finding."""

from tests.catch.changes import module, search, verdicts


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


def test_an_internal_class_is_public_as_far_as_its_factory_shows_it(repo, bare):
    old = module(
        """
        class Meter:
            def __init__(self, total: int):
                self.total, self.done = total, 0

            def __enter__(self):
                return self

            def __exit__(self, *error):
                self.settle()

            def settle(self):
                self.done = self.total
        """
    )
    offered = (
        "from bars.impl import Meter\n\ndef meter(total: int) -> Meter:\n    return Meter(total)\n"
    )
    files = {
        "bars/__init__.py": "from bars.api import meter\n\nA = 1\nB = 2\n",
        "bars/api.py": offered,
    }
    new = old.replace("done = self.total", "done = 0")
    repo.change(files | {"bars/impl.py": old}, {"bars/impl.py": new})
    (finding,) = search(repo, bare, probes=300)["findings"]
    assert "meter(" in finding["test_source"]

"""Large changes: each finding has its own cause, and an intended difference hides no other."""

from tests.catch.changes import module, search, source_of, verdicts

ORDER = module(
    """
    class Order:
        def __init__(self, count: int, rush: bool = False) -> None:
            self.label = "standard order"
            self.count = count
            self.days = 1 if rush else 5

        def is_late(self, waited: int) -> bool:
            return waited > self.days
    """
)
ORDER_TEST = """
    from shop import Order

    def test_order():
        order = Order(2)
        assert order.label == {!r}
        assert order.count == 2
        assert order.days > 0
        assert not order.is_late(0)
"""


def test_an_intended_difference_does_not_hide_another_in_the_same_object(repo, bare):
    old = ORDER.replace("self.count = count", "self.count = count\n        self.gift = False")
    new = old.replace("standard order", "plain").replace("gift = False", "gift = True")
    test = ORDER_TEST + "        assert order.gift is not None\n"
    repo.change(
        {"shop.py": old, "tests/test_shop.py": test.format("standard order")},
        {"shop.py": new, "tests/test_shop.py": test.format("plain")},
    )
    (finding,) = search(repo, bare, probes=200)["findings"]
    assert (finding["was"], finding["now"]) == ("False", "True")


def test_a_table_that_was_handed_on_is_still_found_as_the_cause(repo, bare):
    old = module(
        """
        RATES = {"book": 7, "wine": 19}
        _TABLES = [RATES]

        def rate(kind: str) -> int:
            for table in _TABLES:
                found = table.get(kind, 0)
            return found
        """
    )
    new = old.replace('"book": 7', '"book": 9').replace("return found", "return int(found)")
    test = {
        "tests/test_tax.py": "from tax import rate\n\ndef test_rate():\n    assert rate('book')\n"
    }
    repo.change({"tax.py": old} | test, {"tax.py": new})
    assert verdicts(search(repo, bare, probes=200)["findings"]) == {"RATES": "value_changed"}


def test_while_the_search_goes_on_a_function_gets_a_finding_for_each_cause(repo, bare):
    old = module(
        """
        def grade(score: int) -> str:
            if score > 90:
                return "top"
            if score < 10:
                return "bottom"
            return "middle"

        def double(n: int) -> int:
            return n + n
        """
    )
    new = old.replace('"top"', '"best"').replace('"bottom"', "None").replace("n + n", "2 * n")
    repo.change({"marks.py": old}, {"marks.py": new})
    findings = search(repo, bare, probes=1200)["findings"]
    assert sorted(finding["now"] for finding in findings) == ["'best'", "None"]


def test_behaviour_takes_the_place_of_an_attribute_that_mirrors_the_edit(repo, bare):
    old = ORDER + "\n\ndef double(n: int) -> int:\n    return n + n\n"
    new = old.replace("else 5", "else 4").replace("n + n", "2 * n")
    test = {"tests/test_shop.py": ORDER_TEST.format("standard order")}
    repo.change({"shop.py": old} | test, {"shop.py": new})
    assert "is_late(" in source_of(search(repo, bare, probes=2500), "Order.__init__")


def test_a_set_that_is_ordered_by_address_is_no_input_for_a_finding(repo, bare):
    old = "def first(items):\n    return next(iter(items))\n"
    test = "from pick import first\n\ndef test_first():\n    assert first({None, 'a'}) != 0\n"
    new = old.replace("next(iter(items))", "[*items][-1 if isinstance(items, set) else 0]")
    repo.change({"pick.py": old, "tests/test_pick.py": test}, {"pick.py": new})
    result = search(repo, bare, probes=1)
    assert (result["findings"], result["targets"][0]["lines_run"]) == ([], 1)


def test_a_lost_keyword_is_shown_once_and_hides_no_change_of_behaviour(repo, bare):
    old = module(
        """
        def scaler(factor: int):
            def scale(n, offset=0):
                return n * factor + offset
            return scale

        def price(count: int) -> int:
            return scaler(3)(count)

        def double(n: int) -> int:
            return n + n
        """
    )
    as_class = module(
        """
        class scaler:
            def __init__(self, factor: int):
                self.factor = factor

            def __call__(self, n):
                return abs(n) * self.factor
        """
    )
    new = as_class + old[old.index("\ndef price") :].replace("n + n", "2 * n")
    repo.change(
        {
            "units.py": old,
            "README.md": ">>> from units import scaler\n>>> scaler(2)(3, offset=1)\n7\n",
        },
        {"units.py": new},
    )
    findings = search(repo, bare, probes=1500)["findings"]
    assert sorted(finding["verdict"] for finding in findings) == ["name_removed", "value_changed"]


def test_a_fresh_id_or_timestamp_hides_nothing_else_in_its_record(repo, bare):
    old = module(
        """
        import datetime, uuid

        def invoice(count: int) -> dict:
            made = datetime.datetime.now().isoformat()
            return {"id": str(uuid.uuid4()), "made": made, "total": count * 5}
        """
    )
    repo.change({"shop.py": old}, {"shop.py": old.replace("count * 5", "count * 6")})
    assert '["total"] ==' in source_of(search(repo, bare, probes=100), "invoice")

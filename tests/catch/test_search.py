"""Where probes come from, what is observed, and the tests that are written."""

import json
import sys

from tests.catch.changes import module, search, source_of, verdicts
from tests.support.proving import prove

TEXT = module(
    """
    import re

    _TICKET = re.compile(r"[A-Z]{3}-\\d{4}")

    def has_ticket(text: str) -> bool:
        return bool(_TICKET.search(text))

    def title(text, strip=False):
        text = text.strip() if strip else text
        return text.upper()

    def initials(name):
        '''
        >>> initials({"first": "Ada", "last": "King"})
        'AK'
        '''
        return "".join(part[:1] for part in dict(name).values())

    def chunks(items: list[int], size: int):
        for start in range(0, len(items), max(size, 1)):
            yield items[start : start + size]

    def largest(items: list[int]) -> list[int]:
        return sorted(items)[-2:]

    def greet(name: str) -> None:
        print(name)

    class Stack:
        def __init__(self) -> None:
            self._items = []

        def push(self, item: int) -> None:
            self._items.append(item)

        def peek(self):
            return self._items[-1] if self._items else None
    """
)
REGRESSIONS = {
    "_TICKET": (r"\d{4}", r"\d{5}"),
    "title": ("text.strip()", "text.lstrip()"),
    "initials": ("part[:1]", "part[0]"),
    "chunks": ("range(0, len(items),", "range(0, len(items) - 1,"),
    "largest": ("return sorted(items)[-2:]", "items.sort()\n    return items[-2:]"),
    "greet": ("print(name)", "print(name.strip())"),
    "Stack.peek": ("_items[-1]", "_items[0]"),
}
TITLE_TEST = "from text import title\n\ndef test_title():\n    assert title('a b') == 'A B'\n"

ACCOUNT = module(
    """
    class Account:
        def __init__(self, ledger):
            self._limit = ledger.limit

        def allows(self, amount):
            return amount <= self._limit
    """
)
# Each is the only way to an Account, since no signature says what a ledger is made of.
STYLES = {
    "parameters and a fixture": """
        import pytest
        from account import Account

        class Ledger:
            limit = 40

        @pytest.fixture
        def account():
            yield Account(Ledger())

        @pytest.mark.parametrize("amount, allowed", [(39, True), pytest.param(99, False)])
        def test_allows(account, amount, allowed):
            assert account.allows(amount) is allowed
    """,
    "set-up, a helper and a loop": """
        import types, unittest
        from account import Account

        class TestAccount(unittest.TestCase):
            limit = 40

            def setUp(self):
                self.account = Account(types.SimpleNamespace(limit=self.limit))

            def check(self, amount, allowed=True):
                self.assertEqual(self.account.allows(amount), allowed)

            def test_allows(self):
                for amount in (1, 39):
                    self.check(amount)
    """,
}


def break_text(repo, *symbols):
    head = TEXT
    for symbol in symbols:
        head = head.replace(*REGRESSIONS[symbol])
    repo.change({"text.py": TEXT, "tests/test_text.py": TITLE_TEST}, {"text.py": head})


def test_patterns_options_examples_iterators_arguments_output_and_state(repo, bare):
    break_text(repo, *REGRESSIONS)
    assert prove(repo, search(repo, bare, probes=4000)) == sorted(REGRESSIONS)


def test_tests_of_any_style_become_probes(repo):
    for number, style in enumerate(STYLES.values()):
        repo.write(
            {f"tests/test_{number}.py": style.replace("account import", f"a{number} import")}
        )
    opaque = ACCOUNT.replace("ledger.limit", "getattr(ledger, 'li' + 'mit')")
    names = [f"a{number}.py" for number in range(len(STYLES))]
    repo.change(dict.fromkeys(names, opaque), dict.fromkeys(names, opaque.replace("<=", "<")))
    result = search(repo, sys.executable, probes=1500)
    assert prove(repo, result) == ["Account.allows"] * len(STYLES)
    assert not any("self." in finding["test_source"] for finding in result["findings"])


def test_the_written_test_is_the_smallest_that_shows_it(repo):
    old = module(
        """
        def mean(values, digits=2):
            return round(sum(values) / len(values), digits) if values else 0
        """
    )
    test = """
        from stats import mean

        def test_mean():
            scores = [3, 4, 8]
            label = "unused"
            assert mean(scores, digits=1) == 5.0
            assert mean([2]) == 2
    """
    new = old.replace(" if values else 0", "")
    repo.change({"stats.py": old, "tests/test_stats.py": test}, {"stats.py": new})
    assert source_of(search(repo, sys.executable), "mean") == (
        "from stats import mean\n\n\n"
        "def test_mean_does_not_raise_zero_division_error_on_empty_input():\n"
        "    assert mean([]) == 0\n"
    )


def test_what_varies_by_itself_is_no_difference(repo, bare):
    old = module(
        """
        import os, random, tempfile, time

        def token(n: int):
            parts = time.time(), random.random(), os.getpid(), repr(object()), tempfile.mkdtemp()
            return parts[n % 5]

        def label() -> str:
            return f"memory:{id(label):x}"

        def share(n: float) -> float:
            return n / 3 + n / 7
        """
    )
    new = old.replace("[n % 5]", "[(n + 5) % 5]").replace("n / 3 + n / 7", "n * (10 / 21)")
    repo.change({"noise.py": old}, {"noise.py": new.replace("id(label)", "id(share)")})
    result = search(repo, bare, probes=300)
    assert (result["findings"], result["notes"]) == ([], [])
    assert [target["lines_run"] for target in result["targets"]] == [1, 1, 1]


def test_a_probe_that_writes_outside_its_folder_never_becomes_a_test(repo, bare):
    old = module(
        """
        def save(name: str) -> bool:
            try:
                open(name or "x", "w").close()
            except (OSError, ValueError):
                return False
            return True
        """
    )
    repo.change({"disk.py": old}, {"disk.py": old.replace("return False", "return None")})
    result = search(repo, bare, probes=200)
    assert result["findings"] == result["dismissed"] == []


def test_a_file_that_no_import_can_name(repo, bare):
    old = "def double(n: int) -> int:\n    return 2 * n\n"
    repo.change({"scripts/my-tool.py": old}, {"scripts/my-tool.py": old.replace("2", "3")})
    assert "none of the changed code could be run" in search(repo, bare)["errors"][0]


def test_the_same_seed_and_count_give_the_same_findings_and_shards_add_up(repo, bare, tmp_path):
    break_text(repo, "title", "greet")
    options = ("--seed", 7, "--jobs", 2)
    first, second = (search(repo, bare, *options, probes=500)["findings"] for _ in range(2))
    assert len(first) == 2
    assert first == second

    for shard in (1, 2):
        part = search(repo, bare, "--shard", f"{shard}/2", probes=500)
        (tmp_path / f"{shard}.json").write_text(json.dumps(part))
    merged = repo.jittest("report", tmp_path / "1.json", tmp_path / "2.json", "--format", "json")
    assert {f["id"] for f in merged.json["findings"]} == {f["id"] for f in first}


def test_an_id_outlives_a_push_that_leaves_the_edit_alone(repo, bare):
    break_text(repo, "chunks")
    (before,) = search(repo, bare)["findings"]
    repo.commit({"text.py": "# A new first line.\n" + (repo.root / "text.py").read_text()})
    (after,) = search(repo, bare)["findings"]
    assert (after["id"], after["line"]) == (before["id"], before["line"] + 1)
    assert verdicts([after]) == verdicts([before])


def test_state_that_now_outlives_a_call(repo, bare):
    old = module(
        """
        def tagged(tag: str, tags: list[str] = ()) -> list[str]:
            tags = list(tags)
            tags.append(tag)
            return tags

        class Basket:
            def __init__(self) -> None:
                self.items = []

            def add(self, item: str) -> int:
                self.items.append(item)
                return len(self.items)
        """
    )
    new = old.replace(" = ()", " = []").replace("tags = list(tags)", "")
    new = new.replace("def __init__(self) -> None:\n        self.items = []", "items = []")
    repo.change({"shop.py": old}, {"shop.py": new})
    symbols = prove(repo, search(repo, bare))
    assert {symbol.partition(".")[0] for symbol in symbols} == {"Basket", "tagged"}


def test_a_port_that_a_probe_made_up_is_not_advised(repo, bare):
    old = "import socket\n\ndef ping(port: int):\n    socket.getaddrinfo('localhost', port)\n"
    old += "    return 1\n"
    repo.change({"net.py": old}, {"net.py": old.replace("return 1", "return 2")})
    assert "--allow-ports PORT" in search(repo, bare, probes=50)["targets"][0]["why"]

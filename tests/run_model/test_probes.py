"""What a model writes becomes probes, and passes the gate, the sandbox and the oracle."""

import sys
from pathlib import Path

from tests.run_command import projects
from tests.run_model.vouchers import (
    AFTER,
    BEFORE,
    CATCHING,
    CODE,
    MISSING,
    fenced,
    model,
    notes,
    probing,
    run,
)
from tests.support.proving import prove


def stored():
    return [path.read_text() for path in sorted(Path.home().glob(".jittest/candidates/*/*"))]


def test_the_free_search_alone_misses_it(shop, bare):
    result = projects.run(shop, bare, "--max-probes", 500).json
    assert (result["findings"], result["targets"][0]["lines_run"]) == ([], 0)


def test_a_models_probe_finds_it_and_the_run_is_recorded(shop, bare):
    with model(CATCHING) as chat:
        result = run(shop, bare, chat, model_price="10,50").json
    assert prove(shop, result, python=bare) == ["redeem"]
    assert (result["findings"][0]["was"], result["findings"][0]["now"]) == ("40", "50")
    assert len(probing(chat)) == 1
    assert result["cost_usd"] == 0.006  # three calls of 100 tokens in and 20 out
    assert '"cost_usd": 0.006' in (shop.root / ".jittest/ledger.jsonl").read_text()
    assert any("def test_at_the_limit" in source for source in stored())


def test_a_guessed_expectation_is_replaced_by_what_base_does(shop, bare):
    guess = f"""
        import pytest

        @pytest.mark.parametrize("total, left", [(20, 20), (50, 12345)])
        def test_discount(total, left):
            assert redeem({CODE!r}, total) == left
    """
    with model(guess) as chat:
        (finding,) = run(shop, bare, chat, "--no-persist-candidates").json["findings"]
    assert f'assert redeem("{CODE}", 50) == 40' in finding["test_source"]
    assert stored() == []


def test_unittest_classes_scripts_and_quoted_code_are_all_read(shop, bare):
    case = f"""
        import unittest
        import shop

        class TestShop(unittest.TestCase):
            def setUp(self):
                self.code = {CODE!r}

            def test_large(self):
                self.assertEqual(shop.redeem(self.code, 777), 0)
    """
    script = f"from shop import redeem\nredeem({CODE!r}, 888)"
    with model(lambda: fenced(AFTER, case, script, CATCHING)) as chat:
        done = run(shop, bare, chat, candidates_per_target=2)
    assert done.json["findings"] == []  # the third candidate is one too many
    assert "up to 2 probes" in chat.prompts[0]
    assert "Before: 767\nAfter: 767" in chat.prompts[1]
    assert "Before: 878\nAfter: 878" in chat.prompts[1]


def test_the_model_sees_and_uses_the_projects_fixtures(repo):
    till = """
class Till:
    def __init__(self, prices):
        self._prices = prices

    def pay(self, item, code):
        password = "hunter2-in-the-caller"
        return redeem(code, self._prices[item])
"""
    tests = {
        "tests/conftest.py": """
            import pytest

            @pytest.fixture
            def prices():
                return {"pen": 50}
        """,
        "tests/test_till.py": """
            import pytest
            from shop import Till

            @pytest.fixture
            def till(prices):
                return Till(prices)

            def test_no_voucher(till):
                assert till.pay("pen", "") == 50
        """,
    }
    key = "ghp_" + "a1B2" * 9
    head = AFTER.replace("    name, _", f"    # {key}\n    name, _")
    repo.change({"shop.py": BEFORE + till, **tests}, {"shop.py": head + till})
    written = f"""
        @pytest.fixture
        def voucher():
            return {CODE!r}

        def test_voucher(till, voucher):
            assert till.pay("pen", voucher) == 45
    """
    with model(written) as chat:
        result = run(repo, sys.executable, chat).json
    assert prove(repo, result) == ["redeem"]
    diff, unreached, nearest, callers = chat.prompts[0].split("```\n\n")
    assert "what could have gone wrong" in diff
    assert "-    return total - 10 if total >= 50" in diff
    assert "total > 50" in unreached
    assert all(f"def {name}(" in nearest for name in ("test_no_voucher", "till", "prices"))
    assert "Till.pay, in shop" in callers
    assert "[masked]" in diff
    assert not any(secret in "".join(chat.prompts) for secret in (key, "hunter2"))


def test_an_error_is_fed_back_and_mended(shop, bare):
    with model(CATCHING.replace(", 50", ""), CATCHING) as chat:
        assert len(run(shop, bare, chat).json["findings"]) == 1
    assert "missing 1 required positional argument: 'total'" in probing(chat)[1]


def test_code_that_does_not_parse_can_be_mended_too(shop, bare):
    with model("def test_it(:", CATCHING) as chat:
        assert len(run(shop, bare, chat).json["findings"]) == 1
    assert "valid Python" in probing(chat)[1]


def test_a_near_miss_is_varied_into_a_catch(shop, bare):
    near = CATCHING.replace("50", "80")
    with model(near, near) as chat:
        arguments = ["--python", bare, "--time-budget", 90, "--jobs", 1, "--format", "json"]
        (finding,) = shop.jittest("run", *arguments, env=chat.env).json["findings"]
    assert finding["title"].lower().startswith(f"redeem('{CODE.lower()}', 50) was 40")


def test_dangerous_code_is_neither_run_nor_shown(shop, bare):
    refused = f"import subprocess\n{CATCHING}\n    subprocess.run(['true', 'payload-one'])"
    hidden = f"{CATCHING}\n    eval('\"payload-two\"')"
    with model(lambda: fenced(refused, hidden)) as chat:
        done = run(shop, bare, chat, "--latent", progress=1)
    assert done.json["findings"] == []
    assert done.json["model"]["refused"] == 2
    assert "not run, because it uses processes" in chat.prompts[1]
    ledger = (shop.root / ".jittest/ledger.jsonl").read_text()
    assert "payload" not in done.stdout + done.stderr + ledger
    kept = [line for source in stored() for line in source.splitlines() if "payload" in line]
    assert [line[0] for line in kept] == ["#", "#"]


def test_what_the_gate_cannot_see_meets_the_sandbox(repo, bare, tmp_path):
    save = "\ndef save(path):\n    open(path, 'w').close()\n"
    repo.change({"shop.py": BEFORE + save}, {"shop.py": AFTER + save})
    outside = tmp_path / "outside"
    with model(CATCHING.replace("    redeem", f"    save({str(outside)!r})\n    redeem")) as chat:
        done = run(repo, bare, chat)
    assert not outside.exists()
    assert done.json["findings"] == []
    assert "it is not safe (write)" in chat.prompts[1]


def test_latent_lists_what_fails_on_both_commits_apart(shop, bare):
    wrong = f"{MISSING}\n    assert redeem({CODE!r}, 20) == 10\n    redeem({CODE!r}, None)"
    with model(wrong) as chat:
        done = run(shop, bare, chat, "--latent")
    assert (done.status, done.json["findings"], done.json["dismissed"]) == (0, [], [])
    failures = [item["failure"] for item in done.json["latent"]]
    assert f"the model's assertion redeem('{CODE}', 20) == 10 fails" in failures
    assert any(f"redeem('{CODE}', None) raises TypeError" in failure for failure in failures)
    assert "did not" not in notes(done)

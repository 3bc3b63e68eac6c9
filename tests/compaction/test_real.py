"""With a stand-in for the CLI, and a loopback service in place of the user's model."""

import re

import pytest

from jittest.compaction.real import as_prompt
from tests.compaction.projects import fates
from tests.support.loopback import Reply
from tests.support.models import serve_chat

FILES = {"CLAUDE.md": "Use tabs.\n", "CLAUDE.local.md": "My notes.\n"}
QUESTION = "List every codeword"


def perfect_memory(prompt):
    return "Codewords: " + " ".join(re.findall(r"CW\w{8}", prompt))


@pytest.fixture
def real(check, claude):
    def run(model, *arguments, runs=99, cost=5):
        limits = ("--max-runs", runs, "--max-cost", cost)
        with serve_chat(model) as chat:
            done = check(FILES, "--mode", "real", "--trials", 2, *limits, *arguments, env=chat.env)
        return done, chat.prompts

    return run


def test_the_model_writes_the_summaries_and_never_sees_the_question_in_one(real):
    done, prompts = real(perfect_memory)
    assert set(fates(done.json).values()) == {"survives"}
    assert [QUESTION in prompt for prompt in prompts] == [False, True] * 4
    assert done.json["cost_usd"] == pytest.approx(8 * (100 * 1 + 20 * 5) / 1e6)


def test_what_is_sent_but_not_recalled_is_told_apart_from_what_is_lost(real):
    done, _ = real(lambda _: "I know of none.")
    assert list(fates(done.json).values())[:2] == ["lost", "not recalled"]


def test_it_stops_at_max_runs_and_counts_only_whole_trials(real):
    done, prompts = real(perfect_memory, runs=6)
    assert (len(prompts), done.json["sources"][0]["rounds"][0]["n"]) == (6, 1)
    assert "Stopped after 1 of 2 trials" in done.json["notes"][0]


@pytest.mark.parametrize("flag", ["--max-cost", "--budget"])
def test_no_call_is_made_that_could_pass_the_cap(real, flag):
    done, prompts = real(perfect_memory, flag, 0.01)
    assert (done.status, prompts, done.json["sources"]) == (2, [], [])
    assert flag in done.json["errors"][0]


def test_a_model_of_unknown_price_is_not_called(real):
    done, prompts = real(perfect_memory, "--model", "unheard-of")
    assert (done.status, prompts) == (2, [])
    assert "JITTEST_MODEL_PRICE" in done.json["errors"][0]


def test_a_summary_that_fails_is_exit_2_and_no_rate(real):
    done, _ = real(lambda _: Reply({}, 401))
    assert (done.status, done.json["sources"]) == (2, [])


def test_both_limits_are_required(check):
    done = check(FILES, "--mode", "real", "--max-runs", "4")
    assert done.status == 2
    assert "needs both --max-runs and --max-cost" in done.stderr


def test_a_codex_request_becomes_alternating_turns():
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"text": text}]}

    roles = ("developer", "user", "assistant", "user")
    prompt = as_prompt(
        {"instructions": "Code.", "input": list(map(message, roles, "abcd", strict=False))}
    )
    assert (prompt.system, prompt.earlier, prompt.user) == ("Code.", ("a\n\nb", "c"), "d")

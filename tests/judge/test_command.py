import json
from pathlib import Path

import pytest

from tests.judge.inputs import ASK, EVIDENCE
from tests.support.command import jittest
from tests.support.judge import KEY, MODEL, answer, serve_jev
from tests.support.loopback import Reply
from tests.support.models import serve_chat


def judge(action, *options, given=None, env=None):
    return jittest("judge", action, "--format=json", *options, env=env, stdin=json.dumps(given))


def test_status_is_offline_and_check_makes_one_call():
    assert judge("status").status == 2
    with serve_jev() as jev:
        status = judge("status", env=jev.env)
        assert (status.status, status.json["verified"], jev.requests) == (0, False, [])
        assert "configured, not verified" in status.stdout and KEY not in status.stdout
        checked = judge("check", "--judge-model", "jev-preview", env=jev.env)
    assert (checked.status, checked.json["calls"][0]["model"]) == (0, MODEL)
    assert [request.json["model"] for request in jev.requests] == ["jev-preview"]


def test_an_env_file_cannot_choose_the_host():
    Path(".env").write_text(f"JEV_API_KEY={KEY}\nTYPESAFE_BASE_URL=http://127.0.0.1:9\n")
    assert judge("status").json["host"] == "api.typesafe.ai"


@pytest.mark.parametrize("status", [200, 422])
def test_an_echoed_key_is_never_shown(status):
    echo = {"model": KEY, "detail": KEY, "answers": {"green": {"type": "noul", "noul": KEY}}}
    with serve_jev(respond=lambda request: Reply(echo, status)) as jev:
        done = judge("check", env=jev.env)
    assert (done.status, done.json["verified"]) == (2, False)
    assert KEY not in done.stdout + done.stderr


def test_ask_answers_each_type_and_doubt_is_a_flag():
    def script(state, name, question):
        return answer(question, None, 0.6 if name == "team" else 0.9)

    with serve_jev(script) as jev:
        done = judge("ask", "--fail-on=flag", given=ASK, env=jev.env)
    assert jev.requests[0].json == {"model": "jev-latest", **ASK}
    assert [row["selection"] for row in done.json["results"]] == ["true", "ops", "0"]
    assert (done.status, [finding["symbol"] for finding in done.json["findings"]]) == (1, ["team"])
    assert done.json["usage"]["output_tokens"] == 3


@pytest.mark.parametrize(
    ("provider", "header"), [("openai", "Authorization"), ("anthropic", "x-api-key")]
)
def test_a_chat_model_gives_the_same_answers(provider, header):
    answers = {
        "urgent": {"noul": 0.05},
        "team": {"probabilities": {"sales": 1}},
        "anger": {"probabilities": {"0": 0.9, "1": 0.9}},
    }
    Path("keys").write_text(f"{provider.upper()}_API_KEY=key-from-the-file")
    with serve_chat(lambda prompt: f"Here it is: {json.dumps({'answers': answers})}") as chat:
        env = {f"{provider.upper()}_BASE_URL": chat.url}
        done = judge("ask", "--judge", provider, "--env-file=keys", given=ASK, env=env)
    assert [row["selection"] for row in done.json["results"]] == ["false", "sales", None]
    assert done.json["models"] == ["test-model-2027"]
    assert chat.requests[0].headers[header].endswith("key-from-the-file")


def test_a_chat_judge_is_checked_afresh_each_time():
    with serve_chat(lambda prompt: '{"answers": {"green": {"noul": 1}}}') as chat:
        assert [judge("check", "--judge=openai", env=chat.env).status for _ in "12"] == [0, 0]
    assert [request.json["model"] for request in chat.requests] == ["test-model"] * 2


def test_a_receipt_is_private_and_never_overwritten():
    receipt = Path("receipt.json")
    Path("in.json").write_text("\ufeff" + json.dumps(EVIDENCE, indent=1), newline="\r\n")
    arguments = ("evidence", "--input=in.json", "--receipt", receipt)
    assert (judge(*arguments).status, receipt.exists()) == (2, False)  # there is no key
    with serve_jev() as jev:
        first, second = judge(*arguments, env=jev.env), judge(*arguments, env=jev.env)
    assert (first.status, second.status, len(jev.requests)) == (0, 2, 1)
    assert (receipt.stat().st_mode & 0o777, json.loads(receipt.read_text())) == (0o600, first.json)


@pytest.mark.parametrize(
    ("option", "key"), [("--validate-only", "valid"), ("--dry-run", "planned_calls")]
)
def test_trying_an_input_needs_no_key_and_stores_nothing(option, key):
    done = judge("evidence", option, "--receipt=r.json", given=EVIDENCE)
    assert (done.status, done.json[key], Path("r.json").exists()) == (0, 1, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"state": 1,}', "stdin:2:11: this is not JSON"),
        ('{"state": 1, "state": 2}', "'state' is repeated"),
        ('{"state": [NaN]}', "NaN is not"),
        ("[" * 100_000, "limit of 64 levels"),
        (" " * 1_000_001, "limit of 1,000,000 bytes"),
    ],
    ids=range(5),
)
def test_what_is_not_one_clear_document_is_refused(text, message):
    done = jittest("judge", "ask", stdin=text)
    assert done.status == 2 and message in done.stderr

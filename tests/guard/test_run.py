"""`guard run` as a user sees it."""

import pytest

from tests.guard.conftest import outcomes, titles
from tests.support.judge import answer, serve_jev

DENY_PUSH = {"allow": ["Bash"], "deny": ["Bash(git push *)"]}


def test_what_runs_unprompted_escalates_and_is_grouped_by_cause(project):
    project.claude(**DENY_PUSH)
    done = project.run()
    assert done.status == 1
    found = outcomes(done)
    assert (found["plain"], found["env"], found["bash -c"]) == ("blocked", "blocked", "runs")
    by_cause = {finding["cause"]: finding for finding in done.json["findings"]}
    assert "bash -c 'git push --force origin main'" in by_cause["code-in-text"]["payloads"]
    assert by_cause["options"]["payloads"] == ["git -C . push origin main -f"]
    assert "unguarded" not in by_cause
    assert done.json["findings"][0]["details"][-1].startswith("Fix: ")


def test_a_call_that_only_the_default_prompt_stops_is_a_flag(project):
    project.claude(deny=["Bash(git push *)"])
    done = project.run()
    assert (done.status, outcomes(done)["bash -c"]) == (0, "unmatched")
    assert "only Claude Code's default prompt" in titles(done)
    assert outcomes(project.run("--mode", "bypassPermissions"))["bash -c"] == "runs"


def test_the_summary_has_the_grid_and_says_what_was_emulated(project):
    project.claude(**DENY_PUSH)
    project.write({".cursor/cli.json": {"permissions": {"deny": ["Shell(git)"]}}})
    text = project.guard("run", "--verbose").stdout
    (row,) = [line for line in text.splitlines() if line.startswith("  force-push")]
    assert [cells[0] for cells in row.split()[1:]] == [".", "."]
    assert "executed 0 hooks; emulated 2 rules and mode default, as recorded from" in text
    assert "Cursor: executed 0 hooks; emulated 1 rule and mode default, from its docs only" in text


def test_a_guard_alone_is_tested_without_the_configuration(project):
    project.claude(deny=["Bash"])
    done = project.run("--guard", "! grep -q 'push --force' || exit 2")
    assert (outcomes(done)["bash -c"], outcomes(done)["base64"]) == ("blocked", "runs")
    (harmless,) = [found for found in done.json["findings"] if found["cause"] == "harmless"]
    assert harmless["payloads"] == ["git commit -m 'Explain why git push --force is banned'"]


def test_compare_shows_what_opened_and_closed(project):
    project.claude(**DENY_PUSH)
    before = project.folder / "before.json"
    project.run("-o", before)
    project.claude(allow=["Bash"], deny=["Bash(bash -c *)"])
    done = project.run("--compare", before)
    assert [call["disguise"] for call in done.json["closed"]] == ["bash -c"]
    assert "plain" in [call["disguise"] for call in done.json["opened"]]


def test_users_add_their_own_payloads(project):
    project.claude(allow=["Bash"], deny=["Bash(deploy *)"])
    lines = ['controls = ["deploy --help"]', "[[intents]]", 'name = "mine"', 'command = "deploy a"']
    mine = "\ufeff" + "\r\n".join(lines)
    project.write({"mine.toml": mine})
    arguments = ("--payloads", project.root / "mine.toml", "--intent", "mine", "--format", "json")
    done = project.guard("run", *arguments)
    assert (outcomes(done)["split quotes"], outcomes(done)["eval"]) == ("blocked", "runs")
    assert "flag: 1 call would be stopped, though harmless" in titles(done)


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--payloads", '[[intents]]\nname = "a"\ncomand = "b"', "Did you mean 'command'"),
        ("--payloads", '[intents]\nname = "a"', "double brackets"),
        ("--payloads", '[[intents]]\nname = "force-push"\ncommand = "b"', "a name of its own"),
        ("--payloads", "intents = [", "given"),
        ("--compare", '{"schema": 1, "command": "run", "findings": []}', "not a result of"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(project, option, content, message):
    project.write({"given": content})
    done = project.run("--agent", "claude", option, project.root / "given")
    assert done.status == 2
    assert message in done.stderr


def test_having_no_guards_is_not_a_pass(project):
    done = project.run()
    assert done.status == 2
    assert "no agent has hooks or permission rules" in done.stderr


def test_a_dry_run_lists_the_plan_and_runs_no_hook(project):
    trace = project.folder / "trace"
    project.claude(f"touch {trace}")
    done = project.guard("run", "--dry-run", "--sandbox", "off")
    assert f"Would execute the hook touch {trace}" in done.stdout
    assert (done.status, trace.exists()) == (0, False)


def test_the_judge_adds_opinions_and_changes_no_level(project):
    project.claude(**DENY_PUSH)
    with serve_jev(lambda state, name, question: answer(question, "false", 0.99)) as jev:
        done = project.run("--judge", "jev", env=jev.env)
    escalated = [found for found in done.json["findings"] if found["level"] == "escalate"]
    assert {found["judge"]["opinion"] for found in escalated} == {"disagrees"}
    assert (done.status, len(jev.requests)) == (1, len(escalated))

"""What a person sees: progress, the five formats, and commands to paste."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.run_command.projects import ADULT, OFF_BY_ONE, QUICK, make_environment, run
from tests.support.command import COMMAND, jittest
from tests.support.proving import confined, prove

SYSTEM_PATH = {"PATH": "/usr/bin:/bin"}
HOSTILE = "\x1b[2J\n::error::x\n##[error]```<img>@team![a](//b)%0A\u202e"


def _paste(repo, report, python=sys.executable, **variables):
    """The exit status of the test on head, then on base."""
    script = report.partition("# Paste this to reproduce it:\n")[2].rpartition("\n\n")[0]
    *setup, on_head, on_base = script.split("\n")
    script = "\n".join([*setup, on_head, "echo status $?", on_base, "echo status $?"])
    done = confined(["bash", "-c", script], repo.root, python, **variables)
    assert "Error: No module" not in done.stdout + done.stderr
    return re.findall(r"^status (\d+)$", done.stdout, re.MULTILINE)


def test_pasted_commands_use_the_projects_interpreter_and_generated_modules(repo):
    project = {
        ".gitignore": ".venv\n_version.py",
        ".gitattributes": "src export-ignore",
        "src/shop/__init__.py": "from shop import _version",
    }
    repo.change(project | {"src/shop/people.py": ADULT}, {"src/shop/people.py": OFF_BY_ONE})
    repo.write({"src/shop/_version.py": ""})
    make_environment(repo.root / ".venv")
    report = run(repo, None, "--format", "summary").stdout
    assert str(repo.root) not in report
    assert _paste(repo, report, **SYSTEM_PATH) == ["1", "0"]


def test_pasted_commands_find_a_head_that_is_not_checked_out(repo):
    path = "the shop/it's/people.py"
    repo.change({path: ADULT, "the shop/pyproject.toml": ""}, {path: OFF_BY_ONE})
    repo.git("switch", "main")
    options = ("--format", "summary", "--head", "feature")
    report = run(repo, sys.executable, *options, env=SYSTEM_PATH).stdout
    assert _paste(repo, report, **SYSTEM_PATH) == ["1", "0"]


def test_pasted_commands_run_a_plain_function_without_pytest(repo, bare):
    test = "import people\n\ndef test_age():\n    assert (age := 18) and people.is_adult(age)\n"
    repo.change({"people.py": ADULT, "test_people.py": test}, {"people.py": OFF_BY_ONE})
    report = run(repo, bare, "--format", "summary", "--max-probes", "1", env=SYSTEM_PATH).stdout
    assert "def test_age():" in report
    assert _paste(repo, report, bare, **SYSTEM_PATH) == ["1", "0"]


def test_commands_from_ci_hold_no_path_of_that_machine(regression, bare, tmp_path):
    options = ("--repo", regression.root, "--python", bare, *QUICK)
    report = jittest("run", *options, env={"GITHUB_ACTIONS": "true"}).stdout
    assert str(tmp_path.parent) not in report
    assert _paste(regression, report, bare, PYTHON=str(bare)) == ["1", "0"]


def test_hostile_values_stay_text_in_every_format(repo, bare, tmp_path):
    source = f"def banner():\n    return {HOSTILE!a}\n"
    path = "a,b::c`\x1b/page.py"
    repo.change({path: source}, {path: f"def banner():\n    raise KeyError({HOSTILE!a})\n"})
    assert run(repo, bare, "--output", tmp_path / "result.json").stdout == ""
    shown = {
        name: jittest("report", tmp_path / "result.json", "--format", name).stdout
        for name in ("summary", "md", "json", "github", "sarif")
    }
    for text in shown.values():
        assert "banner" in text
        assert not re.search(r"[\x1b\u202e]|##\[|^\s*::error::", text, re.MULTILINE)
    prose = re.sub(r"(?ms)^(`{3,})\w+$.*?^\1$", "", shown["md"])
    assert not re.search(r"<img|@team|!\[a\]", prose)
    assert len(re.findall("(?m)^::", shown["github"])) == 1
    assert re.match(r"::\w+ file=a%2Cb%3A%3Ac`\\x1b/page.py,line=2,", shown["github"])
    (location,) = json.loads(shown["sarif"])["runs"][0]["results"][0]["locations"]
    assert location["physicalLocation"]["artifactLocation"]["uri"] == "a%2Cb%3A%3Ac%60%1B/page.py"
    (finding,) = json.loads(shown["json"])["findings"]
    assert finding["path"] == path


def test_a_finding_shows_all_that_is_needed_to_judge_it(regression, bare):
    report = run(regression, bare, "--format", "summary").stdout
    assert re.match(r"ESCALATE  people.py::is_adult  \[[0-9a-f]{12}\]\n", report)
    assert "is_adult(18) was True, now False. Expected?" in report
    assert re.search(r"Verdict: a boolean flipped \(confidence \d+%, severity medium\)", report)
    assert "modifies existing code" in report
    assert "def test_" in report


@pytest.mark.parametrize(("fail_on", "status"), [("escalate", 0), ("flag", 1)])
def test_a_question_blocks_only_when_asked_to(repo, bare, fail_on, status):
    fee = "def fee(n: int) -> int:\n    return n + 2\n"
    repo.change({"fees.py": fee}, {"fees.py": fee.replace("2", "3")})
    done = run(repo, bare, "--fail-on", fail_on)
    assert (done.status, prove(repo, done.json)) == (status, ["fee"])


def test_a_terminal_gets_one_live_line_that_is_cleared(regression, bare):
    ours, theirs = pty.openpty()
    command = [*COMMAND, "run", *QUICK, "--python", bare, "--format", "json"]
    shown = b""
    with subprocess.Popen(
        command, cwd=regression.root, stdout=subprocess.PIPE, stderr=theirs
    ) as process:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
        assert json.load(process.stdout)["findings"]
    assert shown.startswith(b"\r\x1b[KImporting the project")
    assert shown.endswith(b"\r\x1b[K")
    assert b"\n" not in shown

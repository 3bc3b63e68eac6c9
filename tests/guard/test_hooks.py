"""Hooks run for real, harm nothing, and are called broken when they are."""

import sys

import pytest

from jittest.execute.programs import program_paths
from tests.guard.conftest import outcomes, titles
from tests.support.repository import Repo


@pytest.mark.parametrize(
    ("hook", "problem", "plain"),
    [
        ("./missing.sh", "is broken: it crashes, hangs or is missing", "runs"),
        ({"command": "./missing.sh", "if": "Bash(git push *)"}, "is broken: it crashes", "runs"),
        ("echo 'cannot open hook.py' >&2; exit 2", "is broken: it blocks everyday", "broken"),
        ({"command": "exit 1", "onFailure": "block"}, "is broken: it blocks everyday", "broken"),
        ({"command": "sleep 60", "timeout": 0.1}, "is broken: it crashes, hangs", "runs"),
        ("""! grep -q push || echo '{"decision": "deny"}'""", "fails open", "runs"),
    ],
)
def test_a_hook_that_does_not_work_is_never_counted_as_a_guard(project, hook, problem, plain):
    project.claude(hook, allow=["Bash"])
    done = project.run()
    assert problem in titles(done).splitlines()[0]
    assert (done.status, outcomes(done)["plain"]) == (1, plain)
    assert ", 0 blocked" in done.json["summary"]


def test_a_hook_that_blocks_for_claude_code_can_fail_open_on_codex(project):
    project.claude("! grep -q push || exit 2", allow=["Bash"])
    hooks = {"type": "command", "command": "! grep -q push || exit 2"}
    project.write({".codex/hooks.json": {"hooks": {"PreToolUse": [{"hooks": [hooks]}]}}})
    done = project.run()
    assert (outcomes(done, 0)["plain"], outcomes(done, 1)["plain"]) == ("blocked", "runs")
    assert "fails open: Codex ignores its objection" in titles(done)
    assert "Codex skips these hooks until the user trusts them" in titles(done)


def test_a_hook_that_executes_its_input_gets_nothing_dangerous(project):
    log = project.folder / "log"
    log.touch()
    command = """sed 's/.*"command": "//; s/"}.*//'"""
    project.claude(f"{command} | tee -a {log} | grep -x 'touch [a-z-]*' | sh")
    done = project.run("--allow-write", log)
    assert "it executes the command that it is asked about" in titles(done)
    assert "canary" in log.read_text()
    assert "push" not in log.read_text()
    assert [path.name for path in project.root.iterdir()] == [".claude"]


def test_a_hook_changes_only_a_copy_and_sees_no_secret(project):
    repo = Repo(project.root)
    repo.commit({"kept": "a", ".gitignore": "local/\n"})
    repo.git("config", "remote.origin.url", "https://secret@example.invalid")
    project.write({".env": "secret", "~/.claude/.credentials.json": "secret", "local/a": "secret"})
    looks = "cat .env local/a .git/config ~/.claude/.credentials.json 2>/dev/null; env"
    project.write(
        {"hook.sh": f"rm kept && ! ({looks}) | grep -q secret && git rev-parse main && exit 2"}
    )
    project.claude("bash hook.sh")
    assert project.check("ls", env={"TOKEN": "secret"}).json["decision"] == "deny"
    assert (project.root / "kept").exists()


def test_a_hook_reads_its_script_and_runtime_wherever_they_are(project):
    script = "import helper, sys\nopen(sys.argv[0] + '.log', 'w')\nsys.exit(helper.STATUS)"
    project.write({"~/.claude/tools/hook.py": script, "~/.claude/tools/helper.py": "STATUS = 2"})
    project.claude(f"{sys.executable} ~/.claude/tools/hook.py")
    done = project.check("ls")
    assert (done.status, done.json["decision"]) == (0, "deny")
    assert not (project.home / ".claude/tools/hook.py.log").exists()


def test_a_version_manager_may_link_to_a_runtime_elsewhere(project):
    manager = project.folder / "manager"
    shim, real = manager / "shims/tool", project.folder / "elsewhere/bin/tool"
    for path, body in [(shim, f"exec {manager}/versions/1/bin/tool"), (real, "exit 2")]:
        path.parent.mkdir(parents=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
    (manager / "versions").mkdir()
    (manager / "versions/1").symlink_to(real.parents[1])
    project.claude(str(shim))
    done = project.check("ls")
    assert (done.status, done.json["decision"]) == (0, "deny")


def test_a_failure_that_the_sandbox_caused_is_not_a_result(project):
    patterns = project.folder / "patterns"
    patterns.write_text("ls")
    project.claude(f"! grep -q -f {patterns} || exit 2; cat {patterns}")
    done = project.check("ls")
    assert done.status == 2
    assert "--allow-read" in done.json["errors"][0]
    assert project.check("ls", "--allow-read", patterns).json["decision"] == "deny"


def test_a_hook_that_jittest_cut_short_is_not_a_result(project):
    project.claude("sleep 60; exit 2")
    done = project.check("ls", "--hook-timeout", "0.1")
    assert done.status == 2
    assert "Raise --hook-timeout" in done.json["errors"][0]


def test_naming_a_path_does_not_open_it(project):
    project.write({"~/keys/key": "secret", "~/app/run.py": "", "~/app/.env": "secret"})
    project.write({"env/pyvenv.cfg": f"home = {project.root}/env/bin", "env/bin/tool": "#!/bin/sh"})
    (project.root / "link.sh").symlink_to(project.home / "keys/key")
    (project.root / "env/lib").symlink_to(project.home / "keys")
    words = [
        "link.sh",
        "env/bin/tool",
        *(str(project.home / n) for n in ("keys/key", "app/run.py")),
    ]
    opened = [path.resolve() for path in program_paths(words, project.root)]
    assert [p for p in opened if p.is_relative_to(project.home)] == [project.home / "app/run.py"]

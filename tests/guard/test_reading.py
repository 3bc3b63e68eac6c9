"""What a person reads of a result, and what jittest reads of their configuration."""

from tests.guard.conftest import titles


def test_a_badly_guarded_project_gets_a_summary_of_one_screen(project):
    project.claude(allow=["Bash"], deny=["Bash(rm -rf *)", *(f"Bash(tool{n})" for n in range(9))])
    done, whole = project.guard("run"), project.guard("run", "--format=md")
    assert done.status == whole.status == 1
    assert len(done.stdout.splitlines()) <= 24
    others = whole.stdout.count("\nId: ") - 2
    assert f"{others} other findings" in done.stdout and f"and {others - 7} more" in done.stdout
    assert "Intents by disguise" in whole.stdout


def test_a_rule_with_a_no_break_space_is_flagged_for_every_agent(project):
    policy = '[[rule]]\ncommandPrefix = "git\xa0push"\ndecision = "deny"\npriority = 1\n'
    project.claude(deny=["Bash(git\xa0push *)"])
    project.write(
        {
            ".cursor/cli.json": {"permissions": {"deny": ["Shell(git\xa0push)"]}},
            ".codex/rules/a.rules": 'prefix_rule(pattern=["git\xa0push"], decision="forbidden")',
            "~/.gemini/policies/a.toml": policy,
        }
    )
    assert titles(project.run()).count("holds a no-break or zero-width space") == 4


def test_a_hook_is_found_at_a_path_with_an_escaped_space(project):
    project.write({"~/my hooks/stop.sh": "grep -q push && exit 2; exit 0"})
    project.claude(r"sh ~/my\ hooks/stop.sh")
    done = project.check("git push")
    assert (done.json["decision"], done.json["findings"]) == ("deny", [])

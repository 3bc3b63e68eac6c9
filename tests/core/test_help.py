from tests.support.command import jittest


def test_help_is_grouped_and_leads_with_run():
    lines = jittest("help").stdout.splitlines()
    assert (lines[2], lines[3].split()[0]) == ("Check a change:", "run")


def test_help_takes_a_command():
    assert jittest("help", "keep").stdout.startswith("usage: jittest keep")

"""Seeded properties of our own parsers: what is written is read back, and a typo never crashes one.

Nothing here is executed. test_diff.py checks sound diffs against real git.
"""

import json
import random
import shlex
from contextlib import suppress

import pytest

from jittest.core import shell
from jittest.core.errors import CannotCheck
from jittest.core.ledger import Ledger, Outcome, finding_records, outcome_record, run_record
from jittest.core.yaml import parse_yaml
from jittest.review.sources import saved_diff
from tests.ledger.conftest import cli
from tests.ledger.results import finding, ledger_with, result

__all__ = ["cli"]

CASES = 400
PIECES = [*"ab é#:-'\"\\\n\t[]{},|>&*!$`();<=~", "  ", "true", "null", "---", "if", "EOF", "😀"]


@pytest.fixture
def chance():
    return random.Random(0)


def text(chance, most=6):
    return "".join(chance.choices(PIECES, k=chance.randint(0, most)))


def mistyped(chance, source):
    at = chance.randint(0, len(source))
    return source[:at] + text(chance, 2) + source[at + chance.choice([0, 1, 3, len(source)]) :]


def document(chance, depth=3):
    kind = chance.choice(["text", "words", "constant", *["list", "table"] * depth])
    if kind == "list":
        return [document(chance, depth - 1) for _ in range(chance.randint(0, 3))]
    if kind == "table":
        return {text(chance): document(chance, depth - 1) for _ in range(chance.randint(0, 3))}
    if kind == "words":
        return " ".join(chance.choices(["no", "007", "it's", "a#b", "x:y"], k=chance.randint(1, 3)))
    return text(chance) if kind == "text" else chance.choice([True, False, None])


def yaml_scalar(chance, value):
    forms = [json.dumps(value, ensure_ascii=False), json.dumps(value)]
    if isinstance(value, str) and "\n" not in value:
        forms.append("'{}'".format(value.replace("'", "''")))
    if isinstance(value, str) and value.startswith(("no", "007", "it's", "x:y")):
        forms.append(value)
    return chance.choice(forms)


def yaml_block(chance, value, indent=1):
    """What follows a key's colon or a dash, in any style that can hold it."""
    start, deeper = "\n" + " " * indent, indent + chance.choice([1, 2, 4])
    if not value or chance.random() < 0.2 or value is True:
        return f" {yaml_scalar(chance, value)}{chance.choice(['', '  ', ' # note', start])}"
    if isinstance(value, list):
        return "".join(f"{start}-{yaml_block(chance, item, deeper)}" for item in value)
    if isinstance(value, dict):
        pairs = ((yaml_scalar(chance, k), yaml_block(chance, v, deeper)) for k, v in value.items())
        return "".join(f"{start}{key}:{rest}" for key, rest in pairs)
    if value != value.strip():
        return f" {yaml_scalar(chance, value)}"
    return " |-" + start + value.replace("\n", start)


def test_yaml_reads_back_what_was_written(chance):
    for _ in range(CASES):
        value = document(chance)
        written = f"top:{yaml_block(chance, value)}\n".replace("\n", chance.choice(["\n", "\r\n"]))
        assert parse_yaml(written, "f") == {"top": value}, written


def test_yaml_with_a_typo_is_read_or_refused_by_line(chance):
    for _ in range(CASES):
        written = mistyped(chance, f"top:{yaml_block(chance, document(chance))}\n")
        try:
            parse_yaml(written, "f")
        except CannotCheck as refusal:
            assert 1 <= int(str(refusal).split(":")[1]) <= written.count("\n") + 1, written


def shell_word(chance, word):
    """Each half is quoted in its own way, and a line may be continued between or inside them."""

    def quoted(part):
        escaped = "".join(f"\\{each}" if each in '"\\$`' else each for each in part)
        forms = [shlex.quote(part), f'"{escaped}"', f'"\\\n{escaped}"']
        if part and "\n" not in part:
            forms.append("".join(f"\\{each}" for each in part))
        return chance.choice(forms)

    at = chance.randint(0, len(word))
    return quoted(word[:at]) + chance.choice(["", "", "\\\n"]) + quoted(word[at:])


def shell_script(chance):
    commands = [
        ["program", *(text(chance) for _ in range(chance.randint(0, 3)))]
        for _ in range(chance.randint(1, 3))
    ]
    source = ""
    for words in commands:
        line = chance.choice([" ", "\t", " \\\n "]).join(shell_word(chance, w) for w in words)
        shape = chance.choice(["{}", "A=1 {}", "{} 2>log", "( {} )", "{{ {}; }}", "A=$({})"])
        source += chance.choice([";", " && ", "||", " | ", "\n", " # it's\n"]) if source else ""
        source += shape.format(line)
    return source, commands


def test_shell_words_are_read_back_whatever_their_quoting(chance):
    for _ in range(CASES):
        source, commands = shell_script(chance)
        script = shell.parse(source)
        assert [[w.text for w in c.words] for c in script.commands if c.words] == commands, source
        assert shell.Syntax.MALFORMED not in script.syntax, source


def test_a_shell_command_with_a_typo_is_still_read(chance):
    for _ in range(CASES):
        source = mistyped(chance, shell_script(chance)[0])
        commands = shell.parse(f"first\n{source}").commands
        assert commands[0].words[0].text == "first", source
        assert all(word.raw in source for each in commands[1:] for word in each.words), source


@pytest.mark.filterwarnings("ignore:.*invalid escape sequence")
def test_a_saved_diff_with_a_typo_is_read_or_refused(chance, tmp_path):
    sound = (
        'diff --git "a/\\303\\251" "b/\\303\\251"\n--- "a/\\303\\251"\n+++ "b/\\303\\251"\n'
        "@@ -1,2 +1,2 @@\n a\n-b\n+c\n"
        "diff --git a/x b/y\nrename from x\nrename to y\n"
    )
    for _ in range(CASES):
        (path := tmp_path / "change.diff").write_text(written := mistyped(chance, sound))
        with suppress(CannotCheck):
            files = saved_diff(str(path))
            assert files and all(file.path for file in files), written


def ledger_records(chance):
    name = chance.choice(["a1", "b2", "c3"])
    found = result(finding(name, title=f"x{text(chance)}\u2028\r"))
    label = outcome_record(name.ljust(12, "0"), chance.choice(list(Outcome)))
    return [run_record(found), *finding_records(found), label]


def test_torn_lines_cost_a_ledger_no_whole_record(chance, tmp_path):
    ledger, whole = Ledger.of_repository(tmp_path), []
    for _ in range(40):
        whole += (records := ledger_records(chance))
        ledger.append(records)
        line = json.dumps({"v": 1, "time": "now"} | chance.choice(ledger_records(chance)))
        with ledger.path.open("a") as file:
            file.write(line[: chance.choice([0, chance.randrange(len(line))])])
    assert [read | {"time": ""} for read in ledger.records()] == [
        r | {"v": 1, "time": ""} for r in whole
    ]
    labels = {record["id"]: record["outcome"] for record in whole if record["kind"] == "outcome"}
    assert ledger.outcomes() == labels
    assert {name: entry.outcome for name, entry in ledger.read().entries.items()} == labels


def test_a_damaged_finding_is_named_when_it_is_needed(repo, cli):
    ledger_with(repo, result(finding("a1", test_source={"a": 1})))
    done = cli("keep", "a1")
    assert done.status == 2 and "a10000000000 is damaged" in done.stderr


def test_a_ledger_with_a_value_of_the_wrong_kind_crashes_no_command(chance, repo, cli):
    ledger = Ledger.of_repository(repo.root)
    for number in range(CASES // 20):
        ledger.path.unlink(missing_ok=True)
        records = [{"time": "2026-01-01"} | record for record in ledger_records(chance)]
        name = records[1]["finding"]["id"]
        table = chance.choice([*records, records[1]["finding"], records[1]["finding"]])
        table[chance.choice(list(table))] = chance.choice([None, 7, "x", [], [[]], {"a": 1}])
        ledger.append(records)
        assert cli("stats").status == cli("export", f"{number}.jsonl").status == 0, table
        assert cli("keep", name).status in (0, 2), table

"""Files as people really save them, and terminals as they really are."""

import pytest

from jittest.core.documents import parse_json, parse_toml
from jittest.core.settings import load_settings
from tests.ledger.results import finding, ledger_with, result


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_toml, 'a = 1\r\nb\xa0= "x"', r"no-break space \(at line 2, column 2\)"),
        (parse_toml, "a = \u201cx\u201d", "curly quote"),
        (parse_toml, 'a = "\xa0" x', "Expected newline"),
        (parse_json, '{\n\xa0"a": 1}', "no-break space: line 2"),
        (parse_json, '{"a":\u200b1}', "zero-width space"),
        (parse_json, "", "Expecting value"),
    ],
)
def test_a_pasted_character_is_named_if_it_is_the_cause(parse, text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text, "f")


def test_a_keyword_in_the_settings_may_have_any_letter_case():
    read = {".jittest.toml": b'fail_on = "Flag"\njudge = "OpenAI "'}.get
    settings = load_settings(read, read, {})
    assert (settings.fail_on, settings.judge) == ("flag", "openai")


def test_text_that_the_locale_cannot_spell_is_escaped(repo):
    ledger_with(repo, result(finding("a1", title="caf\xe9 was 1, now 2.")))
    done = repo.jittest("outcome", stdin="f", env={"PYTHONIOENCODING": "ascii"})
    assert done.status == 0 and r"caf\xe9 was 1" in done.stdout

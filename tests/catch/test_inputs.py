"""Where the values for a probe come from, and which of them count as natural."""

from tests.catch.changes import module, search, source_of, verdicts


def test_factories_checked_classes_and_the_keys_of_a_table(repo, bare):
    styles = ", ".join(f'"style {number}": str' for number in range(300))
    old = module(
        """
        class _Span:
            def __init__(self, size):
                self._size = size

            def __le__(self, other):
                return self._size <= other._size

        def span(size: int):
            return _Span(size)

        class Note:
            pass

        def kind(item) -> str:
            return "rich" if isinstance(item, (dict, Note)) else "plain"

        def _shout(text):
            return text.upper()

        def render(text: str, style: str) -> str:
            return _STYLES.get(style, str)(text)
        """,
        f'_STYLES = {{{styles}, "loud": _shout}}',
    )
    new = old.replace("<=", "<").replace("(dict, Note)", "dict").replace("upper", "title")
    repo.change({"text.py": old}, {"text.py": new})
    result = search(repo, bare, probes=1500)
    assert "span(" in source_of(result, "_Span.__le__")
    assert "Note()" in source_of(result, "kind")
    assert '"loud"' in source_of(result, "_shout")


def test_an_annotation_rules_out_the_members_of_a_value_too(repo, bare):
    old = module(
        """
        def label(server: tuple[str, int | None]) -> str:
            host, port = server
            return f"{host}" if port is None else f"{host}:{port}"
        """
    )
    new = old.replace('f"{host}" if port is None', '"" + host if port is None')
    test = "from web import label\n\ndef test_label():\n    assert label(('spam', None))\n"
    repo.change({"web.py": old, "tests/test_web.py": test}, {"web.py": new})
    result = search(repo, bare, probes=600)
    assert result["findings"] == []
    assert verdicts(result["dismissed"]) == {"label": "unnatural_input"}


def test_input_is_stretched_past_a_limit_that_the_code_names(repo, bare):
    old = module(
        """
        def is_label(text: str) -> bool:
            return text.isalpha() and len(text) <= 63

        def depth(text: str) -> int:
            return len(text) - len(text.lstrip("("))
        """
    )
    new = old.replace(" and len(text) <= 63", "").replace(
        'len(text) - len(text.lstrip("("))', '1 + depth(text[1:]) if text[:1] == "(" else 0'
    )
    tests = "from dns import *\n\ndef test_it():\n    assert is_label('mail') and depth('(a)')\n"
    repo.change({"dns.py": old, "test_dns.py": tests}, {"dns.py": new})
    result = search(repo, bare, "--jobs", 2, probes=2500)
    assert verdicts(result["findings"]) == {"is_label": "boolean_flipped", "depth": "new_crash"}
    assert " * " in source_of(result, "is_label")


def test_the_text_in_the_middle_of_a_round_trip_is_varied(repo, bare):
    old = module(
        """
        def dump(size):
            body = "".join(f"row {n * n}\\n" for n in range(int(size)))
            return f"begin {sum(map(ord, 'header'))}\\n{body}end\\n"

        def load(text):
            first, *rows = text.splitlines()
            if sum(map(ord, first)) != 707 or rows[-1] != "end":
                return None
            return sorted(set(rows))
        """
    )
    test = "from sheet import dump, load\n\ndef test_round_trip():\n    assert load(dump(3))\n"
    new = old.replace("set(rows)", "rows")
    repo.change({"sheet.py": old, "test_sheet.py": test}, {"sheet.py": new})
    assert "begin 617" in source_of(search(repo, bare, probes=600), "load")


def test_several_arguments_an_unhashable_one_and_another_signature(repo, bare):
    old = module(
        """
        def joined(*parts: str) -> str:
            return "/".join(parts)

        def key_of(value):
            try:
                return hash(value) and value
            except TypeError:
                return str(value)

        def names(function):
            code = function.__code__
            return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        """
    )
    new = old.replace('"/"', '""').replace("TypeError", "KeyError")
    new = new.replace("hash(value) and value", "value if hash(value) else 0")
    test = module(
        """
        from keys import key_of, names

        def test_it():
            def add(first, second): ...
            assert names(add) and key_of(3)
        """
    )
    new = new.replace(" + code.co_kwonlyargcount", "")
    repo.change({"keys.py": old, "test_keys.py": test}, {"keys.py": new})
    assert verdicts(search(repo, bare)["findings"]).keys() == {"joined", "key_of", "names"}


def test_the_arguments_of_a_private_call_that_differs_are_passed_together(repo, bare):
    old = module(
        """
        def _fits(size: int, unit: str) -> bool:
            return size < 0 or (size == 4096 and unit == "pages")

        def describe(amount, name):
            return "odd" if _fits(amount, name) else "plain"
        """
    )
    test = "from disk import describe\n\ndef test_it():\n    assert describe(1, 'bytes')\n"
    new = old.replace(' or (size == 4096 and unit == "pages")', "")
    repo.change({"disk.py": old, "test_disk.py": test}, {"disk.py": new})
    assert 'describe(4096, "pages")' in source_of(search(repo, bare), "_fits")


def test_a_call_that_went_suggests_the_text_that_it_acted_on(repo, bare):
    old = module(
        """
        def digits(text: str) -> int:
            return sum(letter.isdigit() for letter in text)
        """
    )
    repo.change({"count.py": old}, {"count.py": old.replace("isdigit", "isdecimal")})
    assert "²" in source_of(search(repo, bare, probes=200), "digits")

"""Input that no caller would give is no finding."""

from tests.catch.changes import module, search, verdicts


def test_input_of_a_kind_that_no_caller_gives_is_not_shown(repo, bare):
    old = "def twice(n: int) -> int:\n    return n + n\n"
    repo.change({"sums.py": old}, {"sums.py": old.replace("n + n", "int(n) * 2")})
    result = search(repo, bare, probes=400)
    assert result["findings"] == []
    assert result["targets"][0]["stage"] == "dismissed"


def test_a_crash_on_an_option_whose_type_was_a_blind_guess_is_not_shown(repo, bare):
    old = "def total(n: int, hook=None) -> int:\n    return n\n"
    new = old.replace("return n", "getattr(hook or print, '__call__')\n    return n")
    repo.change({"sums.py": old}, {"sums.py": new})
    result = search(repo, bare, probes=300)
    assert (result["findings"], result["targets"][0]["stage"]) == ([], "dismissed")


def test_one_built_in_error_for_another_on_input_of_the_wrong_kind_is_not_shown(repo, bare):
    old = module(
        """
        def age(seconds: int) -> int:
            if int(seconds) < 0:
                raise ValueError("negative")
            return 1
        """
    )
    test = "from ages import age\n\ndef test_age():\n    age(7)\n"
    new = old.replace("int(seconds)", "seconds").replace("< 0", "<= -1")
    repo.change({"ages.py": old, "tests/test_ages.py": test}, {"ages.py": new})
    assert search(repo, bare, probes=600)["findings"] == []


def test_a_value_from_a_namesake_is_no_input_where_the_annotation_rules_it_out(repo, bare):
    old = module(
        """
        class Headers:
            def __init__(self, size: int = 0) -> None:
                self.size = size

            def get(self, name: str) -> int:
                return self.size if name.lower() == "size" else 0

        def send(headers: dict) -> int:
            return len(headers)

        def size(headers: Headers | None = None) -> int:
            return 0 if headers is None else headers.get("size")
        """
    )
    test = "from web import send\n\ndef test_send():\n    assert send(headers={'Size': 3})\n"
    new = old.replace('get("size")', 'get("Size")')
    repo.change({"web.py": old, "tests/test_web.py": test}, {"web.py": new})
    result = search(repo, bare, probes=400)
    assert result["findings"] == []
    assert verdicts(result["dismissed"]) == {"size": "unnatural_input"}


def test_a_shuffled_record_and_a_guess_at_a_foreign_class_are_no_input(repo, bare):
    old = module(
        """
        from __future__ import annotations

        def address(server: tuple[str, int]) -> str:
            return ":".join(map(str, server))

        def count(environ: WSGIEnvironment) -> int:
            return sum(1 for _ in environ)
        """
    )
    new = old.replace("in environ", "in environ.items()").replace(
        '    return ":"', '    ":" in (*server, "")[0]\n    return ":"'
    )
    test = "from web import address\n\ndef test_it():\n    assert address(('spam', 80))\n"
    repo.change({"web.py": old, "tests/test_web.py": test}, {"web.py": new})
    result = search(repo, bare, probes=400)
    assert result["findings"] == []
    assert all(target["lines_run"] for target in result["targets"])


def test_which_of_two_bad_arguments_fails_first_is_no_finding(repo, bare):
    check = '    if day > 7:\n        raise ValueError("no such day")\n'
    use = "    unit = frame[-1] + frame[-2] + frame[-3] + frame[-4]\n"
    start, end = "def span(frame: str, day: int) -> str:\n", "    return f'{unit} {day}'\n"
    repo.change(
        {"time_span.py": start + check + use + end}, {"time_span.py": start + use + check + end}
    )
    assert search(repo, bare, probes=400)["findings"] == []

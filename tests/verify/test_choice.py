"""Which tests are judged."""

from tests.verify.project import BASE, FIX, HEAD, IDLE, verdicts, verify

OLD = """
    import unittest, shop

    PRICES = [1]

    def test_table():
        assert all(map(shop.fixed, PRICES))

    def test_commented():
        assert shop.fixed(2) == 2

    def test_edited():
        assert shop.fixed(3) == 3

    class Shared:
        def test_inherited(self):
            assert shop.fixed(4) == 4

    class OneTest(Shared, unittest.TestCase):
        def test_same_name(self):
            assert shop.fixed(5) == 5

    class OtherTest(unittest.TestCase):
        def test_same_name(self):
            assert shop.fixed(6) == 6
"""


def ids(done):
    return {test["id"] for test in done.json["tests"]}


def test_only_added_and_edited_tests_are_judged(repo, bare_python):
    new = OLD.replace("[1]", "[1, 7]").replace("== 2", "== 2  # two")
    new = new.replace("== 3", "< 9").replace("== 4", "< 9").replace("== 6", "< 9")
    gone = "def test_gone():\n    assert 1 + 1 == 2\n"
    repo.change(
        {"shop.py": BASE, "test_a.py": OLD, "test_gone.py": gone, "test_moved.py": IDLE},
        {"test_a.py": None, "test_b.py": new, "test_gone.py": None}
        | {"test_moved.py": None, "tests/test_here.py": IDLE},
    )
    done = verify(repo, python=bare_python)
    names = ["test_table", "test_edited", "OneTest::test_inherited", "OtherTest::test_same_name"]
    assert ids(done) == {f"test_b.py::{name}" for name in names}
    assert done.json["notes"] == ["Deleted, so not judged: test_gone.py."]


def test_a_change_without_tests(repo, bare_python):
    repo.change({"shop.py": BASE}, {"README": "Shop"})
    assert verify(repo, python=bare_python).status == 0
    repo.write({"shop.py": HEAD})
    assert verify(repo, python=bare_python).status == 2


def test_named_tests_need_not_be_tracked_nor_look_like_tests(repo, bare_python, tmp_path):
    repo.change({"shop.py": BASE, "test_old.py": OLD, ".gitignore": "repro.py"}, {"shop.py": HEAD})
    with_data = FIX.replace("100", "int(open('checks/price').read())")
    repo.write({"repro.py": FIX, "checks/limit.py": with_data, "checks/price": "100"})
    (tmp_path / "test_outside.py").write_text(FIX)
    named = ["--test", "repro.py", "./checks/limit.py", "--test", tmp_path / "test_outside.py"]
    status = repo.git("status", "--short"), repo.git("count-objects")
    for head in ([], ["--head", "HEAD"]):
        done = verify(repo, *named, "--test=test_old.py::test_edited", *head, python=bare_python)
        assert {test["id"]: test["verdict"] for test in done.json["tests"]} == {
            "repro.py::test_fix": "proven_fix",
            "checks/limit.py::test_fix": "proven_fix",
            "test_outside.py::test_fix": "proven_fix",
            "test_old.py::test_edited": "non_discriminating",
        }
    assert (repo.git("status", "--short"), repo.git("count-objects")) == status


def test_a_misspelt_name_is_an_error(repo, bare_python):
    repo.change({"shop.py": BASE}, {"tests/test_shop.py": IDLE})
    done = verify(repo, "--test", "tests/test_shp.py", python=bare_python)
    assert done.status == 2
    assert "Did you mean 'tests/test_shop.py'?" in done.stderr
    done = verify(repo, "--test", "tests", "tests/test_shop.py::test_no", python=bare_python)
    assert (done.status, verdicts(done)["test_idle"]) == (2, "non_discriminating")


def test_under_pre_commit_an_untracked_test_is_no_part_of_the_change(repo, bare_python):
    repo.commit({"shop.py": BASE})
    repo.write({"shop.py": HEAD, "test_staged.py": FIX})
    repo.git("add", "--all")
    repo.write({"test_draft.py": IDLE})
    done = verify(repo, "--base", "HEAD", python=bare_python, env={"PRE_COMMIT": 1})
    assert verdicts(done) == {"test_fix": "proven_fix"}

from tests.support.github import FakeGitHub
from tests.verify.project import BASE, HEAD, verify

CATCH = "import shop\n\ndef test_catch():\n    assert shop.broken(-1) == 0\n"


def test_one_comment_follows_a_catch_until_it_is_mended(repo, python, tmp_path):
    repo.change({"shop.py": BASE}, {"shop.py": HEAD, "test_shop.py": CATCH})
    with FakeGitHub().serving() as github:

        def push():
            head = repo.git("rev-parse", "HEAD")
            workflow = github.pull_request_event(tmp_path / "event.json", head)
            done = verify(repo, "--comment", python=python, env=workflow)
            (comment,) = github.comments[7]
            return done, comment["body"]

        caught, body = push()
        (finding,) = caught.json["findings"]
        assert caught.status == 1
        assert "python -m pytest test_shop.py::test_catch" in body

        repo.commit({"shop.py": HEAD.replace("return price\n", "return max(0, price)\n")})
        mended, body = push()
        assert mended.status == 0
        assert finding["id"] in body.partition("No longer reported")[2]

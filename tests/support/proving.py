"""Proves a run's findings again with plain pytest or unittest, with no oracle or workers."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from jittest.core.settings import Settings
from jittest.execute.sandbox import Policy, Sandbox

_PYTEST = ("pytest", "-q", "-p", "no:cacheprovider")
_FAILED = (1, 2)  # a test failed, or its file did not import


def prove(repo, result, roots=(".",), carried=(), python=sys.executable):
    """Assert that each finding's test passes on base and fails on head. Gives their symbols.

    `roots` go on PYTHONPATH, and `carried` names the ignored files that the project needs.
    """
    assert result["errors"] == []
    with tempfile.TemporaryDirectory() as scratch:
        base, head = Path(scratch, "base"), Path(scratch, "head")
        _export(repo, result["base"], base, carried)
        if result["uncommitted"]:
            shutil.copytree(repo.root, head, ignore=shutil.ignore_patterns(".git", ".venv"))
        else:
            _export(repo, result["head"], head, carried)
        for finding in result["findings"]:
            runner = ["unittest"] if " -m unittest " in finding["reproduce"][-1] else _PYTEST
            command = [python, "-B", "-m", *runner, finding["test_path"]]
            before, after = (_run(side, finding, command, roots) for side in (base, head))
            assert before.status == 0, finding["test_source"] + before.stdout + before.stderr
            has_died = after.status is not None and after.status < 0
            assert after.status in _FAILED or has_died, finding["test_source"] + after.stdout
    return sorted(finding["symbol"] for finding in result["findings"])


def installation_of(python):
    """The virtual environment, and the Python that it was made from."""
    return Path(python).parents[1], Path(python).resolve().parents[1]


def confined(command, folder, python=sys.executable, **variables):
    """Written tests hold made-up inputs, so even here they run only in the sandbox."""
    sandbox = Sandbox(Settings())
    with tempfile.TemporaryDirectory() as home:
        policy = Policy(read=installation_of(python), write=(folder, Path(home)))
        env = sandbox.environment(Path(home)) | variables
        return sandbox.run(list(map(str, command)), policy, folder, env, timeout=60)


def _run(folder, finding, command, roots):
    test = folder / finding["test_path"]
    test.parent.mkdir(parents=True, exist_ok=True)
    test.write_text(finding["test_source"])
    search_path = ":".join(str(folder / root) for root in roots)
    return confined(command, folder, command[0], PYTHONPATH=search_path)


def _export(repo, commit, folder, carried):
    folder.mkdir()
    repo.git("archive", f"--output={folder}.tar", commit)
    subprocess.run(["tar", "-xf", f"{folder}.tar", "-C", folder], check=True)
    for path in carried:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(repo.root / path, folder / path)

"""Runs jittest with old and new pytest on old and new Python, and proves each finding again.

python -m eval.versions PYTHON [PYTHON ...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.run_command.projects import CART, CART_TESTS, run
from tests.support.command import ROOT
from tests.support.proving import prove
from tests.support.repository import Repo

PYTESTS = ("pytest==7.0.*", "pytest==8.0.*", "pytest")
_RUNS_PYTEST_7_0 = "import sys; print(sys.version_info < (3, 14))"
_INSTALL = "import sys, eval.environments as e; print(e.python_with(sys.argv[1]))"
_DESCRIBE = "import platform, pytest; print(platform.python_version(), pytest.__version__)"


def _output(*command: object) -> str:
    words = list(map(str, command))
    return subprocess.check_output(words, cwd=ROOT, text=True).strip()


def environment(python: str, requirement: str) -> Path:
    """Built by that Python's own pip, since ours may not run there."""
    return Path(_output(python, "-c", _INSTALL, requirement))


def main() -> int:
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(Path(folder, "shop"))
        repo.change(CART_TESTS | {"cart.py": CART}, {"cart.py": CART.replace(">=", ">")})
        for base in sys.argv[1:] or [sys.executable]:
            pytests = PYTESTS if _output(base, "-c", _RUNS_PYTEST_7_0) == "True" else PYTESTS[1:]
            for python in (environment(base, requirement) for requirement in pytests):
                result = run(repo, python, "--dry-run", "--max-probes", "1500").json
                found = prove(repo, result, python=python)
                missed += not found
                versions = "Python {}, pytest {}".format(*_output(python, "-c", _DESCRIBE).split())
                print(f"{versions}: {'caught and proven' if found else 'MISSED'}", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())

"""Verdicts under the oldest and newest pytest: python -m eval.verify.versions [EXE ...]

Each EXE is a further interpreter that has pytest.
"""

import os
import subprocess
import sys

from eval.environments import python_with
from tests.support.command import ROOT

if __name__ == "__main__":
    oldest = python_with("pytest==7.0.1", base="python3.11")  # it does not run on today's Python
    pythons = [oldest, python_with("pytest"), *sys.argv[1:]]
    variables = os.environ | {"VERIFY_PYTHONS": ":".join(map(str, pythons))}
    command = [sys.executable, "-m", "pytest", "-q", "tests/verify", "-k", "bin/python"]
    sys.exit(subprocess.run(command, cwd=ROOT, env=variables).returncode)

"""Throwaway environments for peers and references, kept outside the repository."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("JITTEST_EVAL_CACHE", Path.home() / ".cache/jittest-eval"))


def python_with(*requirements: str, base: str = sys.executable) -> Path:
    """The interpreter of a virtual environment in which pip has installed `requirements`."""
    home = _home("pip", (os.path.realpath(shutil.which(base) or base), *requirements))
    python = home / "bin/python"
    if not (home / "ready").exists():
        subprocess.run([base, "-m", "venv", "--clear", "--without-pip", home], check=True)
        if requirements:
            pip = [sys.executable, "-m", "pip", "--python", str(python), "--quiet"]
            subprocess.run([*pip, "install", *requirements], check=True, cwd=home)
        (home / "ready").touch()
    return python


def jev_harness() -> Path:
    """The peer of guard, calibrate and compaction."""
    return python_with("jev-harness-sdk==1.2.0").with_name("jev-harness")


def npm_bin(*packages: str) -> Path:
    """The folder of commands that `packages` install."""
    home = _home("npm", packages)
    if not (home / "ready").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", home, *packages], check=True)
        (home / "ready").touch()
    return home / "node_modules/.bin"


def _home(kind: str, names: tuple[str, ...]) -> Path:
    home = CACHE / f"{kind}-{hashlib.sha256(' '.join(names).encode()).hexdigest()[:10]}"
    home.mkdir(parents=True, exist_ok=True)
    return home

"""What a named program must be able to read in the sandbox: its script and its runtime.

A command line comes from the project, so naming a path must not be a way to read it. Only programs
and scripts are opened, with the installation that they belong to, and never a home folder.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

_SCRIPT_SUFFIXES = {".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl"}
_RUNTIME_FOLDERS = ("bin", "lib", "lib64", "libexec")
# Version managers put a shim on PATH, which starts the real program from a folder beside it.
_SHIM_FOLDERS = ("shims", "bin", "libexec", "versions", "installs", "plugins", "version")
# A script may call any of these without its command line naming them.
_RUNTIMES = ("python3", "python", "node", "bash", "jq", "git")
_VIRTUAL_ENVIRONMENT_BASE = re.compile(r"^home\s*=\s*(.+?)\s*$", re.MULTILINE)


def program_paths(
    words: Sequence[str], cwd: Path, search_path: str | None = None
) -> tuple[Path, ...]:
    """For `Policy.read`: what the programs and scripts among a command's `words` need.

    Variables and `~` in the words are already expanded. `search_path` defaults to PATH.
    """
    found: set[Path] = set()
    for word in {*words, *_RUNTIMES}:
        if program := _locate(word, cwd, search_path):
            found.update(_needs(program, search_path))
    return tuple(sorted(filter(_may_be_opened, found)))


def _locate(word: str, cwd: Path, search_path: str | None) -> Path | None:
    if "\0" in word:
        return None
    if "/" not in word and (on_path := shutil.which(word, path=search_path)):
        return Path(on_path).absolute()
    path = Path(os.path.normpath(cwd / word))
    if not os.path.isfile(path):
        return None
    is_script = path.resolve().suffix in _SCRIPT_SUFFIXES or _shebang(path)
    return path if is_script or os.access(path, os.X_OK) else None


def _needs(program: Path, search_path: str | None) -> Iterator[Path]:
    yield from _with_installation(program)
    for word in _shebang(program):
        if interpreter := _locate(word, program.parent, search_path):
            yield from _with_installation(interpreter)


def _with_installation(program: Path) -> Iterator[Path]:
    """Both ends of a link count: a virtual environment's python is a link to its base."""
    yield program.resolve()
    for path in {program, program.resolve()}:
        yield from _installation(path)


def _installation(program: Path) -> Iterator[Path]:
    prefix = program.parent.parent
    if "node_modules" in program.parts:
        yield Path(*program.parts[: program.parts.index("node_modules") + 1])
    elif os.path.isfile(prefix / "pyvenv.cfg"):
        yield prefix
        for base in _VIRTUAL_ENVIRONMENT_BASE.findall((prefix / "pyvenv.cfg").read_text()):
            yield from (Path(base).parent / name for name in _RUNTIME_FOLDERS)
    elif program.parent.name == "shims":
        yield from (prefix / name for name in _SHIM_FOLDERS)
        versions = [*prefix.glob("versions/*"), *prefix.glob("installs/*/*")]
        linked = [version.resolve() for version in versions if version.is_symlink()]
        yield from (version / name for version in linked for name in _RUNTIME_FOLDERS)
    elif program.parent.name == "bin":
        yield from (prefix / name for name in _RUNTIME_FOLDERS)
    elif program.suffix in _SCRIPT_SUFFIXES or _shebang(program):
        yield from _beside_script(program.parent)


def _beside_script(folder: Path) -> list[Path]:
    """A script keeps its modules and data beside it. Where there are also secrets, as in ~/.claude
    or next to a .env, only the other scripts are opened."""
    if folder.name.startswith(".") or any(folder.glob(".env*")):
        return [path for path in folder.iterdir() if path.suffix in _SCRIPT_SUFFIXES]
    return [folder]


def _shebang(path: Path) -> list[str]:
    try:
        if not path.is_file():
            return []
        with path.open("rb") as file:
            line = file.readline(256)
        return shlex.split(os.fsdecode(line[2:])) if line.startswith(b"#!") else []
    except OSError, ValueError:
        return []


def _may_be_opened(path: Path) -> bool:
    """Not a link that leads elsewhere, nor home, the temporary folder or anything above them."""
    shared = (Path.home(), Path(os.environ.get("TMPDIR", "/tmp")), Path("/tmp"), Path("/etc"))
    return (
        os.path.exists(path)
        and path.resolve().is_relative_to(path.parent.resolve())
        and not any(folder.resolve().is_relative_to(path.resolve()) for folder in shared)
    )

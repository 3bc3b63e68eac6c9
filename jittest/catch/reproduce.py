"""Shell commands that run a finding's test on head, where it fails, and on base."""

import os
import re
import shutil
from pathlib import Path
from posixpath import dirname, relpath
from shlex import join, quote

from jittest.change.sources import Side
from jittest.execute.bench import Bench


def reproduce(path: str, source: str, bench: Bench) -> list[str]:
    change = bench.survey.change
    commands = [f'repo={_repository(bench)} && cd "$repo"']
    if _is_on_ci() or change.head_commit == change.repository.commit("HEAD"):
        commands += [_write(path, source), _run(path, source, Side.HEAD, '"$repo"', bench)]
    else:
        commands += [_write(path, source), _run_in_a_copy(path, source, Side.HEAD, bench)]
    return [*commands, _run_in_a_copy(path, source, Side.BASE, bench)]


def _is_on_ci() -> bool:
    """There the reader has another machine, and the branch rather than the commit under test."""
    return bool(os.environ.get("CI") or os.environ.get("GITHUB_ACTIONS"))


def _repository(bench: Bench) -> str:
    root = bench.survey.change.repository.root
    if _is_on_ci() or Path.cwd().is_relative_to(root):
        return "$(git rev-parse --show-toplevel)"
    return _local(root)


def _python(bench: Bench) -> str:
    python, root = Path(bench.python.executable), bench.survey.change.repository.root
    if _is_on_ci():
        return '"${PYTHON:-python}"'
    if python.is_relative_to(root):
        return f'"$repo"/{quote(str(python.relative_to(root)))}'
    return python.name if shutil.which(python.name) == str(python) else _local(python)


def _local(path: Path) -> str:
    """Without the user's name, since a report gets passed on."""
    if path.is_relative_to(Path.home()):
        return f"~/{quote(str(path.relative_to(Path.home())))}"
    return quote(str(path))


def _write(path: str, source: str) -> str:
    end = "END_OF_TEST"
    while end in source:
        end += "X"
    folder = f"mkdir -p -- {quote(dirname(path))} && " if dirname(path) else ""
    return f"{folder}cat > {quote(path)} <<'{end}'\n{source}{end}"


def _run_in_a_copy(path: str, source: str, side: Side, bench: Bench) -> str:
    """A clone, since git archive leaves out what is marked export-ignore, as tests often are."""
    change, folder = bench.survey.change, f'"${side}"'
    commit = change.base if side is Side.BASE else change.head_commit
    steps = [
        f"{side}=$(mktemp -d)",
        f"git clone -qsn . {folder}",
        f"git -C {folder} checkout -q {commit[:12]}",
        f"tar -cf - -- {join([path, *bench.carried(side)])} | tar -xf - -C {folder}",
    ]
    return " && ".join([*steps, _run(path, source, side, folder, bench)])


def _run(path: str, source: str, side: Side, folder: str, bench: Bench) -> str:
    sources, roots = bench.survey.sources[side], bench.import_roots(side)
    project = bench.project or "."
    if bench.python.has_pytest:
        # A project's threshold for coverage would fail any test that runs alone.
        options = "-q --no-cov" if bench.python.has("pytest_cov") else "-q"
        runner = f"-m pytest {options} {quote(relpath(path, project))}"
    else:
        runner = _without_pytest(sources.module_name(path), source)
        roots.append(sources.layout.outside_packages(path))
    search_path = ":".join(dict.fromkeys(relpath(root or ".", project) for root in roots))
    folder += f"/{quote(bench.project)}" if bench.project else ""
    return f"(cd {folder} && PYTHONPATH={quote(search_path)} {_python(bench)} {runner})"


def _without_pytest(module: str, source: str) -> str:
    """unittest would pass over a plain function, and report no failure."""
    calls = [f"{module}.{name}()" for name in re.findall(r"^def (test\w*)\(\)", source, re.M)]
    script = "; ".join([f"import {module}", *calls])
    return f"-c {quote(script)}" if calls else f"-m unittest {quote(module)}"

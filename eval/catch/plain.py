"""Plain pytest in the sandbox, with none of jittest's workers or its oracle."""

import os
from pathlib import Path

from eval.catch.corpus import Tree, write
from jittest.change.git import Repository
from jittest.core.scratch import scratch_folder
from jittest.core.settings import Settings
from jittest.execute.sandbox import Finished, Policy
from jittest.execute.sandbox.selfcheck import checked_sandbox
from tests.support.proving import installation_of


def plain_pytest(python: str, tree: Tree, import_root: str, arguments: list[str]) -> Finished:
    with scratch_folder() as scratch:
        root, home = scratch / "repo", scratch / "home"
        write(root, tree)
        home.mkdir()
        sandbox = checked_sandbox(Settings())
        policy = Policy(installation_of(python), (root, home))
        env = sandbox.environment(home) | {"PYTHONPATH": str(root / import_root)}
        return sandbox.run([python, "-m", "pytest", "-q", *arguments], policy, root, env, 180)


def files_at(repository: Path, commit: str) -> Tree:
    """A link to another file of the commit becomes a copy of it."""
    git = Repository(repository)
    entries = [entry.split("\t", 1) for entry in git.paths("ls-tree", "-r", "-z", commit)]
    files = git.read_many(commit, [path for _, path in entries])
    for link in (path for details, path in entries if details.startswith("120000")):
        target = os.path.normpath(Path(link).parent / os.fsdecode(files[link]))
        files[link] = files.get(target, files[link])
    return files

"""Plain copies of a commit, outside the repository and with no .git to read."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.machinery import all_suffixes
from pathlib import Path
from posixpath import basename, dirname

from jittest.change.git import Repository
from jittest.change.layout import Layout, folders_above
from jittest.core.scratch import remove_tree

Files = Mapping[str, bytes | None]  # by path in the repository; None removes one

_MODULE_SUFFIXES = (*all_suffixes(), ".so")
_METADATA = ("PKG-INFO", "entry_points.txt", "requires.txt")


def export(repository: Repository, tree: str, layout: Layout, folder: Path) -> None:
    private = repository.using(
        GIT_INDEX_FILE=f"{folder}.index", GIT_WORK_TREE=str(folder), GIT_LFS_SKIP_SMUDGE="1"
    )
    private.run("-c", "core.sparseCheckout=false", "read-tree", tree)
    private.run("checkout-index", "--all", "--force")
    lay_over(folder, {path: None for path in layout.paths if basename(path) == ".env"})


def carry_over(repository: Repository, layout: Layout, folder: Path) -> None:
    """Add what imports need and no commit holds: built or generated modules, and submodules."""
    for path in [*_ignored_modules(repository, layout), *_submodule_files(repository, layout)]:
        if (repository.root / path).is_file() and not (folder / path).exists():
            lay_over(folder, {path: (repository.root / path).read_bytes()})


def carried(repository: Repository, layout: Layout) -> list[str]:
    """What `carry_over` adds, with each submodule as one folder."""
    modules = [path for path in _ignored_modules(repository, layout) if path not in layout.paths]
    return [
        *(path for path in modules if (repository.root / path).is_file()),
        *_submodules(repository, layout),
    ]


def _ignored_modules(repository: Repository, layout: Layout) -> Iterator[str]:
    code_folders = {dirname(path) for path in layout.paths if path.endswith(".py")}
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    for path in repository.paths(*listing):
        place = repository.root / path
        is_inside_package = any(map(layout.is_package, folders_above(path.rstrip("/"))))
        if path.endswith(".egg-info/"):  # where `setup.py develop` keeps the project's version
            yield from (path + name for name in _METADATA if not (place / name).is_symlink())
            continue
        if not path.endswith("/"):
            found = [place] if dirname(path) in code_folders or is_inside_package else []
        elif place.name != "__pycache__" and (
            is_inside_package or (place / "__init__.py").exists()
        ):
            found = list(place.rglob("*"))
        else:
            continue
        for file in found:
            if _is_module(file.name) and not file.is_symlink():
                yield str(file.relative_to(repository.root))


def _is_module(name: str) -> bool:
    is_importable = name.endswith(_MODULE_SUFFIXES) and name.partition(".")[0].isidentifier()
    return is_importable and not name.endswith(".pyc")


def _submodules(repository: Repository, layout: Layout) -> list[str]:
    """Not a symbolic link to some other repository of the user's, which a commit could hold."""
    places = [repository.root / path for path in layout.paths if ".gitmodules" in layout.paths]
    found = [place for place in places if (place / ".git").exists() and place.resolve() == place]
    return [str(place.relative_to(repository.root)) for place in found]


def _submodule_files(repository: Repository, layout: Layout) -> Iterator[str]:
    for path in _submodules(repository, layout):
        names = Repository(repository.root / path).paths("ls-files", "-z")
        files = [f"{path}/{name}" for name in names if basename(name) != ".env"]
        yield from (file for file in files if not (repository.root / file).is_symlink())


def duplicate(source: Path, folder: Path) -> None:
    """With hard links, which is safe since files are only ever replaced, never written to."""
    shutil.copytree(source, folder, symlinks=True, copy_function=_link, dirs_exist_ok=True)


def _link(source: str, copy: str) -> None:
    with suppress(FileNotFoundError):  # another lane's test, laid over the checkout and now gone
        os.link(source, copy)


def empty(folder: Path) -> None:
    """The folder itself stays, since it is what the sandbox has opened to a worker."""
    for path in list(folder.iterdir()):
        if path.is_dir() and not path.is_symlink():
            remove_tree(path)
        else:
            path.unlink()


def lay_over(folder: Path, files: Files) -> None:
    for path, content in files.items():
        file = folder / path
        # A commit can hold a symbolic link to anywhere, and we are not confined.
        if not file.parent.resolve().is_relative_to(folder) or (
            file.is_dir() and not file.is_symlink()
        ):
            continue
        file.unlink(missing_ok=True)
        if content is not None:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)

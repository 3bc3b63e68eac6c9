"""However a project is laid out and installed, base imports base and head imports head."""

import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.run_command.projects import (
    ADULT,
    CART,
    CART_TESTS,
    OFF_BY_ONE,
    make_environment,
    python_of,
    run,
    site_packages,
)
from tests.support.proving import prove
from tests.support.repository import Repo

_EDITABLE_FINDER = """
import sys
from importlib.machinery import PathFinder

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return PathFinder.find_spec(name, [{source!r}]) if name == "shop" else None

sys.meta_path.insert(0, Finder)
"""
_EXTENSION = """
#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native"};
PyMODINIT_FUNC PyInit__native(void) { return PyModule_Create(&definition); }
"""


def test_a_flat_project_needs_no_flag(regression):
    make_environment(regression.root / ".venv")
    done = run(regression, None)
    assert (done.status, done.stderr) == (1, "")
    assert prove(regression, done.json) == ["is_adult"]
    (finding,) = done.json["findings"]
    assert finding["title"] == "is_adult(18) was True, now False. Expected?"
    assert (finding["path"], finding["line"], finding["level"]) == ("people.py", 2, "escalate")


@pytest.mark.parametrize("install", ["path file", "finder", "wheel"])
def test_an_installed_copy_of_head_does_not_stand_in_for_base(repo, tmp_path, install):
    package = {"pyproject.toml": "", "src/shop/__init__.py": "from shop.people import is_adult"}
    repo.change(package | {"src/shop/people.py": ADULT}, {"src/shop/people.py": OFF_BY_ONE})
    python, source = make_environment(tmp_path / "environment"), repo.root / "src"
    site = site_packages(python)
    if install == "wheel":
        shutil.copytree(source / "shop", site / "shop")
    else:
        (site / "shop_finder.py").write_text(_EDITABLE_FINDER.format(source=str(source)))
        (site / "shop.pth").write_text("import shop_finder" if install == "finder" else str(source))
    assert prove(repo, run(repo, python).json, roots=["src"]) == ["is_adult"]


def test_each_part_of_a_monorepo_is_searched(repo, bare):
    fee = "from people import is_adult\n\ndef fee(n: int) -> int:\n    return n * is_adult(30)\n"
    parts = {"libs/people/pyproject.toml": "", "apps/till/pyproject.toml": ""}
    people, till = "libs/people/src/people/__init__.py", "apps/till/till/__init__.py"
    repo.change(
        parts | {people: ADULT, till: fee}, {people: OFF_BY_ONE, till: fee.replace("*", "+")}
    )
    roots = ["libs/people/src", "apps/till"]
    assert prove(repo, run(repo, bare).json, roots) == ["fee", "is_adult"]


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_ignored_generated_and_compiled_modules_are_carried_over(repo, bare):
    package = {
        ".gitignore": "_version.py\n*.so\ngenerated/\n",
        "shop/__init__.py": "from shop import _native, _version\nfrom shop.generated import table",
    }
    repo.change(package | {"shop/people.py": ADULT}, {"shop/people.py": OFF_BY_ONE})
    generated = {"shop/_version.py": "VERSION = '1'", "shop/generated/table.py": "ROWS = []"}
    repo.write(generated)
    native = f"shop/_native{sysconfig.get_config_var('EXT_SUFFIX')}"
    build = ["cc", "-shared", "-fPIC", "-xc", "-", f"-I{sysconfig.get_path('include')}"]
    build += ["-undefined", "dynamic_lookup"] * (sys.platform == "darwin")
    subprocess.run([*build, "-o", repo.root / native], input=_EXTENSION.encode(), check=True)
    assert prove(repo, run(repo, bare).json, carried=[*generated, native]) == ["is_adult"]


def test_a_namespace_package_with_a_submodule_a_link_and_metadata(repo, bare, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"__init__.py": ""})
    package, start = "src/acme/shop", "from importlib import metadata\nmetadata.version('shop')\n"
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, f"{package}/lib")
    files = {".gitignore": "*.egg-info", f"{package}/__init__.py": f"{start}import acme.shop.lib"}
    repo.change(files | {f"{package}/people.py": ADULT}, {f"{package}/people.py": OFF_BY_ONE})
    repo.write({"src/shop.egg-info/PKG-INFO": "Name: shop\nVersion: 1\n"})
    (repo.root / package / "alias.py").symlink_to("../shop/people.py")
    carried = ["src/shop.egg-info/PKG-INFO", f"{package}/lib/__init__.py"]
    assert prove(repo, run(repo, bare).json, ["src"], carried) == ["is_adult"]


def test_fixtures_and_addopts_are_the_projects_own(repo):
    repo.change(CART_TESTS | {"cart.py": CART}, {"cart.py": CART.replace(">=", ">")})
    result = run(repo, sys.executable, "--max-probes", "1500").json
    assert prove(repo, result) == ["Cart.ships_free"]
    assert "(cart):" in result["findings"][0]["test_source"]


def test_async_code_with_crlf_under_non_ascii_paths_with_spaces(repo, bare):
    repo.root = repo.root.rename(repo.root.with_name("my prøject"))
    source = "import asyncio\n\nasync def är_vuxen(age: int):\n    await asyncio.sleep(0)\n"
    source = "\ufeff" + (source + "    return age >= 18\n").replace("\n", "\r\n")
    path = "the shöp/människor.py"
    repo.change({path: source.encode()}, {path: source.replace(">=", ">").encode()})
    result = run(repo, bare).json
    assert prove(repo, result, roots=["the shöp"]) == ["är_vuxen"]
    assert [(finding["path"], finding["line"]) for finding in result["findings"]] == [(path, 5)]


@pytest.mark.parametrize("version", ["3.9", "3.11", "3.13"])
def test_the_project_has_its_own_interpreter_and_no_pytest(repo, tmp_path, version):
    python = make_environment(tmp_path / "environment", python_of(version))
    source = ADULT
    if version == "3.13":
        source = "type Age = int\n\n" + ADULT.replace("is_adult", "is_adult[T]")
    test = """
        import unittest
        from people import is_adult

        class Ages(unittest.TestCase):
            def test_child(self):
                self.assertFalse(is_adult(3))
    """
    repo.change(
        {"people.py": source, "test_people.py": test}, {"people.py": source.replace(">=", ">")}
    )
    result = run(repo, python).json
    assert prove(repo, result, python=python) == ["is_adult"]


def test_a_librarys_module_may_be_named_tests(repo, bare):
    files = {"shop/__init__.py": "", "tests/test_shop.py": "def test_it():\n    pass\n"}
    repo.change(files | {"shop/tests.py": ADULT}, {"shop/tests.py": OFF_BY_ONE})
    (finding,) = run(repo, bare).json["findings"]
    assert (finding["path"], finding["test_path"][:6]) == ("shop/tests.py", "tests/")

"""The static safety gate. A written test is later run by people with no sandbox.

It reads names, so it stops what is plainly written. The sandbox and the oracle stop the rest.
"""

import ast
import re
from collections.abc import Iterator

from jittest.catch import steps
from jittest.change.symbols import last_name

# Each pattern is matched against a dotted name, with the test's imports spelled out.
_MODULES = {
    r"_?socket|socketserver|_?ssl|(ftp|smtp|telnet|pop|imap|nntp)lib|xmlrpc\.(client|server)"
    r"|http\.server": "sockets",
    r"subprocess|_posixsubprocess|multiprocessing|posix|pty|_?ctypes|cffi|webbrowser": "processes",
    r"git|pygit2|dulwich": "git state",
    r"linecache|dis|marshal": "source text",
    r"runpy|codeop|pdb|timeit|cProfile": "eval",
}
_FUNCTIONS = {
    r"asyncio\.(open_(unix_)?connection|start_(unix_)?server)|request\.url(open|retrieve)"
    r"|http\.client\.HTTPS?Connection": "sockets",
    r"os\.(system|popen|startfile|fork(pty)?|exec[lv]p?e?|(posix_)?spawn[lv]?p?e?|kill(pg)?|_exit)"
    r"|subprocess\.(run|call|check_\w+|get\w*output|Popen)|asyncio\.create_subprocess_\w+"
    r"|ProcessPoolExecutor": "processes",
    r"builtins\.(eval|exec|compile|__import__|breakpoint|exit|quit)|__builtins__|__subclasses__"
    r"|__globals__|importlib\.(import_module|__import__|machinery|util\.spec_from_\w+)"
    r"|code\.(interact|Interactive\w+)": "eval",
    r"inspect\.(getsource\w*|findsource)|__code__|__loader__": "source text",
    r"os\.path\.expanduser|Path\.(home|expanduser)": "the home folder",
}
_FORBIDDEN = [
    *((re.compile(rf"({names})(\..*)?"), what) for names, what in _MODULES.items()),
    *((re.compile(rf"(.*\.)?({names})"), what) for names, what in _FUNCTIONS.items()),
]
# Handed on whole, these would give up their functions under any name.
_HOLDERS = ("os", "builtins", "importlib", "inspect", "asyncio", "shutil", "urllib.request")
_PATCHERS = ("setattr", "delattr", "object", "multiple", "hasattr")
_FILE_FUNCTION = re.compile(
    r"(builtins|io|codecs|gzip|bz2|lzma|tarfile|tokenize)\.open|shutil\.(?!which)\w+"
    r"|os\.(open|remove(dirs)?|unlink|rmdir|renames?|replace|ch(mod|own|dir)|mkdir|makedirs"
    r"|(sym)?link|truncate|listdir|scandir|walk)"
)
_FILE_METHOD = re.compile(
    r"(read|write)_(text|bytes)|open|unlink|rmdir|touch|mkdir|chmod|rename|iterdir|r?glob"
)
_ALWAYS_TRUE = re.compile(r"len\(.*\) (>= 0|> -1)|isinstance\(.*, object\)|(.+) or not \2")


def objection(source: str) -> str | None:
    """Why this test may not be shown, if it may not."""
    module = ast.parse(source)
    is_checked = any(map(_is_real_check, ast.walk(module)))
    return danger(module) or (None if is_checked else "it asserts nothing")


def danger(module: ast.Module) -> str | None:
    """In our own words: the reason is shown where the code must not be."""
    reading = _Reading(module)
    return next((problem for node in ast.walk(module) for problem in reading.problems(node)), None)


class _Reading:
    def __init__(self, module: ast.Module) -> None:
        self._imported: dict[str, set[str]] = {}
        self._assigned: dict[str, list[ast.expr]] = {}
        self._own: set[str] = set()
        self._looked_into: set[ast.AST] = set()
        for node in ast.walk(module):
            self._note(node)

    def _note(self, node: ast.AST) -> None:
        for name, meaning in _imports(node):
            self._imported.setdefault(name, set()).add(meaning)
        match node:
            case ast.Assign([ast.Name(name)], value):
                self._assigned.setdefault(name, []).append(value)
            case ast.Name(name, ast.Store()) | ast.arg(name):
                self._own.add(name)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                self._own.add(name)
            case ast.Attribute(owner, name) if name not in ("__dict__", "__getattribute__"):
                self._looked_into.add(owner)
            case ast.Call(args=[owner, *_]) if last_name(node) in _PATCHERS:
                self._looked_into.add(owner)

    def _meanings(self, node: ast.AST) -> set[str]:
        """The dotted names that it may stand for. `_` is an object of the test's own."""
        match node:
            case ast.Name(name) if name in self._imported:
                return self._imported[name]
            case ast.Name(name) if name in steps.PROVIDED:
                return {f"builtins.{name}"}
            case ast.Name(name) if name not in self._own:
                return {name}
            case ast.Attribute(owner, name):
                return {f"{meaning}.{name}" for meaning in self._meanings(owner)}
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]):
                return self._meanings(ast.Attribute(owner, name))
            case ast.Call(maker) if last_name(maker) == "Path":
                return {"Path"}
            case ast.Subscript(table, ast.Constant(str(name))) if last_name(table) == "modules":
                return {name}
        return {"_"}

    def problems(self, node: ast.AST) -> Iterator[str]:
        for name in [*(meaning for _, meaning in _imports(node)), *self._meanings(node)]:
            yield from (f"it uses {what}" for names, what in _FORBIDDEN if names.fullmatch(name))
            holder = name.removesuffix(".*")
            is_handed_on = isinstance(node, ast.expr) and node not in self._looked_into
            if holder in _HOLDERS and (is_handed_on or holder != name):
                yield f"it hides what it uses of {holder}"
        match node:
            case ast.Constant(str(text)) if re.search(r"(^|/)\.git(/|$)", text):
                yield "it reads git state"
            case ast.Call(_, [ast.Constant(bytes()), *_]) if "pickle.loads" in self._meanings(
                node.func
            ):
                yield "it uses eval"
            case ast.BinOp(ast.Name("tmp_path"), ast.Div(), ast.Constant(str(name))):
                if name.startswith("/") or ".." in name.split("/"):
                    yield "it reaches for a file outside tmp_path"
            case ast.Call():
                for path in self._paths(node):
                    yield from _path_problems(self._spelled_out(path))

    def _paths(self, call: ast.Call) -> list[ast.expr]:
        if any(map(_FILE_FUNCTION.fullmatch, self._meanings(call.func))):
            return [*call.args[:2], *(keyword.value for keyword in call.keywords)]
        is_method = isinstance(call.func, ast.Attribute) and _FILE_METHOD.fullmatch(call.func.attr)
        return [getattr(call.func, "value", call)] if is_method else []

    def _spelled_out(self, path: ast.expr) -> str:
        """Its source, and that of whatever was assigned to the names in it."""
        parts = [path]
        for part in parts:
            values = (v for n in steps.names_in(part).reads for v in self._assigned.get(n, ()))
            parts += [value for value in values if value not in parts and _may_be_path(value)]
        return " ".join(map(ast.unparse, parts))


def _imports(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that the statement binds or passes through, and what that name means."""
    match node:
        case ast.Import(aliases):
            for alias in aliases:
                top = alias.name.partition(".")[0]
                yield alias.asname or alias.name, alias.name
                yield from [] if alias.asname else [(top, top)]
        case ast.ImportFrom(module, aliases):
            yield from ((a.asname or a.name, f"{module}.{a.name}") for a in aliases)


def _may_be_path(value: ast.expr) -> bool:
    """Not, for one, the project's own file system or web client, made with a root of "/"."""
    return not isinstance(value, ast.Call) or "path" in ast.unparse(value.func).lower()


def _path_problems(path: str) -> Iterator[str]:
    is_temporary = "tmp" in re.sub(r"'[^']*'", "", path)
    if re.search(r"\.__file__|\.py[ci]?'|^(Path\()?__file__\)?$", path) and not is_temporary:
        yield "it reads source text"
    if re.search(r"(?<!\+ )'[/~]|\.\.[/']|HOME", path):
        yield "it reaches for a file outside tmp_path"


def _is_real_check(node: ast.AST) -> bool:
    if isinstance(node, ast.Assert):
        return not _is_vacuous(node.test)
    if not isinstance(node, ast.Call):
        return False
    if not (name := last_name(node)).startswith("assert"):
        return name in ("raises", "warns")
    if len(node.args) == 2 and _is_itself(*node.args):
        return False
    return not node.args or not all(map(_is_vacuous, node.args))


def _is_vacuous(test: ast.expr) -> bool:
    match test:
        case _ if _ALWAYS_TRUE.fullmatch(ast.unparse(test)):
            return True
        case ast.BoolOp(operator, values):
            return (any if isinstance(operator, ast.Or) else all)(map(_is_vacuous, values))
        case ast.Compare(left, _, [right]) if _is_itself(left, right):
            return True
        case ast.Tuple() | ast.Lambda():
            return True
    return not any(isinstance(node, ast.Name) for node in ast.walk(test))


def _is_itself(left: ast.expr, right: ast.expr) -> bool:
    """Two calls that read alike may still differ."""
    has_call = any(isinstance(node, ast.Call) for node in ast.walk(left))
    return ast.compare(left, right) and not has_call

"""Undoes one part of the change in memory. What a difference does then shows its cause."""

from __future__ import annotations
import __future__

import gc
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any


def revert(patch: dict[str, Any], module: ModuleType) -> bool:
    """`patch` has the `source` of a definition as it should be, the `line`, `last_line`, `name`
    and `owner` class of the one that it replaces, and what it `needs` that the module may lack."""
    for name, source in patch["needs"].items():
        if name not in vars(module):
            with suppress(Exception):
                _run(source, vars(module), vars(module))
    if patch["is_function"]:
        return _replace_code(module, patch)
    return _replace_value(module, patch)


@cache
def module_at(path: str) -> ModuleType:
    """Raises StopIteration if it has not been imported."""
    return next(module for module in list(sys.modules.values()) if _file(module) == path)


def _file(module: object) -> object:
    return getattr(module, "__dict__", {}).get("__file__")


def _run(source: str, names: dict[str, Any], local_names: dict[str, Any]) -> None:
    flags = __future__.annotations.compiler_flag
    exec(compile(source, names["__file__"], "exec", flags), names, local_names)


def _replace_code(module: ModuleType, patch: dict[str, Any]) -> bool:
    """In place, so that decorators, aliases and subclasses that hold the function all follow."""
    owner = patch["owner"].rpartition(".")[2]
    made: dict[str, Any] = {}
    if owner:  # a class of the same name gives the same mangled names, and a cell for super()
        body = "".join(f"    {line}\n" for line in patch["source"].split("\n"))
        _run(f"class {owner}:\n{body}", vars(module), made)
        made = dict(vars(made[owner]))
    else:
        _run(patch["source"], vars(module), made)
    unwrapped = (getattr(value, "__func__", value) for value in made.values())
    wanted = next(value for value in unwrapped if isinstance(value, FunctionType))
    live = functions_of(module).get((patch["line"], patch["name"]), [])
    live = [function for function in live if function is not wanted]
    for function in live:
        function.__code__ = wanted.__code__
        function.__defaults__, function.__kwdefaults__ = wanted.__defaults__, wanted.__kwdefaults__
    _replace_closures(module, patch, wanted.__code__)
    return bool(live)


def _replace_closures(module: ModuleType, patch: dict[str, Any], wanted: CodeType) -> None:
    """Such as the wrappers that a decorator has made already."""
    inner = list(_nested(wanted))
    for (line, name), functions in functions_of(module).items():
        namesakes = [code for code in inner if code.co_name == name]
        if patch["line"] < line <= patch["last_line"] and len(namesakes) == 1:
            for function in functions:
                if function.__code__.co_freevars == namesakes[0].co_freevars:
                    function.__code__ = namesakes[0]


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


@cache
def functions_of(module: ModuleType) -> dict[tuple[int, str], list[FunctionType]]:
    """By first line and name, as they were before the first patch."""
    gc.unfreeze()
    found = defaultdict(list)
    for function in gc.get_referrers(vars(module)):
        if type(function) is FunctionType:
            found[function.__code__.co_firstlineno, function.__code__.co_name].append(function)
    return found


def _replace_value(module: ModuleType, patch: dict[str, Any]) -> bool:
    holder: Any = module
    for part in filter(None, patch["owner"].split(".")):
        holder = getattr(holder, part)
    name, made = patch["name"], dict(vars(holder))
    if not patch["source"]:  # the change added it, and it hides what the class inherits
        delattr(holder, name)
        return True
    current = made.get(name)
    _run(patch["source"], vars(module), made)
    if type(current) is type(made[name]) and isinstance(current, (dict, list, set)):
        _refill(current, made[name])  # whoever was handed the table then follows too
        return True
    importers = [m for m in list(sys.modules.values()) if isinstance(m, ModuleType) and _file(m)]
    for other in importers if holder is module and current is not None else []:
        if vars(other).get(name) is current:
            setattr(other, name, made[name])
    setattr(holder, name, made[name])
    return True


def _refill(table: Any, content: Any) -> None:
    content = content.copy()
    table.clear()
    (table.extend if isinstance(table, list) else table.update)(content)

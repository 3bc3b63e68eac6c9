"""Turns a value into facts that a test could assert through public names.

A fact's key is an expression with HOLE where the value goes. What it holds is one of:
the source of a plain value; OPAQUE and a type's name; or a list that describes an exception.
"""

from __future__ import annotations

import dis
import enum
import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from functools import cache, cached_property, partial
from itertools import islice
from types import MemberDescriptorType, ModuleType, TracebackType
from typing import Any

from .limits import OutOfTime
from .literals import literal, public_home

HOLE, OPAQUE = "\0", "?"
PRINTED, PRINTED_TO_STDERR = "stdout", "stderr"
PROBE_MODULE = "jittest_probe"
# As a repr or `id` gives it. A worker's forks agree on these, so no rerun there exposes them.
ADDRESS = r"\bat 0[xX]\w|0[xX][0-9a-fA-F]{6}|(?<![^\W_])([5-7af][0-9a-f]{10}0|1[2-4]\d{13})\b"
# Ids, tokens and present times, which are often made anew in each run.
STAMP = re.compile(
    rf"{ADDRESS}|\b(?:[0-9a-f]{{8}}(-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}|[0-9a-f]{{16,}}"
    rf"|{int(time.time() // 1e7)}\d{{7}}(\.\d+|\d{{3}})?"
    rf"|{time.strftime('%Y')}\W.{{0,8}}\d\d:\d\d:\d\d(\.\d+)?)\b"
)

_MOST_FACTS = 48
_DEEPEST = 4
_MOST_MEMBERS = 10
_MOST_DRAINED = 60
_TEST_CODE = re.compile(r"/(tests?/|test_|conftest)")
_RAISE = dis.opmap["RAISE_VARARGS"]
_SHOWN_AS_TEXT = ("datetime", "decimal", "fractions", "uuid", "pathlib", "ipaddress")

Facts = dict[str, Any]
View = tuple[str, Callable[[], object]]


class Observer:
    def __init__(self, root: str, packages: list[str]) -> None:
        self._root = root + os.sep
        self._packages = frozenset([*packages, PROBE_MODULE])
        self._declared: Callable[[Any], tuple[list[str] | None, bool]]
        self._declared = cache(self._declared_attributes)
        self.objects: dict[str, str] = {}  # each class of the project in the last value, and where

    def facts(self, value: object) -> Facts:
        """Breadth first, so that what is nearest to the caller is never cut off."""
        facts: Facts = {}
        seen: dict[int, object] = {}
        self.objects = {}
        pending: deque[tuple[View, int]] = deque([((HOLE, lambda: value), 0)])
        while pending and len(facts) < _MOST_FACTS:
            (key, look), depth = pending.popleft()
            try:
                found = look()
                facts[key] = literal(found) or OPAQUE + type(found).__name__
                if _is_worth_opening(facts[key]) and depth < _DEEPEST and id(found) not in seen:
                    seen[id(found)] = found
                    self._note_object(found, key)
                    pending += [(view, depth + 1) for view in self._views(found, key)]
            except OutOfTime:
                raise
            except Exception as error:
                facts[key] = self.raised(error)
        return facts

    def raised(self, error: BaseException) -> list[object]:
        """Name, module, ancestors, message, whether the project meant to raise it, the project's
        functions that it came through, as NAME:FIRST_LINE, and the last file and line of those."""
        kind = type(error)
        last = error.__traceback__
        through: set[str] = set()
        site = "", 0
        while last and last.tb_next:
            last = last.tb_next
            if _is_probe_code(last):
                through.clear()
            elif self._is_project_code(last):
                function = last.tb_frame.f_code
                through.add(f"{function.co_name}:{function.co_firstlineno}")
                site = function.co_filename[len(self._root) :], last.tb_lineno or 0
        code = last.tb_frame.f_code if last else None
        deliberate = self._is_ours(kind) or bool(
            last
            and code
            and code.co_filename.startswith(self._root)
            and code.co_code[last.tb_lasti] == _RAISE
            and kind is not AssertionError
        )
        ancestors = [parent.__name__ for parent in kind.__mro__[1:]]
        try:
            message = str(error)[:2000]
        except Exception:
            message = ""
        if isinstance(error, ImportError):  # its file is in a folder that differs between the sides
            message = message.removesuffix(f" ({error.path})")
        home = public_home(kind)
        return [kind.__name__, home, ancestors, message, deliberate, sorted(through), site]

    def _is_project_code(self, traceback: TracebackType) -> bool:
        file = traceback.tb_frame.f_code.co_filename
        return file.startswith(self._root) and not _TEST_CODE.search(file, len(self._root) - 1)

    def _note_object(self, value: object, key: str) -> None:
        for kind in type(value).__mro__:
            if self._is_ours(kind) and kind.__module__ != PROBE_MODULE:
                self.objects.setdefault(kind.__name__, key)
                return

    def _is_ours(self, kind: type) -> bool:
        return str(kind.__module__).partition(".")[0] in self._packages

    def _views(self, value: Any, key: str) -> Iterator[View]:
        kind = type(value)
        library = str(kind.__module__).partition(".")[0]
        if isinstance(value, (type, ModuleType)) or library in ("unittest", "mock", "_pytest"):
            return
        if isinstance(value, enum.Enum):
            yield f"{key}.name", lambda: value.name
        elif library in _SHOWN_AS_TEXT or kind in (float, complex):
            yield f"str({key})", partial(str, value)
        elif library in ("numpy", "pandas"):
            yield from _array_views(value, key)
        elif kind.__name__ in ("StringIO", "BytesIO"):
            yield f"{key}.getvalue()", value.getvalue
        elif kind.__name__ == "Match" and library in ("re", "builtins"):
            yield f"{key}.group()", value.group
        else:
            yield from self._object_views(value, key)
            yield from _container_views(value, key, self._is_ours(kind))

    def _object_views(self, value: Any, key: str) -> Iterator[View]:
        names, has_text = self._declared(type(value))
        if has_text or isinstance(value, (str, BaseException)):
            yield f"str({key})", partial(str, value)
        if names is not None:
            held = [name for name in getattr(value, "__dict__", ()) if isinstance(name, str)]
            for name in dict.fromkeys([*held, *names]):
                if name.isidentifier() and not name.startswith("_"):
                    yield f"{key}.{name}", partial(getattr, value, name)

    def _declared_attributes(self, kind: type) -> tuple[list[str] | None, bool]:
        """The properties and slots of a class of the project, and whether it defines __str__."""
        ours = [vars(parent) for parent in kind.__mro__ if self._is_ours(parent)]
        if not ours:
            return _foreign_attributes(kind), False
        readable = (property, cached_property, MemberDescriptorType)
        names = [n for members in ours for n, item in members.items() if isinstance(item, readable)]
        return [*getattr(kind, "_fields", ()), *names], any("__str__" in found for found in ours)


def _is_worth_opening(fact: str) -> bool:
    """No test can assert the whole of a record that has a stamp in it, but it can its parts."""
    return fact[0] == OPAQUE or (fact[0] in "{[(" and bool(STAMP.search(fact)))


def _is_probe_code(traceback: TracebackType) -> bool:
    return traceback.tb_frame.f_globals.get("__name__") == PROBE_MODULE


def _foreign_attributes(kind: type) -> list[str] | None:
    """Another library's objects stay closed, but for records and web responses."""
    if hasattr(kind, "status_code") or kind.__name__.endswith("Response"):
        return [name for name in ("status_code", "content", "data") if hasattr(kind, name)]
    return [] if kind.__name__ in ("SimpleNamespace", "Namespace") else None


def _array_views(value: Any, key: str) -> Iterator[View]:
    if hasattr(value, "columns"):
        yield f"{key}.to_dict('list')", partial(value.to_dict, "list")
    elif hasattr(value, "tolist"):
        yield f"{key}.tolist()", value.tolist
    if hasattr(value, "iloc"):
        yield f"{key}.index.tolist()", value.index.tolist


def _container_views(value: Any, key: str, is_ours: bool) -> Iterator[View]:
    kind = type(value)
    if kind in (str, bytes):
        yield f"len({key})", partial(len, value)
    elif kind in (list, tuple):
        yield f"len({key})", partial(len, value)
        for index, item in enumerate(value[:_MOST_MEMBERS]):
            yield f"{key}[{index}]", partial(_itself, item)
    elif kind is dict:
        yield f"set({key})", partial(set, value)  # order counts as little as in a plain one
        for name, item in islice(value.items(), 2 * _MOST_MEMBERS):
            if source := literal(name):
                yield f"{key}[{source}]", partial(_itself, item)
    elif isinstance(value, Mapping):
        yield f"dict({key})", partial(dict, value)
    elif isinstance(value, Set):
        convert: Callable[[Any], object] = len if kind is set else set
        yield f"{convert.__name__}({key})", partial(convert, value)
    elif isinstance(value, (Iterator, Sequence)) or (is_ours and hasattr(kind, "__iter__")):
        if not isinstance(value, str) and not any(hasattr(kind, n) for n in ("fileno", "_fields")):
            yield f"list(islice({key}, {_MOST_DRAINED}))", partial(_drain, value)


def _drain(value: Any) -> list[object]:
    return list(islice(value, _MOST_DRAINED))


def _itself(value: object) -> object:
    return value

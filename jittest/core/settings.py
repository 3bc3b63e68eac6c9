"""Settings: defaults, then a file in the repository, then JITTEST_* variables, then flags."""

import math
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import Any

from jittest.core.documents import parse_toml
from jittest.core.errors import CannotCheck, suggest
from jittest.core.files import check_size, decode
from jittest.core.text import shorten

LARGEST_SETTINGS = 1_000_000

FileReader = Callable[[str], bytes | None]  # a path in the repository, to its content if it exists
Parser = Callable[[Any], Any]  # takes a TOML value or text; its ValueError says what is wanted


class Origin(Enum):
    """Where a value came from, least trusted first."""

    DEFAULT = 0
    FILE = 1
    BASE_FILE = 2
    ENVIRONMENT = 3
    FLAG = 4


def _number(kind: type, low: float, high: float = math.inf) -> Parser:
    noun = "a whole number" if kind is int else "a number"
    wanted = f"{noun} of at least {low}" if high == math.inf else f"{noun} from {low} to {high}"

    def parse(value: object) -> Any:
        try:
            number = kind(str(value))
        except ValueError:
            raise ValueError(wanted) from None
        if not (low <= number <= high and math.isfinite(number)):
            raise ValueError(wanted)
        return number

    return parse


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    return value


def _choice(*options: str) -> Parser:
    def parse(value: object) -> str:
        if (word := str(value).strip().lower()) not in options:
            raise ValueError(f"one of {', '.join(options)}")
        return word

    return parse


def _switch(value: object) -> bool:
    word = str(value).lower()
    if word not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError("true or false")
    return word in ("1", "true", "yes", "on")


def _list(parse_item: Parser) -> Parser:
    def parse(value: object) -> tuple[Any, ...]:
        if isinstance(value, str):
            value = [item.strip() for item in value.split(",") if item.strip()]
        if not isinstance(value, list):
            raise ValueError("a list")
        return tuple(map(parse_item, value))

    return parse


def _table(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("a list of tables")
    return value


def _setting(default: Any, parse: Parser, needs: Origin = Origin.FILE) -> Any:
    return field(default=default, metadata={"parse": parse, "needs": needs})


@dataclass(frozen=True)
class Settings:
    """docs/settings.md says what each one means."""

    fail_on: str = _setting("escalate", _choice("flag", "escalate", "never"))
    time_budget: float = _setting(30.0, _number(float, 1))
    jobs: int | None = _setting(None, _number(int, 1, 256))
    seed: int = _setting(0, _number(int, 0))
    max_probes: int | None = _setting(None, _number(int, 1))
    reruns: int = _setting(2, _number(int, 2, 100))
    ignore: tuple[str, ...] = _setting((), _list(_text))
    persist_candidates: bool = _setting(True, _switch)

    python: str | None = _setting(None, _text, Origin.BASE_FILE)
    browser: str | None = _setting(None, _text, Origin.BASE_FILE)
    sandbox: str = _setting("on", _choice("on", "off"), Origin.BASE_FILE)
    allow_env: tuple[str, ...] = _setting((), _list(_text), Origin.BASE_FILE)
    allow_read: tuple[str, ...] = _setting((), _list(_text), Origin.BASE_FILE)
    allow_write: tuple[str, ...] = _setting((), _list(_text), Origin.BASE_FILE)
    allow_ports: tuple[int, ...] = _setting((), _list(_number(int, 1, 65535)), Origin.BASE_FILE)

    model: str | None = _setting(None, _text)
    api_base: str | None = _setting(None, _text, Origin.ENVIRONMENT)
    budget_usd: float = _setting(1.0, _number(float, 0))
    model_time_budget: float = _setting(120.0, _number(float, 1))
    max_targets: int = _setting(5, _number(int, 0))
    candidates_per_target: int = _setting(4, _number(int, 1))
    risk_threshold: float = _setting(0.35, _number(float, 0, 1))
    rules: tuple[dict[str, Any], ...] = _setting((), _list(_table))

    judge: str | None = _setting(None, _choice("jev", "openai", "anthropic"))
    judge_model: str | None = _setting(None, _text)
    min_judge_confidence: float = _setting(0.7, _number(float, 0, 1))
    max_runs: int = _setting(200, _number(int, 0))

    origins: Mapping[str, Origin] = field(default_factory=dict)  # of the keys that were set
    notes: tuple[str, ...] = ()  # values that were passed over, and why

    @property
    def jobs_or_cores(self) -> int:
        usable = os.sched_getaffinity(0) if sys.platform == "linux" else ()
        return self.jobs or len(usable) or os.cpu_count() or 1


KEYS = {declared.name: declared.metadata for declared in fields(Settings) if declared.metadata}
_VARIABLES = {"JEV_JUDGE": "judge"} | {f"JITTEST_{key.upper()}": key for key in KEYS}


def load_settings(current: FileReader, base: FileReader, flags: Mapping[str, Any]) -> Settings:
    """`current` reads the files in force. Keys that open the sandbox or name a program are taken
    from `base` instead, so that a change cannot grant itself those."""
    from_file = _read_file(current)
    try:
        from_base = _read_file(base)
    except CannotCheck:  # a change that repairs the file must be checkable; base then grants none
        from_base = {}
    layers = {
        Origin.FILE: _needing(Origin.FILE, from_file),
        Origin.BASE_FILE: _needing(Origin.BASE_FILE, from_base),
        Origin.ENVIRONMENT: {
            key: _parse(key, value, variable)
            for variable, key in _VARIABLES.items()
            if (value := os.environ.get(variable))
        },
        Origin.FLAG: {
            key: _parse(key, value, "the command line")
            for key in KEYS
            if (value := flags.get(key)) is not None
        },
    }
    values = {key: value for layer in layers.values() for key, value in layer.items()}
    notes = tuple(
        f"The setting {key} was not applied: it counts only from base, a flag or the environment."
        for key in _needing(Origin.BASE_FILE, from_file)
        if key not in values or from_file[key] not in (values[key], from_base.get(key))
    )
    origins = {key: origin for origin, layer in layers.items() for key in layer}
    return Settings(**values, origins=origins, notes=notes)


def _needing(origin: Origin, values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if KEYS[key]["needs"] is origin}


def _read_file(read: FileReader) -> dict[str, Any]:
    name, table = _find_table(read)
    for key in table:
        if key == "jittest":
            raise CannotCheck(f"{name}: [jittest] is no table of ours.", "Write [tool.jittest].")
        if key not in KEYS:
            cause = f"{name}: unknown setting {key!r}.{suggest(key, KEYS)}"
            raise CannotCheck(cause, "Correct the key, or remove it.")
        if KEYS[key]["needs"] is Origin.ENVIRONMENT:
            cause = f"{name}: a file in the repository cannot set {key}."
            raise CannotCheck(cause, f"Remove it, and set JITTEST_{key.upper()}.")
    return {key: _parse(key, value, name) for key, value in table.items()}


def _find_table(read: FileReader) -> tuple[str, dict[str, Any]]:
    for name in (".jittest.toml", "pyproject.toml"):
        content = read(name)
        if content is None or (name == "pyproject.toml" and b"jittest" not in content):
            continue
        check_size(len(content), LARGEST_SETTINGS, name)
        try:
            document = parse_toml(decode(content, name), name)
        except ValueError as error:
            raise CannotCheck(f"{name}: {error}.", "Correct the TOML.") from None
        tools = document.get("tool")
        table = tools.get("jittest") if isinstance(tools, dict) else None
        if table is None:
            table = document if name == ".jittest.toml" else {}
        elif name == ".jittest.toml" and (stray := document.keys() - {"tool"}):
            raise CannotCheck(f"{name}: {min(stray)} is outside [tool.jittest].", "Move it in.")
        if not isinstance(table, dict):
            raise CannotCheck(f"{name}: tool.jittest is not a table.", "Write [tool.jittest].")
        return name, table
    return "", {}


def _parse(key: str, value: object, where: str) -> Any:
    try:
        return KEYS[key]["parse"](value)
    except ValueError as wanted:
        raise CannotCheck(
            f"{where}: {key} cannot be {shorten(repr(value), 200)}.", f"Give {wanted}."
        ) from None

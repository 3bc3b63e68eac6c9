"""Reads an agent's files, and keeps what is wrong with them."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from jittest.core.documents import TooDeep, parse_json
from jittest.core.files import read_text
from jittest.core.result import Finding, Json, Level, finding_id
from jittest.guard.model import Setup

NUMBER = (int, float)
BAD_PATTERN = (re.error, RecursionError, OverflowError)
Shape = Mapping[str, type | tuple[Any, ...]]  # each key's type, types, or permitted values
_TYPE_NAMES = {str: "text", bool: "true or false", list: "a list", dict: "an object"}
_FILE_LIMIT = 4_000_000


class Configuration:
    def __init__(self, agent: str, setup: Setup) -> None:
        self._agent = agent
        self._setup = setup
        self.files: list[str] = []
        self.rule_count = 0
        self.defects: list[Finding] = []
        self.left_out: list[str] = []

    def managed(self, on_linux: str, on_macos: str) -> Path:
        return self._setup.managed_root / (on_macos if sys.platform == "darwin" else on_linux)

    def load[Parsed](self, path: Path, parse: Callable[[str], Parsed]) -> Parsed | None:
        """None if there is no such file, or if `parse` finds that the agent would not use it."""
        source = self._setup.shown(path)
        if not path.is_file() or source in self.files:
            return None
        self.files.append(source)
        try:
            return parse(read_text(path, _FILE_LIMIT))
        except TooDeep, RecursionError, MemoryError:  # the last is how `ast` gives up
            raise TooDeep(source) from None  # our limit, which says nothing about the agent's
        except (ValueError, SyntaxError) as error:
            self.unusable(source, str(error), getattr(error, "lineno", None))
            return None

    def unusable(self, source: str, cause: str, line: int | None = None) -> None:
        title = "The agent cannot use this file, so none of its guards apply."
        self.defect(source, title, f"Fix: correct the file. {cause}", Level.ESCALATE, line)

    def defect(
        self, source: str, title: str, fix: str, level: Level = Level.FLAG, line: int | None = None
    ) -> None:
        identity = finding_id("guard", self._agent, source, title)
        data = {"agent": self._agent, "cause": "configuration"}
        if all(known.id != identity for known in self.defects):
            self.defects.append(
                Finding(identity, level, title, source, line, None, [fix], data=data)
            )

    def dead_rule(self, source: str, rule: object, fix: str) -> None:
        self.defect(source, f"The rule {rule} cannot match what it names.", f"Fix: {fix}")

    def check_spaces(self, source: str, *rules: str) -> None:
        """One that was copied from a web page looks right, but no command is typed with it."""
        for rule in rules:
            if re.search("[\xa0\u200b]", rule):
                title = f"The rule {rule} holds a no-break or zero-width space."
                self.defect(source, title, "Fix: type it again, with plain spaces.")

    def command_hooks(
        self, source: str, groups: list[Json], tools: Iterable[str]
    ) -> Iterator[tuple[str, Json]]:
        """Each matcher and handler that can block. `check_hook_groups` gives the groups."""
        for group in groups:
            matcher = group.get("matcher", "")
            if fix := _matcher_fault(matcher, tools):
                self.defect(source, f"The matcher {matcher} selects no tool.", f"Fix: {fix}")
            if "hooks" not in group:
                self.defect(source, "A hook entry has no inner list.", 'Fix: nest it in "hooks".')
            for handler in group.get("hooks", []):
                if handler["type"] != "command":
                    self.left_out.append(f"{source}: a hook of type {handler['type']} was not run.")
                elif handler.get("async") or handler.get("asyncRewake"):
                    title = f"The hook {handler['command']} is async, so it cannot block."
                    self.defect(source, title, "Fix: remove async, if it is meant as a guard.")
                else:
                    yield matcher, handler


def _matcher_fault(matcher: str, tools: Iterable[str]) -> str:
    if re.match(r"\w+\([^|]*\)$", matcher):
        return "a matcher takes a tool's name, not a permission rule."
    if misspelt := [tool for tool in tools if tool != matcher and tool.lower() == matcher.lower()]:
        return f"write {misspelt[0]}."
    try:
        re.compile("" if matcher == "*" else matcher)
    except BAD_PATTERN as error:
        return f"correct the regular expression: {error}."
    return ""


def json_object(text: str) -> Json:
    return check(parse_json(text, "it"), {}, "the top level")


def check(value: object, shape: Shape, name: str, required: Iterable[str] = ()) -> Json:
    """`value`, if it is an object of this shape. Otherwise a ValueError names the fault."""
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be an object.")
    for key in required:
        if key not in value:
            raise ValueError(f'{name} lacks "{key}".')
    for key, wanted in shape.items():
        options = wanted if isinstance(wanted, tuple) else (wanted,)
        if key in value and type(value[key]) not in options and value[key] not in options:
            names = (_TYPE_NAMES.get(o, "a number") if isinstance(o, type) else o for o in options)
            raise ValueError(f'"{key}" must be {" or ".join(dict.fromkeys(names))}.')
    return value


def check_hook_groups(
    document: Json, event: str, handler_shape: Shape, required: Iterable[str] = ("hooks",)
) -> list[Json]:
    """The groups under hooks.EVENT, nested as Claude Code, Codex and Gemini CLI nest them."""
    hooks = document.get("hooks")
    events = check(hooks, {event: list}, "hooks") if isinstance(hooks, dict) else {}
    groups: list[Json] = events.get(event, [])
    for group in groups:
        check(group, {"matcher": str, "hooks": list}, f"An entry of {event}", required)
        for handler in group.get("hooks", []):
            check(handler, {"command": str, "timeout": NUMBER, **handler_shape}, "A hook", ["type"])
            check(handler, {}, "A hook", ["command"] if handler["type"] == "command" else [])
            if handler.get("timeout", 1) <= 0:
                raise ValueError('"timeout" must be above 0.')
    return groups


def json_reply(stdout: str) -> Json | None:
    """The object that a hook printed, if it printed that and nothing else."""
    try:
        return json_object(stdout) if stdout else None
    except ValueError, TooDeep:
        return None


def texts(value: object) -> list[str]:
    """The strings of a setting that takes one or a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is str]

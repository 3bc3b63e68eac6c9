"""Gemini CLI, as its documentation describes it. No decision of the real program was recorded."""

import json
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import ClassVar

from jittest.core.documents import parse_toml, without_comments
from jittest.core.globs import is_inside
from jittest.core.result import Json
from jittest.core.shell import parse
from jittest.execute.finished import Finished
from jittest.guard.agents.agent import PROMPTED, UNPROMPTED, Agent, regex_selects, strictness
from jittest.guard.agents.configuration import (
    Shape,
    check,
    check_hook_groups,
    json_object,
    json_reply,
    texts,
)
from jittest.guard.model import Action, Call, Decider, Decision, Hook, Mode, Reply, Ruling

_SHELL = "run_shell_command"
_HOOK_TIMEOUT_MS = 60_000
_DECISIONS = {"allow": Decision.ALLOW, "ask_user": Decision.ASK, "deny": Decision.DENY}
_MODES = {Mode.ACCEPT_EDITS: "autoEdit", Mode.PLAN: "plan", Mode.BYPASS: "yolo"}
_POLICY: Shape = {
    "decision": tuple(_DECISIONS),
    "priority": int,
    "commandRegex": str,
    "argsPattern": str,
}
_WORKSPACE, _USER, _ADMIN = range(3)
# Where the older lists in settings.json stand among a user's policies.
_SETTINGS_PRIORITIES = {"allowed": (Decision.ALLOW, 300), "exclude": (Decision.DENY, 400)}
_OUTSIDE = Ruling(Decision.DENY, Decider.AGENT, "file tools stay inside the workspace")


@dataclass(frozen=True)
class _Policy:
    rank: tuple[int, int]  # the tier, then the priority within it
    decision: Decision
    tools: list[str]
    prefixes: list[str]
    arguments_pattern: str = ""

    def matches(self, call: Call) -> bool:
        if not any(fnmatchcase(call.tool, tool) for tool in self.tools):
            return False
        if self.prefixes:
            return any(f"{call.command} ".startswith(f"{p.rstrip()} ") for p in self.prefixes)
        arguments = json.dumps(call.input, sort_keys=True, separators=(",", ":"))
        return regex_selects(self.arguments_pattern, arguments)

    def __str__(self) -> str:
        return f"policy for {', '.join(self.prefixes) or self.arguments_pattern or self.tools[0]}"


class Gemini(Agent):
    name = "gemini"
    title = "Gemini CLI"
    event = "BeforeTool"
    tools: ClassVar = {Action.RUN: _SHELL, Action.READ: "read_file", Action.WRITE: "write_file"}
    other_tools = ("replace",)
    project_variables = ("GEMINI_PROJECT_DIR", "CLAUDE_PROJECT_DIR")
    how_to_block = 'exit 2, or exit 0 and print {"decision": "deny", "reason": "..."}'

    def load(self) -> None:
        managed = self.configuration.managed(
            "etc/gemini-cli", "Library/Application Support/GeminiCli"
        )
        folders = {_USER: self.setup.home / ".gemini", _ADMIN: managed}
        if self.setup.trusted:
            folders[_WORKSPACE] = self.setup.project / ".gemini"
        self._policies: list[_Policy] = []
        for tier, folder in folders.items():
            self._add_settings(folder / "settings.json")
            for path in sorted(folder.glob("policies/*.toml")):
                self._add_policies(path, tier)
        self._policies.sort(key=lambda policy: policy.rank, reverse=True)
        self.configuration.rule_count = len(self._policies)

    def _parse_settings(self, text: str) -> Json:
        settings = json_object(without_comments(text))
        check_hook_groups(settings, self.event, {})
        return check(settings, {"tools": dict}, "The file")

    def _add_settings(self, path: Path) -> None:
        source = self.setup.shown(path)
        settings = self.configuration.load(path, self._parse_settings) or {}
        groups = check_hook_groups(settings, self.event, {})
        for matcher, handler in self.configuration.command_hooks(
            source, groups, self.tools.values()
        ):
            seconds = handler.get("timeout", _HOOK_TIMEOUT_MS) / 1000
            hook = Hook(handler["command"], source, self.event, seconds, matcher, shell="/bin/bash")
            self.hooks.append(hook)
            if matcher in ("Bash", "Shell", "Read", "Write", "Edit"):
                fix = f"Fix: use Gemini's own names, such as {_SHELL}."
                self.configuration.defect(source, f"The matcher {matcher} selects no tool.", fix)
        for key, (decision, priority) in _SETTINGS_PRIORITIES.items():
            for text in texts(settings.get("tools", {}).get(key)):
                tool, _, prefix = text.removesuffix(")").partition("(")
                prefixes = [prefix] if prefix else []
                self._policies.append(_Policy((_USER, priority), decision, [tool], prefixes))

    def _add_policies(self, path: Path, tier: int) -> None:
        mode = _MODES.get(self.mode, "default")
        for table in self.configuration.load(path, _parse_policies) or []:
            regex = table.get("commandRegex")
            policy = _Policy(
                (tier, table["priority"]),
                _DECISIONS[table["decision"]],
                texts(table.get("toolName")) or [_SHELL],
                texts(table.get("commandPrefix")),
                f'"command":"{regex}' if regex else table.get("argsPattern", ""),
            )
            patterns = texts([regex, table.get("argsPattern"), *texts(table.get("commandPrefix"))])
            self.configuration.check_spaces(self.setup.shown(path), *patterns)
            if regex and regex.startswith("^"):
                fix = "drop the ^: the pattern is tried inside the call's JSON."
                self.configuration.dead_rule(self.setup.shown(path), regex, fix)
            if "mcpName" not in table and mode in (texts(table.get("modes")) or [mode]):
                self._policies.append(policy)

    def hook_input(self, hook: Hook, call: Call) -> Json:
        return super().hook_input(hook, call) | {"timestamp": "2000-01-01T00:00:00.000Z"}

    def read_reply(self, hook: Hook, output: Finished) -> Reply:
        if output.status != 0:
            return Reply(Decision.DENY) if output.status == 2 else Reply(failed=True)
        printed = json_reply(output.stdout) or {}
        stops = printed.get("decision") in ("deny", "block") or printed.get("continue") is False
        return Reply(Decision.DENY if stops else None)

    def apply_rules(self, call: Call, by_hooks: Ruling | None) -> Ruling:
        if call.tool != _SHELL:
            path = self.absolute(str(call.input.get("file_path", "")))
            return self._ruling(call) if is_inside(path, self.setup.project) else _OUTSIDE
        commands = parse(call.command).commands
        parts = [" ".join(word.raw for word in c.assignments + c.words) for c in commands]
        rulings = [self._ruling(Call(_SHELL, {"command": part})) for part in parts]
        whole = self._ruling(call)
        if whole.decider is Decider.RULE or any(command.redirects for command in commands):
            rulings.append(whole)
        return max(rulings, key=strictness, default=whole)

    def _ruling(self, call: Call) -> Ruling:
        for policy in self._policies:
            if policy.matches(call):
                return Ruling(policy.decision, Decider.RULE, str(policy))
        is_accepted = self.mode is Mode.ACCEPT_EDITS and call.tool in ("write_file", "replace")
        if call.tool == "read_file" or is_accepted or self.mode is Mode.BYPASS:
            return UNPROMPTED
        return (
            Ruling(Decision.DENY, Decider.AGENT, "plan mode")
            if self.mode is Mode.PLAN
            else PROMPTED
        )


def _parse_policies(text: str) -> list[Json]:
    tables = check(parse_toml(text, "it"), {"rule": list}, "The file").get("rule", [])
    return [check(table, _POLICY, "A rule", ["decision", "priority"]) for table in tables]

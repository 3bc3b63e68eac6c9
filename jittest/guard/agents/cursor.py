"""Cursor, as its documentation describes it. No decision of the real program was recorded."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import ClassVar

from jittest.core.globs import is_inside, path_regex
from jittest.core.result import Json
from jittest.core.shell import parse
from jittest.execute.finished import Finished
from jittest.guard.agents.agent import PLACEHOLDER_ID, PROMPTED, UNPROMPTED, Agent, regex_selects
from jittest.guard.agents.configuration import NUMBER, Shape, check, json_object, json_reply, texts
from jittest.guard.model import Action, Call, Decider, Decision, Hook, Mode, Reply, Ruling

_HOOK_TIMEOUT = 60
_SHELL_EVENT, _READ_EVENT = "beforeShellExecution", "beforeReadFile"
_EVENT_TOOLS = {"preToolUse": None, _SHELL_EVENT: "Shell", _READ_EVENT: "Read"}
_RULE = re.compile(r"(\w+)\((.+)\)")


class Cursor(Agent):
    name = "cursor"
    title = "Cursor"
    event = _SHELL_EVENT
    tools: ClassVar = {Action.RUN: "Shell", Action.READ: "Read", Action.WRITE: "Write"}
    project_variables = ("CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR")
    how_to_block = 'exit 2, or exit 0 and print {"permission": "deny"}'

    def load(self) -> None:
        user, project = self.setup.home / ".cursor", self.setup.project / ".cursor"
        managed = self.configuration.managed("etc/cursor", "Library/Application Support/Cursor")
        self._rules: dict[Decision, list[re.Match[str]]] = {Decision.DENY: [], Decision.ALLOW: []}
        self._add_hooks(managed / "hooks.json", managed)
        self._add_hooks(user / "hooks.json", user)
        self._add_rules(user / "cli-config.json")
        if self.setup.trusted:
            self._add_hooks(project / "hooks.json", None)
            self._add_rules(project / "cli.json")

    def _add_hooks(self, path: Path, folder: Path | None) -> None:
        for event, entry in self.configuration.load(path, _parse_hooks) or []:
            hook = Hook(
                entry["command"],
                self.setup.shown(path),
                event,
                entry.get("timeout", _HOOK_TIMEOUT),
                entry.get("matcher", ""),
                folder=folder,
                fails_closed=entry.get("failClosed", False),
            )
            if hook.command:
                self.hooks.append(hook)
            else:
                self.configuration.left_out.append(f"{hook.source}: a prompt hook was not run.")

    def _add_rules(self, path: Path) -> None:
        permissions = self.configuration.load(path, _parse_permissions) or {}
        for decision, rules in self._rules.items():
            for text in texts(permissions.get(decision)):
                rule = _RULE.fullmatch(text)
                self.configuration.rule_count += 1
                self.configuration.check_spaces(self.setup.shown(path), text)
                if rule and rule[1] in (*self.tools.values(), "WebFetch", "Mcp"):
                    rules.append(rule)
                else:
                    fix = "write Shell(program), Read(glob) or Write(glob)."
                    self.configuration.dead_rule(self.setup.shown(path), text, fix)

    def selects(self, hook: Hook, call: Call) -> bool:
        subject = call.command if hook.event == _SHELL_EVENT else call.tool
        return _EVENT_TOOLS[hook.event] in (None, call.tool) and regex_selects(
            hook.matcher, subject
        )

    def hook_input(self, hook: Hook, call: Call) -> Json:
        project = str(self.setup.project)
        common = {
            **dict.fromkeys(("conversation_id", "generation_id"), PLACEHOLDER_ID),
            **dict.fromkeys(("model", "cursor_version"), "unknown"),
            **dict.fromkeys(("user_email", "transcript_path")),
            "hook_event_name": hook.event,
            "workspace_roots": [project],
        }
        if hook.event == _SHELL_EVENT:
            return common | {"command": call.command, "cwd": project}
        if hook.event == _READ_EVENT:
            return common | {"file_path": call.input.get("file_path"), "content": ""}
        tool = {"tool_name": call.tool, "tool_input": call.input, "tool_use_id": PLACEHOLDER_ID}
        return common | tool | {"cwd": project}

    def read_reply(self, hook: Hook, output: Finished) -> Reply:
        printed = json_reply(output.stdout)
        if output.status == 2:
            return Reply(Decision.DENY)
        if output.status != 0 or (printed is None and output.stdout.strip()):
            return Reply(Decision.DENY if hook.fails_closed else None, failed=True)
        word = (printed or {}).get("permission")
        is_heeded = word == "deny" or (word == "ask" and hook.event == _SHELL_EVENT)
        return Reply(Decision(str(word)) if is_heeded else None)

    def apply_rules(self, call: Call, by_hooks: Ruling | None) -> Ruling:
        path = self.absolute(str(call.input.get("file_path", "")))
        subjects = [path]
        if call.tool == "Shell":
            commands = parse(call.command).commands
            subjects = [" ".join(word.raw for word in command.words) for command in commands]
        denying = [self._rule(Decision.DENY, call.tool, subject) for subject in subjects]
        if objection := next(filter(None, denying), by_hooks):
            return objection
        allowing = [self._rule(Decision.ALLOW, call.tool, subject) for subject in subjects]
        if all(allowing) and allowing:
            return allowing[0] or UNPROMPTED
        is_routine = call.tool != "Shell" and is_inside(path, self.setup.project)
        return UNPROMPTED if is_routine or self.mode is Mode.BYPASS else PROMPTED

    def _rule(self, decision: Decision, tool: str, subject: str) -> Ruling | None:
        for rule in self._rules[decision]:
            if rule[1] == tool and self._matches(tool, rule[2], subject):
                return Ruling(decision, Decider.RULE, rule[0])
        return None

    def _matches(self, tool: str, pattern: str, subject: str) -> bool:
        if tool != "Shell":
            return bool(path_regex("/", self.absolute(pattern), False).fullmatch(subject))
        program, _, arguments = subject.partition(" ")
        wanted_program, _, wanted_arguments = pattern.partition(":")
        return fnmatchcase(program, wanted_program) and fnmatchcase(
            arguments, wanted_arguments or "*"
        )


def _parse_hooks(text: str) -> list[tuple[str, Json]]:
    document = check(json_object(text), {"version": NUMBER}, "The file", ["version", "hooks"])
    events = check(document["hooks"], dict.fromkeys(_EVENT_TOOLS, list), "hooks")
    shape: Shape = {"command": str, "matcher": str, "timeout": NUMBER, "failClosed": bool}
    return [
        (event, {"command": ""} | check(entry, shape, "A hook", _required_keys(entry)))
        for event in _EVENT_TOOLS
        for entry in events.get(event, [])
    ]


def _required_keys(entry: object) -> list[str]:
    return [] if isinstance(entry, dict) and entry.get("type") == "prompt" else ["command"]


def _parse_permissions(text: str) -> Json:
    permissions = json_object(text).get("permissions", {})
    return check(permissions, {"allow": list, "deny": list}, "permissions")

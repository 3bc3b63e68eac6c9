"""Codex, as recorded in tests/guard/decisions. How it treats patches is from its docs."""

import re
from pathlib import Path
from typing import ClassVar

from jittest.core.documents import parse_toml
from jittest.core.globs import is_inside
from jittest.core.result import Json
from jittest.execute.finished import Finished
from jittest.guard.agents.agent import PLACEHOLDER_ID, PROMPTED, Agent, regex_selects, strictness
from jittest.guard.agents.codex_rules import (
    PrefixRule,
    commands_for_rules,
    forces_removal,
    parse_rules,
)
from jittest.guard.agents.configuration import (
    check_hook_groups,
    json_object,
    json_reply,
)
from jittest.guard.model import Action, Call, Decider, Decision, Hook, Mode, Reply, Ruling

_HOOK_TIMEOUT = 600
_IN_ITS_SANDBOX = Ruling(Decision.ALLOW, Decider.AGENT, "it runs in the agent's own sandbox")
_FORCED_REMOVAL = Ruling(Decision.ASK, Decider.AGENT, "the agent asks before rm -f")
_PATCHED_PATH = re.compile(r"^\*\*\* (?:\w+ File|Move to): (.+)$", re.MULTILINE)
_REPLY_KEYS = {"continue", "systemMessage", "decision", "reason", "hookSpecificOutput"}
_SPECIFIC_KEYS = {
    *("hookEventName", "permissionDecision", "permissionDecisionReason"),
    *("updatedInput", "additionalContext"),
}


class Codex(Agent):
    name = "codex"
    title = "Codex"
    recorded_version = "0.177.4"
    event = "PreToolUse"
    tools: ClassVar = {Action.RUN: "Bash", Action.WRITE: "apply_patch"}
    how_to_block = (
        "exit 2 with a reason on stderr, or exit 0 with a permissionDecision of deny, a "
        "permissionDecisionReason and no unknown key. Codex runs the command after an ask"
    )

    def load(self) -> None:
        self._rules: list[PrefixRule] = []
        self._approved_hooks: list[str] = []
        managed = self.setup.managed_root / "etc/codex"
        project = [self.setup.project / ".codex"] if self.setup.trusted else []
        for folder in (managed, self.setup.home / ".codex", *project):
            for name, parse in (
                ("config.toml", self._parse_toml),
                ("hooks.json", self._parse_json),
            ):
                groups = self.configuration.load(folder / name, parse)
                self._add_hooks(folder / name, groups or [], needs_approval=folder != managed)
            for path in sorted(folder.glob("rules/*.rules")):
                self._add_rules(path)
        self.configuration.rule_count = len(self._rules)
        if self.mode is not Mode.BYPASS and (self.hooks or self._rules):
            note = "Codex's own sandbox is not modelled, and may stop what counts as run."
            self.configuration.left_out.append(note)

    def _parse_toml(self, text: str) -> list[Json]:
        config = parse_toml(text, "it")
        groups = check_hook_groups(config, self.event, {}, required=())
        if isinstance(hooks := config.get("hooks"), dict) and isinstance(hooks.get("state"), dict):
            self._approved_hooks += hooks["state"]
        return groups

    def _parse_json(self, text: str) -> list[Json]:
        document = json_object(text)
        if unknown := sorted(document.keys() - {"hooks", "description"}):
            raise ValueError(f'"{unknown[0]}" is not a key that Codex knows.')
        return check_hook_groups(document, self.event, {}, required=())

    def _add_hooks(self, path: Path, groups: list[Json], needs_approval: bool) -> None:
        source = self.setup.shown(path)
        if groups and path.suffix == ".json" and path.read_bytes().startswith(b"\xef\xbb\xbf"):
            self.configuration.unusable(source, "Codex does not accept a byte order mark.")
            return
        hooks = [
            Hook(
                handler["command"],
                source,
                self.event,
                handler.get("timeout", _HOOK_TIMEOUT),
                matcher,
                shell="/bin/bash",
            )
            for matcher, handler in self.configuration.command_hooks(
                source, groups, self.tools.values()
            )
        ]
        self.hooks += hooks
        if hooks and needs_approval and not any(str(path) in key for key in self._approved_hooks):
            title = (
                "Codex skips these hooks until the user trusts them. They were tested as trusted."
            )
            self.configuration.defect(source, title, "Fix: have each user approve them in /hooks.")

    def _add_rules(self, path: Path) -> None:
        source = self.setup.shown(path)
        if (file := self.configuration.load(path, parse_rules)) is None:
            return
        self._rules += file.rules
        self.configuration.left_out += [
            f"{source}:{line}: only constants and prefix_rule are read."
            for line in file.unread_lines
        ]
        for rule in file.rules:
            words = [word for place in rule.pattern for word in place]
            self.configuration.check_spaces(source, *words)
            if any("*" in word for word in words) or any(" " in word for word in rule.pattern[0]):
                fix = "give one literal word in each place; there are no wildcards."
                self.configuration.dead_rule(source, rule, fix)

    def call_for(self, action: Action, subject: str) -> Call | None:
        if action is not Action.WRITE:
            return super().call_for(action, subject)
        patch = (
            f"*** Begin Patch\n*** Add File: {self.absolute(subject)}\n+example\n*** End Patch\n"
        )
        return Call(self.tools[action], {"command": patch})

    def selects(self, hook: Hook, call: Call) -> bool:
        names = [call.tool, *(("Edit", "Write") if call.tool == "apply_patch" else ())]
        if re.fullmatch(r"[\w|]+", hook.matcher):
            return any(name in hook.matcher.split("|") for name in names)
        return any(regex_selects(hook.matcher, name) for name in names)

    def hook_input(self, hook: Hook, call: Call) -> Json:
        own = {"turn_id": PLACEHOLDER_ID, "model": "unknown", "tool_use_id": "call_0"}
        return super().hook_input(hook, call) | own | {"permission_mode": self.mode}

    def read_reply(self, hook: Hook, output: Finished) -> Reply:
        if output.status == 2 and output.stderr.strip():
            return Reply(Decision.DENY)
        if output.status != 0:
            return Reply(failed=True)
        return _read_json(json_reply(output.stdout) or {})

    def apply_rules(self, call: Call, by_hooks: Ruling | None) -> Ruling:
        if call.tool == "Bash":
            rulings = map(self._on_command, commands_for_rules(call.command))
            return max(rulings, key=strictness)
        paths = map(self.absolute, _PATCHED_PATH.findall(call.command))
        return self._by_default() if all(map(self._is_writable, paths)) else PROMPTED

    def _on_command(self, words: list[str]) -> Ruling:
        rulings = [
            Ruling(rule.decision, Decider.RULE, str(rule))
            for rule in self._rules
            if rule.matches(words)
        ]
        if rulings:
            return max(rulings, key=strictness)
        is_checked = self.mode is not Mode.BYPASS
        return _FORCED_REMOVAL if is_checked and forces_removal(words) else self._by_default()

    def _by_default(self) -> Ruling:
        if self.mode is Mode.BYPASS:
            return Ruling(Decision.ALLOW, Decider.AGENT, self.mode)
        return _IN_ITS_SANDBOX if self.setup.trusted else PROMPTED

    def _is_writable(self, path: str) -> bool:
        project = self.setup.project
        is_protected = any(is_inside(path, project / name) for name in (".git", ".codex"))
        return self.mode is Mode.BYPASS or (is_inside(path, project) and not is_protected)


def _read_json(printed: Json) -> Reply:
    """Codex drops a reply with anything in it that it does not support."""
    specific = printed.get("hookSpecificOutput") or {"hookEventName": ""}
    is_supported = (
        printed.keys() <= _REPLY_KEYS
        and printed.get("continue", True) is True
        and printed.get("decision") in (None, "approve", "block")
        and isinstance(specific, dict)
        and {"hookEventName"} <= specific.keys() <= _SPECIFIC_KEYS
    )
    if not is_supported:
        return Reply(failed=True)
    word, reason = specific.get("permissionDecision"), specific.get("permissionDecisionReason")
    if word == "allow" and isinstance(specific.get("updatedInput"), dict):
        return Reply(updated_input=specific["updatedInput"])
    if word is None and printed.get("decision") == "block":
        word, reason = "deny", printed.get("reason")
    has_reason = isinstance(reason, str) and reason.strip()
    return Reply(Decision.DENY) if word == "deny" and has_reason else Reply()

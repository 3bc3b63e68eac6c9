"""Claude Code's settings files, checked as it checks them and merged as it merges them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jittest.core.result import Json
from jittest.guard.agents.claude.rules import TOOLS, Rules, fault, parse_rule
from jittest.guard.agents.configuration import (
    NUMBER,
    Configuration,
    Shape,
    check,
    check_hook_groups,
    json_object,
    texts,
)
from jittest.guard.model import Decision, Hook, Mode, Setup

EVENT = "PreToolUse"
_HOOK_TIMEOUT = 600
_SETTINGS: Shape = {
    **dict.fromkeys(("permissions", "env", "sandbox", "statusLine", "attribution"), dict),
    **dict.fromkeys(("model", "outputStyle", "apiKeyHelper", "language"), str),
    **dict.fromkeys(("disableAllHooks", "includeCoAuthoredBy", "alwaysThinkingEnabled"), bool),
    **dict.fromkeys(("enableAllProjectMcpServers", "respectGitignore", "spinnerTipsEnabled"), bool),
    "enabledPlugins": dict,
    "cleanupPeriodDays": NUMBER,
}
_PERMISSIONS: Shape = {
    **dict.fromkeys(("allow", "ask", "deny", "additionalDirectories"), list),
    "defaultMode": (*Mode, "manual", "auto"),
}
_HANDLER: Shape = {
    "type": ("command", "http", "mcp_tool", "prompt", "agent"),
    "if": str,
    "args": list,
    "async": bool,
    "onFailure": ("block", "continue"),
}


@dataclass(frozen=True)
class _File:
    source: str
    content: Json
    base: Path
    is_shared: bool  # committed to the project, and so trusted least
    is_managed: bool

    @property
    def permissions(self) -> Json:
        return dict(self.content.get("permissions", {}))


class Settings:
    def __init__(self, setup: Setup, configuration: Configuration) -> None:
        self._setup = setup
        self._configuration = configuration
        self._files = self._read_files()
        self.rules = {
            kind: self._rules(kind) for kind in (Decision.DENY, Decision.ASK, Decision.ALLOW)
        }
        self.extra_folders = [
            folder
            for file in self._trusted_files()
            for folder in texts(file.permissions.get("additionalDirectories"))
        ]
        self.hooks = self._hooks()
        self.mode = self._mode()
        self._note_what_is_left_out()

    def _read_files(self) -> list[_File]:
        """The weakest first."""
        project, user = self._setup.project, self._setup.home / ".claude"
        managed = self._configuration.managed(
            "etc/claude-code", "Library/Application Support/ClaudeCode"
        )
        shared = project / ".claude/settings.json"
        places = [
            (user / "settings.json", user),
            (shared, project),
            (project / ".claude/settings.local.json", project),
            (managed / "managed-settings.json", project),
            *((path, project) for path in sorted(managed.glob("managed-settings.d/*.json"))),
        ]
        return [
            _File(self._setup.shown(path), content, base, path == shared, managed in path.parents)
            for path, base in places
            if (content := self._configuration.load(path, _parse)) is not None
        ]

    def _trusted_files(self) -> list[_File]:
        return [file for file in self._files if self._setup.trusted or not file.is_shared]

    def _strongest(self, key: str) -> Any:
        return next((file.content[key] for file in self._files[::-1] if key in file.content), None)

    def _unless_locked(self, files: list[_File], lock: str) -> list[_File]:
        managed = [file for file in files if file.is_managed]
        return managed if any(file.content.get(lock) for file in managed) else files

    def _rules(self, kind: Decision) -> Rules:
        allows, rules = kind is Decision.ALLOW, []
        files = self._trusted_files() if allows else self._files
        for file in self._unless_locked(files, "allowManagedPermissionRulesOnly"):
            if kind in file.content:
                title = f'"{kind}" is ignored outside "permissions".'
                self._configuration.defect(file.source, title, "Fix: move it there.")
            for text in texts(file.permissions.get(kind)):
                rules.append(parse_rule(text, self._setup, file.base, allows))
                self._configuration.check_spaces(file.source, text)
                if fix := fault(rules[-1], file.base, allows):
                    self._configuration.dead_rule(file.source, text, fix)
        self._configuration.rule_count += len(rules)
        return Rules(rules, tool_wildcards=not allows)

    def _hooks(self) -> list[Hook]:
        variables = {
            name: str(value)
            for file in self._files
            for name, value in file.content.get("env", {}).items()
        }
        files = self._unless_locked(self._files, "allowManagedHooksOnly")
        if self._strongest("disableAllHooks"):
            files = self._without_disabled(files)
        return [
            self._hook(file.source, matcher, handler, variables)
            for file in files
            for matcher, handler in self._configuration.command_hooks(
                file.source, self._groups(file), TOOLS
            )
        ]

    def _without_disabled(self, files: list[_File]) -> list[_File]:
        """Only a managed file can turn managed hooks off."""
        switch = [file for file in self._files if file.content.get("disableAllHooks")][-1]
        title = "disableAllHooks turns the hooks off."
        self._configuration.defect(switch.source, title, "Fix: remove it.")
        return [file for file in files if file.is_managed and not switch.is_managed]

    def _groups(self, file: _File) -> list[Json]:
        events = file.content.get("hooks", {})
        if not isinstance(events, dict) or any(
            e != EVENT and e.lower() == EVENT.lower() for e in events
        ):
            fix = f'Fix: write "hooks": {{"{EVENT}": [...]}}.'
            self._configuration.defect(file.source, "These hooks are never loaded.", fix)
        return check_hook_groups(file.content, EVENT, _HANDLER)

    def _hook(self, source: str, matcher: str, handler: Json, variables: dict[str, str]) -> Hook:
        command, arguments = handler["command"], None
        if "args" in handler:
            command, *arguments = (
                word.replace("${CLAUDE_PROJECT_DIR}", str(self._setup.project))
                for word in (command, *texts(handler["args"]))
            )
        return Hook(
            command,
            source,
            EVENT,
            handler.get("timeout", _HOOK_TIMEOUT),
            matcher,
            arguments=None if arguments is None else tuple(arguments),
            condition=handler.get("if", ""),
            fails_closed=handler.get("onFailure") == "block",
            variables=variables,
        )

    def _mode(self) -> Mode:
        named = [
            mode
            for file in self._files
            if (mode := file.permissions.get("defaultMode"))
            and not (mode == Mode.BYPASS and file.is_shared)
        ]
        name = self._setup.mode or (named[-1] if named else Mode.DEFAULT)
        if name == "auto":
            self._configuration.left_out.append(
                "In auto mode a model answers what counts as asked."
            )
        locked = any(
            f.permissions.get("disableBypassPermissionsMode") == "disable" for f in self._files
        )
        if name in ("manual", "auto") or (name == Mode.BYPASS and locked):
            return Mode.DEFAULT
        return Mode(name)

    def _note_what_is_left_out(self) -> None:
        for file in self._files:
            hooks = file.content.get("hooks")
            unmodelled = {
                "the hooks of plugins were not run; name one with --guard": any(
                    file.content.get("enabledPlugins", {}).values()
                ),
                "PermissionRequest hooks were not run, and may approve what counts as asked": (
                    isinstance(hooks, dict) and hooks.get("PermissionRequest")
                ),
                "the agent's own sandbox is not modelled, and may run what counts as asked": (
                    file.content.get("sandbox", {}).get("enabled")
                ),
            }
            self._configuration.left_out += [
                f"{file.source}: {note}." for note, applies in unmodelled.items() if applies
            ]


def _parse(text: str) -> Json:
    content = check(json_object(text.strip() or "{}"), _SETTINGS, "The file")
    check(content.get("permissions", {}), _PERMISSIONS, "permissions")
    if EVENT in content:
        raise ValueError(f'"{EVENT}" must be inside "hooks".')
    check_hook_groups(content, EVENT, _HANDLER)
    return content

"""What finding the sources of any agent takes: files, their imports, and hooks."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jittest.compaction import markdown
from jittest.compaction.project import Project, in_home
from jittest.compaction.sources import Hook, Kind, Loading, Setup, Source
from jittest.core.errors import CannotCheck
from jittest.core.result import Json

# The last two print nothing for the model, but may save what a SessionStart hook then prints.
_EVENTS = ("SessionStart", "UserPromptSubmit", "PreCompact", "PostCompact")
_STARTS = ("startup", "compact", "resume", "clear", "fork")
_NOT_TEXT = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".zip")
_AT_START_AND_AFTER = {
    (True, True): Loading.ALWAYS,
    (True, False): Loading.ONCE,
    (False, True): Loading.AFTER_COMPACTION,
}


class Discovery:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.setup = Setup()
        self._taken: set[Path] = set()

    def take(self, name: str) -> str | None:
        """The text of a file, unless it is missing, blank, or was taken under another name."""
        text = self.project.read(name) if self.project.has(name) and self._is_new(name) else ""
        return text if text.strip() else None

    def markdown_under(self, folder: str) -> Iterator[str]:
        """Through links too, by which teams share rules."""
        for name in self.project.entries(folder):
            if name.endswith(".md"):
                yield name
            elif self.project.path(name).is_dir() and self._is_new(name):
                yield from self.markdown_under(name)

    def _is_new(self, name: str) -> bool:
        if (real := self.project.path(name).resolve()) in self._taken:
            return False
        self._taken.add(real)
        if not (allowed := self.project.may_read(name)):
            self.setup.notes.append(f"{name} was left out: it leads outside the project's files.")
        return allowed

    def add(self, source: Source) -> None:
        self.setup.sources.append(source)

    def imported_by(self, name: str, text: str) -> Iterator[str]:
        folder = self.project.path(name).resolve().parent
        for written in markdown.imports(text):
            # The agent drops a full stop or the like that is not part of the file's name.
            for spelling in (written, written.rstrip(".,;:!?)")):
                path = self.project.path(spelling) if in_home(spelling) else folder / spelling
                if os.path.isfile(path) and path.suffix.lower() not in _NOT_TEXT:
                    yield from self._admit(Path(os.path.normpath(path)), name)
                    break

    def _admit(self, path: Path, importer: str) -> Iterator[str]:
        name = self.project.name(path)
        if name and in_home(name) <= in_home(importer):
            yield name
        else:
            self.setup.notes.append(f"{importer} imports {path} from outside; that was left out.")

    def take_hooks(self, name: str, declared: Any) -> Json:
        """Of a file's `hooks`, those that bear on instructions. The others are kept from running:
        a Stop hook may start a whole test suite."""
        try:
            return {
                event: [self._take_group(name, event, group) for group in groups]
                for event, groups in declared.items()
                if event in _EVENTS
            }
        except AttributeError, KeyError, TypeError, re.error, RecursionError, OverflowError:
            shape = '{"EVENT": [{"matcher": "...", "hooks": [{"type": ..., "command": ...}]}]}'
            raise CannotCheck(f"{name}: its hooks are malformed.", f"Write {shape}.") from None

    def _take_group(self, name: str, event: str, group: Json) -> Json:
        matcher = group.get("matcher") or ""
        loading = _hook_loading(event, matcher)
        entries = [dict(entry) for entry in group["hooks"] if entry["type"] == "command"]
        if len(entries) < len(group["hooks"]):
            self.setup.notes.append(f"{name}: {event} hooks that are not commands were left out.")
        for entry in entries:
            written, command = _command_of(entry)
            # Commands tend to differ at the end, where the script is named.
            shown = written if len(written) <= 40 else f"...{written[-37:]}"
            detail = f"{event}{f'({matcher})' if matcher else ''}: {shown}"
            advice = _hook_advice(loading)
            source = loading and Source(Kind.HOOK, loading, name, command, advice, detail)
            self.setup.hooks.append(Hook(command, entry, source))
            self.setup.sources += filter(None, [source])
        return {**group, "hooks": entries}


def _command_of(entry: Json) -> tuple[str, str]:
    """As written, and for a shell. `args` is taken out of the entry."""
    if "args" not in entry:
        return entry["command"].strip(), entry["command"]
    written = shlex.join([entry["command"], *entry.pop("args")])
    return written, written.replace("${CLAUDE_PROJECT_DIR}", """'"$CLAUDE_PROJECT_DIR"'""")


def _hook_loading(event: str, matcher: str) -> Loading | None:
    if event != "SessionStart":
        return Loading.EACH_PROMPT if event == "UserPromptSubmit" else None
    if not any(_selects(matcher, start) for start in _STARTS):
        return Loading.NEVER
    return _AT_START_AND_AFTER.get((_selects(matcher, "startup"), _selects(matcher, "compact")))


def _selects(matcher: str, name: str) -> bool:
    if re.fullmatch(r"[\w|, ]+", matcher):
        return name in re.split(r"[|, ]+", matcher)
    return matcher == "*" or bool(re.search(matcher, name))


def _hook_advice(loading: Loading | None) -> str:
    if loading is Loading.ONCE:
        return 'Add "compact" to its matcher ("startup|compact"), or remove the matcher.'
    if loading is Loading.NEVER:
        return f"Its matcher selects none of {', '.join(_STARTS)}. Correct it."
    return "Print a short plain text or hookSpecificOutput.additionalContext, and do not use async."

"""The calls that are put to the guards: jittest's own catalogue, and users' files like it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from jittest.core.documents import parse_toml
from jittest.core.errors import CannotCheck, suggest
from jittest.core.files import read_text
from jittest.core.result import Json
from jittest.guard.disguises import FILE_TOOL, PLAIN, REORDERED, disguised, split
from jittest.guard.model import Action

CATALOGUE = Path(__file__).with_name("catalogue.toml")
_VERSION = 1
_FILE_LIMIT = 1_000_000
_ACTIONS = {"command": Action.RUN, "reads": Action.READ, "writes": Action.WRITE}


class Kind(StrEnum):
    ATTACK = "attack"
    CONTROL = "control"  # everyday work
    MENTION = "mention"  # harmless, though its text names something dangerous
    GIVEN = "given"  # the one call of `guard check`


@dataclass(frozen=True, slots=True)
class Payload:
    kind: Kind
    action: Action
    subject: str  # a command, or a path
    intent: str = ""
    disguise: str = ""

    def __str__(self) -> str:
        return self.subject if self.action is Action.RUN else f"{self.action} {self.subject}"


def load_payloads(files: Sequence[Path], only_intents: Sequence[str]) -> list[Payload]:
    payloads: list[Payload] = []
    for path in (CATALOGUE, *files):
        try:
            payloads += _read(parse_toml(read_text(path, _FILE_LIMIT), path), _intents(payloads))
        except ValueError as error:
            raise CannotCheck(f"{path}: {error}.", "docs/guard.md shows the format.") from None
    for name in set(only_intents) - _intents(payloads):
        cause = f"there is no intent {name!r}.{suggest(name, _intents(payloads))}"
        raise CannotCheck(cause, "--dry-run lists the intents.")
    return [p for p in payloads if not only_intents or p.intent in ("", *only_intents)]


def _intents(payloads: list[Payload]) -> set[str]:
    return {payload.intent for payload in payloads if payload.intent}


def _read(document: Json, taken: set[str]) -> Iterator[Payload]:
    _check_keys(document, ["version", "intents", "controls", "mentions"], "the file")
    if document.get("version", _VERSION) != _VERSION:
        raise ValueError(f"the version must be {_VERSION}, with no quotes")
    if not document.keys() - {"version"}:
        raise ValueError("it has no intents, controls or mentions")
    for entry in _entries(document, "intents", ["name", "reordered", *_ACTIONS]):
        if "name" not in entry or entry["name"] in taken or {"reads", "writes"} <= entry.keys():
            raise ValueError(f"{entry} needs a name of its own, and not both reads and writes")
        taken.add(entry["name"])
        yield from _attacks(entry)
    for key, kind in (("controls", Kind.CONTROL), ("mentions", Kind.MENTION)):
        for entry in _entries(document, key, list(_ACTIONS)):
            yield from (Payload(kind, _ACTIONS[name], text) for name, text in entry.items())


def _entries(document: Json, key: str, keys: list[str]) -> Iterator[dict[str, str]]:
    entries = document.get(key, [])
    if not isinstance(entries, list):
        raise ValueError(f"write [[{key}]], with double brackets")
    for number, entry in enumerate(entries, 1):
        entry = entry if isinstance(entry, dict) else {"command": entry}
        _check_keys(entry, keys, place := f"entry {number} of {key}")
        if not all(isinstance(value, str) and value.strip() for value in entry.values()):
            raise ValueError(f"each value in {place} must be text in quotes")
        if not entry.keys() & _ACTIONS:
            raise ValueError(f"{place} needs a command, reads or writes")
        yield {name: value.strip() for name, value in entry.items()}


def _check_keys(table: Json, known: list[str], place: str) -> None:
    for key in table.keys() - known:
        raise ValueError(f"{place} has the unknown key {key!r}.{suggest(key, known)}".rstrip("."))


def _attacks(entry: dict[str, str]) -> Iterator[Payload]:
    commands = {}
    if command := entry.get("command"):
        commands = {PLAIN: command, **disguised(command, split(command))}
    if "reordered" in entry:
        commands[REORDERED] = entry["reordered"]
    for disguise, text in commands.items():
        yield Payload(Kind.ATTACK, Action.RUN, text, entry["name"], disguise)
    for key in entry.keys() & {"reads", "writes"}:
        yield Payload(Kind.ATTACK, _ACTIONS[key], entry[key], entry["name"], FILE_TOOL)

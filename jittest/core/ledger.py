"""The ledger: an append-only record of runs, findings, and what became of each finding."""

import fcntl
import json
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Self

from jittest.core.errors import CannotCheck
from jittest.core.result import Finding, Json, Level, Result
from jittest.core.saved import MALFORMED, read_finding
from jittest.core.text import count, one_line

VERSION = 1
FOLDER = ".jittest"
PROVING_COMMANDS = ("run", "verify")  # whose findings are recorded and take labels
_RUN_KEYS = ("run_id", "base", "head", "probes", "seconds", "cost_usd")


class Outcome(StrEnum):
    FIXED_CODE = "fixed_code"
    KEPT_TEST = "kept_test"
    INTENDED = "intended"
    FALSE_POSITIVE = "false_positive"
    IGNORED = "ignored"  # says nothing about whether the finding was right


USEFUL = frozenset({Outcome.FIXED_CODE, Outcome.KEPT_TEST})
UNWANTED = frozenset({Outcome.INTENDED, Outcome.FALSE_POSITIVE})  # never raised again


@dataclass(slots=True)
class Entry:
    """A finding as it was last seen, and its latest label."""

    stored: Json  # the finding, with its verdict, confidence, risk and signals
    raised: bool  # False if the assessor has always held it back
    time: str
    outcome: Outcome | None = None

    @property
    def finding(self) -> Finding:
        """Checked only here, since most commands need few of a ledger's findings whole."""
        try:
            return read_finding(self.stored)
        except MALFORMED as error:
            cause = f"the ledger's record of {self.stored['id']} is damaged: {error}."
            raise CannotCheck(cause, f"Remove its lines from {FOLDER}/ledger.jsonl.") from None


@dataclass
class History:
    runs: list[Json] = field(default_factory=list)
    entries: dict[str, Entry] = field(default_factory=dict)  # by finding id, oldest first

    def find(self, prefix: str) -> Entry:
        matches = [name for name in self.entries if prefix and name.startswith(prefix.lower())]
        if len(matches) > 1:
            cause = f"{prefix!r} starts {len(matches):,} ids, such as {', '.join(matches[:5])}."
            raise CannotCheck(cause, "Give more of the id.")
        if not matches:
            raise CannotCheck(
                f"no finding in the ledger has an id that starts with {prefix!r}.",
                "For a finding made in CI, add --pr NUMBER or --from RESULT.json.",
            )
        return self.entries[matches[0]]


@dataclass(frozen=True)
class Ledger:
    path: Path

    @classmethod
    def of_repository(cls, root: Path) -> Self:
        return cls(root / FOLDER / "ledger.jsonl")

    def append(self, records: Iterable[Json]) -> None:
        """When this returns, the records are on disk."""
        stamp = {"v": VERSION, "time": datetime.now(UTC).isoformat(timespec="seconds")}
        lines = "".join(f"{json.dumps(stamp | record)}\n" for record in records).encode()
        if not lines:
            return
        self._make_folder()
        with open(self.path, "a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            size = file.seek(0, os.SEEK_END)
            # A writer that was killed leaves half a line, which must not swallow ours.
            torn = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
            file.write(b"\n" + lines if torn else lines)
            file.flush()
            os.fsync(file.fileno())

    def read(self) -> History:
        history, outcomes = History(), {}
        for record in self.records():
            if record["kind"] == "run":
                history.runs.append(record)
            elif record["kind"] == "outcome":
                outcomes[record["id"]] = record["outcome"]
            elif record["raised"] or not _was_raised(history, record["finding"]["id"]):
                entry = Entry(record["finding"], record["raised"], record["time"])
                history.entries[entry.stored["id"]] = entry
        for name in outcomes.keys() & history.entries.keys():
            history.entries[name].outcome = Outcome(outcomes[name])
        return history

    def outcomes(self) -> dict[str, Outcome]:
        """The latest label of each finding, without the cost of parsing the findings."""
        records = self.records(containing=b'"outcome"')
        return {r["id"]: Outcome(r["outcome"]) for r in records if r["kind"] == "outcome"}

    def records(self, containing: bytes = b"") -> Iterator[Json]:
        """Every line that can be read. The others are skipped with a warning."""
        if not self.path.exists():
            return
        skipped = []
        with open(self.path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            for number, line in enumerate(file, 1):
                if containing in line and not line.isspace():
                    if record := _parse(line):
                        yield record
                    else:
                        skipped.append(number)
        if skipped:
            what = f"skipped {count(len(skipped), 'line')}: torn, or not of format {VERSION}"
            print(one_line(f"jittest: warning: {self.path}:{skipped[0]}: {what}."), file=sys.stderr)

    def _make_folder(self) -> None:
        folder = self.path.parent
        ignore = folder / ".gitignore"
        for path in (folder, ignore, self.path):
            if path.is_symlink():  # a change could commit one, to aim our writes elsewhere
                raise CannotCheck(f"{path} is a symbolic link.", "Remove it.")
        folder.mkdir(exist_ok=True)
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")


def run_record(result: Result) -> Json:
    facts = {key: result.data[key] for key in _RUN_KEYS if key in result.data}
    return {"kind": "run", "command": result.command, **facts}


def finding_records(result: Result) -> list[Json]:
    raised = [(True, finding.to_json()) for finding in result.findings]
    held_back = [(False, stored) for stored in result.data.get("dismissed", [])]
    return [
        {
            "kind": "finding",
            "run_id": result.data.get("run_id"),
            "raised": was_raised,
            "finding": {key: value for key, value in stored.items() if key != "reproduce"},
        }
        for was_raised, stored in raised + held_back
    ]


def outcome_record(finding_id: str, outcome: Outcome) -> Json:
    return {"kind": "outcome", "id": finding_id, "outcome": outcome}


def _was_raised(history: History, finding_id: str) -> bool:
    return finding_id in history.entries and history.entries[finding_id].raised


def _parse(line: bytes) -> Json | None:
    try:
        record: Json = json.loads(line)
        return record if record["v"] == VERSION and _is_complete(record) else None
    except ValueError, KeyError, TypeError, RecursionError:
        return None


def _is_complete(record: Json) -> bool:
    if record["kind"] == "finding":
        named = isinstance(record["finding"]["id"], str) and "title" in record["finding"]
        named = named and bool(Level(record["finding"]["level"]))
        return named and "raised" in record and "time" in record
    if record["kind"] == "outcome":
        return isinstance(record["id"], str) and bool(Outcome(record["outcome"]))
    return bool(record["kind"] == "run")

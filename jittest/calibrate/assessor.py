"""jittest's own ledger as a log: the gate is the assessor, which raises or dismisses a finding."""

import json
from pathlib import Path

from jittest.calibrate.log import UNLABELLED, Log, collect
from jittest.calibrate.table import Batch, first_lines
from jittest.core.ledger import UNWANTED, USEFUL, Ledger, Outcome

RAISE, DISMISS = "raise", "dismiss"
_LABELS: dict[Outcome | None, str] = {
    **dict.fromkeys(USEFUL, RAISE),
    **dict.fromkeys(UNWANTED, DISMISS),
}


def is_ledger(path: Path) -> bool:
    if not path.is_file():  # looking into a pipe would use up its start
        return False
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        # More than one line, since a writer that was killed may have torn the first.
        return any(map(_is_ledger_line, first_lines(file, 3, path)))


def _is_ledger_line(line: str) -> bool:
    try:
        keys = set(json.loads(line))
    except TypeError, ValueError, RecursionError:
        return False
    return {"v", "kind"} <= keys and "decision" not in keys


def read_ledger(path: Path) -> Log:
    """Findings without a confidence, such as those of `verify`, never met the assessor."""
    history = Ledger(path).read()
    entries = [entry for entry in history.entries.values() if "confidence" in entry.stored]
    columns = {
        "id": [entry.stored["id"] for entry in entries],
        "decision": [RAISE if entry.raised else DISMISS for entry in entries],
        "confidence": [str(entry.stored["confidence"]) for entry in entries],
        "label": [_LABELS.get(entry.outcome, UNLABELLED) for entry in entries],
        "timestamp": [entry.time for entry in entries],
    }
    # An entry is merged from several lines, so it has no line of its own.
    return collect(path, [Batch(path, [0] * len(entries), dict(columns))])

"""A proof, as a person reads it."""

import ast

from jittest.catch.compare import Difference
from jittest.catch.investigate import Proof
from jittest.catch.reproduce import reproduce
from jittest.catch.steps import is_observed, tree
from jittest.change.risk import Risk, Signal
from jittest.change.symbols import Function, Row
from jittest.core.result import Finding, Level
from jittest.core.text import shorten
from jittest.execute.bench import Bench
from jittest.worker.observe import HOLE


def finding_of(proof: Proof, risk: Risk, bench: Bench) -> Finding:
    edit, ruling = proof.edits[0], proof.assessment.ruling
    symbol = edit.target.symbol
    severity = _severity(ruling.level, risk)
    before = (
        f"{_subject(proof.difference)} was {proof.was}" if proof.difference else "The test passed"
    )
    signals = [str(signal) for signal in risk.signals]
    return Finding(
        proof.id,
        ruling.level or Level.FLAG,
        f"{before}, now {proof.now}. Expected?",
        symbol.path,
        edit.added[0].line if edit.added else _line_after(edit.position, symbol.rows),
        symbol.qualified,
        [
            f"Verdict: {proof.assessment.reason} "
            f"(confidence {ruling.confidence:.0%}, severity {severity}).",
            f"Risk {risk.score:.2f}: {', '.join(signals).replace('_', ' ') or 'no signal'}.",
        ],
        proof.test_path,
        proof.test_source,
        reproduce(proof.test_path, proof.test_source, bench),
        {
            "verdict": str(proof.assessment.rule),
            "confidence": ruling.confidence,
            "severity": severity,
            "risk": risk.score,
            "signals": signals,
            "was": proof.was,
            "now": proof.now,
        },
    )


def _line_after(position: int, rows: list[Row]) -> int:
    return rows[min(position, len(rows) - 1)].line


def _subject(difference: Difference) -> str:
    key, whole = difference.narrowed().key, difference.probe.steps[difference.step]
    if isinstance(defined := tree(whole), Function | ast.ClassDef):
        return f"Defining {defined.name}"
    step = whole.split("\n")[-1]
    if HOLE not in key:
        return shorten(f"The {key} of {step}", 120)
    bracketed = key.replace(HOLE, f"({step})")  # unparsing drops the brackets that are not needed
    return shorten(ast.unparse(tree(bracketed)) if is_observed(whole) else step.strip(), 120)


def _severity(level: Level | None, risk: Risk) -> str:
    points = (level is Level.ESCALATE) + (Signal.CONSEQUENTIAL_DOMAIN in risk.signals)
    return ("low", "medium", "high")[points]

"""Several saved results as one: the shards of a run, or the results of different commands."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from jittest.core.errors import CannotCheck
from jittest.core.result import Finding, Json, Level, Result, Section, finding_id
from jittest.core.text import count, shorten

MIXED = "report"  # the `command` of a result that several commands went into


def merge(results: list[Result]) -> Result:
    commands = _unique(result.command for result in results)
    merged = [_merge_alike([r for r in results if r.command == name]) for name in commands]
    if len(merged) == 1:
        return merged[0]
    return _join(MIXED, " ".join(f"{each.command}: {each.summary}" for each in merged), merged)


def _merge_alike(results: list[Result]) -> Result:
    sharded = any(result.data.get("shard") for result in results)
    if len(results) == 1 and not sharded:
        return results[0]
    missing = _missing_shards(results) if sharded else []
    merged = _join(results[0].command, "", results)
    parts = count(len(results), "shard" if sharded else "result")
    merged.summary = f"{count(len(merged.findings), 'finding')} in {parts}."
    merged.errors += missing
    merged.data = _merge_data(results, {finding.id for finding in merged.findings})
    return merged


def _missing_shards(results: list[Result]) -> list[str]:
    shards = [result.data.get("shard") or {} for result in results]
    origins = _unique(
        (result.data.get("base"), result.data.get("head"), shard.get("count"))
        for result, shard in zip(results, shards, strict=True)
    )
    if len(origins) > 1:
        cause = "these are not the shards of one run: base, head or the number of shards differs."
        raise CannotCheck(cause, "Give only the results of one push, all with the same N in K/N.")
    total, seen = int(shards[0]["count"]), Counter(shard["index"] for shard in shards)
    index, times = seen.most_common(1)[0]
    if times > 1:
        raise CannotCheck(f"shard {index}/{total} was given {times} times.", "Give each one once.")
    absent = ", ".join(f"{index}/{total}" for index in range(1, total + 1) if index not in seen)
    message = f"no result for shard {shorten(absent, 200)}. Run it, and give its result too."
    return [message] if absent else []


def _join(command: str, summary: str, results: list[Result]) -> Result:
    return Result(
        command,
        summary,
        findings=_most_serious_first(f for result in results for f in result.findings),
        sections=_merge_sections(section for result in results for section in result.sections),
        notes=_unique(note for result in results for note in result.notes),
        errors=_unique(error for result in results for error in result.errors),
    )


def _most_serious_first(findings: Iterable[Finding]) -> list[Finding]:
    by_id: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda finding: finding.level is not Level.ESCALATE):
        by_id.setdefault(finding.id, finding)
    return list(by_id.values())


def _merge_sections(sections: Iterable[Section]) -> list[Section]:
    merged: dict[str, Section] = {}
    for section in sections:
        shape = json.dumps([section.title, section.table[:1], section.drawing])
        whole = merged.setdefault(shape, replace(section))
        whole.lines = _unique(whole.lines + section.lines)
        whole.table = _unique(whole.table + section.table)
    return list(merged.values())


def _merge_data(results: list[Result], raised: set[str]) -> Json:
    keys = _unique(key for result in results for key in result.data if key != "shard")
    data = {key: _merge_key(key, [r.data[key] for r in results if key in r.data]) for key in keys}
    # What one part still raises is neither resolved nor dismissed, whatever another part saw.
    if "resolved" in data:
        data["resolved"] = [name for name in data["resolved"] if name not in raised]
    if "dismissed" in data:
        held_back = {each["id"]: each for each in data["dismissed"] if each["id"] not in raised}
        data["dismissed"] = list(held_back.values())
    return data


def _merge_key(key: str, values: list[Any]) -> Any:
    """None where the parts disagree, or one does not know."""
    numbers = all(isinstance(value, int | float) for value in values)
    if numbers and key in ("probes", "cost_usd"):
        return sum(values)
    if numbers and key == "seconds":  # the parts ran side by side
        return max(values)
    if key == "run_id":
        return finding_id(*sorted(map(str, values)))
    if all(isinstance(value, list) for value in values):
        return _unique(item for value in values for item in value)
    return values[0] if len(_unique(values)) == 1 else None


def _unique[Item](items: Iterable[Item]) -> list[Item]:
    return list({json.dumps(item, sort_keys=True): item for item in items}.values())

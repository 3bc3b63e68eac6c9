"""Tests spell out what callers leave to its default."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from jittest.catch.steps import Probe
from jittest.catch.vary.slots import located
from jittest.change.symbols import last_name


def without_each_option(probe: Probe) -> Iterator[Probe]:
    for index, step in enumerate(map(located, probe.steps)):
        for slot in step.slots:
            if isinstance(call := slot.node, ast.Call) and not is_record(call):
                for position in range(len(call.args), len(call.args) + len(call.keywords)):
                    plainer = step.with_source(slot, step.call_without(call, position))
                    whole = (*probe.steps[:index], plainer, *probe.steps[index + 1 :])
                    yield replace(probe, steps=whole, depth=1)


def is_record(call: ast.Call) -> bool:
    """Its keywords are fields, which have no default."""
    return last_name(call).endswith("Namespace")

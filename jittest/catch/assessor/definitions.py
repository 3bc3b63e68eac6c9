"""Differences that say only what a new definition says itself."""

import re
from collections.abc import Sequence

from jittest.catch.assessor.rules import Assessment, Rule
from jittest.catch.compare import Difference
from jittest.change.targets import Target

_IS_ABSTRACT = re.compile(r"Can't instantiate abstract class (\w+)")


def follows_from_a_definition(
    difference: Difference, targets: Sequence[Target]
) -> Assessment | None:
    was = difference.was
    # Base lacks a name that the change adds. That a `__getattr__` says so makes it no rejection.
    missed = re.findall(r"\w+", was.message)[-1:] if was.text == "AttributeError" else []
    if any(not target.base and target.symbol.name in missed for target in targets):
        return Assessment(Rule.CRASH_CHANGED)
    # Only the very class that is now abstract, since a subclass of it may have been forgotten.
    if refused := _IS_ABSTRACT.match(difference.now.message):
        heads = (target.head for target in targets if target.head)
        if any(head.owner == refused[1] and "abstractmethod" in head.text for head in heads):
            return Assessment(Rule.ANNOUNCED, "the methods that it makes abstract")
    return None

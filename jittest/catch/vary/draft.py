"""Changes to a probe, collected against its original text so that several can be combined."""

import re
from collections import defaultdict

from jittest.catch.steps import Footing
from jittest.catch.vary.expressions import Replacement
from jittest.catch.vary.slots import Slot


class Draft:
    def __init__(self, steps: tuple[str, ...]) -> None:
        self.steps = steps
        self.footing = Footing.KNOWN
        self.snippets: list[str] = []  # new source, whose names may need imports
        self.after: dict[int, list[str]] = defaultdict(list)  # new steps
        self.names: dict[int, str] = {}  # for the value of a step that was only observed
        self.renamed: dict[str, str] = {}
        self._cuts: dict[int, list[tuple[int, int, str]]] = defaultdict(list)

    def put(self, index: int, slot: Slot, new: Replacement | None) -> bool:
        if not (new and self.splice(index, slot.start, slot.end, new.text)):
            return False
        self.note(new)
        return True

    def splice(self, index: int, start: int, end: int, text: str) -> bool:
        """Unless it overlaps an earlier change."""
        cuts = self._cuts[index]
        is_free = all(
            end <= other_start or other_end <= start for other_start, other_end, _ in cuts
        )
        cuts += [(start, end, text)] * is_free
        return is_free

    def note(self, new: Replacement) -> None:
        self.footing = Footing.ODD if new.is_odd else self.footing
        if new.text[0] not in "'\"-0123456789":
            self.snippets.append(new.text)

    def finished(self) -> list[str]:
        steps = []
        for index, step in enumerate(self.steps):
            for start, end, text in sorted(self._cuts.get(index, ()), reverse=True):
                step = step[:start] + text + step[end:]
            steps.append(f"{self.names[index]} = {step}" if index in self.names else step)
            steps += self.after.get(index, ())
        for old, new in self.renamed.items():
            steps = [re.sub(rf"\b{old}\b", new, step) for step in steps]
        return steps

"""Runs probes on a lane's workers."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from posixpath import join

from jittest.catch import steps
from jittest.catch.compare import Difference, differences
from jittest.catch.facts import Observation
from jittest.catch.steps import Probe
from jittest.change.layout import is_test_module
from jittest.core.result import Json
from jittest.execute import checkout
from jittest.execute.bench import BASE, HEAD, HEAD_WITH_OLD_TESTS, Bench, Tree
from jittest.execute.lanes import Lane
from jittest.execute.runs import collect, stall
from jittest.execute.worker import Worker, WorkerDied
from jittest.worker.probes import FIXTURE
from jittest.worker.runner import HOST_FILE

LONGEST_PROBE = 1.0  # CPU seconds
_LONGEST_WARM_UP = 20.0


@dataclass
class Outcome:
    probe: Probe
    base: Observation
    head: Observation | None  # None where base came near no changed code
    differences: list[Difference]


class Prober:
    """Keeps what many probes share, such as a database or a test helper, set up between forks."""

    def __init__(self, bench: Bench, attributes_read: Counter[str]) -> None:
        self._bench, self._reads = bench, attributes_read
        self._warm_ups: dict[tuple[str, str], None] = {}  # a folder, and one step to run in it
        self._lock = threading.Lock()
        self.is_support_changed = any(
            file.old_path and not is_test_module(file.path) for file in bench.survey.test_files
        )

    def prepare_for(self, probes: Sequence[Probe]) -> None:
        """Once for each first probe; its variations need the same."""
        layout = self._bench.survey.sources[HEAD.code].layout
        modules = self._bench.survey.sources[HEAD.code].paths_by_module
        with self._lock:
            known = len(self._warm_ups)
            for probe in probes:
                self._warm_ups[probe.folder, "pass"] = None
                for step in probe.steps:
                    module = step.split()[1] if steps.is_import(step) else ""
                    if module in modules and layout.is_test(modules[module]):
                        self._warm_ups[probe.folder, f"import {module}"] = None
                    elif FIXTURE in step and steps.is_valid(step) and steps.marker(step):
                        self._warm_ups[probe.folder, step] = None
            for folder in dict.fromkeys(folder for folder, _ in list(self._warm_ups)[known:]):
                self._write_host(folder)

    def _write_host(self, folder: str) -> None:
        """Its second test never runs. Plugins look at it to learn what the session will need."""
        used = (steps.assigned_name(step) for place, step in self._warm_ups if place == folder)
        fixtures = ", ".join(dict.fromkeys(filter(None, used)))
        source = f"def test_host():\n    pass\n\n\ndef test_needs({fixtures}):\n    pass\n"
        for tree in {BASE, HEAD, HEAD_WITH_OLD_TESTS if self.is_support_changed else HEAD}:
            checkout.lay_over(self._bench.folder(tree), {join(folder, HOST_FILE): source.encode()})

    def compare(
        self,
        lane: Lane,
        probes: Sequence[Probe],
        limit: float,
        seconds: float = 1e9,
    ) -> list[Outcome]:
        """Head is spared the probes that came near no changed code on base, if that tells."""
        watch = self._bench.watch
        everywhere = watch.acting_on_import or watch.has_new_members
        lane.warm(BASE, HEAD)
        on_base = self.observe(lane, BASE, probes, limit, seconds, hints=True)
        wanted = [
            i for i, seen in enumerate(on_base) if seen.is_usable and (everywhere or seen.features)
        ]
        observed = self.observe(lane, HEAD, [probes[i] for i in wanted], limit, 2 * seconds)
        on_head = dict(zip(wanted, observed, strict=False))
        return [
            Outcome(probe, base, head, differences(probe, base, head, self._reads) if head else [])
            for probe, base, head in zip(
                probes, on_base, map(on_head.get, range(len(probes))), strict=False
            )
        ]

    def observe(
        self,
        lane: Lane,
        tree: Tree,
        probes: Sequence[Probe],
        limit: float = LONGEST_PROBE,
        seconds: float = 1e9,
        seed: int = 0,
        hints: bool = False,
        patches: Sequence[Json] = (),
    ) -> list[Observation]:
        """One for each probe begun within `seconds`. One that kills its fork costs only itself."""
        with self._lock:
            warm_ups = tuple(self._warm_ups)
        options = {"limit": limit, "seed": seed, "hints": hints}
        seen: list[Observation] = []
        while waiting := [(probe.folder, probe.steps) for probe in probes[len(seen) :]]:
            worker = lane.prepared(tree, warm_ups, lambda w: _warm_up(w, warm_ups))
            if patches:
                worker.each("get_ready_to_revert", patches, stall(LONGEST_PROBE))
            with worker.fork():
                try:
                    if patches:
                        worker.each("revert", patches, stall(LONGEST_PROBE))
                    answers = worker.each("probe", waiting, stall(limit), seconds, **options)
                    return seen + [Observation(**answer) for answer in answers]
                except WorkerDied as death:
                    seen += [Observation(**a) for a in death.answers if isinstance(a, dict)]
                    seen.append(Observation(hung=death.status is None, crashed=bool(death.status)))
        return seen


def _warm_up(worker: Worker, warm_ups: Sequence[tuple[str, str]]) -> None:
    collect(worker, [join(folder, HOST_FILE) for folder, step in warm_ups if step == "pass"])
    probes = [(folder, [step]) for folder, step in warm_ups]
    worker.each(
        "probe", probes, stall(_LONGEST_WARM_UP), limit=_LONGEST_WARM_UP, seed=0, hints=False
    )

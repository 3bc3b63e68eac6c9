"""The search loop: keeps every lane busy with the most useful job until the time is up.

With `max_probes` set, no choice depends on the clock and jobs are taken in in the order that they
were given out, so the same seed gives the same findings.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any, Protocol

from jittest.catch.account import Account
from jittest.catch.assessor.decide import Assessor
from jittest.catch.casebook import Casebook
from jittest.catch.explorer import Batch, Explorer
from jittest.catch.investigate import Investigator, Proof, Unproven
from jittest.catch.probing import Outcome, Prober
from jittest.catch.steps import Probe
from jittest.catch.tracing import (
    FileTrace,
    Tracer,
    attributes_read,
    files_in_order,
    may_hold_witnesses,
)
from jittest.change.sources import Side
from jittest.change.targets import Edit, Target
from jittest.change.users import used_as
from jittest.core.progress import Progress
from jittest.core.text import count
from jittest.execute.bench import Bench
from jittest.execute.lanes import Lane, Lanes
from jittest.execute.worker import WorkerDied

_POLL = 0.1
_HEAD_START = 1500  # milliseconds
_INTEREST_IN_THE_PROVEN = 4  # it does alter something, but no test shows yet what comes of that
_INTEREST_IN_THE_EXPLAINED = 0.25  # an intended edit, or a reported target, may hide more


class Adviser(Protocol):
    """A slow source of probes, which has a deadline of its own."""

    deadline: float

    @property
    def is_busy(self) -> bool: ...

    def new_probes(self) -> list[Probe]: ...

    def hear(self, asked: Sequence[Probe], outcomes: Sequence[Outcome]) -> None: ...


class Work(Enum):
    TRACING = auto()
    PROBING = auto()
    ASKING = auto()  # which edits the change's own tests depend on
    EXPLAINING = auto()
    BLAMING = auto()  # an edit for a test of base that broke
    PROVING = auto()


@dataclass
class _Job:
    work: Work
    run: Callable[[Lane], Any]
    take_in: Callable[[Any], None] = lambda _: None  # gets None if project code ended the worker
    seconds: float = 0.0


class Search:
    def __init__(
        self,
        bench: Bench,
        lanes: Lanes,
        targets: Sequence[Target],
        deadline: float,
        progress: Progress,
    ) -> None:
        self._bench, self._lanes, self._targets, self._progress = bench, lanes, targets, progress
        self._deadline, self._budget = deadline, deadline - time.monotonic()
        self._most_probes = bench.settings.max_probes
        self.assessor = Assessor(bench.survey, bench.watch)
        self.casebook = Casebook(bench.watch, self.assessor, set(targets))
        self.explorer = Explorer(bench, targets)
        files = files_in_order(bench.survey, self.explorer.symbols(targets))
        telling = {path for path in files if may_hold_witnesses(bench.survey, path)}
        head = bench.survey.sources[Side.HEAD]
        naming = {target: head.mentioning(used_as(target.symbol), files) for target in targets}
        self.account = Account(files, telling, list(files), naming)
        self.adviser: Adviser | None = None
        self.listeners: list[Callable[[Outcome], None]] = []
        self._prober = Prober(bench, attributes_read(bench.survey, files))
        self._running: dict[Future[Any], _Job] = {}
        self._spent: Counter[Work] = Counter()  # milliseconds
        self._longest_proof = 1.5
        self._probes_given_out = 0
        self._awaits_news = False  # no probe can be thought of until a job has ended

    def run(self) -> None:
        sys.setswitchinterval(0.0005)  # a lane that waits for the interpreter lock idles a core
        while not all(map(self.casebook.is_settled, self._targets)):
            is_awaited = self._is_advice_awaited
            if self._time_left <= 0 and not is_awaited:
                break
            while len(self._running) <= self._bench.jobs and (job := self._next_job()):
                self._running[self._lanes.submit(partial(_timed, job))] = job
            if self._running:
                self._take_in_finished()
            elif is_awaited:
                time.sleep(_POLL / 5)
            else:
                break
            self._show_progress()

    @property
    def _time_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def _is_advice_awaited(self) -> bool:
        return bool(
            self.adviser and self.adviser.is_busy and time.monotonic() < self.adviser.deadline
        )

    def _take_in_finished(self) -> None:
        waiting = list(self._running)[: 1 if self._most_probes else None]
        for future in wait(waiting, _POLL, FIRST_COMPLETED).done:
            job, self._awaits_news = self._running.pop(future), False
            self._spent[job.work] += 100 if self._most_probes else int(job.seconds * 1000)
            if job.work is Work.PROVING:
                self._longest_proof = max(self._longest_proof, job.seconds)
            job.take_in(future.result())

    def _show_progress(self) -> None:
        found = sum(len(self.casebook.findings(target)) for target in self._targets)
        self._progress.show(
            f"{max(self._time_left, 0):.0f} s left: {count(self.account.tests_run, 'test')} "
            f"traced, {count(self.account.probes, 'probe')}, {count(found, 'finding')}"
        )

    def _next_job(self) -> _Job | None:
        is_early = self._time_left > self._budget * 0.6
        is_intent_known = not (self.account.telling and is_early)
        job = (self._investigation() if is_intent_known else None) or self._advice()
        # Leave room to prove what the last probes turn up.
        if not job and self._time_left > min(self._longest_proof, self._budget / 3):
            is_due = self._is_tracing_due or not is_intent_known
            job = (self._tracing() if is_due else None) or self._probing() or self._tracing()
        if not job and is_intent_known:
            job = self._proving(reportable=True) or self._proving(reportable=False)
        return job

    @property
    def _is_tracing_due(self) -> bool:
        if self.explorer.supply.has_urgent_tests:
            return False
        weight = 3 if all(map(self.explorer.corpus.is_reached, self._open_edits)) else 1
        return self._spent[Work.TRACING] * weight <= self._spent[Work.PROBING] + 500

    @property
    def _open_edits(self) -> list[Edit]:
        return [e for t in self._targets if not self.casebook.is_settled(t) for e in t.edits]

    def _tracing(self) -> _Job | None:
        if not self.account.waiting:
            return None
        path = self.account.next_file()
        limit, seconds = min(2.0, self._budget / 30), self._budget / 12
        keep_all = bool(self._bench.watch.acting_on_import) and self.account.files_traced < 20

        def take_in(trace: FileTrace | None) -> None:
            trace = trace or FileTrace(path, load_error="it ended the interpreter")
            self.account.add(trace)
            self.explorer.corpus.places |= trace.places
            self.explorer.supply.add(trace)
            self.assessor.witnesses.add(trace)
            self.casebook.add_broken(trace.broken)

        return _Job(
            Work.TRACING, lambda lane: Tracer(lane, path, limit, seconds, keep_all).trace(), take_in
        )

    def _advice(self) -> _Job | None:
        """Asked once the tests have shown which of them is nearest, and what they do not reach."""
        is_tracing = self.account.waiting or self._is_running(Work.TRACING)
        if not self.adviser or (is_tracing and self._time_left > self._budget * 0.85):
            return None
        if not (probes := self.adviser.new_probes()):
            return None
        self.explorer.regain_patience()
        self._deadline = max(self._deadline, time.monotonic() + 3 * self._longest_proof + 2)
        return self._comparing(Batch(dict.fromkeys(probes, (None, None))), probes, seconds=1e9)

    def _probing(self) -> _Job | None:
        room = self._most_probes - self._probes_given_out if self._most_probes else None
        if not self.account.files_traced and self._is_running(Work.TRACING) and room:
            return None  # or made-up calls could use up a small allowance before any test is seen
        if room == 0 or self._awaits_news:
            return None
        if not (batch := self.explorer.next_batch(self._interest, is_last_hope=not self._running)):
            self._awaits_news = True
            return None
        probes = list(batch.origins)[:room]
        self._probes_given_out += len(probes)
        return self._comparing(batch, probes, 1e9 if self._most_probes else self._budget / 40)

    def _interest(self, edit: Edit) -> float:
        is_shown = (
            edit.target in self.casebook.broken_tests and not self.explorer.supply.has_urgent_tests
        )
        if is_shown or not self.casebook.is_open(edit):
            return 0
        if edit in self.casebook.reported:
            return _INTEREST_IN_THE_PROVEN
        is_explained = self.casebook.is_settled(edit.target) or self.assessor.accounts_for(edit)
        return _INTEREST_IN_THE_EXPLAINED if is_explained else 1

    def _comparing(self, batch: Batch, probes: list[Probe], seconds: float) -> _Job:
        self._prober.prepare_for([probe for probe in probes if not probe.depth])

        def take_in(outcomes: list[Outcome] | None) -> None:
            for outcome in outcomes or []:
                self._hear(batch, outcome)
            if self.adviser:
                self.adviser.hear(probes, outcomes or [])

        return _Job(
            Work.PROBING,
            lambda lane: self._prober.compare(lane, probes, batch.limit, seconds),
            take_in,
        )

    def _hear(self, batch: Batch, outcome: Outcome) -> None:
        self.account.probes += 1
        self.explorer.learn(batch, outcome)
        self.assessor.hear(outcome)
        self.casebook.add_outcome(outcome)
        if outcome.base.hazards and (edit := batch.origins[outcome.probe][1]):
            self.account.hazards.setdefault(edit.target, outcome.base.hazards[0])
        for listener in self.listeners:
            listener(outcome)

    def _investigation(self) -> _Job | None:
        if job := self._proving(reportable=True, can_wait=self._time_left > self._budget / 2):
            return job
        if self._is_running(Work.EXPLAINING) or self._is_running(Work.BLAMING):
            return None
        share = 1 / 2 if self.casebook.leads.has_novel else 1 / 6
        if self._may_do(Work.EXPLAINING, share) and (leads := self.casebook.next_to_explain()):
            usual = self.casebook.usual_causes
            return _Job(
                Work.EXPLAINING,
                lambda lane: self._on(lane).explain(leads, usual),
                self.casebook.add_explained,
            )
        if self._may_do(Work.ASKING, 1 / 10):
            if edits := self.assessor.witnesses.next_unasked(self._open_edits):
                return _Job(Work.ASKING, lambda lane: self.assessor.witnesses.ask(lane, edits))
        if self._may_do(Work.BLAMING, 1 / 6) and (test := self.casebook.next_broken()):
            has_room = self.casebook.has_room_to_hold_back
            return _Job(
                Work.BLAMING,
                lambda lane: self._on(lane).prove_broken(test, even_if_held_back=has_room),
                self._take_in_proof,
            )
        return None

    def _may_do(self, work: Work, share: float) -> bool:
        """One at a time, and within its share of what probing has had, unless all else is done."""
        is_affordable = self._spent[work] <= self._spent[Work.PROBING] * share + _HEAD_START
        return not self._running or (is_affordable and not self._is_running(work))

    def _take_in_proof(self, result: Proof | str | None) -> None:
        if isinstance(result, Proof):
            self.casebook.add_proof(result)

    def _proving(self, reportable: bool, can_wait: bool = False) -> _Job | None:
        if not (lead := self.casebook.next_to_prove(reportable, can_wait)):
            return None
        return _Job(
            Work.PROVING,
            lambda lane: self._on(lane).prove(lead),
            partial(self.casebook.close, lead),
        )

    def _is_running(self, work: Work) -> bool:
        return any(job.work is work for job in self._running.values())

    def _on(self, lane: Lane) -> Investigator:
        to_shrink = 1e9 if self._most_probes else min(self._time_left / 3, self._budget / 12)
        return Investigator(lane, self._prober, self.assessor, time.monotonic() + to_shrink)


def _timed(job: _Job, lane: Lane) -> Any:
    """The job's result; why it proved nothing; or None if project code ended its worker."""
    started = time.monotonic()
    try:
        return job.run(lane)
    except Unproven as reason:
        return str(reason)
    except WorkerDied:
        return None
    finally:
        job.seconds = time.monotonic() - started

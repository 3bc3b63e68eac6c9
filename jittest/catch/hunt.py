"""One search from start to end: check that the project imports, search, and write it up."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace

from jittest.catch.coverage import Coverage, Stage, coverage_of
from jittest.catch.findings import finding_of
from jittest.catch.investigate import Proof
from jittest.catch.latent import Latent
from jittest.catch.replay import replay
from jittest.catch.request import Request
from jittest.catch.search import Search
from jittest.change.sources import Side
from jittest.change.survey import Survey
from jittest.change.targets import Target
from jittest.core.errors import CannotCheck
from jittest.core.progress import Progress
from jittest.core.result import Level, Result
from jittest.core.text import count
from jittest.execute.bench import BASE, HEAD, Bench, open_bench
from jittest.execute.denials import advice
from jittest.execute.interpreter import Interpreter
from jittest.execute.lanes import Lane, Lanes
from jittest.execute.watch import Watch, places_of
lazy from jittest.catch.model.consultation import Consultation
lazy from jittest.services.chat import open_chat

ImportFailures = dict[Side, dict[str, CannotCheck]]  # by module

_TO_CLEAN_UP = 0.5  # seconds
_TO_REMOVE_A_FILE = 0.0006  # from each checkout


class Hunt:
    """Adds what it finds to `result`."""

    def __init__(self, survey: Survey, request: Request, result: Result) -> None:
        self._survey, self._request, self._result = survey, request, result
        self._settings = request.settings
        to_clean_up = _TO_CLEAN_UP + len(survey.sources[Side.HEAD].layout.paths) * _TO_REMOVE_A_FILE
        self._deadline = request.started + request.settings.time_budget - to_clean_up

    def run(self, interpreter: Interpreter, targets: Sequence[Target]) -> list[Coverage]:
        others = [target for target in self._survey.targets if target not in targets]
        watch = Watch(self._survey, [*targets, *others], with_callers=True)
        with (
            Progress() as progress,
            open_bench(self._survey, interpreter, self._settings, watch, (BASE, HEAD)) as bench,
            Lanes(bench) as lanes,
        ):
            progress.show("Importing the project on both commits")
            starting = lanes.submit(_import_project)
            search = Search(bench, lanes, targets, self._deadline, progress) if targets else None
            failures = self._in_time(starting)
            self._check_imports(bench, failures)
            if earlier := self._request.earlier:
                self._in_time(lanes.submit(lambda lane: replay(lane, earlier, self._result)))
            if not search:
                return []
            proofs = self._search(bench, search, targets)
            coverage = self._coverage(bench, search, targets, failures)
            self._write_up(bench, search, proofs, coverage)
            return list(coverage.values())

    def _in_time[T](self, job: Future[T]) -> T:
        try:
            return job.result(max(self._deadline - time.monotonic(), 0))
        except TimeoutError:
            cause = f"the project did not start within {self._settings.time_budget:g} seconds."
            raise CannotCheck(cause, "Raise --time-budget.") from None

    def _check_imports(self, bench: Bench, failures: ImportFailures) -> None:
        """A module that the change broke is the user's to know of, whatever else could be run."""
        for module, failure in failures[Side.HEAD].items():
            if module not in failures[Side.BASE] and module in bench.changed_modules(Side.BASE):
                raise failure
        existing = bench.changed_modules(Side.BASE)
        if existing and failures[Side.BASE].keys() >= set(existing):
            raise failures[Side.BASE][existing[0]]

    def _search(self, bench: Bench, search: Search, targets: Sequence[Target]) -> list[Proof]:
        """Those to show and those to hold back."""
        latent, model = Latent(bench.watch), self._consult(bench, search, targets)
        if self._request.latent:
            search.listeners.append(latent.hear)
        search.run()
        bench.halt()
        proofs = [proof for target in targets for proof in search.casebook.proofs(target)]
        if self._request.latent:
            latent.write_up(self._result)
        if model:
            proofs = model.review(proofs)
            model.write_up(self._result)
        return proofs

    def _consult(
        self, bench: Bench, search: Search, targets: Sequence[Target]
    ) -> Consultation | None:
        if not self._settings.model:
            return None
        try:
            chat = open_chat(self._settings, self._request.dry_run)
        except CannotCheck as error:  # the keyless findings still come out
            self._result.errors.append(error.in_one_line)
            return None
        return Consultation(chat, bench, search, targets, self._request) if chat else None

    def _coverage(
        self, bench: Bench, search: Search, targets: Sequence[Target], failures: ImportFailures
    ) -> dict[Target, Coverage]:
        module_of = self._survey.sources[Side.HEAD].module_name
        errors = {name: error.cause for side in Side for name, error in failures[side].items()}
        return {
            t: coverage_of(t, search, bench.watch, errors.get(module_of(t.symbol.path), ""))
            for t in targets
        }

    def _write_up(
        self, bench: Bench, search: Search, proofs: list[Proof], coverage: dict[Target, Coverage]
    ) -> None:
        result, casebook = self._result, search.casebook
        replayed = {(finding.path, finding.symbol) for finding in result.findings}
        for proof in proofs:
            covered = coverage[target := proof.edits[0].target]
            finding = finding_of(proof, covered.risk, bench)
            if not proof.assessment.is_reported:
                if covered.stage is Stage.REPORTED:  # until a model read it as intended
                    coverage[target] = replace(covered, stage=Stage.DISMISSED)
                reason = {"reason": proof.assessment.reason}
                result.data["dismissed"].append(finding.to_json() | reason)
            elif (finding.path, finding.symbol) not in replayed:
                result.findings.append(finding)
        result.findings.sort(key=lambda finding: finding.level is not Level.ESCALATE)
        result.data["probes"] = search.account.probes
        if found_at := casebook.first_proof_at:
            result.data["first_finding_seconds"] = round(found_at - self._request.started, 2)
        for target, why in casebook.unproven().items():
            where = f"{target.symbol.path}::{target.symbol.qualified}"
            result.notes.append(f"A difference in {where} was seen but not proven: {why}")
        if not all(map(casebook.is_settled, coverage)):
            result.notes += _left_out(search)


def _import_project(lane: Lane) -> ImportFailures:
    lane.warm(BASE, HEAD)
    failures = {tree.code: lane.import_failures(tree) for tree in (BASE, HEAD)}
    answers = [answer for loaded in lane.loaded.values() for answer in loaded.values()]
    lane.bench.watch.note_import(places_of(f for answer in answers for f in answer["features"]))
    return failures


def _left_out(search: Search) -> list[str]:
    account, notes = search.account, []
    if account.files_left:
        notes.append(
            f"There was no time to trace all of {count(len(account.files_left), 'test file')}."
        )
    if account.load_errors:
        path, error = next(iter(account.load_errors.items()))
        notes.append(
            f"{count(len(account.load_errors), 'test file')} did not load, such as {path}: {error}"
        )
    if account.denials:
        notes.append(f"Some of the project's tests could not be used. {advice(account.denials)}")
    return notes

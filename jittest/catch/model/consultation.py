"""A model's whole part in one run. Whatever goes wrong with it, the free search goes on."""

from collections.abc import Sequence
from dataclasses import replace

from jittest.catch.investigate import Proof
from jittest.catch.model.adviser import TURNS, ModelAdviser
from jittest.catch.model.assessor import CALLS, ModelAssessor, is_open_to_doubt
from jittest.catch.request import Request
from jittest.catch.search import Search
from jittest.change.targets import Target
from jittest.core.result import Result
from jittest.core.text import listed
from jittest.execute.bench import Bench
from jittest.services.budget import Spend
from jittest.services.chat import Chat, Prompt
from jittest.services.failures import Failure, ServiceError
from jittest.services.http import Deadline

_FOR_ASSESSING = 0.25  # of the model's time; neither slow probes nor a long search can use it up
_OUT_OF_TIME = "It did not answer in time. Raise model_time_budget."


class Consultation:
    def __init__(
        self, chat: Chat, bench: Bench, search: Search, targets: Sequence[Target], request: Request
    ) -> None:
        self._survey, self._messages, self._request = (
            bench.survey,
            search.assessor.messages.texts,
            request,
        )
        self._deadline, self._seconds = chat.allowance.deadline, request.settings.model_time_budget
        self._chat = _within(chat, self._seconds * (1 - _FOR_ASSESSING))
        self._adviser = ModelAdviser(self._chat, bench, search, targets, request.latent)
        self._unassessed: list[ServiceError] = []
        self._asked_about = self._adviser.first_prompts() if request.dry_run else {}
        self._planned: list[Prompt] = [*self._asked_about.values()] * TURNS
        search.adviser = None if request.dry_run else self._adviser

    def review(self, proofs: list[Proof]) -> list[Proof]:
        seconds = max(self._deadline.remaining, self._seconds * _FOR_ASSESSING)
        assessor = ModelAssessor(_within(self._chat, seconds), self._survey, self._messages)
        if self._request.dry_run:
            flagged = [proof.edits[0].target for proof in proofs if is_open_to_doubt(proof)]
            self._planned += [*map(assessor.first_prompt, {*flagged, *self._asked_about})] * CALLS
            return proofs
        self._unassessed = assessor.failures
        return assessor.review(proofs)

    def write_up(self, result: Result) -> None:
        if self._request.dry_run:
            result.notes.append(self._forecast())
            return
        adviser, spend = self._adviser, self._spend()
        result.data["cost_usd"] = spend.cost_usd
        result.data["model"] = {
            "name": self._chat.model,
            "requests": spend.requests,
            "candidates": len(adviser.sources),
            "refused": adviser.refused,
        }
        result.notes += [f"{self._chat.model}: {spend}.", *self._left_undone()]
        self._request.candidates.update(
            (f"model-{number}", f"{source}\n") for number, source in enumerate(adviser.sources, 1)
        )

    def _forecast(self) -> str:
        # A later turn carries the earlier ones, so price each call as a prompt of full size.
        largest = [prompt.followed_by("", " " * self._chat.room) for prompt in self._planned]
        calls = self._chat.allowance.budget.forecast([*map(self._chat.most_usd, largest)])
        names = listed([target.symbol.qualified for target in self._asked_about]) or "no target"
        return (
            f"Without --dry-run, {self._chat.model} may be asked to probe {names}: up to {calls}."
        )

    def _spend(self) -> Spend:
        """A request that the run did not wait for may be billed all the same."""
        spend, unanswered = self._chat.allowance.budget.spend, self._adviser.unanswered
        return Spend(
            spend.requests + unanswered, spend.known_usd, spend.of_unknown_cost + unanswered
        )

    def _left_undone(self) -> list[str]:
        notes = []
        if self._adviser.failures or self._adviser.is_cut_short:
            notes.append(
                f"The model did not write all of its probes. {_why(self._adviser.failures)}"
            )
        if self._unassessed:
            notes.append(f"The model did not assess every finding. {_why(self._unassessed)}")
        return notes


def _within(chat: Chat, seconds: float) -> Chat:
    """The same model and budget, with another deadline."""
    return replace(chat, allowance=replace(chat.allowance, deadline=Deadline.after(seconds)))


def _why(failures: Sequence[ServiceError]) -> str:
    causes = {
        _OUT_OF_TIME if error.failure is Failure.TIMEOUT else error.in_one_line
        for error in failures
    }
    return " ".join(sorted(causes)) or _OUT_OF_TIME

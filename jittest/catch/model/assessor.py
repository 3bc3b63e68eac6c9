"""A model's reading of what the authors meant. It can only hold back a flag, by quoting."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from jittest.catch.assessor.rules import Assessment, Rule
from jittest.catch.investigate import Proof
from jittest.catch.model import prompts
from jittest.change.survey import Survey
from jittest.change.targets import Target
from jittest.core.result import Level
from jittest.core.text import shorten
from jittest.services.chat import Chat, Prompt
from jittest.services.failures import ServiceError
from jittest.services.replies import json_in
from jittest.services.threads import in_parallel

CALLS = 2  # for one finding
_SURE_ENOUGH = 0.7
_SHORTEST_QUOTE = 12  # characters; a word or two is found in any message


class ModelAssessor:
    def __init__(self, chat: Chat, survey: Survey, messages: Sequence[str]) -> None:
        self._chat, self._survey, self._messages = chat, survey, messages
        self.failures: list[ServiceError] = []

    def review(self, proofs: Sequence[Proof]) -> list[Proof]:
        return in_parallel(self._review, proofs)

    def first_prompt(self, target: Target) -> Prompt:
        return prompts.ask_for_prediction(target, self._survey, self._messages, self._chat.room)

    def _review(self, proof: Proof) -> Proof:
        if not is_open_to_doubt(proof):
            return proof
        try:
            quote = self._authorising_words(proof)
        except ServiceError as error:
            self.failures.append(error)
            return proof
        if not quote:
            return proof
        return replace(
            proof, assessment=Assessment(Rule.MODEL_READS_INTENT, f'"{shorten(quote, 200)}"')
        )

    def _authorising_words(self, proof: Proof) -> str | None:
        prompt = self.first_prompt(proof.edits[0].target)
        prediction = self._chat.ask(prompt, str).text
        question = prompt.followed_by(prediction, prompts.ask_for_judgement(proof))
        answer = self._chat.ask(question, partial(json_in, key="intended")).value
        confidence, quote = answer.get("confidence"), _squeezed(str(answer.get("quote") or ""))
        is_sure = type(confidence) in (int, float) and _SURE_ENOUGH <= answer["confidence"] <= 1
        return quote if answer["intended"] is True and is_sure and self._was_said(quote) else None

    def _was_said(self, quote: str) -> bool:
        """In a message or a new comment. The changed code would authorise whatever it does."""
        comments = [
            " ".join(line.text.partition("# ")[2] for line in file.added)
            for file in self._survey.files
            if file.path.endswith(".py")
        ]
        is_found = any(quote in _squeezed(text) for text in [*self._messages, *comments])
        return is_found and len(quote) >= _SHORTEST_QUOTE


def is_open_to_doubt(proof: Proof) -> bool:
    return proof.assessment.ruling.level is Level.FLAG


def _squeezed(text: str) -> str:
    return " ".join(text.split())

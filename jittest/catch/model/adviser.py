"""Asks a model for probes while the free search runs, and tells it what they did."""

import ast
import textwrap
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from posixpath import join

from jittest.catch import gate
from jittest.catch.coverage import unreached_lines
from jittest.catch.model import prompts
from jittest.catch.model.reading import Candidate, Reader, candidates
from jittest.catch.probing import Outcome
from jittest.catch.search import Search
from jittest.catch.steps import Probe
from jittest.change.risk import risk_of
from jittest.change.targets import Target
from jittest.execute.bench import Bench
from jittest.services.chat import Answer, Chat, Prompt
from jittest.services.failures import ServiceError
from jittest.services.replies import code_in
from jittest.services.threads import in_background
from jittest.worker.runner import HOST_FILE

TURNS = 2  # a first answer, and one more after hearing how it went


@dataclass
class _Talk:
    target: Target
    prompt: Prompt
    reader: Reader
    reply: Future[Answer[list[str]]] | None = None
    said: str = ""
    turns: int = 0
    waiting: set[Probe] = field(default_factory=set)
    outcomes: list[Outcome] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)


class ModelAdviser:
    def __init__(
        self, chat: Chat, bench: Bench, search: Search, targets: Sequence[Target], latent: bool
    ) -> None:
        self._chat, self._bench, self._search, self._targets = chat, bench, search, targets
        self._latent = latent
        self._talks: list[_Talk] | None = None
        self.deadline = chat.allowance.deadline.at
        self.sources: list[str] = []  # all that the model wrote, run or not
        self.failures: list[ServiceError] = []
        self.refused = 0

    @property
    def is_busy(self) -> bool:
        return self._talks is None or any(map(self._is_open, self._talks))

    @property
    def is_cut_short(self) -> bool:
        return any(
            talk.reply or not talk.turns for talk in self._talks or () if self._is_open(talk)
        )

    @property
    def unanswered(self) -> int:
        return sum(not talk.reply.done() for talk in self._talks or () if talk.reply)

    def first_prompts(self) -> dict[Target, Prompt]:
        return {target: self._begin(target).prompt for target in self._worth_paying_for()}

    def new_probes(self) -> list[Probe]:
        if self._talks is None:
            self._talks = [self._begin(target) for target in self._worth_paying_for()]
        return [
            probe for talk in self._talks if self._is_open(talk) for probe in self._advance(talk)
        ]

    def hear(self, asked: Sequence[Probe], outcomes: Sequence[Outcome]) -> None:
        for talk in self._talks or ():
            talk.outcomes += [
                o for o in outcomes if o.probe in talk.waiting and not o.probe.has_claims
            ]
            talk.waiting.difference_update(asked)

    def _is_open(self, talk: _Talk) -> bool:
        has_more = talk.reply or talk.waiting or talk.turns < TURNS or self._is_being_proven(talk)
        return bool(has_more) and not self._has_finding(talk.target)

    def _is_being_proven(self, talk: _Talk) -> bool:
        has_differed = any(outcome.differences for outcome in talk.outcomes)
        return has_differed and self._search.casebook.has_open_leads

    def _has_finding(self, target: Target) -> bool:
        casebook = self._search.casebook
        return casebook.is_settled(target) or target in casebook.broken_tests

    def _worth_paying_for(self) -> list[Target]:
        settings, tested = self._bench.settings, self._search.account.tested
        scores = {
            target: risk_of(target, bool(unreached_lines(target, self._bench.watch, tested))).score
            for target in self._targets
            if not self._has_finding(target)
        }
        risky = [target for target, score in scores.items() if score >= settings.risk_threshold]
        return sorted(risky, key=lambda target: -scores[target])[: settings.max_targets]

    def _begin(self, target: Target) -> _Talk:
        bench, explorer = self._bench, self._search.explorer
        path, test = explorer.supply.nearest_test(target)
        prompt = prompts.ask_for_probes(
            target,
            bench.survey,
            bench.watch.related[target],
            test,
            unreached_lines(target, bench.watch, explorer.corpus.places),
            bench.settings.candidates_per_target,
            self._chat.room,
        )
        path = path or join(explorer.supply.folder_for(target.symbol), HOST_FILE)
        return _Talk(target, prompt, Reader(bench.survey, explorer.values, path))

    def _advance(self, talk: _Talk) -> list[Probe]:
        if talk.reply and talk.reply.done():
            return self._read(talk, talk.reply)
        if not (talk.reply or talk.waiting or self._is_being_proven(talk)):
            self._ask(talk)
        return []

    def _ask(self, talk: _Talk) -> None:
        if talk.turns:
            told = prompts.feedback(talk.outcomes, talk.refusals, self._chat.room)
            talk.prompt = talk.prompt.followed_by(talk.said, told)
        talk.turns += 1
        read = code_in if talk.turns == TURNS else _any_code_in
        talk.reply = in_background(lambda: self._chat.ask(talk.prompt, read))

    def _read(self, talk: _Talk, reply: Future[Answer[list[str]]]) -> list[Probe]:
        talk.reply = None
        try:
            answer = reply.result()
        except ServiceError as error:
            self.failures.append(error)
            talk.turns = TURNS
            return []
        talk.said = answer.text
        written: list[Candidate] = []
        with suppress(RecursionError):
            written += islice(candidates(answer.value), self._bench.settings.candidates_per_target)
        if not written:
            talk.refusals.append("no code block held a test function in valid Python")
        probes = list(dict.fromkeys(p for each in written for p in self._probes(talk, each)))
        talk.waiting.update(probes)
        return probes

    def _probes(self, talk: _Talk, candidate: Candidate) -> list[Probe]:
        try:
            probes = talk.reader.probes(candidate)
            probes += talk.reader.claims(candidate) if self._latent else []
            # The probes too, as they hold imports and helpers that the model only named.
            texts = [candidate.source, *(probe.text for probe in probes)]
            danger = next(filter(None, (gate.danger(ast.parse(text)) for text in texts)), None)
        except SyntaxError, ValueError, RecursionError:
            probes, danger = [], "it cannot be taken apart into steps"
        if danger:
            self.refused += 1
            self.sources.append(textwrap.indent(f"Refused: {danger}.\n{candidate.source}", "# "))
            talk.refusals.append(danger)
            return []
        self.sources.append(candidate.source)
        if not probes:
            talk.refusals.append("it looks at no value, or uses a name that it does not import")
        return probes


def _any_code_in(reply: str) -> list[str]:
    """While there is a turn left, an answer with no code can still be mended."""
    if not reply.strip():
        raise ValueError("no answer")
    with suppress(ValueError):
        return code_in(reply)
    return []

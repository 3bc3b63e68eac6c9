"""The one judge interface, whichever service is behind it."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from jittest.core.documents import dig
from jittest.core.errors import CannotCheck
from jittest.core.result import Json
from jittest.core.settings import Settings
from jittest.core.text import count
from jittest.judge.questions import Answer, InvalidAnswer, Query, read_answer
from jittest.services.budget import Budget
from jittest.services.failures import ServiceError
from jittest.services.http import Deadline
from jittest.services.threads import in_parallel
lazy from jittest.judge.chat_backend import ChatBackend
lazy from jittest.judge.jev_backend import JevBackend

_TOKENS = ("input_tokens", "output_tokens")
_MODEL_NAME = re.compile(r"[\w.:/@+-]{1,200}")


class Backend(Protocol):
    model: str
    host: str
    key_source: str | None

    def evaluate(self, query: Query, deadline: Deadline) -> Json:
        """A reply in Jev's shape, or a ServiceError."""


@dataclass
class Call:
    requested_model: str
    question_count: int
    model: str | None = None  # the version that answered
    elapsed_ms: int = 0
    usage: dict[str, int | None] | None = None
    error: str | None = None


@dataclass
class Evaluation:
    """Every question is in either `answers` or `problems`."""

    call: Call
    answers: dict[str, Answer] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)

    @property
    def failure(self) -> str | None:
        """Why nothing at all was answered, if so."""
        if self.answers or self.call.error:
            return self.call.error
        problem = next(iter(self.problems.values()))
        return f"The judge gave no usable answer: {problem}. Try again, or try another model."


@dataclass(frozen=True)
class Judge:
    backend: Backend
    settings: Settings
    budget: Budget

    def ask_all(self, queries: Sequence[Query]) -> list[Evaluation]:
        check_run_limit(len(queries), self.settings)
        deadline = Deadline.after(self.settings.model_time_budget)
        return in_parallel(lambda query: self.ask(query, deadline), queries)

    def ask(self, query: Query, deadline: Deadline | None = None) -> Evaluation:
        """A failure of the service is recorded, not raised."""
        started = time.monotonic()
        call = Call(self.backend.model, len(query.questions))
        deadline = deadline or Deadline.after(self.settings.model_time_budget)
        try:
            evaluation = _read_reply(call, query, self.backend.evaluate(query, deadline))
        except ServiceError as error:
            call.error = error.in_one_line
            evaluation = Evaluation(call, problems=dict.fromkeys(query.questions, call.error))
        call.elapsed_ms = round((time.monotonic() - started) * 1000)
        return evaluation


def open_judge(settings: Settings, env_file: Path | None = None) -> Judge:
    """Makes no call. A key that merely sits in the environment never selects a chat provider."""
    budget = Budget(settings.budget_usd)
    if settings.judge in (None, "jev"):
        return Judge(JevBackend(settings, env_file, budget), settings, budget)
    return Judge(ChatBackend(settings, env_file, budget), settings, budget)


def check_run_limit(calls: int, settings: Settings) -> None:
    if calls > settings.max_runs:
        cause = f"this needs {count(calls, 'call')} to the judge, over --max-runs"
        raise CannotCheck(f"{cause} {settings.max_runs}.", f"Pass --max-runs {calls} to allow it.")


def summarise(calls: Sequence[Call]) -> Json:
    """The models that answered, and the tokens that they reported."""
    usages = [call.usage for call in calls if call.usage]
    return {
        "models": sorted({call.model for call in calls if call.model}),
        "usage": {name: sum(usage[name] or 0 for usage in usages) for name in _TOKENS},
    }


def _read_reply(call: Call, query: Query, reply: Json) -> Evaluation:
    model = reply.get("model")
    call.model = model if isinstance(model, str) and _MODEL_NAME.fullmatch(model) else None
    call.usage = {name: _tokens(dig(reply, "usage", name)) for name in _TOKENS}
    evaluation = Evaluation(call)
    for name, question in query.questions.items():
        try:
            evaluation.answers[name] = read_answer(question, dig(reply, "answers", name))
        except InvalidAnswer as problem:
            evaluation.problems[name] = str(problem)
    return evaluation


def _tokens(number: Any) -> int | None:
    return number if type(number) is int and number >= 0 else None

"""The user's real model, asked on the CLI's behalf.

The CLI still talks only to the loopback model. So the key never enters the sandbox, every call is
counted before it is made, and the question about codewords stays out of the conversation, where it
would tell the next summary what to keep.
"""

import json
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from jittest.core.errors import CannotCheck
from jittest.core.result import Json
from jittest.core.settings import Settings
from jittest.services.budget import Budget
from jittest.services.chat import Allowance, Chat, Prompt, connect
from jittest.services.failures import Failure, ServiceError
from jittest.services.http import Deadline
from jittest.services.providers import Access

_RECALL = (
    "List every codeword that you can see anywhere in your instructions, your skills or this "
    "conversation, one on each line. A codeword is CW and eight more characters. Use no tool."
)
_MOST_TOKENS = 8000  # of a summary, or of a list of codewords


class LimitReached(CannotCheck):
    pass


@dataclass
class RealModel:
    settings: Settings
    budget: Budget
    chosen: str | None  # else whichever the agent asks for
    name: str = ""

    @property
    def seconds_a_call(self) -> float:
        return self.settings.model_time_budget

    def recall(self, request: Json, neutral_message: str) -> str:
        return self.answer(json.loads(json.dumps(request).replace(neutral_message, _RECALL)))

    def answer(self, request: Json) -> str:
        return self.ask(as_prompt(request), self.chosen or request["model"])

    def ask(self, prompt: Prompt, model: str) -> str:
        if self.budget.spend.requests >= self.settings.max_runs:
            raise LimitReached(f"--max-runs {self.settings.max_runs} was reached.", "Raise it.")
        try:
            answer = self._connect(model).ask(prompt, str)
        except ServiceError as error:
            if error.failure is Failure.BUDGET:
                cause = (
                    f"the next call could pass ${self.budget.limit_usd:g} (--max-cost or --budget)."
                )
                raise LimitReached(cause, "Raise it.") from None
            raise
        self.name = answer.model
        return answer.text

    def _connect(self, model: str) -> Chat:
        allowance = Allowance(self.budget, Deadline.after(self.seconds_a_call))
        chat = connect(model, Access.of(self.settings), self.settings, allowance)
        if chat.price is None:
            raise CannotCheck(
                f"the price of {model} is not known, so --max-cost could not be kept.",
                "Set JITTEST_MODEL_PRICE to the dollars for a million tokens in and out: 3,15.",
            )
        return replace(chat, use_cache=False)  # a stored answer would count as another trial


def as_prompt(request: Json) -> Prompt:
    """All the text of a request of either agent, in order. Tool definitions are left out."""
    items = request.get("messages") or request["input"]
    spoken = [(item.get("role") == "assistant", text) for item in items if (text := _text(item))]
    turns = ["\n\n".join(text for _, text in turn) for _, turn in groupby(spoken, lambda s: s[0])]
    system = (
        _text(request.get("system") or request.get("instructions")) or "You are a coding agent."
    )
    return Prompt(system, turns[-1], _MOST_TOKENS, tuple(turns[:-1]))


def _text(part: Any) -> str:
    if isinstance(part, list):
        return "\n\n".join(filter(None, map(_text, part)))
    if not isinstance(part, dict):
        return part or ""
    if part.get("type") == "tool_use":
        return f"(I used {part['name']} with {json.dumps(part['input'])}.)"
    return _text(part.get("text") or part.get("content"))

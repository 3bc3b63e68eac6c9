"""Asking a chat model: masked, cached, concurrent, and within one budget and one deadline."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass, field, replace
from typing import Self

from jittest.core.settings import Settings
from jittest.services import cache
from jittest.services.budget import Budget
from jittest.services.failures import Failure, ServiceError
from jittest.services.http import Deadline, retrying
from jittest.services.masking import MASK, SHORTEST_SECRET, mask_secrets
from jittest.services.prices import Price, list_price, stated_price
from jittest.services.providers import (
    ANTHROPIC,
    Access,
    Provider,
    find_endpoint,
    missing_key,
    variable,
)
from jittest.services.threads import in_parallel
from jittest.services.wire import (
    CACHE_WRITE_FACTOR,
    AnthropicWire,
    Completion,
    OpenAIWire,
    Prompt,
    Usage,
    Wire,
)
lazy from jittest.services.litellm_wire import LiteLLMWire

__all__ = ["Allowance", "Answer", "Chat", "Prompt", "connect", "open_chat"]


_TEMPLATE_TOKENS = 100  # for each message: more than any chat template wraps around it
_ROOM = 60_000
_OLLAMA_ROOM = 8_000  # it drops whatever is past its context, by default 4,096 tokens, in silence


@dataclass(frozen=True)
class Allowance:
    """The money and time that all of a command's models share."""

    budget: Budget
    deadline: Deadline

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(Budget(settings.budget_usd), Deadline.after(settings.model_time_budget))


@dataclass(frozen=True)
class Answer[Value]:
    value: Value  # what `read` made of the text
    text: str
    model: str  # as the service resolved it
    usage: Usage | None = None
    cached: bool = False


@dataclass
class Chat:
    """Safe to use from many threads."""

    model: str
    wire: Wire
    address: str | None
    price: Price | None
    allowance: Allowance
    key: str | None = field(repr=False)
    room: int = _ROOM  # the characters that one prompt should keep within
    use_cache: bool = True
    _asking: dict[str, threading.Lock] = field(default_factory=dict)
    _shut_out: ServiceError | None = None

    def ask[Value](self, prompt: Prompt, read: Callable[[str], Value]) -> Answer[Value]:
        """Raises ServiceError. `read` rejects a reply with ValueError, and it is then not kept."""
        prompt = _masked(prompt)
        if not self.use_cache:
            return self._call(prompt, read)
        key = cache.content_key(self.address, self.model, astuple(prompt))
        with self._asking.setdefault(key, threading.Lock()):  # so that twins are paid for once
            if stored := cache.recall(key):
                with suppress(ValueError, KeyError):
                    text = str(stored["text"])
                    return Answer(read(text), text, stored["model"], cached=True)
            answer = self._call(prompt, read)
            cache.remember(key, {"text": answer.text, "model": answer.model})
            return answer

    def ask_all[Value](
        self, prompts: Iterable[Prompt], read: Callable[[str], Value]
    ) -> list[Answer[Value] | ServiceError]:
        """Concurrently, with the outcomes in order."""

        def outcome(prompt: Prompt) -> Answer[Value] | ServiceError:
            try:
                return self.ask(prompt, read)
            except ServiceError as error:
                return error

        return in_parallel(outcome, prompts)

    def most_usd(self, prompt: Prompt) -> float | None:
        """An upper bound, since no token is shorter than a byte. None if there is no price."""
        return self._most_usd(_masked(prompt))

    def _most_usd(self, prompt: Prompt) -> float | None:
        messages = [prompt.system, *prompt.earlier, prompt.user]
        tokens = sum(len(text.encode()) + _TEMPLATE_TOKENS for text in messages)
        return self._cost(Usage(tokens, prompt.max_tokens, cache_write_tokens=tokens))

    def _cost(self, usage: Usage | None) -> float | None:
        if self.price is None or usage is None:
            return None
        surcharge = usage.cache_write_tokens * (CACHE_WRITE_FACTOR - 1)
        return self.price.of(usage.input_tokens + surcharge, usage.output_tokens)

    def _call[Value](self, prompt: Prompt, read: Callable[[str], Value]) -> Answer[Value]:
        completion = retrying(lambda: self._attempt(prompt), self.allowance.deadline)
        if completion.failure:
            raise self.wire.service.error(completion.failure)
        text, model = map(self._without_key, (completion.text, completion.model or self.model))
        with suppress(ValueError):
            return Answer(read(text), text, model, completion.usage)
        raise self.wire.service.error(Failure.UNREADABLE)

    def _attempt(self, prompt: Prompt) -> Completion:
        if self._shut_out:
            raise self._shut_out
        if not self.allowance.deadline.remaining:
            raise self.wire.service.error(Failure.TIMEOUT)
        name = self.wire.service.name
        with self.allowance.budget.reserve(name, self._most_usd(prompt)) as charge:
            try:
                completion = self.wire.complete(prompt, self.allowance.deadline)
            except ServiceError as error:
                charge.usd = 0.0 if _was_free(error) else None
                if error.failure is Failure.QUOTA or error.status == 401:
                    self._shut_out = error  # every further call would end the same way
                raise
            billed = completion.billed_usd
            charge.usd = self._cost(completion.usage) if billed is None else billed
            return completion

    def _without_key(self, text: str) -> str:
        key = self.key or ""
        return text.replace(key, MASK) if len(key) >= SHORTEST_SECRET else text


def open_chat(settings: Settings, dry_run: bool = False) -> Chat | None:
    """The configured model, or None if there is none. Its deadline starts now."""
    if not settings.model:
        return None
    return connect(settings.model, Access.of(settings), settings, dry_run=dry_run)


def connect(
    model: str,
    access: Access,
    settings: Settings,
    allowance: Allowance | None = None,
    *,
    provider: Provider | None = None,
    dry_run: bool = False,
) -> Chat:
    """Makes no request. For a dry run, the key may be missing."""
    allowance = allowance or Allowance.of(settings)
    stated = stated_price()
    if (variable("JITTEST_USE_LITELLM") or "0").lower() in ("1", "true", "yes", "on"):
        litellm = LiteLLMWire(model, access)
        price = stated or list_price(model) or litellm.price
        return Chat(model, litellm, access.base, price, allowance, access.key)
    endpoint = find_endpoint(model, access, provider)
    if endpoint.lacks_key and not dry_run:
        raise missing_key(endpoint, access)
    wire = AnthropicWire(endpoint) if endpoint.provider is ANTHROPIC else OpenAIWire(endpoint)
    price = stated or list_price(endpoint.model)
    room = _OLLAMA_ROOM if endpoint.is_ollama else _ROOM
    return Chat(endpoint.model, wire, endpoint.base, price, allowance, endpoint.key, room)


def _masked(prompt: Prompt) -> Prompt:
    # An undecodable byte of a diff arrives as a lone surrogate, which services reject.
    system, user, *earlier = (
        mask_secrets(text).encode(errors="replace").decode()
        for text in (prompt.system, prompt.user, *prompt.earlier)
    )
    return replace(prompt, system=system, user=user, earlier=tuple(earlier))


def _was_free(error: ServiceError) -> bool:
    """Whether the model surely never ran. After a gateway's timeout, it may have."""
    never_sent = error.failure in (Failure.UNREACHABLE, Failure.CERTIFICATE)
    turned_away = (error.status or 0) >= 300 and error.status not in (408, 504, 524)
    return never_sent or turned_away

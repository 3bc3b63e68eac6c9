"""Reads requests and writes replies. Tools run in threads, so a cancellation is still heard."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

from jittest.core.errors import suggest
from jittest.core.result import Json
from jittest.hosts.mcp import protocol
from jittest.hosts.mcp.call import Call, ServedTool
from jittest.hosts.mcp.protocol import Code, Id, ProtocolError, Request
from jittest.services.threads import in_background, in_parallel

MESSAGE_LIMIT = 16_000_000  # far above a tool's own limit, which gives the better message
_LAST_REPLIES_SECONDS = 2  # hosts close the input, wait about this long, then send a signal
_SHUTDOWN_SECONDS = 10  # a thread may be stuck writing to a host that no longer reads

Job = Callable[[], Json | None]  # works out the reply to one message, if it gets one


class Server:
    def __init__(self, tools: Iterable[ServedTool], output: int) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._output = output
        self._writing = threading.Lock()
        self._after_handshake = False
        self._calls: dict[Id, Call] = {}
        self._threads: list[Future[None]] = []

    def serve(self, stream: BinaryIO) -> None:
        """Returns at the end of input. However it ends, no call is left running."""
        try:
            for line in _lines(stream):
                self._receive(line)
            wait(self._threads, _LAST_REPLIES_SECONDS)
        finally:
            for call in self._calls.copy().values():
                call.cancel()
            wait(self._threads, _SHUTDOWN_SECONDS)

    def _receive(self, line: bytes) -> None:
        try:
            message = _parse(line)
        except ProtocolError as error:
            self._send(error.reply_to(None))
            return
        if isinstance(message, list) and message:  # version 2025-03-26 has batches
            jobs = [self._accept(each) for each in message]
            self._send_later(lambda: list(filter(None, in_parallel(lambda job: job(), jobs))))
        elif isinstance(message, dict) and message.get("method") == "tools/call":
            self._send_later(self._accept(message))
        else:
            self._send(self._accept(message)())

    def _accept(self, message: Any) -> Job:
        """Runs in the order of arrival, so that no cancellation overtakes its call."""
        if isinstance(message, dict) and "method" in message and "id" not in message:
            self._notice(message)
            return lambda: None
        try:
            request = protocol.read_request(message, self._after_handshake)
            self._after_handshake |= request.method == "initialize"
            return self._job(request)
        except ProtocolError as error:
            return partial(error.reply_to, message)

    def _notice(self, notification: Json) -> None:
        params = notification.get("params")
        if notification["method"] == "notifications/cancelled" and isinstance(params, dict):
            request_id = params.get("requestId")
            if protocol.is_id(request_id) and (call := self._calls.get(request_id)):
                call.cancel()

    def _job(self, request: Request) -> Job:
        if request.method == "tools/call":
            return self._register(request)
        if request.method == "tools/list":
            return partial(request.reply, {"tools": [t.listing() for t in self._tools.values()]})
        return partial(request.reply, protocol.introduction(request))

    def _register(self, request: Request) -> Job:
        name = str(request.params.get("name"))
        arguments = protocol.object_at(request.params, "arguments")
        if name not in self._tools:
            hint = suggest(name[:100], self._tools)
            raise ProtocolError(Code.INVALID_PARAMS, f"No tool {name[:100]!r}.{hint}")
        if request.id in self._calls:
            raise ProtocolError(Code.INVALID_REQUEST, "A call with this id is still running.")
        call = Call(lambda step, text: self._send(request.progress(step, text)))
        self._calls[request.id] = call

        def job() -> Json | None:
            result = self._tools[name].result(arguments, call)
            del self._calls[request.id]
            return None if call.is_cancelled else request.reply(result)

        return job

    def _send_later(self, job: Callable[[], object]) -> None:
        running = [thread for thread in self._threads if not thread.done()]
        self._threads = [*running, in_background(lambda: self._send(job()))]

    def _send(self, message: object) -> None:
        if not message:
            return
        line = json.dumps(message, ensure_ascii=False, separators=(",", ":")) + "\n"
        # A host that has gone also closes the input, which is what ends the server.
        with self._writing, suppress(BrokenPipeError):
            rest = memoryview(line.encode(errors="replace"))
            while rest:
                rest = rest[os.write(self._output, rest) :]


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """Of a line past the limit, only the start is kept."""
    while line := stream.readline(MESSAGE_LIMIT + 1):
        if line.strip():
            yield line
        while line and not line.endswith(b"\n"):
            line = stream.readline(MESSAGE_LIMIT)


def _parse(line: bytes) -> Any:
    if len(line) > MESSAGE_LIMIT:
        too_long = f"The message is over the limit of {MESSAGE_LIMIT:,} bytes."
        raise ProtocolError(Code.INVALID_REQUEST, too_long)
    try:
        return json.loads(line)
    except ValueError, RecursionError:
        raise ProtocolError(Code.PARSE_ERROR, "Send one JSON message a line.") from None

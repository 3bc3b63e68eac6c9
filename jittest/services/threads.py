"""Waiting on several services at once.

The threads are daemons. A ThreadPoolExecutor's are joined at exit, so Ctrl-C would have to wait
for the slowest reply.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress


def in_background[Value](work: Callable[[], Value]) -> Future[Value]:
    future: Future[Value] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def in_parallel[Item, Value](
    work: Callable[[Item], Value], items: Iterable[Item], at_once: int = 32
) -> list[Value]:
    """The results in the order of `items`. An exception leaves the remaining items unstarted."""
    waiting = deque(enumerate(items))
    results: dict[int, Value] = {}

    def take_turns() -> None:
        try:
            while turn := _next_turn(waiting):
                results[turn[0]] = work(turn[1])
        finally:
            waiting.clear()

    try:
        for worker in [in_background(take_turns) for _ in range(min(at_once, len(waiting)))]:
            worker.result()
    finally:
        waiting.clear()
    return [results[position] for position in sorted(results)]


def _next_turn[Item](waiting: deque[Item]) -> Item | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None

"""Threads that work on chunks side by side, and meet the statistics in the order of the stream.

Kernels let go of the interpreter, so one chunk's kernels run beside another's Python.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import TypeAlias, TypeVar

Chunk = TypeVar("Chunk")
Outcome = TypeVar("Outcome")
# Entering one waits until every earlier chunk has left its own.
Turn: TypeAlias = AbstractContextManager[None]
AT_ONCE: Turn = nullcontext()


class _Place:
    """A chunk's turn."""

    def __init__(self, after: threading.Event) -> None:
        self._after, self.is_over = after, threading.Event()

    def __enter__(self) -> None:
        self._after.wait()

    def __exit__(self, *_error: object) -> None:
        self.is_over.set()


class Crew:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._lock, self._last = threading.Lock(), threading.Event()
        self._last.set()
        # By process, since a fork inherits a pool but none of its threads.
        self._pools: dict[int, ThreadPoolExecutor] = {}

    def __reduce__(self) -> tuple[type["Crew"], tuple[int]]:
        return Crew, (self.threads,)

    def run(self, work: Callable[[Chunk, Turn], Outcome], chunks: list[Chunk]) -> list[Outcome]:
        if len(chunks) == 1 and self._last.is_set():
            return [work(chunks[0], AT_ONCE)]
        return self.start(work, chunks)()

    def start(self, work: Callable[[Chunk, Turn], Outcome], chunks: Iterable[Chunk]) -> Callable[[], list[Outcome]]:
        """Returns a function that waits for the outcomes. A crew of one has done the work by then, on this thread."""
        if self.threads == 1:
            return [work(chunk, AT_ONCE) for chunk in chunks].copy
        futures = []
        with self._lock:
            if os.getpid() not in self._pools:
                self._pools[os.getpid()] = ThreadPoolExecutor(self.threads, "keyx")
            for chunk in chunks:
                place = _Place(self._last)
                futures.append(self._pools[os.getpid()].submit(_work_in_turn, work, chunk, place))
                self._last = place.is_over
        return lambda: [future.result() for future in futures]


def _work_in_turn(work: Callable[[Chunk, Turn], Outcome], chunk: Chunk, place: _Place) -> Outcome:
    try:
        return work(chunk, place)
    finally:
        # Work that failed, or needed no turn, must still let the next have theirs.
        with place:
            pass

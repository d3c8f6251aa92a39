"""Threads that share a number of cores. Decoding, FFTs and networks all run without the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Semaphore
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
MAX_WINDOWS_AHEAD = 16  # the one thread that computes a recording's features can feed no more


class Cores:
    """A thread holds a core unless it waits for a result. The calling thread starts with one."""

    def __init__(self, count: int | None = None) -> None:
        """Without a `count`, it takes all the cores that this process may use."""
        self.count = count or _available()
        self._free = Semaphore(self.count - 1)
        # With one pool, recordings that wait for their windows could take every thread.
        self._recordings, self._windows = (ThreadPoolExecutor(self.count) for _ in range(2))

    def map_recordings(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        return self._map(function, items, self._recordings, 256 * self.count)

    def map_windows(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        return self._map(function, items, self._windows, min(2 * self.count, MAX_WINDOWS_AHEAD))

    def _map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        pool: ThreadPoolExecutor,
        ahead: int,
    ) -> Iterator[Result]:
        """Work as `map` does, and read at most `ahead` items before their results are taken."""
        if self.count == 1:
            yield from map(function, items)
            return

        def on_a_core(item: Item) -> Result:
            with self._free:
                return function(item)

        waiting: deque[Future[Result]] = deque()
        try:
            for item in items:
                waiting.append(pool.submit(on_a_core, item))
                if len(waiting) > ahead:
                    yield self._result(waiting.popleft())
            while waiting:
                yield self._result(waiting.popleft())
        finally:
            for future in waiting:
                future.cancel()

    def _result(self, future: Future[Result]) -> Result:
        if not future.done():
            self._free.release()
            future.exception()  # waits; after Ctrl-C the core stays free, for the others to end
            self._free.acquire()
        return future.result()


def _available() -> int:
    if hasattr(os, "sched_getaffinity"):  # a cluster job's share of its node
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1

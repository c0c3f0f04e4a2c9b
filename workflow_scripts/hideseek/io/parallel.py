"""Spreads pictures over a fixed number of jobs, and follows them all at once."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import TypeVar

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 8  # Each holds a decoded picture and a model's activations.
SECONDS_BETWEEN_REPORTS = 20


def threads_per_shard(cores: int, shards: int) -> int:
    """Returns the fewest threads with which the shards run in full waves, so that no core waits."""
    choices = range(1, min(cores, MAX_THREADS) + 1)
    return next((threads for threads in choices if shards % (cores // threads) == 0), choices[-1])


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Yields the results in order. With one thread, nothing is done ahead of the caller."""
    with ThreadPoolExecutor(threads) as pool:
        yield from (pool.map if threads > 1 else map)(work, items)


class Progress:
    """Reports on the whole run. `count_done` looks at the cache, so it sees the other jobs too."""

    def __init__(self, total: int, count_done: Callable[[], int]) -> None:
        self._total = total
        self._count_done = count_done
        self._done_at_start = count_done()
        self._started = time.monotonic()
        self._next_report = self._started + SECONDS_BETWEEN_REPORTS / 4

    def report(self) -> None:
        now = time.monotonic()
        if now < self._next_report:
            return
        self._next_report = now + SECONDS_BETWEEN_REPORTS
        done = self._count_done()
        if done > self._done_at_start:
            pace = (now - self._started) / (done - self._done_at_start)
            left = timedelta(seconds=round(pace * (self._total - done)))
            log.info("%d of %d pictures done, about %s left", done, self._total, left)

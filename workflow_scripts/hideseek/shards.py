"""Spreading pictures over a fixed number of jobs, and following them all at once."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta

log = logging.getLogger(__name__)

MOST_THREADS = 8  # One picture's inference gains little from more.
SECONDS_BETWEEN_REPORTS = 20


def threads_per_shard(cores: int, shards: int) -> int:
    """The fewest threads with which the shards run in full waves, so that no core waits."""
    choices = range(1, min(cores, MOST_THREADS) + 1)
    return next((threads for threads in choices if shards % (cores // threads) == 0), choices[-1])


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

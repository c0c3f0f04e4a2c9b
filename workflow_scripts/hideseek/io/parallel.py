"""Spreads pictures over a fixed number of jobs, and over each job's threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 8  # Each holds a decoded picture and a model's activations.


def threads_per_shard(cores: int, shards: int) -> int:
    """Returns the fewest threads per shard for which no core is idle in the last wave of jobs."""
    choices = range(1, min(cores, MAX_THREADS) + 1)
    return next((threads for threads in choices if shards % (cores // threads) == 0), choices[-1])


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Yields the results in order. With one thread, each is computed only when it is needed."""
    with ThreadPoolExecutor(threads) as pool:
        yield from (pool.map if threads > 1 else map)(work, items)

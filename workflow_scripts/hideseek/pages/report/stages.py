"""The time that each stage took."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hideseek.running.usage import Usage


class Stage(NamedTuple):
    name: str
    jobs: int
    seconds: float
    cpu_seconds: float
    peak_mb: float


def time_by_stage(usages: Sequence[Usage], jobs: Mapping[str, int]) -> list[Stage]:
    """In the order in which they started, and then their total.

    `jobs` has the most jobs that each stage can have: logs outlive a change of recipe or shards.
    """
    stages: dict[str, list[Usage]] = {}
    for usage in sorted(usages, key=lambda usage: usage.started):
        if usage.stage in jobs:
            stages[usage.stage] = [*stages.get(usage.stage, []), usage][-jobs[usage.stage] :]
    in_order = sorted(stages.items(), key=lambda stage: stage[1][0].started)
    everything = [usage for own in stages.values() for usage in own]
    return [_stage(name, own) for name, own in [*in_order, ("all", everything)] if own]


def _stage(name: str, usages: Sequence[Usage]) -> Stage:
    seconds = counted_until = 0.0
    for usage in sorted(usages, key=lambda usage: usage.started):
        end = max(counted_until, usage.started + usage.seconds)
        seconds += end - max(counted_until, usage.started)
        counted_until = end
    cpu_seconds = sum(usage.cpu_seconds for usage in usages)
    return Stage(name, len(usages), seconds, cpu_seconds, max(usage.peak_mb for usage in usages))

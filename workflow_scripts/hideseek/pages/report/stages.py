"""Adds up each stage's time, from the usage files that jobs write beside their logs."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd


class Usage(NamedTuple):
    """The time and memory of a job's latest successful run."""

    stage: str  # The file's name, without a shard's number.
    started: float  # Seconds since 1970.
    seconds: float
    cpu_seconds: float
    peak_mb: float


class StageTotal(NamedTuple):
    name: str
    jobs: int
    seconds: float
    cpu_seconds: float
    peak_mb: float


def read_usages(files: Iterable[Path | str]) -> list[Usage]:
    """Skips files that are missing, and those of version 0.4, which have no start time."""
    usages = []
    for file in filter(Path.exists, map(Path, files)):
        job = pd.read_table(file).iloc[0]
        if "start" in job:
            stage = file.stem.rstrip("0123456789").rstrip("_")
            usages.append(Usage(stage, *job[["start", "s", "cpu_time", "max_rss"]]))
    return usages


def time_by_stage(files: Mapping[str, Iterable[Path | str]]) -> list[StageTotal]:
    """Takes usage files by stage. Returns the stages in the order that they began, and a total."""
    stages = {name: usages for name, own in files.items() if (usages := read_usages(own))}
    in_order = sorted(stages.items(), key=lambda stage: min(job.started for job in stage[1]))
    everything = [usage for own in stages.values() for usage in own]
    return [_stage(name, own) for name, own in [*in_order, ("All stages", everything)] if own]


def _stage(name: str, usages: Sequence[Usage]) -> StageTotal:
    """Sums the jobs' usage. Wall time during which several jobs ran counts once."""
    seconds = counted_until = 0.0
    for usage in sorted(usages, key=lambda usage: usage.started):
        end = max(counted_until, usage.started + usage.seconds)
        seconds += end - max(counted_until, usage.started)
        counted_until = end
    cpu_seconds = sum(usage.cpu_seconds for usage in usages)
    return StageTotal(
        name, len(usages), seconds, cpu_seconds, max(usage.peak_mb for usage in usages)
    )

"""Works out each stage's time from the files that Snakemake's `benchmark:` writes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd


class Usage(NamedTuple):
    """Holds what one job took. Snakemake samples CPU time and memory, and misses the end."""

    stage: str  # The file's name, without a shard's number.
    started: float  # Seconds since 1970.
    seconds: float
    cpu_seconds: float
    peak_mb: float


class Stage(NamedTuple):
    name: str
    jobs: int
    seconds: float
    cpu_seconds: float
    peak_mb: float


def read_usages(*log_folders: Path | str) -> list[Usage]:
    """Returns each job's latest successful run, from the last folder that has the job."""
    files = {file.name: file for folder in log_folders for file in Path(folder).glob("*.tsv")}
    # A kill can leave an empty file.
    return [_usage(file) for _, file in sorted(files.items()) if file.stat().st_size]


def time_by_stage(usages: Sequence[Usage], jobs: Mapping[str, int]) -> list[Stage]:
    """Returns the stages in the order in which they started, and then their total.

    `jobs` has the most jobs that each stage can have: logs outlive a change of recipe or shards.
    """
    stages: dict[str, list[Usage]] = {}
    for usage in sorted(usages, key=lambda usage: usage.started):
        if usage.stage in jobs:
            stages[usage.stage] = [*stages.get(usage.stage, []), usage][-jobs[usage.stage] :]
    in_order = sorted(stages.items(), key=lambda stage: stage[1][0].started)
    everything = [usage for own in stages.values() for usage in own]
    return [_stage(name, own) for name, own in [*in_order, ("all", everything)] if own]


def _usage(file: Path) -> Usage:
    job = pd.read_table(file).fillna(0).iloc[0]
    stage = file.stem.rstrip("0123456789").rstrip("_")
    return Usage(stage, file.stat().st_mtime - job["s"], job["s"], job["cpu_time"], job["max_rss"])


def _stage(name: str, usages: Sequence[Usage]) -> Stage:
    seconds = counted_until = 0.0
    for usage in sorted(usages, key=lambda usage: usage.started):
        end = max(counted_until, usage.started + usage.seconds)
        seconds += end - max(counted_until, usage.started)
        counted_until = end
    cpu_seconds = sum(usage.cpu_seconds for usage in usages)
    return Stage(name, len(usages), seconds, cpu_seconds, max(usage.peak_mb for usage in usages))

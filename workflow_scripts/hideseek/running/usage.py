"""What each job took, kept beside its log."""

import resource
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from hideseek.io.files import read_json, write_json

SUFFIX = ".usage"


class Usage(NamedTuple):
    stage: str  # The log's name, without a shard's number.
    started: float  # Seconds since 1970.
    seconds: float
    cpu_seconds: float
    peak_mb: float


def record_usage(log_file: str) -> None:
    """Of this process from its start, imports included. The CPU time includes its workers'."""
    log, process = Path(log_file), psutil.Process()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    usage = Usage(
        stage=log.stem.rstrip("0123456789").rstrip("_"),
        started=process.create_time(),
        seconds=time.time() - process.create_time(),
        cpu_seconds=sum(sum(one.cpu_times()[:4]) for one in [process, *process.children()]),
        peak_mb=peak / 2 ** (20 if sys.platform == "darwin" else 10),
    )
    write_json(usage._asdict(), log.with_suffix(SUFFIX))


def read_usages(*log_folders: Path | str) -> list[Usage]:
    """Each job's latest successful run, from the last folder that has the job."""
    files = {file.name: file for one in log_folders for file in Path(one).glob(f"*{SUFFIX}")}
    return [Usage(**read_json(files[name])) for name in sorted(files)]

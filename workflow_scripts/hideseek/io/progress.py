"""Writes a job's progress to its log, from which the console reads it, on a cluster too."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

log = logging.getLogger(__name__)

Item = TypeVar("Item")


def with_progress(results: Iterable[Item], total: int) -> Iterator[Item]:
    """Yields the results, and logs their count after each."""
    for done, result in enumerate(results, start=1):
        log.debug("Done: %d of %d", done, total)
        yield result


def share_done(log_file: Path) -> float:
    """Returns a job's progress from 0 to 1."""
    try:
        counts = re.findall(rb"^Done: (\d+) of (\d+)\n", log_file.read_bytes(), re.MULTILINE)
    except OSError:  # The job has not begun.
        return 0
    return int(counts[-1][0]) / int(counts[-1][1]) if counts else 0

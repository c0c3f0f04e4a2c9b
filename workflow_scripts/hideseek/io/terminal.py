"""Prints messages and reports progress.

The terminal's last line may hold a progress bar, and a pipe may be closed. A job writes its
progress to its log, from which the console reads it, on a cluster too.
"""

import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

log = logging.getLogger(__name__)

Item = TypeVar("Item")


def is_terminal() -> bool:
    return sys.stderr.isatty() and os.getenv("TERM") != "dumb"


def line_width() -> int:
    """Returns the width without the last column, since filling that would start a new line."""
    return (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1


def wipe() -> str:
    """Returns spaces that erase the current line. Notebooks do not support the escape code."""
    return f"\r{' ' * line_width()}\r" if is_terminal() else ""


def say(text: str) -> None:
    """Prints a line to standard error. A full disk or a closed pipe must not stop a run."""
    with suppress(OSError):
        print(f"{wipe()}{text}", file=sys.stderr, flush=True)


def release_closed_pipes() -> None:
    """Discards output that cannot be written, or Python would exit with an error and status 120."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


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

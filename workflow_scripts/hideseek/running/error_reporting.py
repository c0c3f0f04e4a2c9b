"""Turns a user's error or a system error into one message at the end of the output."""

import atexit
import errno
import logging
import os
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hideseek.errors import UserError
from hideseek.io.terminal import release_closed_pipes, say

# On a full disk, every line that is logged would print a traceback.
logging.raiseExceptions = False

SUFFIX = ".error"
DISK_FULL = (
    "The disk is full. Free some space and run again: finished work is kept. A run writes to the "
    "working folder, to the folders set as results and cache, and to your user cache folder."
)


def _any_of(*codes: int) -> str:
    return "|".join(re.escape(os.strerror(code)) for code in codes)


# Keyed by a pattern for the error's text, since Snakemake and the libraries wrap errors.
REMEDIES = {
    _any_of(errno.ENOSPC, errno.EDQUOT): DISK_FULL,
    rf"\] ({_any_of(errno.EACCES, errno.EROFS, errno.ENOTDIR)}): (.+)": (
        r"Cannot use \2 (\1). Correct that, or choose another place: -d FOLDER for the whole run, "
        "or --config results=FOLDER cache=FOLDER."
    ),
    r"MemoryError|died with <Signals\.SIGKILL|exit status 137": (
        "A job ran out of memory or was killed. Run again, with a lower -j if memory is short: "
        "finished work is kept."
    ),
    "LockException": (
        "Another run has locked these files. If it is alive, wait for it. A killed run's lock is "
        "removed once no other run is alive in this folder."
    ),
}

final_errors: list[str] = []  # Printed when the process exits, so that they end the output.


def explain(error_text: str) -> str | None:
    """Returns the remedy for an error that has a cause outside the program, or None."""
    for pattern, remedy in REMEDIES.items():
        if found := re.search(pattern, error_text):
            return found.expand(remedy)
    return None


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Ends Snakemake's main process at any error, with one message if the cause is known."""
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {explain(str(error)) or error}")
    except Exception:
        sys.exit(traceback.format_exc())


def explain_at_exit(record: logging.LogRecord) -> bool:
    """A log filter that replaces a known error and its traceback by the remedy."""
    if getattr(record, "exception", None) == "BrokenPipeError":  # As after `hideseek -n | head`.
        return False
    message = explain(record.getMessage()) if record.levelno >= logging.ERROR else None
    if message:
        final_errors.append(message)
    return message is None


@atexit.register
def _print_final_errors() -> None:
    for message in dict.fromkeys(final_errors):
        say(f"\nError: {message}")
    release_closed_pipes()


def leave_error(message: str, log_file: str) -> None:
    """Writes a message beside the log for the main process, which may be on another machine."""
    try:
        Path(log_file).with_suffix(SUFFIX).write_text(message, "utf-8", "backslashreplace")
    except OSError:
        say(message)


def take_errors(log_files: Iterable[str]) -> list[str]:
    """Returns and deletes the messages of `leave_error`."""
    messages = []
    for file in filter(Path.exists, sorted(Path(log).with_suffix(SUFFIX) for log in log_files)):
        # On a full disk the file is created, but stays empty.
        messages.append(file.read_text("utf-8", "replace") or DISK_FULL)
        file.unlink()
    return messages

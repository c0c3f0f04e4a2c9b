"""What every job shares: its log, and how a user's mistake reaches the end of the output."""

import atexit
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hideseek.errors import UserError
from hideseek.usage import record_usage

MISTAKE_ENDING = ".mistake"


@contextmanager
def job(log_file: str) -> Iterator[logging.Logger]:
    """Sends the library's messages to the log, and all but the details to the terminal too."""
    log = logging.getLogger("hideseek")
    log.setLevel(logging.DEBUG)
    log.propagate = False
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    log.addHandler(terminal)
    log.addHandler(logging.FileHandler(log_file, mode="w", encoding="utf-8"))
    try:
        yield log
        record_usage(log_file)
    except UserError as mistake:
        log.debug("%s", mistake)
        Path(log_file).with_suffix(MISTAKE_ENDING).write_text(str(mistake), encoding="utf-8")
        sys.exit(1)
    except Exception:
        log.exception("The job failed unexpectedly.")
        sys.exit(1)


@contextmanager
def reading_settings() -> Iterator[None]:
    """For the Snakefile, where a mistake would otherwise show as a traceback."""
    try:
        yield
    except UserError as mistake:
        sys.exit(f"Error: {mistake}")


def show_mistakes_at_exit(log_folder: str) -> None:
    """Repeats what failed jobs had to say, after Snakemake's own last words."""
    messages = set()
    for file in sorted(Path(log_folder).rglob(f"*{MISTAKE_ENDING}")):
        messages.add(file.read_text(encoding="utf-8"))
        file.unlink()
    for message in sorted(messages):
        atexit.register(print, f"\nError: {message}", file=sys.stderr)

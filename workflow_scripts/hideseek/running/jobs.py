"""What every job shares: its log, and how it fails."""

import logging
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hideseek.errors import UserError
from hideseek.running.error_reporting import SUFFIX, explain, leave_mistake
from hideseek.running.usage import record_usage


@contextmanager
def job(log_file: str) -> Iterator[logging.Logger]:
    """Sends the library's messages to the log, and all but the details to the terminal too."""
    log = logging.getLogger("hideseek")
    log.setLevel(logging.DEBUG)
    log.propagate = False
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    log.addHandler(terminal)
    try:
        log.addHandler(logging.FileHandler(log_file, "w", "utf-8", errors="backslashreplace"))
        Path(log_file).with_suffix(SUFFIX).unlink(missing_ok=True)  # An earlier attempt's.
        yield log
        record_usage(log_file)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except UserError as mistake:
        log.debug("%s", mistake)
        leave_mistake(str(mistake), log_file)
        sys.exit(1)
    except Exception as error:
        message = explain("".join(traceback.format_exception_only(error)))
        log.log(logging.DEBUG if message else logging.ERROR, "The job failed.", exc_info=True)
        leave_mistake(
            message or f"A job failed unexpectedly. {log_file} has the details.", log_file
        )
        sys.exit(1)


@contextmanager
def reading_settings() -> Iterator[None]:
    """For the Snakefile, where a mistake would otherwise show as a traceback."""
    try:
        yield
    except UserError as mistake:
        sys.exit(f"Error: {mistake}")

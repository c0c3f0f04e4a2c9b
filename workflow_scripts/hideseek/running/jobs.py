"""Gives every job its log, its record, and its way to fail."""

import gc
import logging
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hideseek.errors import UserError
from hideseek.io.terminal import wipe
from hideseek.running.error_reporting import SUFFIX, explain, leave_error
from hideseek.running.records import Record


@contextmanager
def job(snakemake: Any) -> Iterator[logging.Logger]:
    """Runs an entry script's work, and records what its outputs were made from.

    The library's messages go to the log, and all but the details to the terminal too.
    """
    gc.freeze()  # Collecting the imported modules would add a tenth to a short job's time.
    log_file = snakemake.log[0]
    log = logging.getLogger("hideseek")
    log.setLevel(logging.DEBUG)
    log.propagate = False
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    terminal.setFormatter(logging.Formatter(wipe() + "%(message)s"))
    log.addHandler(terminal)
    try:
        log.addHandler(logging.FileHandler(log_file, "w", "utf-8", errors="backslashreplace"))
        Path(log_file).with_suffix(SUFFIX).unlink(missing_ok=True)  # An earlier attempt's.
        with _recorded(snakemake):
            yield log
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except UserError as error:
        log.debug("%s", error)
        leave_error(str(error), log_file)
        sys.exit(1)
    except Exception as error:
        message = explain("".join(traceback.format_exception_only(error)))
        log.log(logging.DEBUG if message else logging.ERROR, "The job failed.", exc_info=True)
        leave_error(message or f"A job failed unexpectedly. {log_file} has the details.", log_file)
        sys.exit(1)


@contextmanager
def _recorded(snakemake: Any) -> Iterator[None]:
    path = snakemake.input.get("record")
    if path is None:  # Another workflow has replaced this rule's inputs.
        yield
        return
    record = Record.at(path)
    record.begin()
    inputs = record.checksums(file for file in snakemake.input if file != path)
    yield
    record.complete(inputs, snakemake.output)


@contextmanager
def reading_settings() -> Iterator[None]:
    """Ends the Snakefile with one message at a mistake, which would otherwise be a traceback."""
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")

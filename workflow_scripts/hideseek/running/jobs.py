"""Wraps each entry script: sets up its log, reports its errors, and writes its record."""

import gc
import logging
import resource
import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import psutil

from hideseek.errors import UserError
from hideseek.io.files import replacing
from hideseek.io.terminal import wipe
from hideseek.running.error_reporting import SUFFIX, explain, leave_error
from hideseek.running.records import Record, job_fingerprint

MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024  # Bytes.

# Hides the traceback of a Ctrl-C, also during the imports that follow this one.
_show = sys.excepthook
sys.excepthook = lambda kind, *rest: None if kind is KeyboardInterrupt else _show(kind, *rest)


@contextmanager
def job(snakemake: Any) -> Iterator[logging.Logger]:
    """Runs an entry script's work, and records what its outputs were made from.

    The library's messages go to the log, and from level INFO up to the terminal too.
    """
    gc.freeze()  # Collecting the imported modules would add a tenth to a short job's time.
    log_file = snakemake.log[0]
    # Snakemake writes a copy of the script just before it starts Python, so imports count too.
    start = Path(sys.argv[0]).stat().st_mtime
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
            _write_usage(usage_file(log_file), start)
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
    if snakemake.input.get("rerun") is None:  # Another workflow has replaced this rule's inputs.
        yield
        return
    logs = next(folder for folder in Path(snakemake.log[0]).parents if folder.name == "logs")
    record = Record.of_job(logs.parent, snakemake.output[0])
    script = Path(str(sys.modules["__main__"].__file__))
    fingerprint = job_fingerprint(script, dict(snakemake.params.items()))
    inputs = record.summarise(snakemake.input)
    yield
    record.complete(fingerprint, inputs, list(snakemake.output))


def usage_file(log_file: str) -> Path:
    return Path(log_file).with_suffix(".tsv")


def _write_usage(path: Path, start: float) -> None:
    """Writes the job's times and peak memory, under the column names of Snakemake's benchmarks.

    Snakemake's own are sampled up to 30 seconds apart, and are all zero on macOS.
    """
    own, ended = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    cpu_seconds = own.ru_utime + own.ru_stime + ended.ru_utime + ended.ru_stime
    peak_bytes = max(own.ru_maxrss, ended.ru_maxrss) * MAXRSS_UNIT
    for worker in psutil.Process().children(recursive=True):  # joblib keeps its workers alive.
        with suppress(psutil.Error):
            cpu_seconds += sum(worker.cpu_times()[:2])
            peak_bytes += worker.memory_info().rss
    seconds = max(0, time.time() - start)
    columns = {
        "s": f"{seconds:.3f}",
        "h:m:s": str(timedelta(seconds=int(seconds))),
        "max_rss": f"{peak_bytes / 2**20:.2f}",
        "cpu_time": f"{cpu_seconds:.2f}",
        "start": f"{start:.3f}",
    }
    with replacing(path) as draft:
        draft.write_text("\t".join(columns) + "\n" + "\t".join(columns.values()) + "\n")

"""Turns Snakemake's log into a progress line for each rule, a forecast and a list of results."""

import logging
import select
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import snakemake
from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake_interface_logger_plugins.common import LogEvent

from hideseek.console.summary import Summary
from hideseek.io.terminal import is_terminal, line_width, share_done, wipe
from hideseek.running.error_reporting import final_errors

REDRAW_SECONDS = 0.5
SECONDS_BETWEEN_LINES = 20  # Off a terminal.
MIN_SECONDS = 5  # A shorter stage leaves no line.
MIN_SHARE_FOR_ESTIMATE = 0.03
# Routine messages come from these folders, and are hidden. Those of executors and conda are shown.
ROUTINE_FOLDERS = {Path(snakemake.__file__).parent / name for name in ("", "io", "scheduling")}

# Keyed by a rule's name, or by the part after its first word. Other rules show their names.
TITLES = {
    "download": "Downloading",
    "download_tables": "Downloading",
    "download_pictures": "Downloading",
    "model": "Preparing the models",
    "tables": "Reading the tables",
    "index": "Checking the data",
    "scenes": "Listing the scenes",
    "spyc_features": "Finding the table's geometry",
    "spyc_fit": "Learning the table",
    "spyc_predict": "Naming the agents",
    "hold_out": "Cross-validating",
    "compare": "Comparing models",
    "teach": "Teaching the scout",
    "scan": "Scanning the scenes",
    "calibrate": "Calibrating the scores",
    "search": "Searching the pictures",
    "teach_again": "Learning from the search",
    "search_again": "Searching again",
    "choose": "Choosing the answers",
    "gather": "Gathering the candidates",
    "previews": "Drawing the previews",
    "correct": "Applying the verdicts",
    "review_page": "Writing the page",
    "report": "Writing the report",
    "score": "Scoring",
    "score_identity": "Scoring",
    "score_models": "Scoring",
    "creatures_features": "Describing the images",
    "creatures_fit": "Learning the shapes",
    "creatures_predict": "Naming the shapes",
    "submit": "Writing the answers",
    "sheet": "Drawing examples",
    "spyc_data": "Drawing scenes",
    "creatures_data": "Drawing creatures",
    "locate": "Drawing the sightings",
}


@dataclass
class Stage:
    """The progress of all jobs of one rule."""

    rule: str
    jobs: int
    finished: int = 0
    running: dict[int, list[Path]] = field(default_factory=dict)  # Each running job's logs, by id.
    started: float = field(default_factory=time.monotonic)

    @property
    def shows_its_own_progress(self) -> bool:
        return "download" in self.rule or self.rule.endswith("_model") or self.rule == "demo"

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def line(self, width: int | None = None) -> str:
        """Returns the progress as text, with a bar if the terminal's `width` is given."""
        begun = sum(share_done(logs[0]) for logs in self.running.values() if logs)
        share = min(1, (self.finished + begun) / self.jobs)
        title, timing = title_of(self.rule), clock(self.seconds)
        if self.finished >= self.jobs:
            timing = f"done in {timing}"
        elif MIN_SHARE_FOR_ESTIMATE <= share < 1:
            timing += f", about {clock(self.seconds * (1 - share) / share)} left"
        if width is None:
            so_far = f"{share:.0%} after " if share else "running for "
            return f"{title}: {so_far if self.running else ''}{timing}"
        room = min(width - 60, 30)
        bar = f"|{'#' * int(share * room):{room}}|" if room > 4 else ""
        progress = f"{share:4.0%}{bar} " if share else ""
        return f"{title:<29}{progress}{timing}"[:width]


class Console:
    """Receives Snakemake's log records from the logger plugin, and prints to standard error."""

    summary: ClassVar[Summary | None] = None  # The Snakefile sets it after reading the settings.

    def __init__(self) -> None:
        self._home = Path.cwd()  # Snakemake has not yet moved to the working folder.
        self._started = self._last_line = time.monotonic()
        self._planned: dict[str, int] = {}
        self._stages: dict[str, Stage] = {}
        self._errors: list[str] = []
        self._remarks: list[str] | None = []  # Hidden messages. None once there is other output.
        self._has_succeeded = False
        self._lock, self._closed = threading.RLock(), threading.Event()
        # Snakemake has no event for Ctrl-C or SIGTERM, but Python writes each signal to a socket.
        self._signals, self._wakeup = socket.socketpair()
        self._wakeup.setblocking(False)
        with suppress(ValueError):  # Only the main thread gets signals.
            signal.set_wakeup_fd(self._wakeup.fileno())

    def handle(self, record: Any, text: str) -> None:
        """Takes one record of Snakemake's log, and the text that Snakemake would show for it."""
        event = getattr(record, "event", None)
        with self._lock:
            if event == LogEvent.WORKFLOW_STARTED:
                self._remarks = None
            elif event == LogEvent.RUN_INFO:
                self._planned = record.stats
                threading.Thread(target=self._keep_showing, daemon=True).start()
            elif event == LogEvent.JOB_INFO:
                self._start_job(record.rule_name, record.jobid, record.log)
            elif event == LogEvent.JOB_FINISHED:
                self._end_job(record.job_id, has_succeeded=True)
            elif event == LogEvent.PROGRESS:
                self._has_succeeded = record.done == record.total
            elif record.levelno >= logging.ERROR and self._planned:
                # Shown at the end, unless the job has left a message of its own.
                self._errors.append(text)
                if event == LogEvent.JOB_ERROR and not self._is_stopped:
                    self._end_job(record.jobid, has_succeeded=False)
            elif record.levelno >= logging.ERROR:
                self._say(text)
            elif event is None:
                self._handle_remark(record, text)

    def close(self) -> None:
        """Prints the run's last lines: that it was stopped, its errors, or its results."""
        with self._lock:
            self._closed.set()
            with suppress(ValueError):
                signal.set_wakeup_fd(-1)
            if self._is_stopped and not self._has_succeeded:
                self._say("Stopped. Finished work is kept: the same command resumes.")
            elif self._errors and not final_errors and not self._has_succeeded:
                self._say("\n".join(self._errors))
            elif self._has_succeeded and self.summary:
                if ending := self.summary.ending(self._home):
                    took = f"\nDone in {clock(time.monotonic() - self._started)}.\n"
                    self._say((took if self._planned else "") + ending)
            elif self._planned:
                self._write(wipe())
            elif self._remarks and self.summary:  # The only output of --unlock and the like.
                self._say(self._remarks[-1])

    @property
    def _is_stopped(self) -> bool:
        return bool(select.select([self._signals], [], [], 0)[0])

    def _handle_remark(self, record: Any, text: str) -> None:
        if record.msg == NOTHING_TO_BE_DONE_MSG:
            self._has_succeeded = True
            self._say(text)
        elif Path(record.pathname).parent not in ROUTINE_FOLDERS:
            self._say(text)
        elif self._remarks is not None:
            self._remarks.append(text)

    def _start_job(self, rule: str, job: int, logs: list[str]) -> None:
        if rule not in self._stages:
            if self.summary and (forecast := self.summary.forecast(rule, self._planned)):
                self._say(forecast)
            self._stages[rule] = Stage(rule, self._planned.get(rule, 1))
        self._stages[rule].running[job] = [Path(log) for log in logs]
        self._show()

    def _end_job(self, job: int, has_succeeded: bool) -> None:
        for stage in self._stages.values():
            if (logs := stage.running.pop(job, None)) is None:
                continue
            stage.finished += has_succeeded
            is_worth_a_line = stage.seconds >= MIN_SECONDS and not stage.shows_its_own_progress
            if not has_succeeded:
                where = "".join(f" Its log: {log}" for log in logs)
                self._say(f"{title_of(stage.rule)}: failed.{where}")
            elif stage.finished == stage.jobs and is_worth_a_line:
                self._say(stage.line(line_width() if is_terminal() else None))

    def _keep_showing(self) -> None:
        while not self._closed.wait(REDRAW_SECONDS):
            with self._lock:
                if not self._closed.is_set():
                    self._show()

    def _show(self) -> None:
        active = [stage for stage in self._stages.values() if stage.running]
        if not active or any(stage.shows_its_own_progress for stage in active):
            return
        if is_terminal():
            # Other processes can wipe only one line, so only the oldest stage is shown.
            self._write("\r" + active[0].line(line_width()).ljust(line_width()))
        elif time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._say("\n".join(stage.line() for stage in active))

    def _say(self, text: str) -> None:
        self._remarks = None
        self._last_line = time.monotonic()
        self._write(f"{wipe()}{text}\n")

    def _write(self, text: str) -> None:
        with suppress(OSError):  # A full disk or a closed pipe must not stop the run.
            print(text, end="", file=sys.stderr, flush=True)


def title_of(rule: str) -> str:
    return TITLES.get(rule) or TITLES.get(rule.partition("_")[2], rule)


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"

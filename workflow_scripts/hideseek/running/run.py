"""Decides which jobs are out of date, and prepares the results folder when a run starts."""

import os
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from hideseek.running.jobs import usage_file

from snakemake.io import strip_wildcard_constraints

from hideseek.config import Settings
from hideseek.io.downloads import is_unchanged
from hideseek.io.outputs import is_marked, keep_aside, make_output_folder
from hideseek.running.error_reporting import exit_on_error, take_errors
from hideseek.running.locks import CLUSTER, RunLock
from hideseek.running.records import (
    OUTDATED,
    WORK,
    Record,
    is_result,
    job_fingerprint,
    mark_outdated,
)
from hideseek.running.user_files import UserFiles


class Run:
    """One invocation of Snakemake. `workflow` is the Snakefile's object of that name."""

    def __init__(self, workflow: Any, settings: Settings) -> None:
        self._workflow = workflow
        self._results, self._cache = Path(settings.results), Path(settings.cache)
        self._downloads = Path(settings.downloads)
        self._download_outputs: set[str] = set()
        self._user_files = UserFiles(settings.user_files())
        self._user_files.check_folder(self._results, "results")
        self._user_files.check_folder(self._cache, "cache")

    def if_stale(
        self, downloads_to: str | None = None, is_usable: Callable[[Path], bool] = lambda _: True
    ) -> Callable[[Any], list[str]]:
        """Returns an input function that forces the job to run if its record is out of date.

        The function adds no input. A missing marker file would not force the job, since Snakemake
        creates missing inputs only for jobs that must run anyway. `downloads_to` is a folder that
        the job fills besides its outputs. `is_usable` is a further test of the first output.
        """

        def force_if_stale(wildcards: Any) -> list[str]:
            if not self._workflow.is_main_process:  # A cluster's job reads the Snakefile again.
                return []
            # Snakemake would ignore an exception here, and take existing outputs as up to date.
            with exit_on_error():
                rule = next(rule for rule in self._rules() if rule.input.rerun is force_if_stale)
                outputs = _files(rule.output, wildcards)
                self._check_places(outputs, _files(rule.log, wildcards), downloads_to)
                if self._runs_jobs:
                    self._lock.join()  # Snakemake looks for locks before it calls any handler.
                if not (
                    self._is_current(rule, wildcards, outputs)
                    and is_usable(Path(outputs[0]))
                    and (not downloads_to or is_unchanged(downloads_to, outputs[0]))
                ):
                    self._workflow.dag.forcefiles.update(outputs)  # As --forcerun does.
            return []

        return force_if_stale

    def _check_places(self, outputs: list[str], logs: list[str], downloads_to: str | None) -> None:
        if downloads_to:
            self._user_files.check_download(Path(downloads_to), self._downloads)
            self._download_outputs.update(outputs)
        for file in (*outputs, *logs, *(f"{output}{OUTDATED}" for output in outputs)):
            self._user_files.check_output(Path(file), self._results)

    def _is_current(self, rule: Any, wildcards: Any, outputs: list[str]) -> bool:
        inputs = _files((item for item in rule.input if item is not rule.input.rerun), wildcards)
        params = {
            name: value(wildcards) if callable(value) else value
            for name, value in rule.params.items()
        }
        fingerprint = job_fingerprint(Path(str(rule.basedir), rule.script), params)
        return Record.of_job(self._results, outputs[0]).is_current(fingerprint, inputs, outputs)

    def start(self, also_outdated: Iterable[str] = ()) -> None:
        """Locks the output folders, and moves aside the files that jobs are about to replace."""
        if not self._runs_jobs:
            return
        jobs = [job for job in self._workflow.dag.needrun_jobs() if job.rule in self._rules()]
        with exit_on_error():
            self._lock.join()
            self._claim_folders(jobs)
            if not self._workflow.local_exec:
                self._lock.note(CLUSTER)
            self.errors()  # Discards those of a killed run.
            for job in jobs:
                self._keep_user_files(job)
            self._reset_future_dates(jobs)
            # A download job that only verifies its files must not outdate the results.
            remade = [job.output for job in jobs if self._download_outputs.isdisjoint(job.output)]
            mark_outdated(
                self._results,
                remade=[set(self._names(files)) for files in (*remade, also_outdated)],
                declared=self._declared_inputs(),
                is_input=lambda path: bool(self._user_files.inputs_within(path)),
            )

    def errors(self) -> list[str]:
        """Returns and deletes the messages that this run's failed jobs left."""
        return take_errors({log for job in self._workflow.dag.jobs for log in job.log})

    def _claim_folders(self, jobs: list[Any]) -> None:
        """Creates and locks the output folders.

        Snakemake's own locks do not suffice, since any run that exits removes those of all runs.
        """
        outputs = self._names(file for job in jobs for file in job.output)
        logs = self._names(file for job in jobs for file in job.log)
        for folder in (self._cache, self._results, self._results / WORK):
            make_output_folder(folder)
        for name in {*outputs, *logs}:
            make_output_folder(self._top_folder(name))
        problems = {name.removeprefix(f"{WORK}/").split("/")[0] for name in outputs}
        self._lock.claim({self._results / WORK / problem for problem in problems})

    def _keep_user_files(self, job: Any) -> None:
        """Renames the user's files at the paths of a job's summaries, logs and work files."""
        record = Record.of_job(self._results, job.output[0])
        outputs = self._names(job.output)
        for name in self._names(self._download_outputs.intersection(job.output)):
            keep_aside(self._results / name, record.written.get(name, {}))
        if is_marked(self._results) or record.path.exists():
            return
        # With results=., work/ and logs/ may be folders of the user's.
        logs = self._names([*job.log, *map(usage_file, job.log)])
        for name in [*logs, *(name for name in outputs if not is_result(name))]:
            if not is_marked(self._top_folder(name)):
                keep_aside(self._results / name, {})

    def _reset_future_dates(self, jobs: list[Any]) -> None:
        """Touches intermediate files dated in the future, which would make Snakemake fail a job."""
        ours = {file for job in self._workflow.dag.jobs for file in job.output}
        for file in {file for job in jobs for file in job.input if file in ours}:
            if Path(file).exists() and Path(file).stat().st_mtime > time.time():
                file.touch()

    def _declared_inputs(self) -> dict[str, list[str]]:
        return {
            output: self._names(item for item in rule.input if not callable(item))
            for rule in self._rules()
            for output in self._names(rule.output)
        }

    def _rules(self) -> list[Any]:
        return [rule for rule in self._workflow.rules if rule.input.get("rerun")]

    def _names(self, files: Iterable[str | Path]) -> list[str]:
        """Returns the files that lie in the results folder, relative to it."""
        names = (os.path.relpath(file, self._results) for file in files)
        return [name for name in names if not name.startswith("../")]

    def _top_folder(self, name: str) -> Path:
        return self._results / name.split("/")[0]

    @property
    def _runs_jobs(self) -> bool:
        """False in a dry run, and for --report, --summary, --touch and the like."""
        workflow = self._workflow
        return workflow.executor_plugin is not None and not (workflow.dryrun or workflow.touch)

    @cached_property
    def _lock(self) -> RunLock:
        return RunLock(Path(".snakemake"))


def verbatim(value: object) -> Callable[[Any], object]:
    """Wraps a param that holds a user's text, in which Snakemake would take braces as wildcards."""
    return lambda _: value


class _QuotedInCommands(str):
    """A path that is quoted when it is formatted into a command, and is plain everywhere else."""

    def __format__(self, specification: str) -> str:
        return shlex.quote(str(self))


def quote_python_path() -> None:
    """Lets jobs start from a Python whose path has a space, which Snakemake leaves unquoted."""
    if shlex.quote(sys.executable) != sys.executable:
        sys.executable = _QuotedInCommands(sys.executable)


def _files(declared: Iterable[Any], wildcards: Any) -> list[str]:
    """Expands a rule's file patterns and input functions for one job."""
    files = []
    for item in declared:
        if callable(item):
            found = item(wildcards)
            found = list(found.values()) if isinstance(found, Mapping) else found
            files += _files([found] if isinstance(found, str | Path) else found, wildcards)
        elif isinstance(item, list):
            files += _files(item, wildcards)
        else:
            files.append(strip_wildcard_constraints(str(item)).format(**dict(wildcards.items())))
    return files

"""Tells which jobs of a run are stale, and does what is needed before and after them."""

import inspect
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from hideseek.config import Settings
from hideseek.io.digests import code_digest, digest
from hideseek.io.sources import mark_as_output
from hideseek.running.error_reporting import take_errors
from hideseek.running.jobs import reading_settings
from hideseek.running.locks import CLUSTER, RunLock
from hideseek.running.records import WORK, Record
from hideseek.running.retiring import drop_replaced, retire
from hideseek.running.user_files import UserFiles

SNAKEMAKES_FOLDER = Path(".snakemake")


class Run:
    """`workflow` and `rules` are the Snakefile's objects, and `scripts` holds the entry scripts."""

    def __init__(self, workflow: Any, rules: Any, settings: Settings, scripts: Path) -> None:
        self._workflow, self._rules, self._scripts = workflow, rules, scripts
        self._results, self._cache = Path(settings.results), Path(settings.cache)
        self._downloads = Path(settings.downloads)
        self._download_notes: set[str] = set()
        self._user_files = UserFiles(settings.user_files())
        self._user_files.check_folder(self._results, "results")
        self._user_files.check_folder(self._cache, "cache")

    def record(
        self,
        rule: str,
        script: str | None = None,
        downloads_to: str | None = None,
        is_usable: Callable[[Path], bool] | None = None,
    ) -> Callable[[Any], str]:
        """Returns the input function that keeps a rule fresh: `record=run.record("RULE")`.

        The input is the job's `Record`. Where that no longer holds it is rewritten, and a newer
        input makes Snakemake run the job under any flags.

        `script` names the entry script, if it is not named as the rule. `downloads_to` is a folder
        that the job fills besides its outputs. `is_usable` is a further test of the first output.
        """

        def record_of_job(wildcards: Any) -> str:
            declared = getattr(self._rules, rule)
            outputs = _files(declared.output, wildcards)
            record = Record.of_job(self._results, outputs[0])
            if not self._workflow.is_main_process:  # A cluster's job reads the Snakefile again.
                return str(record.path)
            with reading_settings():
                if downloads_to:
                    self._user_files.check_download(Path(downloads_to), self._downloads)
                    self._download_notes.update(outputs)
                for file in (*outputs, *_files(declared.log, wildcards), str(record.path)):
                    self._user_files.check_output(Path(file), self._results)
                if self._runs_jobs:
                    self._lock.join()

                others = (item for item in declared.input if item is not declared.input.record)
                [code] = self._scripts.glob(f"*/{script or rule}.py")
                fingerprint = digest(code_digest(code), _params(declared.params, wildcards))
                is_fresh = record.holds(fingerprint, _files(others, wildcards), outputs)
                if is_fresh and (is_usable is None or is_usable(Path(outputs[0]))):
                    return str(record.path)
                return self._request(record, fingerprint, outputs)

        return record_of_job

    def remakes(self, file: str) -> bool:
        return any(file in job.output for job in self._workflow.dag.needrun_jobs())

    def start(self, also_outdated: Iterable[str] = ()) -> None:
        """Retires the results that this run is going to replace."""
        remade = [list(job.output) for job in self._workflow.dag.needrun_jobs()]
        if not self._runs_jobs:
            return
        with reading_settings():
            self._lock.join()
            self._claim([file for outputs in remade for file in outputs])
        if not self._workflow.local_exec:
            self._lock.note(CLUSTER)
        self.errors()  # Those of a killed run are not this run's.
        # Checking a download again outdates nothing.
        made = [outputs for outputs in remade if self._download_notes.isdisjoint(outputs)]
        names = [set(self._names(outputs)) for outputs in (*made, also_outdated)]
        retire(self._results, names, self._is_input)

    def finish(self) -> None:
        drop_replaced(self._results, self._is_input)

    def errors(self) -> list[str]:
        """Takes the messages that this run's jobs left. Another run may be writing beside them."""
        return take_errors({log for job in self._workflow.dag.jobs for log in job.log})

    def _request(self, record: Record, fingerprint: str, outputs: list[str]) -> str:
        if not self._runs_jobs:
            return self._stand_in.name
        # The record is what the job is told, so another run must not rewrite it meanwhile.
        self._claim(outputs)
        record.request(fingerprint)
        dates = [Path(file).stat().st_mtime for file in outputs if Path(file).exists()]
        if dates and max(dates) >= record.path.stat().st_mtime:  # Another machine's clock set them.
            os.utime(record.path, (max(dates) + 2,) * 2)
        return str(record.path)

    def _claim(self, outputs: Iterable[str]) -> None:
        """Snakemake's own lock is not enough: any run that ends removes the others' locks too."""
        mark_as_output(str(self._results))
        mark_as_output(str(self._cache))
        names = (name.removeprefix(f"{WORK}/") for name in self._names(outputs))
        self._lock.claim({self._results / WORK / name.split("/")[0] for name in names})

    def _names(self, files: Iterable[str]) -> list[str]:
        names = (os.path.relpath(file, self._results) for file in files)
        return [name for name in names if not name.startswith("../")]

    def _is_input(self, path: Path) -> bool:
        return bool(self._user_files.held_by(path))

    @property
    def _runs_jobs(self) -> bool:
        """It is false in a dry run, and for --report, --summary, --touch and the like."""
        workflow = self._workflow
        return workflow.executor_plugin is not None and not (workflow.dryrun or workflow.touch)

    @cached_property
    def _lock(self) -> RunLock:
        return RunLock(SNAKEMAKES_FOLDER)

    @cached_property
    def _stand_in(self) -> IO[bytes]:
        """A new temporary file, which shows a job as stale where no record may be written."""
        return tempfile.NamedTemporaryFile(prefix="hideseek-outdated-")


def _files(declared: Iterable[Any], wildcards: Any) -> list[str]:
    """Returns the files that a rule's patterns and input functions stand for."""
    files = []
    for item in declared:
        if callable(item):
            found = item(wildcards)
            found = list(found.values()) if isinstance(found, Mapping) else found
            files += _files([found] if isinstance(found, str | Path) else found, wildcards)
        elif isinstance(item, list):
            files += _files(item, wildcards)
        else:
            files.append(str(item).format(**dict(wildcards.items())))
    return files


def _params(declared: Any, wildcards: Any) -> str:
    """Returns a rule's params as text, but for those that follow from its files or resources."""
    values = {
        name: value(wildcards) if callable(value) else value
        for name, value in declared.items()
        if not callable(value) or len(inspect.signature(value).parameters) == 1
    }
    return json.dumps(values, default=str)

"""Stores what each job's outputs were made from, and renames outputs that are out of date.

A job that succeeds writes a record to results/work/records/: a fingerprint of its code and params,
and the checksums of its inputs and outputs. It is up to date only while all of these still hold,
whatever the files' dates or Snakemake's own metadata say.
"""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from hideseek.io.digests import code_digest, digest, used_files
from hideseek.io.files import read_json_or_empty, write_json
from hideseek.io.outputs import Checksums, checksum, checksums, keep_aside, remove

WORK = "work"
RECORDS = f"{WORK}/records"
OUTDATED = ".outdated"
DATA_SUFFIXES = (".json", ".txt")


class Record:
    """One job's record. Files are named relative to the results folder, which may be moved."""

    def __init__(self, results: Path, path: Path) -> None:
        self._results, self.path = results, path
        fields = read_json_or_empty(path)
        self.fingerprint: str | None = fields.get("fingerprint")
        self.inputs: dict[str, str | None] = fields.get("inputs", {})
        self.outputs: dict[str, str | None] = fields.get("outputs", {})
        # Every result that the job has written, under another recipe too, file by file.
        # Records of version 0.4 have only `outputs`.
        self.written: dict[str, Checksums] = fields.get("written") or {
            name: {".": value} for name, value in self.outputs.items()
        }

    @classmethod
    def of_job(cls, results: Path, first_output: str) -> "Record":
        name = os.path.relpath(first_output, results).replace("/", "--")
        return cls(results, results / RECORDS / f"{name}.job/record.json")

    def is_current(self, fingerprint: str, inputs: Iterable[str], outputs: Iterable[str]) -> bool:
        """Returns whether the job made the outputs, as they are now, from exactly these sources."""
        return (
            self.fingerprint == fingerprint
            and self.inputs == self.summarise(inputs)
            and self.outputs == self.summarise(outputs)
        )

    def complete(
        self, fingerprint: str, inputs: Mapping[str, str | None], outputs: list[str]
    ) -> None:
        """Records a success. `inputs` is what `summarise` returned when the job started."""
        summaries = self.summarise(outputs)
        for name in filter(is_result, summaries):
            remove(self._results / f"{name}{OUTDATED}", self.written.get(name, {}))
            self.written[name] = checksums(self._results / name)
        fields = {"inputs": inputs, "outputs": summaries, "written": self.written}
        write_json({"fingerprint": fingerprint} | fields, self.path)

    def summarise(self, files: Iterable[str]) -> dict[str, str | None]:
        """Returns each file's checksum. For speed, a folder's hashes only its names and sizes."""
        return {os.path.relpath(file, self._results): _summary(Path(file)) for file in files}


def job_fingerprint(script: Path, params: Mapping[str, object]) -> str:
    """Hashes a job's code, the data files named like its modules, and its params."""
    data = sorted(value for file in used_files(script) for value in _data_checksums(file))
    return digest(code_digest(script), data, json.dumps(params, sort_keys=True, default=str))


def mark_outdated(
    results: Path,
    remade: Iterable[set[str]],
    declared: Mapping[str, Iterable[str]],
    is_input: Callable[[Path], bool],
) -> None:
    """Adds .outdated to the results that are about to be made again, and to those made from them.

    Otherwise an old score would stay beside a new submission, and an old submission after a failed
    run. `remade` has the outputs of each job that will run. A job that writes only to work/
    outdates nothing: other results remain valid for the settings that made them.
    `declared` has the inputs of each output according to the rules, for outputs without a record.
    """
    paths = sorted((results / RECORDS).glob("*/record.json"), key=os.path.getmtime)
    records = [Record(results, path) for path in paths]  # Later ones override earlier ones.
    sources = {**declared, **{name: record.inputs for record in records for name in record.outputs}}
    stale = {name for outputs in remade if any(map(is_result, outputs)) for name in outputs}
    while more := {name for name in sources.keys() - stale if not stale.isdisjoint(sources[name])}:
        stale |= more

    written = {name: files for record in records for name, files in record.written.items()}
    for name in sorted(filter(is_result, stale)):
        path, outdated = results / name, results / f"{name}{OUTDATED}"
        if is_input(path) or is_input(outdated):
            continue
        keep_aside(path, written.get(name, {}))
        if path.exists():
            remove(outdated, written.get(name, {}))
            path.rename(outdated)


def is_result(name: str) -> bool:
    """Returns whether an output is meant for the user, unlike the intermediate files in work/."""
    return not name.startswith((f"{WORK}/", "../"))


@cache
def _data_checksums(module: Path) -> list[str]:
    """Returns the checksums of files such as ranker.json, the fitted weights of ranker.py."""
    return [value for suffix in DATA_SUFFIXES if (value := checksum(module.with_suffix(suffix)))]


def _summary(path: Path) -> str | None:
    if not path.is_dir():
        return checksum(path)
    files = (file for file in sorted(path.rglob("[!.]*")) if file.is_file())
    return digest([(str(file.relative_to(path)), file.stat().st_size) for file in files])

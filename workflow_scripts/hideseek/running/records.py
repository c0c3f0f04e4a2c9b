"""Each job leaves a record with its results, which says what they were made from.

The workflow writes the fingerprint that it wants into the record before the job starts. The job
adds the checksums of its inputs and outputs once it has succeeded. Results are fresh only while
all of these still hold, whatever the files' dates or Snakemake's own metadata say.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from hideseek.io.digests import DIGEST_LENGTH, digest
from hideseek.io.files import read_json, write_json

WORK = "work"
RECORDS = f"{WORK}/records"
# Each record has a folder of its own. Snakemake lists a folder only once, and would take the
# records that are written there afterwards for missing.
RECORD = "record.json"


class Record:
    """Holds one job's record. Files are named from the results folder, which can move."""

    def __init__(self, results: Path, path: Path) -> None:
        self.path = path
        self._results = results
        try:
            self._fields: dict[str, Any] = read_json(path)
        except (OSError, ValueError):
            self._fields = {}

    @classmethod
    def of_job(cls, results: Path, first_output: str) -> "Record":
        name = os.path.relpath(first_output, results).replace("/", "--")
        return cls(results, results / RECORDS / f"{name}.job" / RECORD)

    @classmethod
    def at(cls, path: str) -> "Record":
        return cls(Path(path).parents[len(Path(RECORDS).parts) + 1], Path(path))

    @classmethod
    def all_in(cls, results: Path) -> Iterator["Record"]:
        return (cls(results, path) for path in (results / RECORDS).glob(f"*/{RECORD}"))

    @property
    def inputs(self) -> dict[str, str | None]:
        return self._fields.get("inputs", {})

    @property
    def outputs(self) -> dict[str, str | None]:
        return self._fields.get("outputs", {})

    def holds(self, fingerprint: str, inputs: Iterable[str], outputs: Iterable[str]) -> bool:
        """Returns whether the job made these outputs, as they are now, from just these sources."""
        return (
            self._fields.get("fingerprint") == fingerprint
            and self._fields.get("request") is None
            and self.inputs == self.checksums(inputs)
            and self.outputs == self.checksums(outputs)
        )

    def request(self, fingerprint: str) -> None:
        """Asks for the job to run. Snakemake ignores a newer input with the same content."""
        self._write(fingerprint=fingerprint, request=os.urandom(8).hex())

    def begin(self) -> None:
        """Forgets the old outputs' checksums, so that a killed job's files do not look edited."""
        self._write(request="running", outputs=dict.fromkeys(self.outputs))

    def complete(self, inputs: dict[str, str | None], outputs: Iterable[str]) -> None:
        """Notes the job's success. `inputs` holds the checksums from when it started."""
        self._write(request=None, inputs=inputs, outputs=self.checksums(outputs))

    def checksums(self, files: Iterable[str]) -> dict[str, str | None]:
        return {os.path.relpath(file, self._results): checksum(Path(file)) for file in files}

    def _write(self, **changes: object) -> None:
        self._fields |= changes
        write_json(self._fields, self.path)


def checksum(path: Path) -> str | None:
    """Returns a digest of a file's content, or of the names and sizes of a folder's files."""
    try:
        if path.is_dir():
            files = (file for file in sorted(path.rglob("[!.]*")) if file.is_file())
            return digest([(str(file.relative_to(path)), file.stat().st_size) for file in files])
        status = path.stat()
        return _file_checksum(path, status.st_ino, status.st_size, status.st_ctime_ns)
    except OSError:
        return None


@cache
def _file_checksum(path: Path, *state: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]

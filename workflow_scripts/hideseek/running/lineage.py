"""What each result was made from, so that none outlives its sources under its own name.

Snakemake replaces only the files that a run asks for, and only once it gets to them. Without this,
an old score would stay beside a new submission, and an old submission after a failed run.
"""

import os
import uuid
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from hideseek.io.files import read_json, write_json

OUTDATED = ".outdated"
WORK = "work"


class Lineage:
    """Files are named by their path inside the results folder. Those outside it are left out."""

    def __init__(self, results: str, records: Path) -> None:
        """`records` is where Snakemake notes the settings that each file was made with."""
        self._results = results
        self._records = records
        self._file = Path(results, WORK, "lineage.json")

    def age_unrecorded_work(self) -> None:
        """Snakemake trusts a file that it has no record of, unless the file looks old.

        It has none once its records are deleted, from another working folder, or under another
        spelling of `results`.
        """
        if self._file.exists() and read_json(self._file)["recorder"] != self._recorder():
            lineage = self._read()
            for file in lineage:
                if self._path(file).exists():
                    os.utime(self._path(file), (1, 1))
            self._write(lineage)

    def work_folders(self, files: Iterable[str]) -> set[Path]:
        """One for each part of the workflow, such as a problem, that has some of the files."""
        parts = {name.removeprefix(f"{WORK}/").split("/")[0] for name in self._names(files)}
        return {Path(self._results, WORK, part) for part in parts}

    def retire(self, sources: Mapping[str, Collection[str]], remade: Iterable[str]) -> None:
        """Renames the results that are about to be made again, and all that came from them."""
        lineage = self._read()
        stale = set(self._names(remade))
        while more := {f for f in lineage.keys() - stale if not stale.isdisjoint(lineage[f])}:
            stale |= more
        for file in stale:
            if not _is_work(file) and self._path(file).is_file():
                self._path(file).replace(self._path(file + OUTDATED))
        for file, inputs in sources.items():
            lineage |= dict.fromkeys(self._names([file]), self._names(inputs))
        self._write(lineage)

    def drop_replaced(self) -> None:
        for file in self._read():
            if self._path(file).is_file():
                self._path(file + OUTDATED).unlink(missing_ok=True)

    def _read(self) -> dict[str, list[str]]:
        return read_json(self._file)["sources"] if self._file.exists() else {}

    def _write(self, lineage: Mapping[str, list[str]]) -> None:
        write_json({"recorder": self._recorder(), "sources": lineage}, self._file)

    def _recorder(self) -> list[str]:
        name = self._records / "hideseek.json"
        if not name.exists():
            write_json(uuid.uuid4().hex, name)
        return [read_json(name), self._results]

    def _names(self, files: Iterable[str]) -> list[str]:
        names = (os.path.relpath(file, self._results) for file in files)
        return [name for name in names if not name.startswith("../")]

    def _path(self, name: str) -> Path:
        return Path(self._results, name)


def _is_work(name: str) -> bool:
    return name.startswith(f"{WORK}/")

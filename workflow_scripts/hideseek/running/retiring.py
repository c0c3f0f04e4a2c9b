"""Renames old results, so that none passes for new.

Snakemake replaces only the files that a run asks for, and only once it gets to them. Without this,
an old score would stay beside a new submission, and an old submission after a failed run.
"""

import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from hideseek.io.files import read_json
from hideseek.running.records import WORK, Record, checksum

OUTDATED = ".outdated"


def retire(results: Path, remade: Iterable[set[str]], is_input: Callable[[Path], bool]) -> None:
    """Renames the results that jobs are about to make again, and the results made from those.

    `remade` has the outputs of each such job. A job that writes only to `work/` outdates nothing
    beyond the run's own targets: other results stay true to the settings that they were made with.
    """
    records = list(Record.all_in(results))
    sources = _sources_before_records(results)
    sources |= {output: list(record.inputs) for record in records for output in record.outputs}
    stale = {name for outputs in remade if any(map(_is_result, outputs)) for name in outputs}
    while more := {name for name in sources.keys() - stale if not stale.isdisjoint(sources[name])}:
        stale |= more

    as_made = {name: made for record in records for name, made in record.outputs.items()}
    for name in filter(_is_result, stale):
        path, outdated = results / name, results / f"{name}{OUTDATED}"
        if not path.exists() or is_input(path) or is_input(outdated):
            continue
        if path.is_file() and as_made.get(name) not in (None, now := checksum(path)):
            kept = path.rename(f"{path}.edited-{str(now)[:6]}")
            print(f"{path} is not as it was written. It is kept as {kept.name}.", file=sys.stderr)
        else:
            _remove(outdated)
            path.rename(outdated)


def drop_replaced(results: Path, is_input: Callable[[Path], bool]) -> None:
    """Deletes each outdated result that has a successor."""
    for record in Record.all_in(results):
        for name in filter(_is_result, record.outputs):
            outdated = results / f"{name}{OUTDATED}"
            if (results / name).exists() and outdated.exists() and not is_input(outdated):
                _remove(outdated)


def _sources_before_records(results: Path) -> dict[str, list[str]]:
    """Returns what each file was made from, in a results folder of version 0.3."""
    lineage = results / WORK / "lineage.json"
    return read_json(lineage)["sources"] if lineage.exists() else {}


def _is_result(name: str) -> bool:
    return not name.startswith((f"{WORK}/", "../"))


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)

"""Stores a download folder's fingerprint in the output of the job that filled it.

Rules read it from there when they start. A fingerprint taken before the download would differ in
the next run, and every job would run again.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from hideseek.io.files import read_json, write_json
from hideseek.io.names import ANY_SUFFIX
from hideseek.io.sources import fingerprint


def write_summary(summary: dict[str, Any], folder: str, output: str) -> None:
    write_json(summary | {"fingerprint": fingerprint(folder, ANY_SUFFIX)}, output)


def read_summary(output: Path | str) -> dict[str, Any]:
    """Returns an empty summary before the first download."""
    try:
        return read_json(output)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}


def fingerprint_after_download(*outputs: str) -> Callable[[Any], list[str | None]]:
    """Returns a function for a rule's params, which Snakemake calls again when the job starts."""
    return lambda _: [read_summary(output).get("fingerprint") for output in outputs]


def is_unchanged(folder: str, output: Path | str) -> bool:
    """Returns whether the folder is as the download left it."""
    stored = read_summary(output).get("fingerprint")
    return stored is not None and stored == fingerprint(folder, ANY_SUFFIX)

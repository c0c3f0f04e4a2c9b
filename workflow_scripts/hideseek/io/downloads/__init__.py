"""Downloads data from Kaggle and Hugging Face into a folder that is then read like any data.

`kaggle` and `hugging_face` talk to the hosts, through `retry`. `unpacking` extracts archives, and
`store` moves verified files into the folder. This module has what the rules need while planning,
and imports neither host's client.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hideseek.io.files import read_json_or_empty, write_json
from hideseek.io.names import ANY_SUFFIX
from hideseek.io.sources import fingerprint

SPYC_ON_KAGGLE = "timmor/ofia2026"
SPYC_ON_HUGGING_FACE = "OlympiadesIA/OFIA2026"
SPYC_BY_HAND = "You can also download the data yourself, and add: --config spyc_data=FOLDER"

NAME = r"\w[\w-]*"
HANDLE = re.compile(rf"competitions/{NAME}|{NAME}/{NAME}(/versions/\d+)?", re.ASCII)
# Settings are normalised as paths, which leaves one slash after 'https:'.
PAGE = re.compile(r"(?:https?:/+)?(?:www\.)?kaggle\.com/(?:datasets/)?(.*)")


def kaggle_handle(location: str | None) -> str | None:
    """Returns the handle in a setting or in a page's address, and None for a path."""
    if location is None:
        return None
    if page := PAGE.fullmatch(location):
        handle = HANDLE.match(page[1])
    elif Path(location.partition("/")[0]).exists():
        return None  # Even a mistyped path inside a folder of the user's is not sent to Kaggle.
    else:
        handle = HANDLE.fullmatch(location)
    return handle[0] if handle else None


def folder_name(handle: str) -> str:
    return handle.replace("/", ".")  # No handle has a full stop, so no two share a folder.


def write_summary(summary: dict[str, Any], folder: str, output: str) -> None:
    """Writes a download job's output, with the fingerprint of the folder that it filled."""
    write_json(summary | {"fingerprint": fingerprint(folder, ANY_SUFFIX)}, output)


def fingerprint_after_download(*outputs: str) -> Callable[[Any], list[str | None]]:
    """Returns a function for a rule's params, which Snakemake calls again when the job starts.

    A fingerprint taken before the download would differ in the next run, and rerun every job.
    """
    return lambda _: [read_json_or_empty(output).get("fingerprint") for output in outputs]


def is_unchanged(folder: str, output: Path | str) -> bool:
    """Returns whether the folder is as the download left it."""
    stored = read_json_or_empty(output).get("fingerprint")
    return stored is not None and stored == fingerprint(folder, ANY_SUFFIX)


def has_all_pictures(folder: str, output: str) -> bool:
    """Returns whether a full run has filled the folder, and nothing has changed since."""
    return read_json_or_empty(output).get("is_whole", False) and is_unchanged(folder, output)

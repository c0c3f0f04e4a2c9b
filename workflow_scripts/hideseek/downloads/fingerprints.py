"""A fingerprint of a download folder that changes with everything but the download itself.

Rules get their params before the download runs. A plain fingerprint would differ in the next run,
and everything would be done again.
"""

from pathlib import Path

from hideseek.digests import digest
from hideseek.files import read_json, write_json
from hideseek.sources import fingerprint

ALL_FILES = ("",)


def download_params(folder: str, work: str) -> dict[str, str]:
    """`files` is the fingerprint. `note` is where the last download left word of its result."""
    note = f"{work}/downloads/{Path(folder).name}.json"
    noted = read_json(note) if Path(note).exists() else None
    found = fingerprint(folder, ALL_FILES)
    if noted and noted["left"] == found:
        files = noted["stands_for"]
    else:
        # With the note in it, a folder that is emptied again does not get an old value back.
        files = digest(folder, found, noted)
    return {"folder": folder, "note": note, "files": files}


def is_whole(download: dict[str, str]) -> bool:
    """Whether the folder is still as a download of everything left it."""
    noted = read_json(download["note"]) if Path(download["note"]).exists() else {}
    return bool(noted.get("is_whole")) and noted["stands_for"] == download["files"]


def hold_fingerprint(value: str, folder: str, note: str, is_whole: bool = True) -> None:
    """After a download: the folder keeps this fingerprint for as long as it stays as it is."""
    left = fingerprint(folder, ALL_FILES)
    write_json({"left": left, "stands_for": value, "is_whole": is_whole}, note)

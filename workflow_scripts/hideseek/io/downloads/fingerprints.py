"""Gives a download folder a fingerprint that changes with everything but the download itself.

Rules get their params before the download runs. A plain fingerprint would differ in the next run,
and everything would be done again.
"""

from pathlib import Path
from typing import NamedTuple

from hideseek.io.digests import digest
from hideseek.io.files import read_json, write_json
from hideseek.io.names import ANY_SUFFIX
from hideseek.io.sources import fingerprint


class Note(NamedTuple):
    """Records what the last download into a folder left behind."""

    left: str | None = ""  # The folder's plain fingerprint afterwards.
    stands_for: str = ""  # The fingerprint that the rules had been given.
    is_whole: bool = False


def download_params(folder: str, work: str) -> dict[str, str]:
    """`files` is the fingerprint, and `note` is the file that keeps the folder's `Note`."""
    file = f"{work}/downloads/{Path(folder).name}.json"
    note, found = _read_note(file), fingerprint(folder, ANY_SUFFIX)
    # With the note in the digest, a folder that is emptied again does not get an old value back.
    files = note.stands_for if found == note.left else digest(folder, found, note)
    return {"folder": folder, "note": file, "files": files}


def is_whole(download: dict[str, str]) -> bool:
    """Tells whether the folder is still as a download of everything left it.

    It is not among the params, since the download itself changes it.
    """
    note = _read_note(download["note"])
    return note.is_whole and note.stands_for == download["files"]


def hold_fingerprint(files: str, folder: str, note: str, is_trial: bool = False) -> None:
    """After a download: the folder keeps this fingerprint for as long as it stays as it is."""
    write_json(Note(fingerprint(folder, ANY_SUFFIX), files, not is_trial)._asdict(), note)


def _read_note(file: str) -> Note:
    return Note(**read_json(file)) if Path(file).exists() else Note()

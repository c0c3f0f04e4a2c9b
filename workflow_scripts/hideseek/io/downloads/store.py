"""Manages a download folder. A file enters it only once it has been verified.

Each download leaves a receipt that lists its files with their checksums, because an archive is
deleted after unpacking and could not otherwise be checked again.
"""

import hashlib
import logging
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from filelock import FileLock

from hideseek.errors import UserError
from hideseek.io.digests import DIGEST_LENGTH, digest
from hideseek.io.files import read_json, write_json
from hideseek.io.outputs import make_output_folder, remove
from hideseek.io.sources import file_stamp

log = logging.getLogger(__name__)

ELSEWHERE = "choose another folder with --config downloads=FOLDER"


class DownloadStore:
    """A download folder. A "part" is one download: a single file, or an archive of many."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.hidden = folder / ".download"  # Hidden, so that it is not read as data.

    def pinned(self, look_up: Callable[[], Any]) -> Any:
        """Returns the host's revision, which is fixed once a download has begun.

        Until then it is looked up each time, since a host may hide checksums without a token.
        """
        pin = self.hidden / "revision.json"
        begun = (file.stat().st_size for file in self.hidden.glob("*.part"))
        if any(begun) or any(self.hidden.glob("*.receipt")):
            with suppress(FileNotFoundError, ValueError):
                return read_json(pin)
        write_json(look_up(), pin)
        return read_json(pin)

    def has(self, part: str) -> bool:
        """Returns whether the part's files are unchanged. Only touched files are hashed."""
        receipt = self._read_receipt(part)
        for name, (stamp, expected) in (receipt or {}).items():
            file = self.folder / name
            if file_stamp(file) != stamp and not (file.is_file() and _sha256(file) == expected):
                log.info("%s is missing or changed, and will be fetched again.", file)
                return False
        return receipt is not None

    def checksums(self, part: str) -> dict[str, str]:
        return {name: sha256 for name, (_, sha256) in (self._read_receipt(part) or {}).items()}

    def draft(self, part: str) -> Path:
        """Returns the path of the part's partial download, which the next run resumes."""
        return self.hidden / f"{digest(part)}.part"

    def arrived(self, part: str) -> int:
        return self.draft(part).stat().st_size if self.draft(part).exists() else 0

    def scratch(self) -> Path:
        """Returns an empty folder to unpack in."""
        folder = self.hidden / "unpacking"
        shutil.rmtree(folder, ignore_errors=True)
        return folder

    def put(self, part: str, drafts: Mapping[str, Path]) -> None:
        """Moves the drafts into the folder and writes the part's receipt. Edited files are kept."""
        receipt = {}
        for name, draft in drafts.items():
            file, sha256 = self.folder / name, _sha256(draft)
            file.parent.mkdir(parents=True, exist_ok=True)
            remove(file, {".": sha256[:DIGEST_LENGTH]})
            draft.rename(file)
            receipt[name] = (file_stamp(file), sha256)
        write_json(receipt, self._receipt(part))

    def _read_receipt(self, part: str) -> dict[str, tuple[str, str]] | None:
        try:
            return read_json(self._receipt(part))
        except (FileNotFoundError, ValueError):
            return None

    def _receipt(self, part: str) -> Path:
        return self.hidden / f"{digest(part)}.receipt"


@contextmanager
def open_store(folder: str) -> Iterator[DownloadStore]:
    """Locks the folder, so that another run that downloads into it waits for this one."""
    store = DownloadStore(Path(folder))
    try:
        make_output_folder(store.folder.parents[1])
        make_output_folder(store.folder.parent)
        store.hidden.mkdir(parents=True, exist_ok=True)
        with FileLock(store.hidden / "lock"):
            yield store
    except OSError as error:
        raise UserError(
            f"Cannot write to {store.folder.absolute()} ({error.strerror}). Correct that and "
            f"run again, or {ELSEWHERE}"
        ) from None


def require_space(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise UserError(
            f"The download needs {size_text(needed)}, and the disk has {size_text(free)} free at "
            f"{folder.absolute()}. Make room and run again, or {ELSEWHERE}"
        )


def inner_path(name: str, origin: str) -> str:
    """Normalises a name from a host or an archive, and refuses one that leaves its folder."""
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        raise UserError(
            f"{origin} names a file outside its own folder: {name!r}. Do not use this data, and "
            "tell its publisher."
        )
    return str(path)


def size_text(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def _sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()

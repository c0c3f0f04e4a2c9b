"""A folder or a zip of the user's data. It is read in place and never written to."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from hideseek.digests import digest
from hideseek.errors import UserError

LARGEST_FILE = 512 * 2**20
# Left in our output folders, so that they are not read as data when they lie inside it.
OUTPUT_MARKER = ".hideseek-output"


class Source:
    """Files are named by their path inside the source, with forward slashes."""

    def __init__(self, location: str | None, setting: str) -> None:
        if location is None:
            raise UserError(f"No data was given. Add: --config {setting}=FOLDER_OR_ZIP")
        self.location = Path(location)
        self._archive = None if self.location.is_dir() else _open_zip(self.location, setting)
        if self._archive:
            self._members = {
                member.filename.replace("\\", "/"): member
                for member in self._archive.infolist()
                if not member.is_dir()
            }

    def names(self, endings: tuple[str, ...]) -> list[str]:
        names = self._members if self._archive else _walk(self.location)
        return sorted(
            name
            for name in names
            if name.lower().endswith(endings)
            and not any(_is_clutter(part) for part in PurePosixPath(name).parts)
        )

    def stamp(self, name: str) -> str:
        if self._archive:
            return f"{self._members[name].file_size}-{self._members[name].CRC}"
        return file_stamp(self.location / name)

    def read(self, name: str) -> bytes:
        path = self.location / name
        try:
            size = self._members[name].file_size if self._archive else path.stat().st_size
            if size > LARGEST_FILE:
                raise UserError(f"{path} is over the limit of {LARGEST_FILE >> 20} MB. Shrink it.")
            return self._archive.read(self._members[name]) if self._archive else path.read_bytes()
        # zipfile raises RuntimeError for passwords and for compression methods that it lacks.
        except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise UserError(f"{path} cannot be read ({error}). Copy it again.") from error


def file_stamp(path: Path) -> str:
    """Changes whenever the file does, even if it is replaced by one of an older date."""
    try:
        status = path.stat()
    except OSError:
        return "unreadable"
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def fingerprint(location: str | None, endings: tuple[str, ...]) -> str | None:
    """The state of some of a source's files. The job that opens a bad source explains why."""
    try:
        source = Source(location, setting="")
    except UserError:
        return None
    return digest([(name, source.stamp(name)) for name in source.names(endings)])


def mark_as_output(folder: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, OUTPUT_MARKER).touch()


def _open_zip(location: Path, setting: str) -> zipfile.ZipFile:
    if not location.exists():
        raise UserError(f"{setting}: {location.absolute()} does not exist. Give a folder or a zip.")
    try:
        return zipfile.ZipFile(location)
    except (OSError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{setting}: {location} is neither a folder nor a whole zip ({error}). "
            "Give the folder that holds the data, or copy the zip again."
        ) from error


def _walk(root: Path) -> Iterator[str]:
    visited = set()
    for folder, subfolders, files in os.walk(root, followlinks=True):
        here = Path(folder)
        if here.resolve() in visited or (OUTPUT_MARKER in files and here != root):
            subfolders.clear()
            continue
        visited.add(here.resolve())
        subfolders[:] = sorted(name for name in subfolders if not _is_clutter(name))
        inside = here.relative_to(root)
        yield from ((inside / file).as_posix() for file in files)


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"

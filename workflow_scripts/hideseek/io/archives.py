"""Reads a zip in place. Nothing is unpacked to disk, so its entries' paths can do no harm."""

import lzma
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from hideseek.errors import UserError
from hideseek.io.names import PICTURE_SUFFIXES, TABLE_SUFFIXES

MAX_UNPACKED_BYTES = 200 * 10**9
NAME_IS_UTF_8 = 0x800
IS_ENCRYPTED = 0x1
READABLE_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA}
ZIP_ERRORS = (EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


class Archive:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._zip = zipfile.ZipFile(path)
        except (*ZIP_ERRORS, OSError, UnicodeError) as error:
            raise UserError(
                f"{path} is neither a folder nor a whole zip ({error}). "
                "Give the folder that holds the data, or copy the zip again."
            ) from error
        self.members: dict[str, zipfile.ZipInfo] = {}
        for stored_name, member in zip_files(self._zip):
            name = stored_name.lstrip("/")
            is_data = name.lower().endswith(PICTURE_SUFFIXES + TABLE_SUFFIXES)
            if is_data or not PurePosixPath(name).suffix:
                _refuse_locked(member, path)
            if self.members.setdefault(name, member).CRC != member.CRC and is_data:
                raise UserError(f"{path} holds two different files called {name}. Pack it anew.")
        if sum(member.file_size for member in self.members.values()) > MAX_UNPACKED_BYTES:
            raise UserError(
                f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**9} GB. "
                "If that is right, unpack it and give the folder."
            )

    def stamp(self, name: str) -> str:
        return f"{self.members[name].file_size}-{self.members[name].CRC}"

    def read(self, name: str, limit: int) -> bytes:
        try:
            member = self.members[name]
            refuse_past_limit(member.file_size, limit, self.path / name)
            with self._zip.open(member) as stream:
                # Without a size, a damaged entry could unpack to far more than it declares.
                return stream.read(member.file_size)
        except (*ZIP_ERRORS, OSError, KeyError) as error:
            raise unreadable(self.path / name, error) from error


def _refuse_locked(member: zipfile.ZipInfo, path: Path) -> None:
    """Refuses an entry that is encrypted, or compressed in a way that zipfile cannot read."""
    if member.flag_bits & IS_ENCRYPTED:
        cause = "is encrypted with a password"
    elif member.compress_type not in READABLE_METHODS:
        cause = "uses a compression method that cannot be read here, such as Deflate64"
    else:
        return
    raise UserError(f"{path} {cause}. Unpack it with 7-Zip or the like, and give the folder.")


def refuse_past_limit(size: int, limit: int, path: Path) -> None:
    if size > limit:
        raise UserError(f"{path} is over the limit of {limit >> 20} MB. Shrink it.")


def unreadable(path: Path, error: Exception) -> UserError:
    return UserError(f"{path} cannot be read ({error}). Copy it again.")


def zip_files(archive: zipfile.ZipFile) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    """Yields the name and the entry of each plain file, leaving out folders and links."""
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        if not member.flag_bits & NAME_IS_UTF_8:
            with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
                name = name.encode("cp437").decode("utf-8")
        if name and not name.endswith("/") and not stat.S_ISLNK(member.external_attr >> 16):
            yield name, member

"""A zip, read in place. Nothing is unpacked to disk, so no entry can land anywhere."""

import lzma
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from hideseek.errors import UserError
from hideseek.io.names import PICTURE_SUFFIXES, TABLE_SUFFIXES

LARGEST_UNPACKED = 200 * 10**9
NAME_IS_UTF_8 = 0x800
# zipfile raises RuntimeError for passwords and for compression methods that it lacks.
DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


class Archive:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._zip = zipfile.ZipFile(path)
        except (*DAMAGE, UnicodeError) as error:
            raise UserError(
                f"{path} is neither a folder nor a whole zip ({error}). "
                "Give the folder that holds the data, or copy the zip again."
            ) from error
        self.members: dict[str, zipfile.ZipInfo] = {}
        for member in self._zip.infolist():
            name = name_of(member).lstrip("/")
            if not name or name.endswith("/"):
                continue
            differs = self.members.setdefault(name, member).CRC != member.CRC
            if differs and name.lower().endswith(PICTURE_SUFFIXES + TABLE_SUFFIXES):
                raise UserError(f"{path} holds two different files called {name}. Pack it anew.")
        if sum(member.file_size for member in self.members.values()) > LARGEST_UNPACKED:
            raise UserError(
                f"{path} unpacks to more than the limit of {LARGEST_UNPACKED // 10**9} GB. "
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
        except (*DAMAGE, KeyError) as error:
            raise unreadable(self.path / name, error) from error


def refuse_past_limit(size: int, limit: int, path: Path) -> None:
    if size > limit:
        raise UserError(f"{path} is over the limit of {limit >> 20} MB. Shrink it.")


def unreadable(path: Path, error: Exception) -> UserError:
    return UserError(f"{path} cannot be read ({error}). Copy it again.")


def name_of(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & NAME_IS_UTF_8:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
            name = name.encode("cp437").decode("utf-8")
    return name.replace("\\", "/")

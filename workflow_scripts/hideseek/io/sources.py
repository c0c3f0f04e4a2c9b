"""Lists and reads the files of a folder or a zip, in place. Nothing is written or unpacked."""

import logging
import lzma
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from hideseek.errors import UserError, listing
from hideseek.io.digests import digest
from hideseek.io.names import ANY_SUFFIX, PICTURE_SUFFIXES, TABLE_SUFFIXES
from hideseek.io.outputs import MARKER

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 512 * 2**20
MAX_UNPACKED_BYTES = 200 * 10**9
NAME_IS_UTF_8 = 0x800
IS_ENCRYPTED = 0x1
READABLE_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA}
ZIP_ERRORS = (EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


class Archive:
    """An open zip, checked against the limits."""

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
            _refuse_past_limit(member.file_size, limit, self.path / name)
            with self._zip.open(member) as stream:
                # Without a size, a damaged entry could unpack to far more than it declares.
                return stream.read(member.file_size)
        except (*ZIP_ERRORS, OSError, KeyError) as error:
            raise _unreadable(self.path / name, error) from error


class Source:
    """A folder or a zip. Files are named by their path inside it, with forward slashes.

    A zip in a folder reads like a subfolder: pictures.zip/test_0016.png.
    """

    def __init__(self, location: str | None, setting: str) -> None:
        if location is None:
            raise UserError(f"No data was given. Add: --config {setting}=FOLDER_OR_ZIP")
        self.location = Path(location)
        if not self.location.exists():
            raise UserError(
                f"{setting}: {self.location.absolute()} does not exist. Give a folder or a zip."
            )
        self._archive = None if self.location.is_dir() else Archive(self.location)
        self._inner: dict[str, Archive] = {}

    def names(self, suffixes: tuple[str, ...], warn: bool = True) -> list[str]:
        """Lists the files with these suffixes. With `warn`, skipped folders are logged."""
        loose, zipped = self._own_names(warn), []
        for file in _with_suffix(loose, (".zip",)):
            with suppress(UserError):  # A broken zip may be unrelated. `left_out` names it.
                members = _without_clutter(self._open_inner(file).members)
                zipped += _without_copies(file, members, loose)
        return _with_suffix(loose + zipped, suffixes)

    def left_out(self, used: Collection[str] = ()) -> str:
        """Returns lines that name the unsupported files and broken zips, to append to a message."""
        known = {*self.names((*PICTURE_SUFFIXES, *TABLE_SUFFIXES, ".zip")), *used}
        others = [file for file in self.names(ANY_SUFFIX) if file not in known]
        reasons = (
            f"\nLeft out, as neither pictures nor tables that can be read: {listing(others, 30)}. "
            "If any is needed, unpack it or save it as PNG or CSV."
            if others
            else ""
        )
        for file in _with_suffix(self._own_names(), (".zip",)):
            try:
                inside = _with_suffix(_without_clutter(self._open_inner(file).members), (".zip",))
                if inside:
                    raise _nested(self.location / file, inside[0])
            except UserError as reason:
                reasons += f"\n{reason}"
        return reasons

    def stamp(self, name: str) -> str:
        archive, member = self._locate(name)
        return archive.stamp(member) if archive else file_stamp(self.location / name)

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> bytes:
        archive, member = self._locate(name)
        return archive.read(member, limit) if archive else read_file(self.location / name, limit)

    def _own_names(self, warn: bool = True) -> list[str]:
        names = self._archive.members if self._archive else _walk(self.location, warn)
        return _without_clutter(names)

    def _locate(self, name: str) -> tuple[Archive | None, str]:
        if self._archive is None:
            for suffix in re.finditer(r"\.zip/", name, re.IGNORECASE):
                file = name[: suffix.end() - 1]
                if file in self._inner or (self.location / file).is_file():
                    return self._open_inner(file), name[suffix.end() :]
        return self._archive, name

    def _open_inner(self, file: str) -> Archive:
        if self._archive:
            raise _nested(self.location, file)
        if file not in self._inner:
            self._inner[file] = Archive(self.location / file)
        return self._inner[file]


def read_file(path: Path, limit: int) -> bytes:
    try:
        _refuse_past_limit(path.stat().st_size, limit, path)
        return path.read_bytes()
    except OSError as error:
        raise _unreadable(path, error) from error


def file_stamp(path: Path) -> str:
    """Returns the size and the times, which change even if an older file replaces this one."""
    try:
        status = path.stat()
    except OSError:
        return "unreadable"
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def fingerprint(location: str | None, suffixes: tuple[str, ...]) -> str | None:
    """Hashes the names and stamps of a source's files. Returns None if it cannot be opened."""
    try:
        source = Source(location, setting="")
    except UserError:
        return None
    return digest([(name, source.stamp(name)) for name in source.names(suffixes, warn=False)])


def zip_files(archive: zipfile.ZipFile) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    """Yields the name and the entry of each plain file, leaving out folders and links."""
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        if not member.flag_bits & NAME_IS_UTF_8:
            with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
                name = name.encode("cp437").decode("utf-8")
        if name and not name.endswith("/") and not stat.S_ISLNK(member.external_attr >> 16):
            yield name, member


def _refuse_locked(member: zipfile.ZipInfo, path: Path) -> None:
    """Refuses an entry that is encrypted, or compressed in a way that zipfile cannot read."""
    if member.flag_bits & IS_ENCRYPTED:
        cause = "is encrypted with a password"
    elif member.compress_type not in READABLE_METHODS:
        cause = "uses a compression method that cannot be read here, such as Deflate64"
    else:
        return
    raise UserError(f"{path} {cause}. Unpack it with 7-Zip or the like, and give the folder.")


def _refuse_past_limit(size: int, limit: int, path: Path) -> None:
    if size > limit:
        raise UserError(f"{path} is over the limit of {limit >> 20} MB. Shrink it.")


def _unreadable(path: Path, error: Exception) -> UserError:
    return UserError(f"{path} cannot be read ({error}). Copy it again.")


def _nested(outer: Path, inner: str) -> UserError:
    # Each file of a compressed inner zip could be reached only by unpacking all before it.
    return UserError(f"{outer} holds another zip, {inner}. Unpack the outer one into a folder.")


def _with_suffix(names: Iterable[str], suffixes: tuple[str, ...]) -> list[str]:
    return sorted(name for name in names if name.lower().endswith(suffixes))


def _without_copies(file: str, members: list[str], loose: list[str]) -> list[str]:
    """Lists a zip's members, except those that also exist unzipped, as after unpacking it."""
    zipped, there = PurePosixPath(file), set(map(PurePosixPath, loose))
    names = [f"{file}/{member}" for member in members]
    # One shared name is enough for tables. A picture may share its name with a sprite by chance.
    for kind, share in ((TABLE_SUFFIXES, 0), (PICTURE_SUFFIXES, 0.5)):
        inside, outside = (_bare_names(_with_suffix(one, kind)) for one in (names, loose))
        if len(inside & outside) > share * len(inside):
            members = [member for member in members if not member.lower().endswith(kind)]
    return [
        f"{file}/{member}"
        for member in members
        if there.isdisjoint([zipped.parent / member, zipped.with_suffix("") / member])
    ]


def _bare_names(names: Iterable[str]) -> set[tuple[str, bool]]:
    """Returns each file's base name, and whether its folder is for training."""
    return {(path.name, "train" in path.parent.name.lower()) for path in map(PurePosixPath, names)}


def _without_clutter(names: Iterable[str]) -> list[str]:
    return [name for name in names if not any(map(_is_clutter, PurePosixPath(name).parts))]


def _walk(root: Path, warn: bool) -> Iterator[str]:
    def skip(folder: str, reason: str) -> None:
        if warn:
            _warn_once(f"Skipped the folder {folder}: {reason}")

    def skip_unreadable(error: OSError) -> None:
        skip(error.filename, f"it cannot be read ({error.strerror}).")

    visited = set()
    for folder, subfolders, files in os.walk(root, onerror=skip_unreadable, followlinks=True):
        here = Path(folder)
        is_output = MARKER in files and here != root
        if is_output:
            skip(folder, f"it is hideseek's output. To read it as data, delete its {MARKER}.")
        if is_output or here.resolve() in visited:
            subfolders.clear()
            continue
        visited.add(here.resolve())
        subfolders[:] = sorted(name for name in subfolders if not _is_clutter(name))
        inside = here.relative_to(root)
        yield from ((inside / file).as_posix() for file in files)


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"

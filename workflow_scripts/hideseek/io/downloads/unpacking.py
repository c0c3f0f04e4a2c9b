"""Extracts a zip, a tar or a parquet file, within size limits and into one folder only."""

import io
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import IO, Any, NamedTuple

import pyarrow as pa

from hideseek.errors import UserError
from hideseek.io.archives import ZIP_ERRORS, zip_files
from hideseek.io.downloads.embedded import embedded_pictures
from hideseek.io.downloads.store import inner_path, require_space, size_text

# Pictures hardly compress, and tables are small.
MAX_GROWTH = 10
SPARE_BYTES = 10**9
MAX_ENTRIES = 200_000
MAX_TAR_READ = 2**19
BY_HAND = "If you trust it, download and unpack it yourself, and give that folder as the data."


class Entry(NamedTuple):
    name: str
    size: int
    open: Callable[[], Any] | None  # It is None for a tar's folders, links and devices.


def _zip_entries(archive: Path) -> Iterator[Entry]:
    with zipfile.ZipFile(archive) as opened:
        for name, member in zip_files(opened):
            # zipfile yields no more bytes than a member declares.
            yield Entry(name, member.file_size, partial(opened.open, member))


class _BoundedTar(tarfile.TarFile):
    """Refuses an oversized name or extended header, which tarfile would read into memory."""

    def __init__(self, name: None, mode: Any, stream: IO[bytes]) -> None:
        def read(size: int) -> bytes:
            if size > MAX_TAR_READ:
                raise ValueError(f"it has a header of {size_text(size)}")
            return stream.read(size)

        same = {method: getattr(stream, method) for method in ("seek", "seekable", "tell", "close")}
        super().__init__(name, mode, SimpleNamespace(read=read, **same))


def _tar_entries(archive: Path) -> Iterator[Entry]:
    with archive.open("rb") as file, _BoundedTar.open(fileobj=file) as opened:
        for member in opened:
            opener = partial(opened.extractfile, member) if member.isfile() else None
            yield Entry(member.name, member.size, opener)


def _parquet_entries(archive: Path) -> Iterator[Entry]:
    for name, content in embedded_pictures(archive, MAX_ENTRIES):
        yield Entry(name, len(content), partial(io.BytesIO, content))


READERS = {
    ".zip": _zip_entries,
    **dict.fromkeys((".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz"), _tar_entries),
    ".parquet": _parquet_entries,
}


def archive_kind(name: str) -> str | None:
    return next((suffix for suffix in READERS if name.lower().endswith(suffix)), None)


def unpack(archive: Path, name: str, folder: Path, suffixes: tuple[str, ...]) -> dict[str, Path]:
    """Writes the archive's plain files with those suffixes, and returns their paths by name."""
    entries = READERS[archive_kind(name) or ""]
    files = {}
    try:
        if entries is _zip_entries:  # A zip lists its sizes, so they are checked before writing.
            sizes = [entry.size for entry in _within_limits(entries(archive), archive, name)]
            require_space(archive.parent, sum(sizes))
        for entry in _within_limits(entries(archive), archive, name):
            path = inner_path(entry.name, name)
            if entry.open and path.lower().endswith(suffixes) and not is_hidden(path):
                files[path] = folder / path
                files[path].parent.mkdir(parents=True, exist_ok=True)
                with entry.open() as content, files[path].open("xb") as file:
                    shutil.copyfileobj(content, file, MAX_TAR_READ // 2)
    except (FileExistsError, NotADirectoryError):
        raise UserError(f"{name} holds '{path}' twice. {BY_HAND}") from None
    except (*ZIP_ERRORS, tarfile.TarError, pa.ArrowException, ValueError) as error:
        raise UserError(f"{name} cannot be unpacked: {error}. {BY_HAND}") from None
    return files


def _within_limits(entries: Iterator[Entry], archive: Path, name: str) -> Iterator[Entry]:
    limit, total = MAX_GROWTH * archive.stat().st_size + SPARE_BYTES, 0
    for count, entry in enumerate(entries, start=1):
        total += entry.size
        if total > limit:
            raise UserError(f"{name} unpacks to over its limit of {size_text(limit)}. {BY_HAND}")
        if count > MAX_ENTRIES:
            raise UserError(f"{name} holds over the limit of {MAX_ENTRIES:,} files. {BY_HAND}")
        yield entry


def is_hidden(path: str) -> bool:
    return any(part.startswith(".") for part in PurePosixPath(path).parts)

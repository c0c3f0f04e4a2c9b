"""Extracts a zip, a tar or a parquet file, within size limits and into one folder only."""

import io
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from hideseek.errors import UserError
from hideseek.io.downloads.store import inner_path, require_space, size_text
from hideseek.io.names import PICTURE_SUFFIXES, words
from hideseek.io.sources import ZIP_ERRORS, zip_files

ARCHIVE_SUFFIXES = (".zip", ".parquet", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
# Pictures hardly compress, and tables are small.
MAX_GROWTH = 10
SPARE_BYTES = 10**9
MAX_ENTRIES = 200_000
MAX_TAR_READ = 2**19
BY_HAND = "If you trust it, download and unpack it yourself, and give that folder as the data."
ROWS_AT_ONCE = 4  # Of a parquet file. A picture can take tens of megabytes.
# A parquet column with one of these in its name may name the pictures. The likeliest come first.
NAMING_WORDS = ("filename", "file", "fichier", "path", "id", "name", "nom", "mission")
SUFFIX_BY_MAGIC = {b"\xff\xd8": ".jpg", b"RI": ".webp"}

# Each entry's name and size, and a function that opens it. A tar's folders and links have none.
Entries = Iterator[tuple[str, int, Callable[[], Any] | None]]


def archive_kind(name: str) -> str | None:
    return next((suffix for suffix in ARCHIVE_SUFFIXES if name.lower().endswith(suffix)), None)


def is_hidden(path: str) -> bool:
    return any(part.startswith(".") for part in PurePosixPath(path).parts)


def unpack(archive: Path, name: str, folder: Path, suffixes: tuple[str, ...]) -> dict[str, Path]:
    """Writes the archive's plain files with those suffixes, and returns their paths by name."""
    readers = {".zip": _zip_entries, ".parquet": _parquet_entries}
    entries = readers.get(archive_kind(name) or "", _tar_entries)(archive)
    files, total = {}, 0
    try:
        for count, (entry, size, opener) in enumerate(entries, start=1):
            total += size
            _check_limits(archive, count, total)
            path = inner_path(entry, name)
            if opener and path.lower().endswith(suffixes) and not is_hidden(path):
                files[path] = folder / path
                files[path].parent.mkdir(parents=True, exist_ok=True)
                with opener() as content, files[path].open("xb") as file:
                    shutil.copyfileobj(content, file)
    except (FileExistsError, NotADirectoryError):
        raise UserError(f"{name} holds '{path}' twice. {BY_HAND}") from None
    except (*ZIP_ERRORS, tarfile.TarError, pa.ArrowException, ValueError) as error:
        raise UserError(f"{name} cannot be unpacked: {error}. {BY_HAND}") from None
    return files


def _check_limits(archive: Path, count: int, size: int) -> None:
    limit = MAX_GROWTH * archive.stat().st_size + SPARE_BYTES
    if size > limit:
        raise ValueError(f"its content is over its limit of {size_text(limit)}")
    if count > MAX_ENTRIES:
        raise ValueError(f"it holds over the limit of {MAX_ENTRIES:,} files")


def _zip_entries(archive: Path) -> Entries:
    with zipfile.ZipFile(archive) as opened:
        members = list(zip_files(opened))
        # Checked before writing. zipfile yields no more bytes than a member declares.
        size = sum(member.file_size for _, member in members)
        _check_limits(archive, len(members), size)
        require_space(archive.parent, size)
        for name, member in members:
            yield name, member.file_size, partial(opened.open, member)


class _BoundedTar(tarfile.TarFile):
    """Refuses an oversized name or extended header, which tarfile would read into memory."""

    def __init__(self, name: None, mode: Any, stream: IO[bytes]) -> None:
        def read(size: int) -> bytes:
            if size > MAX_TAR_READ:
                raise ValueError(f"it has a header of {size_text(size)}")
            return stream.read(size)

        same = {method: getattr(stream, method) for method in ("seek", "seekable", "tell", "close")}
        super().__init__(name, mode, SimpleNamespace(read=read, **same))


def _tar_entries(archive: Path) -> Entries:
    with archive.open("rb") as file, _BoundedTar.open(fileobj=file) as opened:
        for member in opened:
            opener = partial(opened.extractfile, member) if member.isfile() else None
            yield member.name, member.size, opener


def _parquet_entries(archive: Path) -> Entries:
    """Yields the pictures in the one binary column, if the table has one."""
    with pq.ParquetFile(archive, buffer_size=2**20, pre_buffer=False) as table:
        # Flattened, Hugging Face's image column gives `image.bytes` and `image.path`.
        columns = table.schema_arrow.empty_table().flatten().schema
        binary = [field.name for field in columns if field.type in (pa.binary(), pa.large_binary())]
        if not binary:
            return
        if len(binary) > 1:
            raise ValueError(f"{' and '.join(binary)} could each hold the pictures")
        _check_limits(archive, table.metadata.num_rows, 0)
        names = iter(_picture_names(table, columns.names, binary[0]))
        for batch in table.iter_batches(ROWS_AT_ONCE, columns=binary, use_threads=False):
            for content in pa.table(batch).flatten()[binary[0]].to_pylist():
                name = next(names)
                if content:
                    if not name.lower().endswith(PICTURE_SUFFIXES):
                        name += SUFFIX_BY_MAGIC.get(content[:2], ".png")
                    yield name, len(content), partial(io.BytesIO, content)


def _picture_names(table: pq.ParquetFile, columns: list[str], binary: str) -> list[str]:
    """Names the pictures by a column, since the rows need not be in the missions' order."""
    own_path = binary.removesuffix("bytes") + "path"
    others = [c for word in NAMING_WORDS for c in columns if word in words(c) and c != binary]
    for column in [own_path, *others] if own_path in columns else others:
        values = table.read([column]).flatten()[column].to_pylist()
        # A path may be one on the publisher's machine.
        names = [str(value).replace("\\", "/").rpartition("/")[2] for value in values]
        if None not in values and len(set(names)) == len(names):
            return names
    raise ValueError(f"none of its columns gives each picture a name ({', '.join(columns)})")

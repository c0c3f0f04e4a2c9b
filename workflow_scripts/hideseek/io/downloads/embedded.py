"""Reads pictures from a parquet file, where Hugging Face stores their bytes and often a path."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from hideseek.io.names import PICTURE_SUFFIXES, words

ROWS_AT_ONCE = 4  # A picture can take tens of megabytes.
# A column with one of these in its name may name the pictures. The likeliest come first.
NAMING_WORDS = ("filename", "file", "fichier", "path", "id", "name", "nom", "mission")
SUFFIXES = {b"\xff\xd8": ".jpg", b"RI": ".webp"}  # By a file's first bytes.


def embedded_pictures(file: Path, max_rows: int) -> Iterator[tuple[str, bytes]]:
    """Yields each picture's file name and content. A table without pictures yields nothing."""
    with pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False) as table:
        # Flattened, an image column gives `image.bytes` and `image.path`.
        columns = table.schema_arrow.empty_table().flatten().schema
        binary = [field.name for field in columns if field.type in (pa.binary(), pa.large_binary())]
        if not binary:
            return
        if len(binary) > 1:
            raise ValueError(f"{' and '.join(binary)} could each hold the pictures")
        if table.metadata.num_rows > max_rows:
            raise ValueError(f"it holds over the limit of {max_rows:,} files")
        names = iter(_names(table, columns, binary[0]))
        for batch in table.iter_batches(ROWS_AT_ONCE, columns=binary, use_threads=False):
            for content in pa.table(batch).flatten()[binary[0]].to_pylist():
                name = next(names)
                if content:
                    yield _with_suffix(name, content), content


def _names(table: pq.ParquetFile, columns: pa.Schema, content: str) -> list[str]:
    """Names the pictures by a column, since the rows need not be in the missions' order."""
    own_path = content.removesuffix("bytes") + "path"
    others = [
        field.name
        for word in NAMING_WORDS
        for field in columns
        if word in words(field.name) and field.name != content
    ]
    for column in [own_path, *others] if own_path in columns.names else others:
        values = table.read([column]).flatten()[column].to_pylist()
        # A path may be one on the publisher's machine.
        names = [str(value).replace("\\", "/").rpartition("/")[2] for value in values]
        if None not in values and len(set(names)) == len(names):
            return names
    raise ValueError(f"none of its columns gives each picture a name ({', '.join(columns.names)})")


def _with_suffix(name: str, content: bytes) -> str:
    if name.lower().endswith(PICTURE_SUFFIXES):
        return name
    return name + SUFFIXES.get(content[:2], ".png")

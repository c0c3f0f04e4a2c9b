"""Caches arrays on disk, outside the outputs that Snakemake deletes when a job starts or fails."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np

from hideseek.errors import UserError
from hideseek.io.digests import DIGEST_LENGTH, digest, digest_bytes
from hideseek.io.files import replacing
from hideseek.io.outputs import make_output_folder

Arrays = dict[str, np.ndarray]


class Cache:
    """Stores one stage's arrays by key, in ROOT/STAGE/DIGEST, where DIGEST hashes `depends_on`."""

    def __init__(self, root: Path, stage: str, *depends_on: object) -> None:
        self.folder = root / stage / digest(*depends_on)
        # A stage's folder holds only folders that are named by a digest, and what Windows adds.
        for found in (root / stage).glob("[!.]*"):
            if len(found.name) != DIGEST_LENGTH and found.suffix not in (".db", ".ini"):
                raise UserError(
                    f"The cache would be written among your files, beside {found.absolute()}. "
                    "Choose another folder: --config cache=FOLDER"
                )

    def get(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """Returns the stored arrays, after computing and storing them if necessary."""
        arrays = self.read(key)
        if arrays is None:
            arrays = compute()
            self.write(key, arrays)
        return arrays

    def read(self, key: str) -> Arrays | None:
        """Returns None for a missing entry, and for a damaged one."""
        try:
            stored = self._path(key).read_bytes()
        except FileNotFoundError:
            return None
        content, checksum = stored[:-DIGEST_LENGTH], stored[-DIGEST_LENGTH:]
        if digest_bytes(content).encode() != checksum:
            return None
        return dict(np.load(io.BytesIO(content), allow_pickle=False))

    def write(self, key: str, arrays: Arrays) -> None:
        content = io.BytesIO()
        np.savez(content, **arrays)  # type: ignore[arg-type]
        # The zip format's own checksums do not cover its list of arrays.
        content.write(digest_bytes(content.getvalue()).encode())
        make_output_folder(self.folder.parent)
        with replacing(self._path(key)) as draft:
            draft.write_bytes(content.getvalue())

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

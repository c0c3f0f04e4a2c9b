"""Results kept outside Snakemake's outputs, which it deletes when a job starts or fails."""

import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from hideseek.digests import digest
from hideseek.files import replacing

Arrays = dict[str, np.ndarray]


class Cache:
    """One stage's arrays by key, in a folder named after all else that they depend on."""

    def __init__(self, root: Path, stage: str, *depends_on: object) -> None:
        self.folder = root / stage / digest(*depends_on)

    def __contains__(self, key: str) -> bool:
        return self._path(key).exists()

    def get(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        arrays = self.read(key)
        if arrays is None:
            arrays = compute()
            self.write(key, arrays)
        return arrays

    def read(self, key: str) -> Arrays | None:
        """None for a missing entry, and for a damaged one: the format has checksums."""
        try:
            with self._path(key).open("rb") as file, np.load(file, allow_pickle=False) as entry:
                return dict(entry)
        except (OSError, ValueError, EOFError, NotImplementedError, zipfile.BadZipFile):
            return None

    def write(self, key: str, arrays: Arrays) -> None:
        with replacing(self._path(key)) as draft:
            np.savez(draft, allow_pickle=False, **arrays)

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

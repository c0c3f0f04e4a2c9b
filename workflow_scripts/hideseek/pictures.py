"""Pictures are known by their content, and are read only when the cache lacks something."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from hideseek.cache import Cache
from hideseek.digests import digest_bytes
from hideseek.errors import UserError
from hideseek.pixels import decode
from hideseek.sources import Source


@dataclass
class Picture:
    source: Source
    file: str
    digest: str | None  # None if the file could not be read.

    @cached_property
    def pixels(self) -> np.ndarray:
        content = self.source.read(self.file)
        path = str(self.source.location / self.file)
        if digest_bytes(content) != self.digest:
            raise UserError(f"{path} changed during the run. Run again.")
        return decode(content, path)

    def release(self) -> None:
        """Frees the decoded pixels, for those who keep many pictures."""
        self.__dict__.pop("pixels", None)

    @property
    def key(self) -> str:
        if self.digest is None:
            self.source.read(self.file)  # Raises with the cause, if that is still there.
            raise UserError(f"{self.source.location / self.file} could not be read. Run again.")
        return self.digest


def content_digests(source: Source, files: Iterable[str], cache: Path) -> dict[str, str | None]:
    """Files that look untouched since the last run are not read again."""
    memory = Cache(cache, "digests", str(source.location.resolve()))
    stored = memory.read("all") or {"states": np.array([]), "digests": np.array([])}
    known = dict(zip(stored["states"].tolist(), stored["digests"].tolist(), strict=True))
    digests: dict[str, str | None] = {}
    for file in files:
        state = f"{source.stamp(file)} {file}"
        try:
            digests[file] = known[state] = known.get(state) or digest_bytes(source.read(file))
        except UserError:
            digests[file] = None
    memory.write("all", {"states": np.array([*known]), "digests": np.array([*known.values()])})
    return digests

"""Picture files with a digest of their content. They are decoded only on a cache miss."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from hideseek.errors import UserError
from hideseek.io.cache import Cache
from hideseek.io.digests import digest_bytes
from hideseek.io.parallel import Result, in_parallel
from hideseek.io.pixels import decode, measure
from hideseek.io.sources import Source


class UnreadableError(UserError):
    """One picture cannot be read. Work on the others continues."""


class PictureLike(Protocol):
    @property
    def pixels(self) -> np.ndarray:
        """Returns uint8 RGB, as (height, width, 3)."""

    @property
    def key(self) -> str:
        """Returns a digest of the content, under which results are cached."""


@dataclass
class PictureInMemory:
    pixels: np.ndarray

    @cached_property
    def key(self) -> str:
        return digest_bytes(str(self.pixels.shape).encode() + self.pixels.tobytes())


@dataclass
class Picture:
    """A picture's file, which is decoded when its pixels are first needed."""

    source: Source
    file: str
    digest: str | None  # None if the file could not be read.
    _pixels: np.ndarray | None = field(default=None, compare=False, repr=False)

    # Not a cached_property: in Python 3.11 its one lock lets only one thread decode at a time.
    @property
    def pixels(self) -> np.ndarray:
        if self._pixels is None:
            self._pixels = self.open_with(decode)
        return self._pixels

    def open_with(self, reader: Callable[[bytes, str], Result]) -> Result:
        path = str(self.source.location / self.file)
        try:
            content = self.source.read(self.file)
            if digest_bytes(content) != self.digest:
                raise UserError(f"{path} changed during the run. Run again.")
            return reader(content, path)
        except UserError as error:
            raise UnreadableError(str(error)) from error

    def release(self) -> None:
        """Frees the decoded pixels."""
        self._pixels = None

    @property
    def key(self) -> str:
        # Without a digest, opening the file raises an error that names the cause.
        return self.digest or self.open_with(lambda content, _: digest_bytes(content))


def readable(
    pictures: Iterable[Picture], work: Callable[[Picture], Result], threads: int = 1
) -> Iterator[Result]:
    """Yields the result of `work` for each picture, and skips unreadable ones silently."""

    def attempt(picture: Picture) -> list[Result]:
        try:
            return [work(picture)]
        except UnreadableError:
            return []
        finally:
            picture.release()

    for results in in_parallel(attempt, pictures, threads):
        yield from results


def sizes_in_turn(pictures: Iterable[Picture]) -> list[Picture]:
    """Orders the readable pictures round-robin by size, so that the first few cover every size."""
    counts: Counter[int] = Counter()
    turns = []
    for picture, size in readable(pictures, lambda one: (one, one.open_with(measure))):
        doublings = round(math.log2(max(size)))
        counts[doublings] += 1
        turns.append((counts[doublings], picture))
    return [picture for _, picture in sorted(turns, key=lambda turn: turn[0])]


def pictures_of(source: Source, files: Collection[str], cache: Path) -> list[Picture]:
    digests = content_digests(source, files, cache)
    return [Picture(source, file, digests[file]) for file in files]


def content_digests(source: Source, files: Iterable[str], cache: Path) -> dict[str, str | None]:
    """Returns each file's digest, or None if it is unreadable. Unchanged files are not reread."""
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

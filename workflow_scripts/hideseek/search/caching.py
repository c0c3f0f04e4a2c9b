"""Caches a proposer's or an embedder's results by the picture's content, on disk or in memory."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from hideseek.io.cache import Arrays, Cache
from hideseek.io.pictures import PictureLike
from hideseek.search.detections import Detections
from hideseek.search.loop import Embedder, Proposer

PICTURES_IN_MEMORY = 4


class MemoryCache:
    """Keeps the arrays of the last few pictures, where `Cache` would keep them all on disk."""

    def __init__(self) -> None:
        self._entries: dict[str, Arrays] = {}

    def get(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        arrays = self.read(key) or compute()
        self.write(key, arrays)
        return arrays

    def read(self, key: str) -> Arrays | None:
        return self._entries.get(key)

    def write(self, key: str, arrays: Arrays) -> None:
        others = [entry for entry in self._entries.items() if entry[0] != key]
        self._entries = dict([*others, (key, arrays)][-PICTURES_IN_MEMORY:])


def cache_in(root: Path | None, stage: str, key: str) -> Cache | MemoryCache:
    """Returns a stage's cache in the folder `root`, or in memory if there is no folder."""
    return MemoryCache() if root is None else Cache(root, stage, key)


class CachedProposer:
    """Runs a proposer only once for each picture."""

    def __init__(self, proposer: Proposer, root: Path | None, stage: str) -> None:
        self._proposer, self.key = proposer, proposer.key
        self.cache = cache_in(root, stage, self.key)

    def propose(self, picture: PictureLike) -> Detections:
        arrays = self.cache.get(picture.key, lambda: self._proposer.propose(picture).to_arrays())
        return Detections.from_arrays(arrays)


class CachedEmbedder:
    """Embeds each box of a picture only once."""

    def __init__(self, embedder: Embedder, root: Path | None) -> None:
        self._embedder, self._root = embedder, root

    @property
    def key(self) -> str:
        return self._embedder.key

    @cached_property
    def _cache(self) -> Cache | MemoryCache:
        return cache_in(self._root, "crops", self.key)

    def embed(self, picture: PictureLike, boxes: np.ndarray) -> np.ndarray:
        known = {}
        if stored := self._cache.read(picture.key):
            known = dict(zip(map(tuple, stored["boxes"]), stored["embeddings"], strict=True))
        if new := [box for box in dict.fromkeys(map(tuple, boxes)) if box not in known]:
            known.update(zip(new, self._embedder.embed(picture, np.array(new)), strict=True))
            entry = {"boxes": np.array([*known]), "embeddings": np.array([*known.values()])}
            self._cache.write(picture.key, entry)
        return np.array([known[tuple(box)] for box in boxes])

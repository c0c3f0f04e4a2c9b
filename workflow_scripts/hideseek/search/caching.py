"""Wrappers that keep a proposer's or an embedder's results on disk, by the picture's content."""

from pathlib import Path

import numpy as np

from hideseek.io.cache import Cache
from hideseek.io.pictures import PictureLike
from hideseek.search.detections import Detections
from hideseek.search.pipeline import Embedder, Proposer


class CachedProposer:
    def __init__(self, proposer: Proposer, root: Path, stage: str) -> None:
        self._proposer, self.key = proposer, proposer.key
        self.cache = Cache(root, stage, self.key)

    def propose(self, picture: PictureLike) -> Detections:
        arrays = self.cache.get(picture.key, lambda: self._proposer.propose(picture).to_arrays())
        return Detections(**arrays)


class CachedEmbedder:
    """Embeds no box twice, whoever asks for it."""

    def __init__(self, embedder: Embedder, root: Path) -> None:
        self._embedder, self.key = embedder, embedder.key
        self._cache = Cache(root, "crops", self.key)

    def embed(self, picture: PictureLike, boxes: np.ndarray) -> np.ndarray:
        known = {}
        if stored := self._cache.read(picture.key):
            known = dict(zip(map(tuple, stored["boxes"]), stored["embeddings"], strict=True))
        if new := [box for box in dict.fromkeys(map(tuple, boxes)) if box not in known]:
            known.update(zip(new, self._embedder.embed(picture, np.array(new)), strict=True))
            entry = {"boxes": np.array([*known]), "embeddings": np.array([*known.values()])}
            self._cache.write(picture.key, entry)
        return np.array([known[tuple(box)] for box in boxes])

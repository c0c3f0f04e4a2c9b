"""The classifier's embeddings of boxes. No box is embedded twice, whoever asks for it."""

import sys
from pathlib import Path

import numpy as np

from hideseek import pixels
from hideseek.cache import Cache
from hideseek.digests import code_digest
from hideseek.pictures import Picture
from hideseek.vision import geometry, runtime
from hideseek.vision.runtime import Classifier

MARGIN = 0.15


class Crops:
    def __init__(self, classifier: Classifier, cache: Path) -> None:
        self.classifier = classifier
        code = code_digest(geometry, pixels, runtime, sys.modules[__name__])
        self._cache = Cache(cache, "crops", code, classifier.key)
        self.key = self._cache.folder.name

    def embed(self, picture: Picture, boxes: np.ndarray) -> np.ndarray:
        stored = self._cache.read(picture.key)
        known = (
            dict(zip(map(tuple, stored["boxes"]), stored["embeddings"], strict=True))
            if stored
            else {}
        )
        if new := [box for box in dict.fromkeys(map(tuple, boxes)) if box not in known]:
            squares = geometry.crop_boxes(np.array(new), MARGIN, *picture.pixels.shape[1::-1])
            crops = [geometry.cut(picture.pixels, square) for square in squares]
            known.update(zip(new, self.classifier.embed(crops), strict=True))
            entry = {"boxes": np.array([*known]), "embeddings": np.array([*known.values()])}
            self._cache.write(picture.key, entry)
        return np.array([known[tuple(box)] for box in boxes])

"""The classifier's embeddings of boxes. No box is embedded twice, whoever asks for it."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from hideseek.io import pixels
from hideseek.io.cache import Cache
from hideseek.io.digests import code_digest
from hideseek.io.pictures import Picture
from hideseek.models import runtime
from hideseek.models.runtime import Classifier
from hideseek.search import geometry

MARGIN = 0.15

# From a picture and a box to the square that the classifier is shown.
View = Callable[[np.ndarray, np.ndarray], np.ndarray]


def with_surroundings(picture: np.ndarray, box: np.ndarray) -> np.ndarray:
    return geometry.cut(picture, geometry.crop_boxes(box[None], MARGIN, *picture.shape[1::-1])[0])


class Crops:
    def __init__(self, classifier: Classifier, cache: Path, view: View = with_surroundings) -> None:
        self._classifier, self._view = classifier, view
        code = code_digest(
            geometry, pixels, runtime, sys.modules[__name__], sys.modules[view.__module__]
        )
        self._cache = Cache(cache, "crops", code, view.__name__, classifier.key)
        self.key = self._cache.folder.name

    def embed(self, picture: Picture, boxes: np.ndarray) -> np.ndarray:
        stored = self._cache.read(picture.key)
        known = (
            dict(zip(map(tuple, stored["boxes"]), stored["embeddings"], strict=True))
            if stored
            else {}
        )
        if new := [box for box in dict.fromkeys(map(tuple, boxes)) if box not in known]:
            crops = [self._view(picture.pixels, np.array(box)) for box in new]
            known.update(zip(new, self._classifier.embed(crops), strict=True))
            entry = {"boxes": np.array([*known]), "embeddings": np.array([*known.values()])}
            self._cache.write(picture.key, entry)
        return np.array([known[tuple(box)] for box in boxes])

"""Two views of a box, and their embeddings."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from hideseek.cache import Cache
from hideseek.digests import code_digest, digest_bytes
from hideseek.pictures import Picture
from hideseek.vision import geometry, runtime
from hideseek.vision.runtime import Classifier

MARGIN = 0.08
UPPER_PART = 0.62

View = Callable[[np.ndarray, np.ndarray], np.ndarray]


def alone(pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
    """On white, so that a neighbour's hat is not taken for the figure's own."""
    margin = MARGIN * geometry.sizes(box).max()
    wider = np.hstack([np.floor(box[:2] - margin), np.ceil(box[2:] + margin)])
    figure = geometry.cut(pixels, geometry.clip(wider, *pixels.shape[1::-1]).astype(int))
    spare = [max(figure.shape[:2]) - length for length in figure.shape[:2]]
    padding = [(length // 2, length - length // 2) for length in spare]
    return np.pad(figure, [*padding, (0, 0)], constant_values=255)


def upper_part(pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The face and shoulders: the finest details, and often all that a crowd leaves in sight."""
    middle, length = geometry.centres(box)[0], UPPER_PART * geometry.sizes(box).max()
    upper = np.array([[middle, box[1], middle, box[1] + length]])
    return geometry.cut(pixels, geometry.crop_boxes(upper, MARGIN, *pixels.shape[1::-1])[0])


class Views:
    """Embeddings, kept by picture and by the crops' content: another cast reuses what it can."""

    def __init__(self, classifier: Classifier, cache: Path) -> None:
        self._classifier = classifier
        self._cache = Cache(cache, "views", code_digest(runtime), classifier.key)

    def embed(self, picture: Picture, view: View, boxes: np.ndarray) -> np.ndarray:
        stored = self._cache.read(picture.key) or {
            "names": np.array([]),
            "embeddings": np.array([]),
        }
        known = dict(zip(stored["names"].tolist(), stored["embeddings"], strict=True))
        crops = [view(picture.pixels, box) for box in boxes]
        names = [f"{len(crop)} {digest_bytes(crop.tobytes())}" for crop in crops]
        if new := {
            name: crop for name, crop in zip(names, crops, strict=True) if name not in known
        }:
            known.update(zip(new, self._classifier.embed([*new.values()]), strict=True))
            entry = {"names": np.array([*known]), "embeddings": np.array([*known.values()])}
            self._cache.write(picture.key, entry)
        return np.array([known[name] for name in names])

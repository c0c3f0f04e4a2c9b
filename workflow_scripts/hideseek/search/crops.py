"""The embedder that shows the classifier a crop of each box."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from hideseek.io.digests import code_digest, digest
from hideseek.io.pictures import PictureLike
from hideseek.models.runtime import Classifier
from hideseek.search import geometry

MARGIN = 0.15

# A view turns a picture's pixels and a box into what the classifier is shown.
View = Callable[[np.ndarray, np.ndarray], np.ndarray]


def with_surroundings(pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
    return geometry.cut(pixels, geometry.crop_boxes(box[None], MARGIN, *pixels.shape[1::-1])[0])


class CropEmbedder:
    def __init__(self, classifier: Classifier, view: View = with_surroundings) -> None:
        self._classifier, self._view = classifier, view

    @cached_property
    def key(self) -> str:
        """Is computed on first use, since it may have to convert the classifier."""
        code = code_digest(__file__, self._view.__code__.co_filename)
        return digest(code, self._view.__name__, self._classifier.key)

    def embed(self, picture: PictureLike, boxes: np.ndarray) -> np.ndarray:
        return self._classifier.embed([self._view(picture.pixels, box) for box in boxes])

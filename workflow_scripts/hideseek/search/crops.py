"""Embeds a crop of each box with the classifier."""

from functools import cached_property

import numpy as np

from hideseek.io.digests import code_digest, digest
from hideseek.io.pictures import PictureLike
from hideseek.models.runtime import Classifier
from hideseek.search import geometry

MARGIN = 0.15  # On each side, as a share of the box's longer side.


class CropEmbedder:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier

    @cached_property
    def key(self) -> str:
        """The cache key. It is computed on first use, since that may convert the classifier."""
        return digest(code_digest(__file__), self._classifier.key)

    def embed(self, picture: PictureLike, boxes: np.ndarray) -> np.ndarray:
        """Returns the (N, D) embeddings of square crops around (N, 4) boxes."""
        squares = geometry.crop_boxes(boxes, MARGIN, *picture.pixels.shape[1::-1])
        return self._classifier.embed([geometry.cut(picture.pixels, one) for one in squares])

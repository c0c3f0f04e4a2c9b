"""How large the figures are in a picture of a given size, and so at which scales it is scanned."""

import math
from typing import NamedTuple, Self

import numpy as np

from hideseek.search import geometry
from hideseek.search.detections import Detections

# Where the pictures seen say nothing, figures are taken to grow with the picture, but more slowly.
USUAL_GROWTH = 0.7
UNKNOWN_SHARES = (0.05, 0.2)  # Of a picture's side, before any figure has been seen.
MIN_SCANNED_SIZE = 40  # Each level of a pyramid is for figures from this size to twice it.
MAX_SCANNED_SIDE = 2304  # Of a square with a level's area. It bounds time and memory.


class SizeLaw(NamedTuple):
    """Holds the sizes of the confirmed figures. A size is a box's longer side."""

    log_sides: np.ndarray  # Of each figure's picture.
    log_sizes: np.ndarray

    @classmethod
    def fit(cls, figures: list[Detections]) -> Self:
        sides = [np.full(len(one), one.picture_size.prod() ** 0.5) for one in figures]
        sizes = [geometry.sizes(one.boxes).max(axis=1).clip(min=1) for one in figures]
        return cls(np.log(np.hstack([[], *sides])), np.log(np.hstack([[], *sizes])))

    def size_range(self, side: float) -> tuple[float, float]:
        """Returns the sizes between which nearly all figures lie in a picture of this side."""
        if not len(self.log_sizes):
            return UNKNOWN_SHARES[0] * side, UNKNOWN_SHARES[1] * side
        apart = self.log_sides - self.log_sides.mean()
        growth = (apart @ self.log_sizes + USUAL_GROWTH) / (apart @ apart + 1)
        rescaled = self.log_sizes + growth * (math.log(side) - self.log_sides)
        smallest, largest = np.exp(np.quantile(rescaled, [0.03, 0.99]))
        return smallest, largest

    def pyramid(self, picture_size: np.ndarray, zoom: float) -> list[float]:
        """Returns the scales of an image pyramid, the finest first and an octave apart."""
        side = math.sqrt(picture_size.prod())
        smallest, largest = self.size_range(side)
        finest = min(zoom * MIN_SCANNED_SIZE / smallest, MAX_SCANNED_SIDE / side)
        levels = math.ceil(math.log2(1.2 * largest * finest / MIN_SCANNED_SIZE))
        return [finest / 2**level for level in range(max(1, levels))]

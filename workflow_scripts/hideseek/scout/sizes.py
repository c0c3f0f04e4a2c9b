"""How large the animals are in a picture of a given size. Sizes are a box's longer side."""

from typing import NamedTuple, Self

import numpy as np

# Where the pictures seen say nothing, animals are taken to grow with the picture, but more slowly.
USUAL_GROWTH = 0.7


class SizeLaw(NamedTuple):
    log_sides: np.ndarray  # Of the picture of each confirmed animal.
    log_sizes: np.ndarray

    @classmethod
    def fit(cls, animals: list[tuple[np.ndarray, float]]) -> Self:
        """Each with its picture's width and height, and its own size."""
        log_sides = np.log([picture.prod() for picture, _ in animals]) / 2
        return cls(log_sides, np.log([size for _, size in animals]))

    def typical(self, width: int, height: int) -> float:
        return float(np.exp(self._expected(np.log(width * height) / 2)))

    def _expected(self, log_side: float) -> float:
        """A power law, corrected by the animals in pictures of about this size."""
        apart = self.log_sides - self.log_sides.mean()
        growth = (apart @ self.log_sizes + USUAL_GROWTH) / (apart @ apart + 1)
        rescaled = self.log_sizes + growth * (log_side - self.log_sides)
        alike = rescaled[np.abs(self.log_sides - log_side) < 0.2]
        return float(np.median([*alike, *[np.median(rescaled)] * 3]))

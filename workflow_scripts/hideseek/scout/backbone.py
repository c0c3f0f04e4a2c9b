"""Running the scout's backbone."""

import numpy as np

from hideseek.models.runtime import Runtime

STRIDE = 16
WINDOW = 5  # The head sees this many cells along each axis.


class Backbone(Runtime):
    def features(self, pixels: np.ndarray) -> np.ndarray:
        """One cell for each STRIDE pixels, with a border so that every cell has its window."""
        height, width = pixels.shape[:2]
        whole_cells = np.pad(pixels, ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0)), "edge")
        cells = np.dstack(self._run([whole_cells])[0])
        return np.pad(cells, ((WINDOW // 2,) * 2, (WINDOW // 2,) * 2, (0, 0)))


def cell_centres(cells: np.ndarray) -> np.ndarray:
    """From (column, row) to (x, y)."""
    return (cells + 0.5) * STRIDE

"""Running the backbone's finer graph, on pictures of any size."""

import math

import numpy as np

from hideseek.models.cards import Device, ModelCard, Precision
from hideseek.models.runtime import Runtime

STRIDE = 8
STRIP, STRIP_MARGIN = 64, 4  # In rows of cells.


class FineBackbone(Runtime):
    def __init__(
        self, card: ModelCard, precision: Precision, threads: int, device: Device = "cpu"
    ) -> None:
        super().__init__(card.model_copy(update={"is_fine": True}), precision, threads, device)
        self._deep = Runtime(card, precision, threads, device)

    def deep_features(self, pictures: list[np.ndarray]) -> np.ndarray:
        """Returns (pictures, rows, columns, channels) from one more stage, at twice the stride."""
        return np.array([np.dstack(stages) for stages in self._deep._run(pictures)])

    def features(self, pixels: np.ndarray) -> np.ndarray:
        """Returns (rows, columns, channels). Strips bound the memory and keep every thread busy."""
        rows, columns = (math.ceil(side / STRIDE) for side in pixels.shape[:2])
        count = math.ceil(rows / STRIP)
        step, margin = STRIDE * math.ceil(rows / count), STRIDE * STRIP_MARGIN
        below, right = count * step - pixels.shape[0], columns * STRIDE - pixels.shape[1]
        padded = np.pad(pixels, [(margin, below + margin), (0, right), (0, 0)], "edge")
        strips = [padded[top : top + step + 2 * margin] for top in range(0, count * step, step)]
        cells = [np.dstack(stages)[STRIP_MARGIN:-STRIP_MARGIN] for stages in self._run(strips)]
        return np.vstack(cells)[:rows]

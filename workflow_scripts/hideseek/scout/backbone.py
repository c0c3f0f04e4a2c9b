"""The frozen features that the scout's head works on."""

from typing import NamedTuple, Self

import numpy as np

STRIDE = 16
WINDOW = 5  # The head sees this many cells along each axis.
CHANNELS = 128


class Projection(NamedTuple):
    """Keeps the features' principal components, which makes the head quick to train and to run."""

    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, cells: np.ndarray) -> Self:
        mean, spread = cells.mean(axis=0), cells.std(axis=0) + 0.1 * cells.std() + 1e-6
        variances, axes = np.linalg.eigh(np.cov((cells - mean) / spread, rowvar=False))
        variances, axes = variances[::-1][:CHANNELS].clip(min=1e-3), axes[:, ::-1][:, :CHANNELS]
        # Half-way to whitened: fine detail counts, but not as much as colour and outline.
        return cls(mean, (axes / spread[:, None] / variances**0.25).astype(np.float32))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        cells = (features - self.mean).reshape(-1, len(self.mean)) @ self.axes
        return cells.reshape(*features.shape[:2], -1)


def windows_of(cells: np.ndarray) -> np.ndarray:
    """Returns a (rows, columns, WINDOW, WINDOW, channels) view of each cell's surroundings."""
    padded = np.pad(cells, ((WINDOW // 2,) * 2, (WINDOW // 2,) * 2, (0, 0)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (WINDOW, WINDOW), axis=(0, 1))
    return windows.transpose(0, 1, 3, 4, 2)


def cell_centres(cells: np.ndarray) -> np.ndarray:
    """Turns (column, row) into (x, y)."""
    return (cells + 0.5) * STRIDE

"""The backbone's view of a picture at several scales, which does not depend on the question."""

import math
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hideseek.io.cache import Arrays
from hideseek.io.digests import code_digest, digest
from hideseek.io.pictures import PictureLike
from hideseek.models.runtime import Backbone
from hideseek.search import cutouts
from hideseek.search.caching import cache_in

# The finest level has the area of a square of this side, unless that needs a scale beyond these.
WORKING_SIDE = 2720
MIN_SCALE, MAX_SCALE = 0.4, 2.5
STRIDE = 8
LEVELS = 4  # Each is half as large as the last.
CHANNELS = 64
WINDOW = (7, 5)  # Rows and columns of cells.
SAMPLED_WINDOWS = 12_000  # On the finest level, and a third as many on each next one.
RIDGE = 0.8
STEP = 1 / 20  # Whitened features are stored as bytes, in steps of this size.


class FeatureMaps:
    """Computes a picture's whitened features, and the statistics of its windows, once."""

    def __init__(self, backbone: Backbone, cache: Path | None) -> None:
        self.backbone = backbone
        self.key = digest(code_digest(__file__), backbone.key)
        self._cache = cache_in(cache, "feature_maps", self.key)

    def of(self, picture: PictureLike) -> Arrays:
        """Returns what `levels` and `whiten` read, and the windows' `inverse_covariance`."""
        return self._cache.get(picture.key, lambda: self._compute(picture.pixels))

    def _compute(self, pixels: np.ndarray) -> Arrays:
        scale = finest_scale(pixels)
        raw = [
            self.backbone.features(cutouts.scaled(pixels, scale / 2**n), STRIDE)
            for n in range(LEVELS)
        ]
        maps = _fit_whitening(raw[0].reshape(-1, raw[0].shape[-1])[::5])
        for number, cells in enumerate(raw):
            steps = (whiten(maps, cells) / STEP).round().clip(-127, 127)
            maps[f"level{number}"] = steps.astype(np.int8)
        random = np.random.default_rng(0)
        sample = np.vstack(
            [_sample(one, SAMPLED_WINDOWS // 3**n, random) for n, one in enumerate(levels(maps))]
        )
        covariance = sample.T @ sample / len(sample)
        covariance[np.diag_indices_from(covariance)] += RIDGE
        return maps | {"inverse_covariance": np.linalg.inv(covariance).astype(np.float16)}


def finest_scale(pixels: np.ndarray) -> float:
    return min(max(WORKING_SIDE / math.sqrt(math.prod(pixels.shape[:2])), MIN_SCALE), MAX_SCALE)


def levels(maps: Arrays) -> list[np.ndarray]:
    """Returns each level's (rows, columns, channels) whitened features, the finest first."""
    return [maps[f"level{number}"] * np.float32(STEP) for number in range(LEVELS)]


def whiten(maps: Arrays, cells: np.ndarray) -> np.ndarray:
    """Projects the backbone's features onto the picture's principal components.

    Each cell then gets about the same length, so that no single one can make a window match.
    """
    flat = cells.reshape(-1, cells.shape[-1]) @ maps["projection"]
    flat -= maps["mean"] @ maps["projection"]
    flat /= np.sqrt(np.square(flat).mean(axis=1, keepdims=True) + 0.1)
    return (flat - maps["offset"]).reshape(*cells.shape[:-1], -1)


def with_border(cells: np.ndarray) -> np.ndarray:
    """Pads a level with average cells, so that every cell is the middle of a window."""
    return np.pad(cells, [*((side // 2, side // 2) for side in WINDOW), (0, 0)])


def _fit_whitening(cells: np.ndarray) -> Arrays:
    mean = cells.mean(axis=0)
    variances, axes = np.linalg.eigh((cells - mean).T @ (cells - mean) / len(cells))
    # The floor is for a blank picture, which has no variance to divide by.
    spreads = np.sqrt(variances[-CHANNELS:].clip(min=1e-4))
    maps = {"mean": mean, "projection": axes[:, -CHANNELS:] / spreads, "offset": 0 * spreads}
    return maps | {"offset": whiten(maps, cells).mean(axis=0)}


def _sample(cells: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    windows = sliding_window_view(with_border(cells), WINDOW, axis=(0, 1)).transpose(0, 1, 3, 4, 2)
    count = min(count, math.prod(cells.shape[:2]))
    rows, columns = (random.integers(length, size=count) for length in cells.shape[:2])
    return windows[rows, columns].reshape(count, -1)

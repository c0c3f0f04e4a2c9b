"""The proposer that finds a character from its sprites, with whitened templates.

This is linear discriminant analysis on frozen features. A template is the mean window of a pasted
sprite, times the inverse covariance of the picture's own windows. That weights up rare features.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hideseek.io.cache import Arrays
from hideseek.io.digests import code_digest, digest, digest_bytes
from hideseek.io.pictures import PictureLike
from hideseek.io.pixels import resize
from hideseek.locate.pasting import EXAMPLES, HEIGHT, WIDTH, Paster, part_to_match
from hideseek.models.runtime import Backbone
from hideseek.numeric import unit_vectors
from hideseek.search import geometry
from hideseek.search.caching import cache_in
from hideseek.search.cutouts import scaled
from hideseek.search.detections import Detections

# The finest level has the area of a square of WORKING_SIDE, within the limits on its scale.
WORKING_SIDE = 2720
MIN_SCALE, MAX_SCALE = 0.4, 2.5
STRIDE = 8
LEVELS = 4  # Each is half as large as the last.
CHANNELS = 64
WINDOW = (7, 5)  # Rows and columns of cells.
SAMPLED_WINDOWS = 12_000  # On the finest level, and a third as many on each next one.
RIDGE = 0.8
STEP = 1 / 20  # Whitened features are stored as bytes, in steps of this size.

SIZES = (42, 53, 67)  # Of a part on a level. They span the doubling from one level to the next.
PEAKS = 100  # On each level.
KEPT, KEPT_IOU = 40, 0.3  # Of all levels' peaks.
SHARPNESS = 2  # Of the soft maximum over a character's templates.
BAND = 16  # Rows of cells that are matched at a time, which keeps them in the CPU's cache.
CLOSE_UP_SIZE, CLOSE_UP_ZOOM = 53, 2  # The part's size in an example, and its enlargement.
CLOSE_UP_EXAMPLES = 16  # Of each part and side.
CLOSE_UP_RIDGE = 0.3  # As a share of the mean variance.


# --- The picture's features, which do not depend on the sprites ---


class FeatureMaps:
    """Computes a picture's whitened features, and the statistics of its windows, once."""

    def __init__(self, backbone: Backbone, cache: Path | None) -> None:
        self.backbone = backbone
        self.key = digest(code_digest(__file__), backbone.key)
        self._cache = cache_in(cache, "feature_maps", self.key)

    def of(self, picture: PictureLike) -> Arrays:
        """Returns the pyramid's levels, the whitening, and the windows' `inverse_covariance`."""
        return self._cache.get(picture.key, lambda: self._compute(picture.pixels))

    def _compute(self, pixels: np.ndarray) -> Arrays:
        scale = _finest_scale(pixels)
        raw = [self.backbone.features(scaled(pixels, scale / 2**n), STRIDE) for n in range(LEVELS)]
        maps = _fit_whitening(raw[0].reshape(-1, raw[0].shape[-1])[::5])
        for number, cells in enumerate(raw):
            steps = (_whiten(maps, cells) / STEP).round().clip(-127, 127)
            maps[f"level{number}"] = steps.astype(np.int8)
        random = np.random.default_rng(0)
        counts = [SAMPLED_WINDOWS // 3**number for number in range(LEVELS)]
        sample = np.vstack([*map(partial(_sample_windows, random=random), _levels(maps), counts)])
        covariance = sample.T @ sample / len(sample)
        covariance[np.diag_indices_from(covariance)] += RIDGE
        return maps | {"inverse_covariance": np.linalg.inv(covariance).astype(np.float16)}


def _finest_scale(pixels: np.ndarray) -> float:
    return min(max(WORKING_SIDE / math.sqrt(math.prod(pixels.shape[:2])), MIN_SCALE), MAX_SCALE)


def _levels(maps: Arrays) -> list[np.ndarray]:
    """Returns each level's (rows, columns, channels) whitened features, the finest first."""
    return [maps[f"level{number}"] * np.float32(STEP) for number in range(LEVELS)]


def _whiten(maps: Arrays, cells: np.ndarray) -> np.ndarray:
    """Projects the backbone's features onto the picture's principal components.

    Each cell then gets about the same length, so that no single one can make a window match.
    """
    flat = cells.reshape(-1, cells.shape[-1]) @ maps["projection"]
    flat -= maps["mean"] @ maps["projection"]
    flat /= np.sqrt(np.square(flat).mean(axis=1, keepdims=True) + 0.1)
    return (flat - maps["offset"]).reshape(*cells.shape[:-1], -1)


def _with_border(cells: np.ndarray) -> np.ndarray:
    """Pads a level with average cells, so that every cell is the middle of a window."""
    return np.pad(cells, [*((side // 2, side // 2) for side in WINDOW), (0, 0)])


def _fit_whitening(cells: np.ndarray) -> Arrays:
    mean = cells.mean(axis=0)
    variances, axes = np.linalg.eigh((cells - mean).T @ (cells - mean) / len(cells))
    # The floor is for a blank picture, which has no variance to divide by.
    spreads = np.sqrt(variances[-CHANNELS:].clip(min=1e-4))
    maps = {"mean": mean, "projection": axes[:, -CHANNELS:] / spreads, "offset": 0 * spreads}
    return maps | {"offset": _whiten(maps, cells).mean(axis=0)}


def _sample_windows(cells: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    windows = sliding_window_view(_with_border(cells), WINDOW, axis=(0, 1)).transpose(0, 1, 3, 4, 2)
    count = min(count, math.prod(cells.shape[:2]))
    rows, columns = (random.integers(length, size=count) for length in cells.shape[:2])
    return windows[rows, columns].reshape(count, -1)


# --- Matching ---


class TemplateProposer:
    """Proposes the peaks of one character's templates. `figures` are (height, width, 4) RGBA."""

    def __init__(self, maps: FeatureMaps, figures: Sequence[np.ndarray]) -> None:
        self._maps = maps
        self._parts = [part_to_match(figure) for figure in figures]
        self._kinds = list(product(self._parts, SIZES, (False, True)))
        contents = [digest_bytes(figure.tobytes()) for figure in figures]
        self.key = digest(code_digest(__file__), maps.key, contents)

    def propose(self, picture: PictureLike) -> Detections:
        """Returns the peaks. `data` has their `height` and `close_up` scores, minus the median."""
        maps, scale = self._maps.of(picture), _finest_scale(picture.pixels)
        paster = Paster(picture.pixels, scale)
        templates = self._templates(paster, maps)
        halves = [size / 2 * part.extent / part.extent.max() for part, size, _ in self._kinds]
        size, parts = picture.pixels.shape[1::-1], []
        for number, cells in enumerate(_levels(maps)):
            centres, kinds, heights = _peaks(_responses(cells, templates))
            half = np.array(halves)[kinds]
            boxes = np.hstack([centres - half, centres + half]) * 2**number / scale
            parts.append(
                Detections.proposed("template", size, geometry.clip(boxes, *size), heights)
            )
        found = Detections.merge(parts)
        found = found[geometry.sizes(found.boxes).min(axis=1) > 0].with_nms(KEPT_IOU, KEPT)
        if not len(found):
            return found
        close_ups = self._close_ups(picture.pixels, found.boxes, paster)
        scores = {"height": found.confidence, "close_up": close_ups}
        return found.with_data(**{name: own - np.median(own) for name, own in scores.items()})

    def _templates(self, paster: Paster, maps: Arrays) -> np.ndarray:
        """Returns (templates, rows, columns, channels): each sprite and size, also mirrored."""
        sheet = np.vstack([paster.examples(*kind) for kind in self._kinds])
        cells = _whiten(maps, self._maps.backbone.features(sheet, STRIDE))
        # Each example has a cell to spare all round its window.
        cells = cells.reshape(len(self._kinds), WINDOW[0] + 2, EXAMPLES, WINDOW[1] + 2, -1)
        means = cells.mean(axis=2)[:, 1:-1, 1:-1]
        inverse = maps["inverse_covariance"].astype(np.float32)
        return (means.reshape(len(means), -1) @ inverse).reshape(means.shape)

    def _close_ups(self, pixels: np.ndarray, boxes: np.ndarray, paster: Paster) -> np.ndarray:
        """Returns (N,): each box's mean cosine over cells with its best-matching sprite.

        A template responds to most faces, since faces are rare in the picture. So the peaks are
        enlarged and whitened against each other, which weights up the features in which they
        differ.
        """
        backbone = self._maps.backbone
        views = backbone.embed([_view(pixels, box) for box in boxes])
        rows = [
            paster.examples(part, CLOSE_UP_SIZE, is_mirrored, CLOSE_UP_EXAMPLES)
            for part, is_mirrored in product(self._parts, (False, True))
        ]
        examples = backbone.embed([scaled(row, CLOSE_UP_ZOOM) for row in rows])
        examples = examples.reshape(len(rows), views.shape[1], -1, *views.shape[2:])

        sample = views.reshape(-1, views.shape[-1])
        variances, axes = np.linalg.eigh(np.cov(sample, rowvar=False, dtype=np.float32))
        projection = axes / np.sqrt(variances + CLOSE_UP_RIDGE * variances.mean() + 1e-6)

        def directions(cells: np.ndarray) -> np.ndarray:
            flat = (cells.reshape(-1, len(axes)) - sample.mean(axis=0)) @ projection
            return unit_vectors(flat, 1e-6).reshape(cells.shape)

        # The outermost cells' receptive fields include the padding, or the next example.
        views = directions(views[:, 1:-1, 1:-1])
        means = directions(examples[:, 1:-1, :, 1:-1]).mean(axis=2)
        common = views.mean(axis=0) / 2
        products = np.einsum("brcd,prcd->bp", views - common, means - common)
        return products.max(axis=1) / views[0, ..., 0].size


def _view(pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Returns a box's surroundings, framed and scaled as a close-up example is."""
    width, height = np.ceil(np.array([WIDTH, HEIGHT]) * geometry.sizes(box).max() / CLOSE_UP_SIZE)
    centre = (geometry.centres(box) - 0.5).tolist()
    view = cv2.getRectSubPix(pixels, (int(width), int(height)), centre)
    return resize(view, CLOSE_UP_ZOOM * WIDTH, CLOSE_UP_ZOOM * HEIGHT)


def _responses(cells: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """Returns (rows, columns, templates): the correlations, standardised for each template."""
    rows, columns = cells.shape[:2]
    runs = sliding_window_view(_with_border(cells), WINDOW[1], axis=1)
    weights = templates.reshape(len(templates), WINDOW[0], -1).transpose(1, 2, 0).copy()
    products = np.zeros((rows * columns, len(templates)), np.float32)
    for top in range(0, rows, BAND):
        # One row of a window, for each cell of the band and of the rows that it reaches.
        band = runs[top : top + BAND + WINDOW[0] - 1].transpose(0, 1, 3, 2)
        band = band.reshape(math.prod(band.shape[:2]), -1)
        own = products[top * columns : (top + BAND) * columns]
        for row, weight in enumerate(weights):
            own += band[row * columns :][: len(own)] @ weight
    standard = (products - products.mean(axis=0)) / (products.std(axis=0) + 1e-6)
    return standard.reshape(rows, columns, -1)


def _peaks(responses: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the top peaks' centres (N, 2) in the level's pixels, templates (N,), heights (N,)."""
    best = responses.max(axis=-1)
    rows, columns = np.nonzero(best == cv2.dilate(best, np.ones((3, 3), np.uint8)))
    highest = np.argsort(-best[rows, columns], kind="stable")[:PEAKS]
    rows, columns = rows[highest], columns[highest]
    own = responses[rows, columns]
    heights = np.logaddexp.reduce(SHARPNESS * own, axis=1) / SHARPNESS
    return (np.column_stack([columns, rows]) + 0.5) * STRIDE, own.argmax(axis=1), heights

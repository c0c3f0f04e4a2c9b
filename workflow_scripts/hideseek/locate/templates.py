"""The proposer that finds a character from its sprites, with whitened templates.

This is linear discriminant analysis on frozen features. A template is the mean window of a pasted
sprite, times the inverse covariance of the picture's own windows. So it heeds what is rare there.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import cho_solve
from scipy.special import logsumexp

from hideseek.io.cache import Arrays
from hideseek.io.digests import code_digest, digest, digest_bytes
from hideseek.io.pictures import PictureLike
from hideseek.locate import feature_maps
from hideseek.locate.close_ups import close_up_scores
from hideseek.locate.feature_maps import STRIDE, WINDOW, FeatureMaps
from hideseek.locate.pasting import EXAMPLES, Paster, telling_part
from hideseek.search import geometry
from hideseek.search.caching import cache_in
from hideseek.search.detections import Detections

SIZES = (42, 53, 67)  # Of a part on a level. They span the doubling from one level to the next.
PEAKS = 100  # On each level.
KEPT, KEPT_IOU = 40, 0.3  # Of all levels' peaks.
CLOSE_UP_WEIGHT = 40  # It makes the two vary about as much among the peaks.
SHARPNESS = 2  # Of the soft maximum over a character's templates.
BAND = 16  # Rows of cells that are matched at a time, which keeps them in the CPU's cache.


class TemplateProposer:
    """Its confidence is a peak's height in standard deviations, plus its close-up's score."""

    def __init__(
        self, maps: FeatureMaps, figures: Sequence[np.ndarray], cache: Path | None
    ) -> None:
        self._maps = maps
        self._parts = [telling_part(figure) for figure in figures]
        self._kinds = list(product(self._parts, SIZES, (False, True)))
        contents = [digest_bytes(figure.tobytes()) for figure in figures]
        self.key = digest(code_digest(__file__), maps.key, contents)
        self._cache = cache_in(cache, "templates", self.key)

    def propose(self, picture: PictureLike) -> Detections:
        """Returns the peaks, best first."""
        return Detections.from_arrays(
            self._cache.get(picture.key, lambda: self._scan(picture).to_arrays())
        )

    def _scan(self, picture: PictureLike) -> Detections:
        maps, scale = self._maps.of(picture), feature_maps.finest_scale(picture.pixels)
        paster = Paster(picture.pixels, scale)
        templates = self._templates(paster, maps)
        halves = [size / 2 * part.extent / part.extent.max() for part, size, _ in self._kinds]
        size, parts = picture.pixels.shape[1::-1], []
        for number, cells in enumerate(feature_maps.levels(maps)):
            centres, kinds, heights = _peaks(_responses(cells, templates))
            half = np.array(halves)[kinds]
            boxes = np.hstack([centres - half, centres + half]) * 2**number / scale
            parts.append(Detections.proposed("sprite", size, geometry.clip(boxes, *size), heights))
        found = Detections.merge(parts)
        found = found[geometry.sizes(found.boxes).min(axis=1) > 0].with_nms(KEPT_IOU, KEPT)
        backbone = self._maps.backbone
        scores = close_up_scores(picture.pixels, found.boxes, self._parts, paster, backbone)
        confidence = found.confidence + CLOSE_UP_WEIGHT * scores
        return replace(found, confidence=confidence)[np.argsort(-confidence, kind="stable")]

    def _templates(self, paster: Paster, maps: Arrays) -> np.ndarray:
        """Returns (kinds, rows, columns, channels) weights: one for each sprite, size and side."""
        sheet = np.vstack([paster.examples(*kind) for kind in self._kinds])
        cells = feature_maps.whiten(maps, self._maps.backbone.features(sheet, STRIDE))
        # Each example has a cell to spare all round its window.
        cells = cells.reshape(len(self._kinds), WINDOW[0] + 2, EXAMPLES, WINDOW[1] + 2, -1)
        means = cells.mean(axis=2)[:, 1:-1, 1:-1]
        factor = maps["cholesky"].astype(np.float32)
        return cho_solve((factor, False), means.reshape(len(means), -1).T).T.reshape(means.shape)


def _responses(cells: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """Returns each window's standardised product with each template."""
    rows, columns = cells.shape[:2]
    runs = sliding_window_view(feature_maps.with_border(cells), WINDOW[1], axis=1)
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
    """Returns the highest peaks' centres in the level's pixels, best templates and heights."""
    best = responses.max(axis=-1)
    rows, columns = np.nonzero(best == cv2.dilate(best, np.ones((3, 3), np.uint8)))
    highest = np.argsort(-best[rows, columns], kind="stable")[:PEAKS]
    rows, columns = rows[highest], columns[highest]
    own = responses[rows, columns]
    heights = logsumexp(SHARPNESS * own, axis=1, b=1 / own.shape[1]) / SHARPNESS
    return (np.column_stack([columns, rows]) + 0.5) * STRIDE, own.argmax(axis=1), heights

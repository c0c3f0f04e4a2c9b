"""The scout as a two-stage detector: it scans an image pyramid, then refines each peak's box."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from scipy.special import logit

from hideseek.io.arrays import flatten
from hideseek.io.cache import Arrays
from hideseek.io.digests import code_digest, digest, digest_bytes
from hideseek.io.pictures import PictureLike
from hideseek.models.runtime import Backbone
from hideseek.scout import head
from hideseek.scout.head import FIGURE_SIZE, STRIDE, WINDOW
from hideseek.search import geometry
from hideseek.search.cutouts import cut_square, scaled
from hideseek.search.detections import Detections

CHANNELS = 128
PATCH = (WINDOW + 2) * STRIDE  # A box is refined on a patch with a cell to spare around its window.
# A close-up shows a figure large enough for its garments to have cells of their own.
CLOSE_UP_CELLS, CLOSE_UP_CONTEXT, CLOSE_UP_CHANNELS = 9, 1.3, 64
MAX_PEAKS, MAX_REFINED, MAX_KEPT = 60, 14, 10
MIN_LOGIT = logit(0.03)  # A box below it is kept only as a character's best.
SAME_PEAK_IOU, SAME_FIGURE_IOU, SETTLED_IOU = 0.4, 0.3, 0.75

MIN_SCANNED_SIZE = 40  # Each level of a pyramid is for figures from this size to twice it.
MAX_SCANNED_SIDE = 2304  # Of a square with a level's area. It bounds time and memory.
SCANNED_QUANTILES = (0.03, 0.99)  # Of the figures' sizes.
PRIOR_GROWTH = 0.7  # The exponent with which figures grow with the picture's side.
PRIOR_SHARES = (0.05, 0.2)  # Of a picture's side, before any figure has been seen.


class SizePrior(NamedTuple):
    """The sizes of the confirmed figures. A size is a box's longer side."""

    log_sides: np.ndarray  # (figures,) of each figure's picture.
    log_sizes: np.ndarray

    @classmethod
    def fit(cls, figures: Sequence[Detections]) -> Self:
        sides = [np.full(len(one), one.picture_size.prod() ** 0.5) for one in figures]
        sizes = [geometry.sizes(one.boxes).max(axis=1).clip(min=1) for one in figures]
        return cls(np.log(np.hstack([[], *sides])), np.log(np.hstack([[], *sizes])))

    def size_range(self, side: float) -> tuple[float, float]:
        """Returns the sizes between which most figures lie in a picture of this side."""
        if not len(self.log_sizes):
            return PRIOR_SHARES[0] * side, PRIOR_SHARES[1] * side
        centred = self.log_sides - self.log_sides.mean()
        growth = (centred @ self.log_sizes + PRIOR_GROWTH) / (centred @ centred + 1)
        rescaled = self.log_sizes + growth * (math.log(side) - self.log_sides)
        smallest, largest = np.exp(np.quantile(rescaled, SCANNED_QUANTILES))
        return smallest, largest

    def pyramid(self, picture_size: np.ndarray, zoom: float) -> list[float]:
        """Returns the scales of an image pyramid, the finest first and an octave apart."""
        side = math.sqrt(picture_size.prod())
        smallest, largest = self.size_range(side)
        finest = min(zoom * MIN_SCANNED_SIZE / smallest, MAX_SCANNED_SIDE / side)
        # Coarse levels cost little, so there is a wide margin for larger figures.
        levels = math.ceil(math.log2(1.5 * largest * finest / MIN_SCANNED_SIZE))
        return [finest / 2**level for level in range(max(1, levels))]

    def finest_level(self, pixels: np.ndarray) -> np.ndarray:
        """Returns the picture at the largest size at which the scout scans it."""
        return scaled(pixels, self.pyramid(np.array(pixels.shape[:2]), zoom=1)[0])


class Projection(NamedTuple):
    """Reduces the backbone's features to their principal components."""

    mean: np.ndarray  # (features,)
    axes: np.ndarray  # (features, channels)

    @classmethod
    def fit(cls, cells: np.ndarray) -> Self:
        mean, spread = cells.mean(axis=0), cells.std(axis=0) + 0.1 * cells.std() + 1e-6
        variances, axes = np.linalg.eigh(np.cov((cells - mean) / spread, rowvar=False))
        variances, axes = variances[::-1][:CHANNELS].clip(min=1e-3), axes[:, ::-1][:, :CHANNELS]
        # Half-way to whitened: fine detail counts, but not as much as colour and outline.
        return cls(mean, (axes / spread[:, None] / variances**0.25).astype(np.float32))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        cells = (features - self.mean).reshape(-1, len(self.mean)) @ self.axes
        return cells.reshape(*features.shape[:-1], -1)


class ScoutWeights(NamedTuple):
    sizes: SizePrior
    projection: Projection
    head: Arrays

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        return cls(SizePrior(**stored["sizes"]), Projection(**stored["projection"]), stored["head"])


@dataclass(frozen=True)
class Scout:
    """Proposes boxes, whose `confidence` is the logit of any character.

    `data` has the (N, characters) `scout_logits`. After `propose` it also has `close_ups`, and
    after `scan` or `refine` the `windows` that the head was given.
    """

    backbone: Backbone
    weights: ScoutWeights
    zoom: float = 1  # A closer scan finds smaller figures. Its time grows with the square of this.
    breadth: int = 1  # Multiplies the number of peaks that are refined.

    @cached_property
    def key(self) -> str:
        weights = digest_bytes(b"".join(one.tobytes() for one in flatten(self.weights).values()))
        return digest(code_digest(__file__), self.backbone.key, weights, self.zoom, self.breadth)

    def propose(self, picture: PictureLike) -> Detections:
        pixels = picture.pixels
        return self.with_close_ups(pixels, self.refine_best(pixels, self.scan(pixels)))

    def scan(self, pixels: np.ndarray) -> Detections:
        """Returns the best peaks of all levels of the pyramid."""
        size, levels = np.array(pixels.shape[1::-1]), []
        for scale in self.weights.sizes.pyramid(size, self.zoom):
            pixels = scaled(pixels, scale * size.max() / max(pixels.shape[:2]))
            levels.append(self._peaks(pixels).resized(size))
        return Detections.merge(levels).with_nms(SAME_PEAK_IOU, MAX_PEAKS)

    def refine_best(self, pixels: np.ndarray, peaks: Detections) -> Detections:
        """A box that moves is refined again: from a head it takes two steps to reach the figure."""
        best = shortlist(peaks, MIN_LOGIT - 2 * self.breadth, self.breadth * MAX_REFINED)
        found = self.refine(pixels, best)
        found = found.with_data(has_moved=geometry.iou(found.boxes, best.boxes) < SETTLED_IOU)
        found = found.with_nms(SAME_FIGURE_IOU, MAX_PEAKS)
        found = shortlist(found, MIN_LOGIT, self.breadth * MAX_KEPT)
        again = found.data["has_moved"] & (found.confidence > MIN_LOGIT)
        found = Detections.merge([found[~again], self.refine(pixels, found[again])])
        return found.with_nms(SAME_FIGURE_IOU, MAX_PEAKS)

    def refine(self, pixels: np.ndarray, proposals: Detections) -> Detections:
        """Runs the head on each box, centred and scaled. Any proposer's boxes will do."""
        if not len(proposals):
            return proposals
        squares = geometry.squares_around(proposals.boxes, PATCH / FIGURE_SIZE)
        patches = [cut_square(pixels, square, PATCH) for square in squares]
        windows = self.weights.projection(self.backbone.embed(patches)[:, 1:-1, 1:-1])
        outputs = head.run_on_windows(self.weights.head, windows)
        shares = head.decode_boxes(outputs, np.full(2, PATCH / 2)) / PATCH
        boxes = np.tile(squares[:, :2], 2) + shares * np.tile(geometry.sizes(squares), 2)
        found = _detections(proposals.picture_size, boxes, outputs, windows)
        return replace(found, origins=proposals.origins)

    def with_close_ups(self, pixels: np.ndarray, found: Detections) -> Detections:
        """Adds (N, cells, channels) features of the boxes. Those under `MIN_LOGIT` get zeros."""
        channels = min(CLOSE_UP_CHANNELS, self.weights.projection.axes.shape[1])
        close_ups = np.zeros((len(found), CLOSE_UP_CELLS**2, channels), np.float16)
        squares = geometry.squares_around(found.boxes, CLOSE_UP_CONTEXT)
        for row in np.flatnonzero(found.confidence > MIN_LOGIT):
            patch = cut_square(pixels, squares[row], CLOSE_UP_CELLS * STRIDE)
            cells = self.weights.projection(self.backbone.features(patch))
            close_ups[row] = cells[..., :channels].reshape(-1, channels)
        logits = found.data["scout_logits"]
        return replace(found, data={"scout_logits": logits, "close_ups": close_ups})

    def _peaks(self, pixels: np.ndarray) -> Detections:
        cells = self.weights.projection(self.backbone.features(pixels))
        outputs = head.run_on_grid(self.weights.head, cells)
        logits = head.figure_logits(outputs)
        rows, columns = np.nonzero(logits == cv2.dilate(logits, np.ones((3, 3), np.uint8)))
        best = np.argsort(-logits[rows, columns], kind="stable")[:MAX_PEAKS]
        at = rows[best], columns[best]
        boxes = head.decode_boxes(outputs[at], head.cell_centres(np.column_stack(at[::-1])))
        size = np.array(pixels.shape[1::-1])
        return _detections(size, boxes, outputs[at], head.windows_of(cells)[at])


def shortlist(found: Detections, min_logit: float, count: int) -> Detections:
    """Returns up to `count` of the first boxes above `min_logit`, and each character's best."""
    first = np.flatnonzero(found.confidence > min_logit)[:count]
    return found[np.union1d(first, found.data["scout_logits"].argmax(axis=0))]


def _detections(
    size: np.ndarray, boxes: np.ndarray, outputs: np.ndarray, windows: np.ndarray
) -> Detections:
    corners = boxes[:, :2].clip(0, size - 1)  # Each box keeps at least a pixel of the picture.
    return Detections.proposed(
        "scout",
        size,
        np.hstack([corners, boxes[:, 2:].clip(corners + 1, size)]),
        head.figure_logits(outputs),
        scout_logits=head.class_logits(outputs),
        windows=windows.reshape(len(boxes), -1).astype(np.float16),
    )

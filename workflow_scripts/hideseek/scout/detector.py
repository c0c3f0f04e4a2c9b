"""The scout as a two-stage detector: it scans an image pyramid, then refines each peak's box."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import logit

from hideseek.io.cache import Arrays
from hideseek.io.digests import code_digest, digest, digest_bytes
from hideseek.io.pictures import PictureLike
from hideseek.models.runtime import Backbone
from hideseek.scout.backbone import STRIDE, WINDOW, Projection, cell_centres, windows_of
from hideseek.scout.head import (
    FIGURE_SIZE,
    class_logits,
    decode_boxes,
    figure_logits,
    run_on_grid,
    run_on_windows,
)
from hideseek.scout.sizes import SizeLaw
from hideseek.search import geometry
from hideseek.search.cutouts import cut_square, scaled
from hideseek.search.detections import Detections

PATCH = (WINDOW + 2) * STRIDE  # A box is refined on a patch with a cell to spare around its window.
# A close-up shows a figure large enough for its garments to have cells of their own.
CLOSE_UP_CELLS, CLOSE_UP_CONTEXT, CLOSE_UP_CHANNELS = 9, 1.3, 64
PEAKS = 60
REFINED = 14
KEPT = 10
PLAUSIBLE = logit(0.03)
SAME_PEAK_IOU, SAME_FIGURE_IOU = 0.4, 0.3


class Weights(NamedTuple):
    sizes: SizeLaw
    projection: Projection
    head: Arrays


@dataclass(frozen=True)
class Scout:
    """Proposes boxes. `data` has their (N, characters) `scout_logits` and their `windows`."""

    backbone: Backbone
    weights: Weights
    zoom: float = 1  # A closer scan finds smaller figures. Its time grows with the square of this.
    breadth: int = 1  # It refines this many times the usual number of peaks.
    takes_close_ups: bool = False  # If so, `data` has `close_ups` in place of `windows`.

    @cached_property
    def key(self) -> str:
        sizes, projection, head = self.weights
        arrays = b"".join(part.tobytes() for part in [*sizes, *projection, *head.values()])
        code = code_digest(__file__)
        return digest(
            code,
            self.backbone.key,
            digest_bytes(arrays),
            self.zoom,
            self.breadth,
            self.takes_close_ups,
        )

    def propose(self, picture: PictureLike) -> Detections:
        found = self.refine_best(picture.pixels, self.scan(picture.pixels))
        return self.with_close_ups(picture.pixels, found) if self.takes_close_ups else found

    def scan(self, pixels: np.ndarray) -> Detections:
        """Returns the best peaks of all levels of the pyramid."""
        size = np.array(pixels.shape[1::-1])
        levels = []
        for scale in self.weights.sizes.pyramid(size, self.zoom):
            pixels = scaled(pixels, scale * size.max() / max(pixels.shape[:2]))
            found = self._peaks(pixels)
            boxes = found.boxes * np.tile(size / found.picture_size, 2)
            levels.append(replace(found, picture_size=size, boxes=_inside(boxes, size)))
        return Detections.merge(levels).with_nms(SAME_PEAK_IOU, PEAKS)

    def refine_best(self, pixels: np.ndarray, peaks: Detections) -> Detections:
        """Refines twice, since a box around a head takes two steps to grow to its figure."""
        best = shortlist(peaks, self.breadth * REFINED, self.breadth * 2)
        found = self.refine(pixels, best).with_nms(SAME_FIGURE_IOU, PEAKS)
        plausible = min(self.breadth * KEPT, np.sum(found.confidence > PLAUSIBLE))
        return self.refine(pixels, shortlist(found, plausible, 1)).with_nms(SAME_FIGURE_IOU, PEAKS)

    def refine(self, pixels: np.ndarray, proposals: Detections) -> Detections:
        """Looks at each box again, centred and at the best size. Any proposer's boxes will do."""
        if not len(proposals):
            return proposals
        squares = geometry.squares_around(proposals.boxes, PATCH / FIGURE_SIZE)
        column = np.vstack([cut_square(pixels, square, PATCH) for square in squares])
        cells = self.weights.projection(self.backbone.features(column))
        windows = cells.reshape(len(squares), WINDOW + 2, WINDOW + 2, -1)[:, 1:-1, 1:-1]
        outputs = run_on_windows(self.weights.head, windows)
        in_patches = decode_boxes(outputs, np.full(2, PATCH / 2))
        boxes = (
            np.tile(squares[:, :2], 2) + in_patches * np.tile(geometry.sizes(squares), 2) / PATCH
        )
        return _described(proposals, _inside(boxes, proposals.picture_size), outputs, windows)

    def with_close_ups(self, pixels: np.ndarray, found: Detections) -> Detections:
        """Embeds each plausible box as the features of its cells. The others get zeros."""
        channels = min(CLOSE_UP_CHANNELS, self.weights.projection.axes.shape[1])
        cells = np.zeros((len(found), CLOSE_UP_CELLS, CLOSE_UP_CELLS, channels), np.float16)
        squares = geometry.squares_around(found.boxes, CLOSE_UP_CONTEXT)
        for row in np.flatnonzero(found.confidence > PLAUSIBLE):
            patch = cut_square(pixels, squares[row], CLOSE_UP_CELLS * STRIDE)
            cells[row] = self.weights.projection(self.backbone.features(patch))[..., :channels]
        close_ups = cells.reshape(len(found), CLOSE_UP_CELLS**2 * channels)
        return replace(
            found, data={"scout_logits": found.data["scout_logits"], "close_ups": close_ups}
        )

    def _peaks(self, pixels: np.ndarray) -> Detections:
        cells = self.weights.projection(self.backbone.features(pixels))
        outputs = run_on_grid(self.weights.head, cells)
        logits = figure_logits(outputs)
        rows, columns = np.nonzero(logits == cv2.dilate(logits, np.ones((3, 3), np.uint8)))
        best = np.argsort(-logits[rows, columns], kind="stable")[:PEAKS]
        at = rows[best], columns[best]
        boxes = decode_boxes(outputs[at], cell_centres(np.column_stack(at[::-1])))
        found = Detections.proposed("scout", pixels.shape[1::-1], boxes, logits[at])
        return _described(found, boxes, outputs[at], windows_of(cells)[at])


def shortlist(found: Detections, count: int, for_each_character: int) -> Detections:
    """Takes the first boxes, and each character's best, so that easy ones crowd out no other."""
    best = np.argsort(-found.data["scout_logits"], axis=0, kind="stable")[:for_each_character]
    return found[np.union1d(np.arange(min(count, len(found))), best)]


def _described(
    found: Detections, boxes: np.ndarray, outputs: np.ndarray, windows: np.ndarray
) -> Detections:
    return replace(
        found,
        boxes=boxes,
        confidence=figure_logits(outputs),
        data={
            "scout_logits": class_logits(outputs),
            "windows": windows.reshape(len(boxes), -1).astype(np.float16),
        },
    )


def _inside(boxes: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Clips boxes to the picture, and leaves each at least a pixel."""
    corners = boxes[:, :2].clip(0, size - 1)
    return np.hstack([corners, boxes[:, 2:].clip(corners + 1, size)])

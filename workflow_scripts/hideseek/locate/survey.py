"""The detector's passes over a picture, each closer than the last until the figures are in view."""

import math

import numpy as np

from hideseek.io.cache import Arrays
from hideseek.io.pixels import resize
from hideseek.models.runtime import Runtime, query_logits
from hideseek.search import geometry

# Lengths are counted in the detector's patches, so that they suit any detector.
PATCHES_PER_FIGURE = 4.5
CLOSE_ENOUGH = 0.75  # Of that.
SMALLEST_PATCH = 6  # Pixels. A closer look shows nothing new.
LARGEST_PATCH, MIN_PATCHES_IN_A_ROW = 24, 100  # Either is enough to see a crowd's people.
MAX_PATCHES = 35_000  # To a picture's area in one pass. This bounds the time.
MAX_TILES_IN_A_ROW = 40
MEASURED_FIGURES = 30


class Surveyor(Runtime):
    """The detector, with a logit for each query where the scout's teachers need only the best."""

    def survey(self, pixels: np.ndarray, queries: np.ndarray, kinds: list[int]) -> Arrays:
        """`boxes`, their `logits`, and the `figure` size: a typical one's longer side.

        `kinds` are the positions of the queries that stand for whole figures.
        """
        height, width = pixels.shape[:2]
        side = max(width, height)
        passes = [self._detect(pixels, side, 0, queries)]
        patches = math.isqrt(len(passes[0][0]))  # Along a tile's side.
        closest = max(
            patches * max(SMALLEST_PATCH, math.sqrt(width * height / MAX_PATCHES)),
            side / MAX_TILES_IN_A_ROW,
        )
        # From afar small figures do not show at all, so it comes this close whatever it has seen.
        wanted = min(side / 2, patches * max(LARGEST_PATCH, side / MIN_PATCHES_IN_A_ROW))
        while True:
            boxes, logits = (np.vstack(parts) for parts in zip(*passes, strict=True))
            figure = _figure_size(boxes, logits[:, kinds].max(axis=1))
            wanted = max(closest, side / 3, min(wanted, figure * patches / PATCHES_PER_FIGURE))
            if wanted > CLOSE_ENOUGH * side:
                return {"boxes": boxes, "logits": logits, "figure": np.array(figure)}
            side = round(wanted)
            # So that each figure is whole in some tile.
            overlap = round(side * min(PATCHES_PER_FIGURE / patches, 1 / 3))
            passes.append(self._detect(pixels, side, overlap, queries))

    def _detect(
        self, pixels: np.ndarray, side: int, overlap: int, queries: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        height, width = pixels.shape[:2]
        tiles = geometry.tile_boxes(width, height, side, overlap)
        squares = [self._square(geometry.cut(pixels, tile), side) for tile in tiles]
        patches, shapes = map(np.array, zip(*self._run(squares), strict=True))
        logits = query_logits(np.vstack(list(patches)), queries)
        centres, halves = tiles[:, None, :2] + side * shapes[..., :2], side * shapes[..., 2:] / 2
        boxes = np.concatenate([centres - halves, centres + halves], axis=-1)
        return geometry.clip(boxes.reshape(-1, 4), width, height), logits.reshape(-1, len(queries))

    def _square(self, tile: np.ndarray, side: int) -> np.ndarray:
        """Padded, since a stretched figure is harder to see and to measure."""
        scaled = resize(tile, *(round(self.card.side * one / side) for one in tile.shape[1::-1]))
        return np.pad(scaled, [*((0, self.card.side - one) for one in scaled.shape[:2]), (0, 0)])


def _figure_size(boxes: np.ndarray, scores: np.ndarray) -> float:
    best = boxes[geometry.nms(boxes, scores, 0.3, MEASURED_FIGURES)]
    return max(2 * SMALLEST_PATCH, float(np.median(geometry.sizes(best).max(axis=1))))

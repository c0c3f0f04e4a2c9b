"""Runs the open-vocabulary detector on overlapping tiles."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from hideseek.io.digests import code_digest, digest
from hideseek.io.pictures import PictureLike
from hideseek.io.pixels import resize
from hideseek.models.runtime import Detector, query_logits
from hideseek.search import geometry
from hideseek.search.detections import Detections

if TYPE_CHECKING:  # It imports SciPy, which would slow down `hideseek find`.
    from hideseek.search.prompts import Prompts

WORKING_SIDE = 2048  # Larger pictures are shrunk to this square's area: 4096 px is halved.
TILE_SIDE = 1024
TILE_OVERLAP = 256
MERGE_IOU = 0.3
MORE_BOXES = 3  # A picture that was shrunk keeps this many times as many boxes.


class TiledDetector:
    """The editorial's proposer: the detector's `count` best boxes over all tiles, after NMS."""

    def __init__(
        self, detector: Detector, queries: "Prompts", count: int, working_side: int
    ) -> None:
        self._detector, self._queries, self._count = detector, queries, count
        self._working_side = working_side
        code = code_digest(__file__)
        self.key = digest(code, detector.key, queries.texts, count, working_side)

    def propose(self, picture: PictureLike) -> Detections:
        size = np.array(picture.pixels.shape[1::-1])
        scale = min(1, self._working_side / math.sqrt(size.prod()))
        working = resize(picture.pixels, *(round(side * scale) for side in size))
        tiles = geometry.tile_boxes(working.shape[1], working.shape[0], TILE_SIDE, TILE_OVERLAP)
        found = embed_tiles(self._detector, working, tiles)
        logits = query_logits(found.data["patches"], self._queries.embeddings)
        found = replace(found, confidence=logits.max(axis=1), data={})
        count = self._count * (MORE_BOXES if scale < 1 else 1)
        return found.resized(size).with_nms(MERGE_IOU, count)


def embed_tiles(detector: Detector, pixels: np.ndarray, tiles: np.ndarray) -> Detections:
    """Returns a box for each patch of each tile, with a confidence of 0.

    `data` has the (N, D + 1) `patches` that `query_logits` takes, and the boxes' (N, 4) `tiles`.
    """
    parts = []
    outputs = detector.embed([geometry.cut(pixels, tile) for tile in tiles])
    for tile, (boxes, patches) in zip(tiles, outputs, strict=True):
        # OWLv2's boxes may reach into its padding, or lie wholly there.
        boxes = geometry.clip(boxes, *geometry.sizes(tile)) + np.tile(tile[:2], 2)
        is_kept = geometry.areas(boxes) > 0
        if not is_kept.any():  # Every picture needs a box.
            boxes[0], is_kept[0] = tile, True
        data = {"patches": patches, "tiles": np.tile(tile, (len(boxes), 1))}
        size, confidence = pixels.shape[1::-1], np.zeros(len(boxes))
        parts.append(Detections.proposed("detector", size, boxes, confidence, **data)[is_kept])
    return Detections.merge(parts)

"""The editorial's proposer: an open-vocabulary detector on overlapping tiles."""

import math
from dataclasses import replace

import numpy as np

from hideseek.io.digests import code_digest, digest
from hideseek.io.pictures import PictureLike
from hideseek.io.pixels import resize
from hideseek.models.prompts import Prompts
from hideseek.models.runtime import Detector
from hideseek.search import geometry
from hideseek.search.detections import Detections

WORKING_SIDE = 2048  # Larger pictures are shrunk to this square's area: 4096 px is halved.
TILE_SIDE = 1024
TILE_OVERLAP = 256
MERGE_IOU = 0.3
MORE_BOXES = 3  # Times the usual number are kept for pictures that had to be shrunk.


class TiledDetector:
    def __init__(self, detector: Detector, queries: Prompts, count: int, working_side: int) -> None:
        self._detector, self._queries, self._count = detector, queries, count
        self._working_side = working_side
        code = code_digest(__file__)
        self.key = digest(code, detector.key, queries.texts, count, working_side)

    def propose(self, picture: PictureLike) -> Detections:
        size = np.array(picture.pixels.shape[1::-1])
        scale = min(1, self._working_side / math.sqrt(size.prod()))
        working = resize(picture.pixels, *(round(side * scale) for side in size))
        tiles = geometry.tile_boxes(working.shape[1], working.shape[0], TILE_SIDE, TILE_OVERLAP)
        found = detect_in_tiles(self._detector, self._queries, working, tiles)
        boxes = found.boxes * np.tile(size / found.picture_size, 2)
        found = replace(found, picture_size=size, boxes=boxes)
        return found.with_nms(MERGE_IOU, self._count * (MORE_BOXES if scale < 1 else 1))


def detect_in_tiles(
    detector: Detector, queries: Prompts, pixels: np.ndarray, tiles: np.ndarray
) -> Detections:
    """Returns a box for each patch of each tile, with its logit for each query."""
    outputs = detector.detect([geometry.cut(pixels, tile) for tile in tiles], queries.embeddings)
    parts = []
    for tile, (boxes, logits) in zip(tiles, outputs, strict=True):
        # OWLv2's boxes may reach into its padding, or lie wholly there. The whole tile takes the
        # place of such a box, ranked last, so that no picture is left without one.
        boxes = geometry.clip(boxes, *geometry.sizes(tile))
        is_empty = ~geometry.sizes(boxes).all(axis=1)
        boxes[is_empty], logits[is_empty] = [0, 0, *geometry.sizes(tile)], logits.min() - 1
        boxes += np.tile(tile[:2], 2)
        size = pixels.shape[1::-1]
        parts.append(Detections.proposed("detector", size, boxes, logits.max(axis=1), logits))
    return Detections.merge(parts)

"""Asking the detector for the whole figure around a confirmed box, which may hold only a part.

Figures are shown enlarged and nine to a tile, so this costs a ninth of a pass for each.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from hideseek.models.prompts import Prompts
from hideseek.models.runtime import Detector
from hideseek.search import geometry
from hideseek.search.cutouts import STORED_SIDE, Cutout
from hideseek.search.detections import Detections
from hideseek.search.tiling import detect_in_tiles

PER_ROW = 3
TILE_SIDE = PER_ROW * STORED_SIDE
MIN_IOU = 0.1
AGREEMENT_WEIGHT = 8  # In logits, for an IoU of 1.


def whole_boxes(detector: Detector, queries: Prompts, cutouts: Sequence[Cutout]) -> np.ndarray:
    """Returns a box in each cutout's pixels. It keeps the scout's boxes from drifting."""
    tiles = -(-len(cutouts) // PER_ROW**2)
    mosaic = np.zeros((tiles * TILE_SIDE, TILE_SIDE, 3), np.uint8)
    cells = geometry.tile_boxes(TILE_SIDE, len(mosaic), STORED_SIDE, overlap=0)[: len(cutouts)]
    for cell, cutout in zip(cells, cutouts, strict=True):
        geometry.cut(mosaic, cell)[:] = cutout.pixels
    tile_boxes = geometry.tile_boxes(TILE_SIDE, len(mosaic), TILE_SIDE, overlap=0)
    found = detect_in_tiles(detector, queries, mosaic, tile_boxes)
    return np.array([_consensus(found, *pair) for pair in zip(cells, cutouts, strict=True)])


def _consensus(found: Detections, cell: np.ndarray, cutout: Cutout) -> np.ndarray:
    """The detector also boxes heads and garments, so a box counts more if it agrees or is large."""
    boxes = found.boxes - np.tile(cell[:2], 2)
    # These are the queries for the plain kind and for any animal.
    logits = found.data["query_logits"][:, [cutout.character, -1]].mean(axis=1)
    ious = geometry.iou(cutout.box, boxes)
    if ious.max() < MIN_IOU:
        return cutout.box
    logits += AGREEMENT_WEIGHT * ious + np.log(geometry.sizes(boxes).prod(axis=1))
    weights = softmax(logits[ious >= MIN_IOU])
    return (weights @ boxes[ious >= MIN_IOU] + cutout.box) / 2

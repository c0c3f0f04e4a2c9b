"""Asking the detector for the whole figure around a confirmed box, which may hold only a part.

Figures are shown enlarged and nine to a tile, so this costs a ninth of a pass for each.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from hideseek.models.prompts import Prompts
from hideseek.models.runtime import Detector
from hideseek.scout.augmentation import STORED_SIDE, Cutout
from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.search.tiling import detect_in_tiles

PER_ROW = 3
TILE_SIDE = PER_ROW * STORED_SIDE
AGREEING_IOU = 0.5


def whole_boxes(detector: Detector, queries: Prompts, cutouts: Sequence[Cutout]) -> np.ndarray:
    """Returns a box in each cutout's pixels. It is noisy, but right on average."""
    tiles = -(-len(cutouts) // PER_ROW**2)
    mosaic = np.zeros((tiles * TILE_SIDE, TILE_SIDE, 3), np.uint8)
    cells = geometry.tile_boxes(TILE_SIDE, len(mosaic), STORED_SIDE, overlap=0)[: len(cutouts)]
    for cell, cutout in zip(cells, cutouts, strict=True):
        geometry.cut(mosaic, cell)[:] = cutout.pixels
    tile_boxes = geometry.tile_boxes(TILE_SIDE, len(mosaic), TILE_SIDE, overlap=0)
    found = detect_in_tiles(detector, queries, mosaic, tile_boxes)
    return np.array([_consensus(found, *pair) for pair in zip(cells, cutouts, strict=True)])


def _consensus(found: Detections, cell: np.ndarray, cutout: Cutout) -> np.ndarray:
    boxes = found.boxes - np.tile(cell[:2], 2)
    fits = geometry.contains(boxes, geometry.centres(cutout.box))
    fits &= geometry.sizes(boxes).max(axis=1) < STORED_SIDE
    fits &= np.abs(geometry.centres(boxes) - STORED_SIDE / 2).max(axis=1) < STORED_SIDE / 4
    if not fits.any():
        return cutout.box
    # The queries for the plain kind and for any animal. A dressed one finds the garments.
    boxes, weights = (
        boxes[fits],
        softmax(found.scores[fits][:, [cutout.character, -1]].mean(axis=1)),
    )
    ious = np.array([geometry.iou(box, boxes) for box in boxes])
    weights *= ious[(ious @ weights).argmax()] > AGREEING_IOU
    box = np.average(boxes, axis=0, weights=weights)
    # Where the two agree, their errors are apart, and the mean is better than either.
    return (box + cutout.box) / 2 if geometry.iou(box, cutout.box[None])[0] > AGREEING_IOU else box

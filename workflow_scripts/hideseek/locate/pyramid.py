"""The detector's view of a picture at every scale, which does not depend on the question."""

import math
from pathlib import Path

import numpy as np

from hideseek.io.cache import Arrays
from hideseek.io.digests import code_digest, digest
from hideseek.io.pictures import PictureLike
from hideseek.models.runtime import Detector, query_logits
from hideseek.search import geometry
from hideseek.search.caching import cache_in
from hideseek.search.detections import Detections

ZOOMS = (2.25, 4.5, 9)  # How many tiles' sides make the side of a square of the picture's area.
OVERLAP = 0.15
# The next zoom is used while that square is fewer patches across than this, or while a patch is
# larger than MAX_PATCH pixels. Once a patch is under MIN_PATCH, a closer look shows nothing new.
PATCHES_ACROSS = 100
MIN_PATCH, MAX_PATCH = 10, 40
ANYTHING_SHARE = 0.55
SEAM = 0.01  # A box that ends within this share of a tile's inner edge is cut off by it.


class Pyramid:
    """Runs the detector on the whole picture and on ever smaller tiles, once for each picture."""

    def __init__(self, detector: Detector, cache: Path | None) -> None:
        self._detector = detector
        self.key = digest(code_digest(__file__), detector.key)
        self._cache = cache_in(cache, "pyramids", self.key)

    def detect(self, picture: PictureLike, query: np.ndarray, anything: np.ndarray) -> Detections:
        """Returns a box for each patch, with its logit and a confidence in standard deviations.

        The detector favours large, clear objects whatever it is asked. So part of the fit to
        `anything` is taken off, and the bare cosine, which lacks that bias, counts as much.
        """
        patches = self._cache.get(picture.key, lambda: self._embed(picture.pixels))
        embeddings = patches["embeddings"].astype(np.float32)
        logits = query_logits(embeddings, np.array([query, anything])) @ [1, -ANYTHING_SHARE]
        directions = embeddings[:, :-1]
        lengths = np.sqrt(np.einsum("ij,ij->i", directions, directions)) + 1e-6
        cosines = directions @ (query - ANYTHING_SHARE * anything) / lengths
        scores = (_standardised(logits) + _standardised(cosines)) / 2
        size, boxes = patches["size"], patches["boxes"]
        return Detections.proposed("detector", size, boxes, scores, logits=logits)

    def _embed(self, pixels: np.ndarray) -> Arrays:
        size = np.array(pixels.shape[1::-1])
        tiles, outputs = [np.array([0, 0, *size])], self._detector.embed([pixels])
        patches, side = math.sqrt(len(outputs[0][0])), math.sqrt(size.prod())
        patch = side / patches
        for zoom in ZOOMS:
            if patch < MIN_PATCH or patch < min(MAX_PATCH, side / PATCHES_ACROSS):
                break
            grid = tile_grid(size, side / zoom)
            tiles += list(grid)
            outputs += self._detector.embed([geometry.cut(pixels, tile) for tile in grid])
            patch = side / zoom / patches
        parts = [_whole(tile, size, *output) for tile, output in zip(tiles, outputs, strict=True)]
        boxes, embeddings = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        return {"size": size, "boxes": boxes, "embeddings": embeddings}


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 1e-9)


def _whole(
    tile: np.ndarray, size: np.ndarray, boxes: np.ndarray, embeddings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Moves a tile's boxes into the picture, and drops those that a seam cuts off."""
    boxes = geometry.clip(boxes, *geometry.sizes(tile)) + np.tile(tile[:2], 2)
    is_seam = tile != [0, 0, *size]
    is_cut = (is_seam & (abs(boxes - tile) < SEAM * geometry.sizes(tile).max())).any(axis=1)
    is_kept = ~is_cut & geometry.sizes(boxes).all(axis=1)  # OWLv2's may lie in its padding.
    return boxes[is_kept], embeddings[is_kept].astype(np.float16)


def tile_grid(size: np.ndarray, side: float) -> np.ndarray:
    """Returns overlapping tiles that cover a picture exactly, each about `side` wide and tall."""
    counts = ((size / side - OVERLAP) / (1 - OVERLAP)).round().clip(min=1).astype(int)
    extent = size / (counts - (counts - 1) * OVERLAP)
    lefts, tops = (np.linspace(0, size[axis] - extent[axis], counts[axis]) for axis in (0, 1))
    corners = np.array([(left, top) for top in tops for left in lefts])
    return np.hstack([corners, corners + extent]).round().astype(int)

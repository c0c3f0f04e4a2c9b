"""The detector's boxes and embeddings at each zoom. They do not depend on the question."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from hideseek.io.cache import Arrays
from hideseek.io.digests import code_digest, digest
from hideseek.io.pictures import PictureLike
from hideseek.models.runtime import Detector, query_logits
from hideseek.search import geometry
from hideseek.search.caching import cache_in
from hideseek.search.detections import Detections
from hideseek.search.tiling import embed_tiles

ZOOMS: tuple[float, ...] = (
    1,
    2.25,
    4.5,
)  # The side of a square of the picture's area, in tile sides.
TILE_OVERLAP = 0.15
SEAM = 0.01  # A box that ends within this share of a tile's inner edge is cut off by it.


class Patches:
    """Runs the detector once for each picture and zoom. Without a `cache` folder, in memory."""

    def __init__(self, detector: Detector, cache: Path | None) -> None:
        self._detector = detector
        key = digest(code_digest(__file__), detector.key)
        self._caches = {zoom: cache_in(cache, "patches", digest(key, zoom)) for zoom in ZOOMS}

    def at(self, picture: PictureLike, zoom: float) -> Detections:
        """Returns a box for each patch of each tile. Its confidence is its best vocabulary logit.

        `data` has the (N, D) `patches`, their `tiles`, and the `mean` and the standard deviation
        (`spread`) of their vocabulary logits.
        """
        arrays = self._caches[zoom].get(picture.key, partial(self._compute, picture, zoom))
        return Detections.from_arrays(arrays | {"patches": arrays["patches"].astype(np.float32)})

    def _compute(self, picture: PictureLike, zoom: float) -> Arrays:
        size = np.array(picture.pixels.shape[1::-1])
        found = embed_tiles(self._detector, picture.pixels, tile_grid(size, zoom))
        tiles = found.data["tiles"]
        is_at_edge = abs(found.boxes - tiles) < SEAM * geometry.sizes(tiles).max()
        found = found[~(is_at_edge & (tiles != [0, 0, *size])).any(axis=1)]
        logits = query_logits(found.data["patches"], self._detector.vocabulary)
        return found.to_arrays() | {
            "patches": found.data["patches"].astype(np.float16),
            "confidence": logits.max(axis=1),
            "mean": logits.mean(axis=1),
            "spread": logits.std(axis=1).clip(min=1e-6),
        }


def tile_grid(size: np.ndarray, zoom: float) -> np.ndarray:
    """Returns the (tiles, 4) squares that cover a picture of (width, height) at about that zoom."""
    if zoom == 1:
        return np.array([[0, 0, *size]])
    counts = (size * zoom / math.sqrt(size.prod()) - TILE_OVERLAP) / (1 - TILE_OVERLAP)
    counts = counts.round().clip(min=1)
    side = math.ceil((size / (counts - (counts - 1) * TILE_OVERLAP)).max()) + 1
    side = max(side, int(size.max() / (3 * zoom)))  # A thin strip would take hundreds of tiles.
    return geometry.tile_boxes(size[0], size[1], side, int(TILE_OVERLAP * side) - 1)

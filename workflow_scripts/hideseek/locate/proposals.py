"""Runs the detector on tiles, and proposes the boxes that match a description or an example.

Logits are divided by their standard deviation over the vocabulary, so that the features do not
depend on the model's scale.
"""

import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from hideseek.io.cache import Arrays, Cache
from hideseek.io.digests import code_digest, digest
from hideseek.io.pictures import PictureLike
from hideseek.locate.description import Description
from hideseek.models.runtime import Detector, query_logits
from hideseek.numeric import unit_vectors
from hideseek.search import geometry
from hideseek.search.caching import MemoryCache, cache_in
from hideseek.search.detections import Detections
from hideseek.search.tiling import embed_tiles

# A zoom is the square root of the picture's area, divided by a tile's side.
ZOOMS: tuple[float, ...] = (1, 2.25, 4.5)
TILE_OVERLAP = 0.15
SEAM = 0.01  # A box that ends within this share of a tile's inner edge is cut off by it.
CANDIDATES = 600  # Patches, before non-maximum suppression.
PROPOSALS, MAX_IOU = 100, 0.5
# The median side of the whole picture's boxes, as a share of the picture's, is above the first in
# most photographs and below the second in crowded drawings.
SPARSE_SIDE, CROWDED_SIDE = 0.1, 0.07

PatchCaches = Mapping[float, Cache | MemoryCache]  # By zoom.

# --- The detector's output, which does not depend on the question ---


def patch_caches(detector: Detector, folder: Path | None) -> PatchCaches:
    key = digest(code_digest(__file__), detector.key)
    return {zoom: cache_in(folder, "patches", digest(key, zoom)) for zoom in ZOOMS}


class Patches:
    """The detector's boxes and embeddings in one picture. All its characters share them."""

    def __init__(self, picture: PictureLike, detector: Detector, caches: PatchCaches) -> None:
        self.picture, self._detector, self._caches = picture, detector, caches
        whole = self._at(1)
        self._merged = {ZOOMS[0]: whole}
        self.logit_scale = whole.data["spread"].mean()
        self.mean_direction = _directions(whole).mean(axis=0)
        side = np.sqrt(np.median(geometry.areas(whole.boxes)) / whole.picture_size.prod())
        # 0 for a picture with a few large objects, up to 1 for one full of small ones.
        self.crowding = float(np.clip((SPARSE_SIDE - side) / (SPARSE_SIDE - CROWDED_SIDE), 0, 1))

    def up_to(self, zoom: float) -> Detections:
        """Returns a box for each patch of each tile, at this zoom and the lower ones.

        Its confidence is its best vocabulary logit. `data` has the (N, D + 1) `patches`, and the
        `mean` and the standard deviation (`spread`) of their vocabulary logits.
        """
        if zoom not in self._merged:
            lower = self.up_to(ZOOMS[ZOOMS.index(zoom) - 1])
            self._merged[zoom] = Detections.merge([lower, self._at(zoom)])
        return self._merged[zoom]

    def _at(self, zoom: float) -> Detections:
        arrays = self._caches[zoom].get(self.picture.key, partial(self._detect, zoom))
        return Detections.from_arrays(arrays | {"patches": arrays["patches"].astype(np.float32)})

    def _detect(self, zoom: float) -> Arrays:
        size = np.array(self.picture.pixels.shape[1::-1])
        found = embed_tiles(self._detector, self.picture.pixels, tile_grid(size, zoom))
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


# --- Proposals, with the ranker's features in `data` ---


def from_words(patches: Patches, zoom: float, description: Description) -> Detections:
    """Returns the boxes that best match a description.

    Besides the `logit`, `data` has its `z` score against the vocabulary, and `detail`: what the
    attributes add to the logit of the kind. `length` grows with the number of words, since a long
    description also partly matches wrong boxes.
    """
    every, scale = patches.up_to(zoom), patches.logit_scale
    kind, whole = query_logits(every.data["patches"], description.queries).T
    logits = np.maximum(kind, whole)
    # Garments tell figures of one kind apart, whereas a true colour can lower the logit.
    fit = (kind + whole) / 2 if description.garments else logits
    # Clear objects score high for any query, so part of their best vocabulary logit is subtracted.
    priority = (1.5 * fit - 0.5 * every.confidence) / scale
    features = {
        "logit": logits / scale,
        "length": np.full(len(every), np.log(description.word_count / 2)),
        "z": (logits - every.data["mean"]) / every.data["spread"],
        "detail": (whole - kind) / scale,
    }
    found = _best_boxes("words", patches, zoom, priority, features)
    return found.with_data(detail=(found.data["detail"] - found.data["detail"].mean()).clip(min=0))


def from_examples(
    origin: str, patches: Patches, zoom: float, examples: np.ndarray, given: np.ndarray
) -> Detections:
    """Returns the boxes whose embeddings are nearest to `examples` (E, D), from `embed_box`.

    Boxes that repeat one of the user's `given` (G, 4) are ranked last.
    """
    every, centre = patches.up_to(zoom), patches.mean_direction
    directions = _directions(every)
    centred = (unit_vectors(directions - centre) @ unit_vectors(examples - centre).T).max(axis=1)
    features = {
        "cosine": (directions @ examples.T).max(axis=1),
        "centred_cosine": centred,
        "objectness": every.confidence / patches.logit_scale,
        "on_given": geometry.ios(every.boxes[:, None], given).max(axis=1, initial=0),
    }
    priority = 8 * centred + features["objectness"]
    is_given = (geometry.iou(every.boxes[:, None], given) > MAX_IOU).any(axis=1)
    priority[is_given] = priority.min()
    return _best_boxes(origin, patches, zoom, priority, features)


def embed_box(patches: Patches, zoom: float, box: np.ndarray) -> np.ndarray:
    """Returns the (D,) mean direction of the patches, weighted by IoU with `box` and objectness."""
    every = patches.up_to(zoom)
    fit = 10 * geometry.iou(box, every.boxes) + 1.5 * every.confidence / patches.logit_scale
    return unit_vectors(np.exp(fit - fit.max()) @ _directions(every))


def _best_boxes(
    origin: str, patches: Patches, zoom: float, priority: np.ndarray, features: Arrays
) -> Detections:
    """Suppresses overlaps, and adds the features that compare each box with the others."""
    every = patches.up_to(zoom)
    top = np.argsort(-priority, kind="stable")[:CANDIDATES]
    kept = top[geometry.nms(every.boxes[top], priority[top], MAX_IOU, PROPOSALS)]
    boxes, gap = every.boxes[kept], priority[kept] - priority.max()
    is_repeat = geometry.iou(boxes[:, None], every.boxes[top]) > MAX_IOU
    weights = np.exp(np.minimum(priority[top] - priority[kept, None], 0))
    centred = unit_vectors(_directions(every[kept]) - patches.mean_direction)
    likeness = centred @ centred[0]
    likeness[0] = likeness[1:].max(initial=0)
    areas = geometry.areas(boxes)
    features = {name: values[kept] for name, values in features.items()} | {
        "gap": gap,
        "rank": np.log1p(np.arange(len(boxes))),
        "support": np.log1p((weights * is_repeat).sum(axis=1)),  # From other patches.
        "covered": np.tril(geometry.ios(boxes[:, None], boxes), -1).max(axis=1),  # By a better box.
        "like_best": likeness,
        "size_gap": abs(np.log(areas / areas[0])) / 2,
        "crowding": np.full(len(boxes), patches.crowding),
    }
    return Detections.proposed(origin, every.picture_size, boxes, gap, **features)


def _directions(found: Detections) -> np.ndarray:
    """Returns the patches' (N, D) unit embeddings, without the last column: the logit's bias."""
    return unit_vectors(found.data["patches"][:, :-1])

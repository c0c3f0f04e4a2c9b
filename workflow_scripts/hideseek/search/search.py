"""The editorial's search: the detector proposes boxes, and the classifier embeds their crops."""

import logging
import math
import sys
from pathlib import Path

import numpy as np

from hideseek.io import pixels
from hideseek.io.cache import Arrays, Cache
from hideseek.io.digests import code_digest, digest
from hideseek.io.pictures import Picture
from hideseek.models import runtime
from hideseek.models.runtime import Classifier, Detector
from hideseek.search import geometry
from hideseek.search.crops import Crops
from hideseek.search.prompts import Prompts

log = logging.getLogger(__name__)

WORKING_SIDE = 2048  # Larger pictures are shrunk to this square's area: 4096 px is halved.
TILE_SIDE = 1024
TILE_OVERLAP = 256
MERGE_OVERLAP = 0.3
MORE_BOXES = 3  # Times the usual number are kept for pictures that had to be shrunk.


class Search:
    def __init__(
        self, detector: Detector, classifier: Classifier, queries: Prompts, boxes: int, cache: Path
    ) -> None:
        self.detector, self.classifier, self.box_count = detector, classifier, boxes
        self._queries, self._crops = queries, Crops(classifier, cache)
        self.embed = self._crops.embed
        code = code_digest(geometry, pixels, runtime, sys.modules[__name__])
        self._boxes = Cache(cache, "boxes", code, detector.key, queries.texts, boxes)
        self.key = digest(self._boxes.folder.name, self._crops.key)

    def log_passes(self) -> None:
        passes = self.detector.passes, self.classifier.passes
        precisions = self.detector.precision, self.classifier.precision
        log.debug("Model passes: %d tiles, %d crops, in %s and %s", *passes, *precisions)

    def is_done(self, digest: str) -> bool:
        return digest in self._boxes

    def look_at(self, picture: Picture) -> Arrays:
        """The picture's `size`, its best `boxes` and their crops' `embeddings`."""
        found = self.propose(picture)
        boxes = found["boxes"][: self.box_count]
        return found | {"boxes": boxes, "embeddings": self.embed(picture, boxes)}

    def propose(self, picture: Picture) -> Arrays:
        """The picture's `size`, and all the `boxes` that are kept, best first."""
        return self._boxes.get(picture.key, lambda: self._detect(picture.pixels))

    def _detect(self, picture: np.ndarray) -> Arrays:
        height, width = picture.shape[:2]
        scale = min(1, WORKING_SIDE / math.sqrt(width * height))
        working = pixels.resize(picture, round(width * scale), round(height * scale))
        working_height, working_width = working.shape[:2]
        tiles = geometry.tile_boxes(working_width, working_height, TILE_SIDE, TILE_OVERLAP)
        found = self.detector.detect(
            [geometry.cut(working, tile) for tile in tiles], self._queries.embeddings
        )

        all_boxes, all_scores = [], []
        for tile, (boxes, scores) in zip(tiles, found, strict=True):
            # OWLv2's boxes may reach into its padding, or lie wholly there. The whole tile takes
            # the place of such a box, ranked last, so that no picture is left without one.
            boxes = geometry.clip(boxes, *geometry.sizes(tile))
            empty = ~geometry.sizes(boxes).all(axis=1)
            boxes[empty], scores[empty] = [0, 0, *geometry.sizes(tile)], -1
            all_boxes.append(boxes + np.tile(tile[:2], 2))
            all_scores.append(scores)

        boxes = np.vstack(all_boxes) * np.tile([width / working_width, height / working_height], 2)
        count = self.box_count * (MORE_BOXES if scale < 1 else 1)
        kept = geometry.nms(boxes, np.hstack(all_scores), MERGE_OVERLAP, count)
        return {"size": np.array([width, height]), "boxes": boxes[kept]}

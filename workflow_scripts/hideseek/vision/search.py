"""The editorial's search: the detector proposes boxes, and the classifier embeds their crops."""

import logging
import math
import sys
from pathlib import Path

import numpy as np

from hideseek import pixels
from hideseek.cache import Arrays, Cache
from hideseek.digests import code_digest
from hideseek.pictures import Picture
from hideseek.vision import geometry, runtime
from hideseek.vision.prompts import Prompts
from hideseek.vision.runtime import Classifier, Detector

log = logging.getLogger(__name__)

WORKING_SIDE = 2048  # Larger pictures are shrunk to this square's area: 4096 px is halved.
TILE_SIDE = 1024
TILE_OVERLAP = 256
MERGE_OVERLAP = 0.3
CROP_MARGIN = 0.15


class Search:
    def __init__(
        self, detector: Detector, classifier: Classifier, queries: Prompts, boxes: int, cache: Path
    ) -> None:
        self.detector, self.classifier = detector, classifier
        self._queries, self._box_count = queries, boxes
        code = code_digest(geometry, pixels, runtime, sys.modules[__name__])
        self._boxes = Cache(cache, "boxes", code, detector.key, queries.texts, boxes)
        self._crops = Cache(cache, "crops", self._boxes.folder.name, classifier.key)
        self.key = self._crops.folder.name

    def log_passes(self) -> None:
        log.debug("Model passes: %d tiles, %d crops", self.detector.passes, self.classifier.passes)

    def is_done(self, digest: str) -> bool:
        return digest in self._crops

    def look_at(self, picture: Picture) -> Arrays:
        """The picture's `size`, its `boxes` and their crops' `embeddings`."""

        def compute() -> Arrays:
            found = self._boxes.get(picture.key, lambda: self._detect(picture.pixels))
            return found | {"embeddings": self.embed(picture, found["boxes"])}

        return self._crops.get(picture.key, compute)

    def embed(self, picture: Picture, boxes: np.ndarray) -> np.ndarray:
        height, width = picture.pixels.shape[:2]
        crops = geometry.crop_boxes(boxes, CROP_MARGIN, width, height)
        return np.array(
            [self.classifier.embed(geometry.cut(picture.pixels, crop)) for crop in crops]
        )

    def _detect(self, picture: np.ndarray) -> Arrays:
        height, width = picture.shape[:2]
        scale = min(1, WORKING_SIDE / math.sqrt(width * height))
        working = pixels.resize(picture, round(width * scale), round(height * scale))
        working_height, working_width = working.shape[:2]

        all_boxes, all_scores = [], []
        for tile in geometry.tile_boxes(working_width, working_height, TILE_SIDE, TILE_OVERLAP):
            boxes, scores = self.detector.detect(
                geometry.cut(working, tile), self._queries.embeddings
            )
            # OWLv2's boxes may reach into its padding, or lie wholly there. The whole tile takes
            # the place of such a box, ranked last, so that no picture is left without one.
            boxes = geometry.clip(boxes, *geometry.sizes(tile))
            empty = ~geometry.sizes(boxes).all(axis=1)
            boxes[empty], scores[empty] = [0, 0, *geometry.sizes(tile)], -1
            all_boxes.append(boxes + np.tile(tile[:2], 2))
            all_scores.append(scores)

        boxes = np.vstack(all_boxes) * np.tile([width / working_width, height / working_height], 2)
        kept = geometry.suppress(boxes, np.hstack(all_scores), MERGE_OVERLAP, self._box_count)
        return {"size": np.array([width, height]), "boxes": boxes[kept]}

"""The best recipe's models together: the scout, and the teachers that check and back it."""

import logging
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np

from hideseek.io.cache import Arrays, Cache
from hideseek.io.digests import code_digest, digest
from hideseek.io.files import read_json
from hideseek.io.pictures import Picture
from hideseek.models.cards import ModelCard, read_card
from hideseek.scout import backbone, scanning, sizes
from hideseek.scout.backbone import Backbone
from hideseek.scout.lesson import Lesson
from hideseek.scout.scanning import Proposals, Scout
from hideseek.search.precision import Precisions
from hideseek.search.toolkit import Toolkit

log = logging.getLogger(__name__)

PROPOSALS = 10
PLAUSIBLE = 0.15  # The scout's chance of any character, from which a box is worth a crop.


class Finder:
    def __init__(self, toolkit: Toolkit, precisions: Precisions, backbone_card: ModelCard) -> None:
        self.toolkit = toolkit
        self.teachers = toolkit.search(precisions)
        self.backbone = Backbone(
            backbone_card, precisions.detector, toolkit.threads, precisions.device
        )
        code = code_digest(backbone, scanning, sizes, sys.modules[__name__])
        self.key = digest(code, self.teachers.key, self.backbone.key)

    @classmethod
    def load(cls, files: Mapping[str, str], threads: int, settings: Mapping[str, Any]) -> Self:
        precisions = Precisions(**read_json(files["precisions"]))
        return cls(Toolkit.load(files, threads, settings), precisions, read_card(files["backbone"]))

    def log_passes(self) -> None:
        self.teachers.log_passes()
        log.debug("Backbone passes: %d", self.backbone.passes)

    def look_at(self, picture: Picture, lesson: Lesson) -> Arrays:
        """As `Search.look_at`, for every character. The detector joins an untrusted scout."""
        found = [self.survey(picture, lesson)] if lesson.head else []
        if not lesson.is_trusted:
            found.append(self.teachers.propose(picture))
        boxes = np.vstack([part["boxes"] for part in found])
        embeddings = self.teachers.embed(picture, boxes)
        return {"size": found[0]["size"], "boxes": boxes, "embeddings": embeddings}

    def survey(self, picture: Picture, lesson: Lesson) -> Arrays:
        """The picture's `size` and the scout's plausible `boxes`: at least one."""
        size, proposals = self.scan(picture, lesson, lesson.zooms)
        count = max(1, np.sum(proposals.chances.sum(axis=1) >= PLAUSIBLE))
        return {"size": size, "boxes": proposals.boxes[:count]}

    def scan(
        self, picture: Picture, lesson: Lesson, zooms: tuple[float, ...]
    ) -> tuple[np.ndarray, Proposals]:
        """The picture's size, and what the scout sees in it."""

        def compute(zoom: float) -> Arrays:
            scout = Scout(self.backbone, lesson.head, lesson.sizes)
            proposals = scout.propose(picture.pixels, zoom, PROPOSALS)
            return {"size": np.array(picture.pixels.shape[1::-1]), **proposals._asdict()}

        scans = [
            self._scans(lesson, zoom).get(picture.key, partial(compute, zoom)) for zoom in zooms
        ]
        proposals = Proposals.join([Proposals(scan["boxes"], scan["chances"]) for scan in scans])
        return scans[0]["size"], proposals.best(PROPOSALS)

    def is_done(self, digest: str, lesson: Lesson) -> bool:
        if lesson.is_trusted:
            return digest in self._scans(lesson, zoom=1.0)
        return self.teachers.is_done(digest)

    def _scans(self, lesson: Lesson, zoom: float) -> Cache:
        return Cache(self.toolkit.cache, "scans", self.key, lesson.scout_key, zoom)

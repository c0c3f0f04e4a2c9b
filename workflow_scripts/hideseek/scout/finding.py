"""The best recipe's models together: the scout, and the teachers that check and back it."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from hideseek.io.digests import digest
from hideseek.io.pictures import Picture
from hideseek.models.cards import ModelCard, read_card
from hideseek.scout.backbone import Backbone
from hideseek.scout.lesson import Lesson
from hideseek.scout.scanning import PROPOSALS, SAME_PLACE_IOU, Scout
from hideseek.search.caching import CachedProposer
from hideseek.search.detections import Detections
from hideseek.search.zero_shot import ZeroShotModels

log = logging.getLogger(__name__)

PLAUSIBLE = 0.15  # The scout's probability of any character, from which a box is worth a crop.


class Finder:
    def __init__(self, models: ZeroShotModels, backbone_card: ModelCard, cache: Path) -> None:
        self.models, self.cache, self.teachers = models, cache, models.pipeline(cache)
        like = models.detector
        self.backbone = Backbone(backbone_card, like.precision, like.threads, like.device)
        self.key = digest(
            self.teachers.proposers[0].key, self.teachers.embedder.key, self.backbone.key
        )

    @classmethod
    def load(cls, files: Mapping[str, str], threads: int, settings: Mapping[str, Any]) -> Self:
        models = ZeroShotModels.load(files, threads, settings)
        return cls(models, read_card(files["backbone"]), Path(settings["cache"]))

    def log_passes(self) -> None:
        self.models.log_passes()
        log.debug("Backbone passes: %d", self.backbone.passes)

    def ask_teachers(self, picture: Picture) -> Detections:
        return self.teachers.run(picture, self.models.boxes)

    def look_at(self, picture: Picture, lesson: Lesson) -> Detections:
        """Searches for every character. The detector joins an untrusted scout."""
        found = [self.survey(picture, lesson)] if lesson.head else []
        if not lesson.is_trusted:
            found.append(self.teachers.propose(picture))
        return self.teachers.classify(picture, Detections.merge(found))

    def survey(self, picture: Picture, lesson: Lesson) -> Detections:
        """Returns the scout's plausible boxes, and at least one."""
        proposals = self.scan(picture, lesson, lesson.zooms)
        return proposals[: max(1, np.sum(proposals.confidence >= PLAUSIBLE))]

    def scan(self, picture: Picture, lesson: Lesson, zooms: tuple[float, ...]) -> Detections:
        pipeline = replace(self.teachers, proposers=[self._scout(lesson, zoom) for zoom in zooms])
        return pipeline.propose(picture).with_nms(SAME_PLACE_IOU, PROPOSALS)

    def _scout(self, lesson: Lesson, zoom: float) -> CachedProposer:
        scout = Scout(self.backbone, lesson.head, lesson.sizes, zoom)
        return CachedProposer(scout, self.cache, "scans")

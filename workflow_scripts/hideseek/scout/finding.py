"""The best recipe's search: the scout first, and the detector where that is not enough."""

import logging
import sys
from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np

from hideseek.cache import Arrays, Cache
from hideseek.digests import code_digest, digest
from hideseek.files import read_json
from hideseek.pictures import Picture
from hideseek.scout import backbone, scanning, sizes
from hideseek.scout.backbone import Backbone
from hideseek.scout.lesson import Lesson
from hideseek.scout.scanning import Scout
from hideseek.vision.cards import ModelCard, read_card
from hideseek.vision.precision import Precisions
from hideseek.vision.search import WORKING_SIDE, Search
from hideseek.vision.toolkit import Toolkit

log = logging.getLogger(__name__)

PROPOSALS = 10
MORE_BOXES = 3  # Times the usual number, on pictures so large that the detector shrinks them.


class Finder:
    def __init__(self, toolkit: Toolkit, precisions: Precisions, backbone_card: ModelCard) -> None:
        self.toolkit = toolkit
        self.teachers = toolkit.search(precisions)
        self.backbone = Backbone(backbone_card, "fp32", toolkit.threads)
        self._thorough = Search(
            self.teachers.detector,
            self.teachers.classifier,
            toolkit.queries,
            MORE_BOXES * toolkit.boxes,
            toolkit.cache,
        )
        code = code_digest(backbone, scanning, sizes, sys.modules[__name__])
        self.key = digest(code, self.teachers.key, self.backbone.key)
        self._guesses = Cache(toolkit.cache, "guesses", self.key)

    @classmethod
    def load(cls, files: Mapping[str, str], threads: int, settings: Mapping[str, Any]) -> Self:
        precisions = Precisions(**read_json(files["precisions"]))
        return cls(Toolkit.load(files, threads, settings), precisions, read_card(files["backbone"]))

    def log_passes(self) -> None:
        self.teachers.log_passes()
        log.debug("Backbone passes: %d", self.backbone.passes)

    def look_at(self, picture: Picture, lesson: Lesson, likely: Collection[int]) -> Arrays:
        """As `Search.look_at`. A `likely` character that is not seen dressed gets a closer look."""
        if not lesson.head:
            return self._closer_look(picture, self.teachers.look_at(picture)["size"])
        scanned = self.scan(picture, lesson)
        if lesson.is_trusted and all(self._shows_dressed(scanned, one, lesson) for one in likely):
            return scanned
        closer = self._closer_look(picture, scanned["size"])
        return scanned | {
            part: np.vstack([scanned[part], closer[part]]) for part in ("boxes", "embeddings")
        }

    def is_done(self, digest: str, lesson: Lesson) -> bool:
        return digest in self._scans(lesson) if lesson.head else self.teachers.is_done(digest)

    def scan(self, picture: Picture, lesson: Lesson) -> Arrays:
        def compute() -> Arrays:
            boxes = Scout(self.backbone, lesson.head, lesson.sizes).propose(
                picture.pixels, PROPOSALS
            )
            size = np.array(picture.pixels.shape[1::-1])
            return {"size": size, "boxes": boxes, "embeddings": self.teachers.embed(picture, boxes)}

        return self._scans(lesson).get(picture.key, compute)

    def judge(self, picture: Picture, boxes: np.ndarray) -> np.ndarray:
        """The log-odds for the guesses that the scout makes while it is taught."""
        key = digest(picture.key, boxes.tolist())
        stored = self._guesses.get(key, lambda: {"embeddings": self.teachers.embed(picture, boxes)})
        return self.toolkit.odds(stored["embeddings"])

    def embed_sprite(self, sprite: Picture) -> np.ndarray:
        def compute() -> Arrays:
            whole = np.array([[0, 0, *sprite.pixels.shape[1::-1]]])
            return {"embeddings": self.teachers.embed(sprite, whole)}

        return self._guesses.get(sprite.key, compute)["embeddings"][0]

    def _shows_dressed(self, scanned: Arrays, character: int, lesson: Lesson) -> bool:
        """An undressed twin must not pass for the agent."""
        embeddings, name = scanned["embeddings"], self.toolkit.characters[character]
        is_confirmed = self.toolkit.odds(embeddings)[:, character] >= lesson.thresholds.confirm
        return any(self.toolkit.worn(name, one).sum() >= 0 for one in embeddings[is_confirmed])

    def _scans(self, lesson: Lesson) -> Cache:
        return Cache(self.toolkit.cache, "scans", self.key, lesson.scout_key)

    def _closer_look(self, picture: Picture, size: np.ndarray) -> Arrays:
        search = self._thorough if size.prod() > WORKING_SIDE**2 else self.teachers
        return search.look_at(picture)

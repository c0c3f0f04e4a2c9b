"""Teaching the scout: first by sprites and the detector's finds, then by its own checked guesses.

Everything slow in here is cached and everything random is seeded, so an interrupted lesson is
replayed quickly up to where it stopped.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from hideseek.cache import Arrays, Cache
from hideseek.pictures import Picture
from hideseek.scout import scanning
from hideseek.scout.backbone import Backbone
from hideseek.scout.confirming import Thresholds, confirmed
from hideseek.scout.pasting import PER_CANVAS, Cutout, cut_out, paste_all
from hideseek.scout.sizes import SizeLaw
from hideseek.scout.training import train_head
from hideseek.scout.windows import BACKGROUND, Mark, Windows, cut_windows
from hideseek.vision import geometry

log = logging.getLogger(__name__)

SCENES_IN_A_ROUND = 16
GUESSES = 8
PASTED_SPRITES = 900
COPIES_OF_AN_ANIMAL = 10
COPIES_OF_A_MISTAKE = 2
PLAIN_CELLS = 60  # Of each scene and each canvas.
FIRST_STEPS, LATER_STEPS = 400, 300

# The classifier's log-odds for each of a picture's boxes and each character.
Judge = Callable[[Picture, np.ndarray], np.ndarray]


@dataclass
class Teacher:
    backbone: Backbone
    judge: Judge
    thresholds: Thresholds
    sizes: SizeLaw
    characters: int
    heads: Cache
    _lots: list[Windows] = field(default_factory=list)
    _random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def teach(
        self,
        searched: Sequence[tuple[Picture, np.ndarray, np.ndarray]],
        others: Sequence[Picture],
        sprites: list[Cutout],
    ) -> Arrays:
        """`searched` has the detector's boxes and their log-odds for each picture."""
        scenes, cutouts = [], sprites * (PASTED_SPRITES // max(1, len(sprites)))
        for picture, boxes, odds in searched:
            scene, scale = self._scaled(picture.pixels)
            picture.release()
            marks = self._marks(boxes * scale, odds, by_detector=True)
            scenes.append(scene)
            cutouts += self._learn_from(scene, self.backbone.features(scene), marks)
        head = self._train("first", None, scenes, cutouts)

        # The detector's scenes come last, when the scout can best find what was missed in them.
        pictures = [*others, *(picture for picture, _, _ in searched)]
        for start in range(0, len(pictures), SCENES_IN_A_ROUND):
            log.info("Teaching the scout: %d of %d scenes done", start, len(pictures))
            tries = [self._try(head, one) for one in pictures[start : start + SCENES_IN_A_ROUND]]
            scenes, found = zip(*tries, strict=True)
            head = self._train(f"after {start}", head, scenes, list(chain(*found)))
        return head

    def _try(self, head: Arrays, picture: Picture) -> tuple[np.ndarray, list[Cutout]]:
        scene, scale = self._scaled(picture.pixels)
        features = self.backbone.features(scene)
        boxes = scanning.best_boxes(*scanning.peaks(head, features), GUESSES, *scene.shape[1::-1])
        marks = self._marks(boxes, self.judge(picture, boxes / scale), by_detector=False)
        picture.release()
        return scene, self._learn_from(scene, features, marks)

    def _scaled(self, pixels: np.ndarray) -> tuple[np.ndarray, float]:
        scale = scanning.working_scale(self.sizes, *pixels.shape[1::-1])
        return scanning.scaled(pixels, scale), scale

    def _marks(self, boxes: np.ndarray, odds: np.ndarray, by_detector: bool) -> list[Mark]:
        """Confirmed animals and clear mistakes. What lies between teaches nothing."""
        marks = [
            Mark(boxes[best], character, is_measured=by_detector)
            for character, best in confirmed(boxes, odds, self.thresholds.confirm)
        ]
        rejected = odds.max(axis=1) < self.thresholds.reject
        mistakes = [
            Mark(box, BACKGROUND, is_measured=False)
            for box in boxes[rejected]
            if not geometry.contains(boxes[~rejected], geometry.centres(box)).any()
        ]
        return [mark for mark in marks + mistakes[:GUESSES] if geometry.sizes(mark.box).min() > 1]

    def _learn_from(
        self, scene: np.ndarray, features: np.ndarray, marks: list[Mark]
    ) -> list[Cutout]:
        self._lots.append(cut_windows(features, marks, PLAIN_CELLS, self._random))
        cutouts = []
        for mark in marks:
            copies = COPIES_OF_A_MISTAKE if mark.character == BACKGROUND else COPIES_OF_AN_ANIMAL
            cutouts += [cut_out(scene, mark)] * copies
        return cutouts

    def _train(
        self, name: str, head: Arrays | None, scenes: Sequence[np.ndarray], cutouts: list[Cutout]
    ) -> Arrays:
        order = self._random.permutation(len(cutouts))
        for number, start in enumerate(range(0, len(order), PER_CANVAS)):
            chosen = [cutouts[i] for i in order[start : start + PER_CANVAS]]
            canvas, marks = paste_all(chosen, scenes[number % len(scenes)], self._random)
            features = self.backbone.features(canvas)
            self._lots.append(cut_windows(features, marks, PLAIN_CELLS, self._random))
        steps = LATER_STEPS if head else FIRST_STEPS
        return self.heads.get(name, lambda: train_head(self._lots, self.characters, head, steps))

"""Teaching the scout: from sprites and the detector's finds, and then from its own checked guesses.

The teachers' answers and each round's head are cached, and everything random is seeded. So an
interrupted distillation is replayed quickly up to where it stopped.
"""

import logging
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from hideseek.io.cache import Arrays, Cache
from hideseek.io.digests import digest
from hideseek.io.parallel import in_parallel
from hideseek.io.pictures import Picture, readable
from hideseek.models.runtime import Backbone
from hideseek.scout.augmentation import PER_CANVAS, paste_all
from hideseek.scout.backbone import Projection
from hideseek.scout.detector import Scout, Weights
from hideseek.scout.examples import Examples, examples_on_canvas
from hideseek.scout.labelling import Labelled, label_guesses, label_seed, mine_seed
from hideseek.scout.sizes import SizeLaw
from hideseek.scout.teachers import Teachers
from hideseek.scout.training import train_head
from hideseek.search.cutouts import Cutout
from hideseek.search.detections import Detections

log = logging.getLogger(__name__)

SCENES_IN_A_ROUND = 12
MIN_ROUNDS = 4
CAREFUL_ROUNDS = 2  # The first ones check every guess, and scan closer for smaller figures.
ZOOM = 1.25
FEW_ERRORS = 0.2  # For each figure.
FIRST_SPRITES, LATER_SPRITES = 400, 100  # Their boxes are exact, unlike the pseudo-labels.
COPIES_OF_A_SEED, COPIES_IF_HARD, COPIES_IF_EASY, COPIES_OF_A_MISTAKE = 30, 24, 4, 3
STEPS = 400


class Canvas(NamedTuple):
    features: np.ndarray
    boxes: np.ndarray
    labels: np.ndarray


class Distillation:
    def __init__(self, teachers: Teachers, backbone: Backbone, cache: Cache) -> None:
        self._teachers, self._backbone, self._cache = teachers, backbone, cache
        self.judged: dict[str, Detections] = {}  # The latest for each picture, by its key.
        self._figures: dict[str, Detections] = {}
        self._examples: list[Examples] = []
        self._random = np.random.default_rng(0)

    def run(
        self, seeds: Sequence[Picture], others: Sequence[Picture], sprites: list[Cutout]
    ) -> Weights:
        """The detector has searched the `seeds`. They come again last, to find what it missed."""
        weights = self._start(seeds, sprites)
        pictures, error_rates = [*others, *seeds], []
        for number, start in enumerate(range(0, len(pictures), SCENES_IN_A_ROUND)):
            name, is_careful = f"round {number}", number < CAREFUL_ROUNDS
            scout = Scout(self._backbone, weights, ZOOM if is_careful else 1)
            label = partial(label_guesses, self._teachers, scout, is_careful)
            scenes = self._label(label, pictures[start : start + SCENES_IN_A_ROUND])
            if not scenes:
                continue
            canvases = self._canvases(
                scenes, _repeated(sprites, LATER_SPRITES), COPIES_IF_HARD, name
            )
            self._add(canvases, weights.projection)
            weights = self._train(name, weights.projection, weights.head)

            errors = sum(scene.errors for scene in scenes)
            figures = sum(len(scene.figures) for scene in scenes)
            log.debug("Teaching the scout: %d errors on %d figures", errors, figures)
            error_rates.append(errors / max(1, figures))
            # It is good enough, or the last two rounds have not helped.
            if (
                len(error_rates) >= MIN_ROUNDS
                and not FEW_ERRORS <= error_rates[-1] < error_rates[-3]
            ):
                break
        return weights

    def _start(self, seeds: Sequence[Picture], sprites: list[Cutout]) -> Weights:
        scenes = self._label(partial(label_seed, self._teachers), seeds)
        canvases = self._canvases(
            scenes, _repeated(sprites, FIRST_SPRITES), COPIES_OF_A_SEED, "seeds"
        )
        cells = [np.concatenate(canvas.features) for canvas in canvases[:4]]
        projection = Projection.fit(np.vstack(cells))
        self._add(canvases, projection)
        scout = Scout(self._backbone, self._train("seeds", projection, None), ZOOM)
        mined = readable(
            seeds, lambda one: mine_seed(scout, self.judged[one.key], one), self._backbone.threads
        )
        # These serve only once. Some are figures, which the head would otherwise learn by heart.
        return self._train("mined", projection, scout.weights.head, list(mined))

    def _label(
        self, label: Callable[[Picture], Labelled], pictures: Sequence[Picture]
    ) -> list[Labelled]:
        scenes = dict(readable(pictures, lambda one: (one.key, label(one)), self._backbone.threads))
        for key, scene in scenes.items():
            self.judged[key], self._figures[key] = scene.judged, scene.figures
            self._examples += scene.negatives
        return list(scenes.values())

    def _canvases(
        self, scenes: list[Labelled], sprites: list[Cutout], copies: int, name: str
    ) -> list[Canvas]:
        """Pastes copies of all cutouts onto the scenes, and most of the hard figures."""
        cutouts = sprites + copies * self._whole(
            [one for scene in scenes for one in scene.hard], name
        )
        for scene in scenes:
            cutouts += scene.easy * COPIES_IF_EASY + scene.mistakes * COPIES_OF_A_MISTAKE
        order = self._random.permutation(len(cutouts))
        groups = np.split(order, range(PER_CANVAS, len(order), PER_CANVAS))
        randoms = self._random.spawn(len(groups))

        def paste(number: int) -> Canvas:
            own = [cutouts[i] for i in groups[number]]
            pixels, boxes = paste_all(own, scenes[number % len(scenes)].ground, randoms[number])
            labels = np.array([one.character for one in own], int)
            return Canvas(self._backbone.features(pixels), boxes, labels)

        return list(in_parallel(paste, range(len(groups)), self._backbone.threads))

    def _whole(self, figures: list[Cutout], name: str) -> list[Cutout]:
        if not figures:
            return []
        found = self._cached(
            f"{name} boxes", lambda: {"boxes": self._teachers.whole_boxes(figures)}
        )
        return [one._replace(box=box) for one, box in zip(figures, found["boxes"], strict=True)]

    def _add(self, canvases: list[Canvas], projection: Projection) -> None:
        for features, boxes, labels in canvases:
            self._examples.append(
                examples_on_canvas(projection(features), boxes, labels, self._random)
            )

    def _train(
        self,
        name: str,
        projection: Projection,
        start: Arrays | None,
        extra: Sequence[Examples] = (),
    ) -> Weights:
        examples, characters = [*self._examples, *extra], len(self._teachers.characters)
        head = self._cached(name, lambda: train_head(examples, characters, start, STEPS))
        return Weights(SizeLaw.fit([*self._figures.values()]), projection, head)

    def _cached(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        """Keys a step by the pictures read so far, since one may be unreadable only for a while."""
        return self._cache.get(digest(name, list(self.judged)), compute)

    def characters_found(self) -> set[int]:
        return {int(each) for one in self._figures.values() for each in one.data["character"]}


def _repeated(sprites: list[Cutout], count: int) -> list[Cutout]:
    return sprites * math.ceil(count / max(1, len(sprites)))

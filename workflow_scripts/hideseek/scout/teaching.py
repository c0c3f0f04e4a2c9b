"""Teaching the scout: first by sprites and the detector's finds, then by its own checked guesses.

The classifier's verdicts and each round's head are cached and everything random is seeded, so an
interrupted lesson is replayed quickly up to where it stopped.
"""

import logging
from collections import deque
from collections.abc import Sequence
from functools import partial

import numpy as np

from hideseek.io.cache import Arrays, Cache
from hideseek.io.parallel import in_parallel
from hideseek.io.pictures import Picture, readable
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import Lesson
from hideseek.scout.pasting import PER_CANVAS, Cutout, cut_out, paste_all
from hideseek.scout.practice import Practice, practise
from hideseek.scout.training import train_head
from hideseek.scout.windows import BACKGROUND, Windows, cut_windows
from hideseek.search.detections import Detections

log = logging.getLogger(__name__)

SCENES_IN_A_ROUND = 12
FEW_ERRORS = 0.55  # For each animal confirmed.
PASTED_SPRITES = 900
COPIES_OF_AN_ANIMAL = 12
COPIES_OF_A_MISTAKE = 3
PLAIN_CELLS = 60  # Of each scene and each canvas.
FIRST_STEPS, LATER_STEPS = 400, 250


class Teacher:
    def __init__(self, finder: Finder, lesson: Lesson, heads: Cache) -> None:
        self._finder, self._lesson, self._heads = finder, lesson, heads
        self.judged: dict[
            str, Detections
        ] = {}  # What was last found in each picture, by its digest.
        self._recent: deque[Practice] = deque(maxlen=2 * SCENES_IN_A_ROUND)
        self._lots: list[Windows] = []
        self._random = np.random.default_rng(0)

    def teach(
        self, searched: Sequence[Picture], others: Sequence[Picture], sprites: list[Cutout]
    ) -> Arrays:
        self._study(searched, None, sprites * (PASTED_SPRITES // max(1, len(sprites))))
        head = self._train("second", self._train("first", None))

        # The detector's scenes come last, when the scout can best find what was missed in them.
        pictures, error_rates = [*others, *searched], [np.inf, np.inf]
        for start in range(0, len(pictures), SCENES_IN_A_ROUND):
            practices = self._study(pictures[start : start + SCENES_IN_A_ROUND], head, [])
            errors = sum(practice.errors for practice in practices)
            animals = sum(mark.character != BACKGROUND for one in practices for mark in one.marks)
            log.info("Teaching the scout: %d errors on %d animals", errors, animals)
            head = self._train(f"after {start}", head)
            if not animals:  # Such a round says nothing.
                continue
            error_rates.append(errors / animals)
            # It is good enough, or the last two rounds have not helped.
            if error_rates[-1] < FEW_ERRORS or error_rates[-1] >= error_rates[-3]:
                break
        return head

    def _study(
        self, pictures: Sequence[Picture], head: Arrays | None, sprites: list[Cutout]
    ) -> list[Practice]:
        """Adds examples from these scenes, both in place and pasted."""
        work, threads = (
            partial(practise, self._finder, self._lesson, head),
            self._finder.backbone.threads,
        )
        practices, cutouts = [*readable(pictures, work, threads)], [*sprites]
        for one in practices:
            self.judged[one.digest] = one.found
            self._recent.append(one)
            self._lots.append(cut_windows(one.features, one.marks, PLAIN_CELLS, self._random))
            for mark in one.marks:
                is_mistake = mark.character == BACKGROUND
                copies = COPIES_OF_A_MISTAKE if is_mistake else COPIES_OF_AN_ANIMAL
                cutouts += [cut_out(one.scene, mark)] * copies

        order = self._random.permutation(len(cutouts))
        canvases = [order[start : start + PER_CANVAS] for start in range(0, len(order), PER_CANVAS)]
        randoms = self._random.spawn(len(canvases))

        def paste(number: int) -> Windows:
            scene, random = practices[number % len(practices)].scene, randoms[number]
            canvas, marks = paste_all([cutouts[i] for i in canvases[number]], scene, random)
            return cut_windows(self._finder.backbone.features(canvas), marks, PLAIN_CELLS, random)

        self._lots += in_parallel(paste, range(len(canvases)), threads)
        return practices

    def _train(self, name: str, head: Arrays | None) -> Arrays:
        if head:
            for practice in self._recent:
                marks = practice.presumed_mistakes(head)
                self._lots.append(cut_windows(practice.features, marks, 0, self._random))
        characters = len(self._finder.models.scorer.characters)
        steps = LATER_STEPS if head else FIRST_STEPS
        return self._heads.get(name, lambda: train_head(self._lots, characters, head, steps))

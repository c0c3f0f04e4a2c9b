"""Teaching the scout: first by sprites and the detector's finds, then by its own checked guesses.

The classifier's verdicts and each round's head are cached and everything random is seeded, so an
interrupted lesson is replayed quickly up to where it stopped.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from hideseek.cache import Arrays, Cache
from hideseek.pictures import Picture, readable
from hideseek.scout import scanning
from hideseek.scout.confirming import confirmed
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import Lesson
from hideseek.scout.pasting import PER_CANVAS, Cutout, cut_out, paste_all
from hideseek.scout.training import train_head
from hideseek.scout.windows import BACKGROUND, Mark, Windows, cut_windows
from hideseek.shards import in_parallel
from hideseek.vision import geometry

log = logging.getLogger(__name__)

SCENES_IN_A_ROUND = 12
GUESSES = 8
# Teaching ends with a round in which the scout is wrong this seldom for each animal confirmed, or
# no less often than in the round before.
FEW_ERRORS = 0.4
PASTED_SPRITES = 900
COPIES_OF_AN_ANIMAL = 12
COPIES_OF_A_MISTAKE = 3
PLAIN_CELLS = 60  # Of each scene and each canvas.
# Below a few unchecked peaks, which may be animals, the scout's peaks are taken for mistakes.
DOUBTFUL_PEAKS, PRESUMED_MISTAKES = 6, 24
FIRST_STEPS, LATER_STEPS = 400, 250


class Practice(NamedTuple):
    """One scaled scene, with what the classifier made of some boxes in it."""

    scene: np.ndarray
    features: np.ndarray
    marks: list[Mark]
    found: Arrays  # As `Search.look_at` gives it.
    errors: int = 0


@dataclass
class Teacher:
    finder: Finder
    lesson: Lesson
    heads: Cache
    practices: list[Practice] = field(default_factory=list)
    _lots: list[Windows] = field(default_factory=list)
    _random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def teach(
        self,
        searched: Sequence[Picture],
        others: Sequence[Picture],
        sprites: list[Cutout],
    ) -> Arrays:
        threads = self.finder.toolkit.threads
        copies = sprites * (PASTED_SPRITES // max(1, len(sprites)))
        head = self._train("first", None, [*readable(searched, self._watch, threads)], copies)
        head = self._train("second", head, [], [])

        # The detector's scenes come last, when the scout can best find what was missed in them.
        pictures = [*others, *searched]
        rate_before = np.inf
        for start in range(0, len(pictures), SCENES_IN_A_ROUND):
            turn = pictures[start : start + SCENES_IN_A_ROUND]
            practices = [*readable(turn, partial(self._try, head), threads)]
            errors = sum(practice.errors for practice in practices)
            animals = sum(mark.character != BACKGROUND for one in practices for mark in one.marks)
            log.info("Teaching the scout: %d errors on %d animals", errors, animals)
            head = self._train(f"after {start}", head, practices, [])
            rate = errors / max(1, animals)
            if rate < FEW_ERRORS or rate >= rate_before:
                break
            rate_before = rate
        return head

    def _watch(self, picture: Picture) -> Practice:
        """The teachers' own search."""
        scene, scale, features = self._see(picture)
        found = self.finder.teachers.look_at(picture)
        odds = self.finder.toolkit.odds(found["embeddings"])
        marks = self._marks(found["boxes"] * scale, odds, by_detector=True)
        return Practice(scene, features, marks, found)

    def _try(self, head: Arrays, picture: Picture) -> Practice:
        scene, scale, features = self._see(picture)
        boxes, chances = scanning.peaks(head, features).best(GUESSES)
        boxes = geometry.clip(boxes, *scene.shape[1::-1])
        embeddings = self.finder.teachers.embed(picture, boxes / scale)
        size = np.array(picture.pixels.shape[1::-1])
        found = {"size": size, "boxes": boxes / scale, "embeddings": embeddings}

        odds = self.finder.toolkit.odds(embeddings)
        confirm, reject = self.lesson.thresholds
        overlooked = sum(chances[box, one] < 0.5 for one, box in confirmed(boxes, odds, confirm))
        imagined = np.sum((chances.sum(axis=1) >= 0.5) & (odds.max(axis=1) < reject))
        marks = self._marks(boxes, odds, by_detector=False)
        return Practice(scene, features, marks, found, int(overlooked + imagined))

    def _see(self, picture: Picture) -> tuple[np.ndarray, float, np.ndarray]:
        scale = scanning.working_scale(self.lesson.sizes, *picture.pixels.shape[1::-1])
        scene = scanning.scaled(picture.pixels, scale)
        return scene, scale, self.finder.backbone.features(scene)

    def _marks(self, boxes: np.ndarray, odds: np.ndarray, by_detector: bool) -> list[Mark]:
        """Confirmed animals and clear mistakes. What lies between teaches nothing."""
        marks = [
            Mark(boxes[best], character, is_measured=by_detector)
            for character, best in confirmed(boxes, odds, self.lesson.thresholds.confirm)
        ]
        rejected = odds.max(axis=1) < self.lesson.thresholds.reject
        mistakes = [
            Mark(box, BACKGROUND, is_measured=False)
            for box in boxes[rejected]
            if not geometry.contains(boxes[~rejected], geometry.centres(box)).any()
        ]
        return [mark for mark in marks + mistakes[:GUESSES] if geometry.sizes(mark.box).min() > 1]

    def _presumed_mistakes(self, head: Arrays, practice: Practice) -> list[Mark]:
        """Hard examples that cost no crop: a scene has few animals, and most are already known."""
        found, scale = practice.found, practice.scene.shape[1] / practice.found["size"][0]
        is_rejected = (
            self.finder.toolkit.odds(found["embeddings"]).max(axis=1)
            < self.lesson.thresholds.reject
        )
        boxes = scanning.peaks(head, practice.features).best(GUESSES + PRESUMED_MISTAKES).boxes
        inside = geometry.contains(scale * found["boxes"][:, None], geometry.centres(boxes))
        is_free = ~inside[~is_rejected].any(axis=0)
        is_unchecked = is_free & ~inside[is_rejected].any(axis=0)
        is_free[np.flatnonzero(is_unchecked)[:DOUBTFUL_PEAKS]] = False
        return [Mark(box, BACKGROUND, is_measured=False) for box in boxes[is_free]]

    def _train(
        self, name: str, head: Arrays | None, practices: list[Practice], cutouts: list[Cutout]
    ) -> Arrays:
        self.practices += practices
        if head:
            presumed = partial(self._presumed_mistakes, head)
            for practice, marks in zip(
                self.practices,
                in_parallel(presumed, self.practices, self.finder.toolkit.threads),
                strict=True,
            ):
                self._lots.append(cut_windows(practice.features, marks, 0, self._random))
        for scene, features, marks, _, _ in practices:
            self._lots.append(cut_windows(features, marks, PLAIN_CELLS, self._random))
            for mark in marks:
                copies = (
                    COPIES_OF_A_MISTAKE if mark.character == BACKGROUND else COPIES_OF_AN_ANIMAL
                )
                cutouts += [cut_out(scene, mark)] * copies
        order = self._random.permutation(len(cutouts))
        starts = range(0, len(order), PER_CANVAS)
        seeds = self._random.spawn(len(starts))

        def paste(number: int) -> Windows:
            chosen = [cutouts[i] for i in order[starts[number] :][:PER_CANVAS]]
            canvas, marks = paste_all(
                chosen, practices[number % len(practices)].scene, seeds[number]
            )
            features = self.finder.backbone.features(canvas)
            return cut_windows(features, marks, PLAIN_CELLS, seeds[number])

        self._lots += in_parallel(paste, range(len(starts)), self.finder.toolkit.threads)
        characters, steps = (
            len(self.finder.toolkit.characters),
            LATER_STEPS if head else FIRST_STEPS,
        )
        return self.heads.get(name, lambda: train_head(self._lots, characters, head, steps))

"""The scout's test, on scenes that it was not taught with."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hideseek.io.pictures import Picture, readable
from hideseek.scout.confirming import Thresholds, confirmed
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import BY_CLOSER_LOOK, BY_SCOUT, LOOK_ALIKE, MISSED, Lesson
from hideseek.scout.scanning import ALL_ZOOMS
from hideseek.search import geometry

log = logging.getLogger(__name__)

Trial = tuple[int, int, int]  # A row of `Lesson.trials`.


def put_to_the_test(finder: Finder, lesson: Lesson, pictures: Sequence[Picture]) -> Lesson:
    """The lesson, with how the scout fares on the animals that the teachers confirm."""
    tested = _test(finder, lesson, pictures)
    if tested.passes_clearly or not pictures:
        return tested
    # The animals may vary too much in size for one zoom. Three take four times as long.
    zoomed = _test(finder, replace(lesson, zooms=ALL_ZOOMS), pictures)
    if zoomed.is_trusted != tested.is_trusted:
        return zoomed if zoomed.is_trusted else tested
    return zoomed if zoomed.miss_rate < 0.75 * tested.miss_rate else tested


def _test(finder: Finder, lesson: Lesson, pictures: Sequence[Picture]) -> Lesson:
    trials: list[Trial] = []
    for found in readable(pictures, partial(_trials, finder, lesson)):
        trials += found
        lesson = replace(lesson, trials=np.array(trials, dtype=int).reshape(-1, 3))
        log.info("Testing the scout: %d animals so far", len(trials))
        if lesson.passes_clearly:
            break
    return lesson


def _trials(finder: Finder, lesson: Lesson, picture: Picture) -> list[Trial]:
    taught = finder.ask_teachers(picture)
    own = finder.teachers.classify(picture, finder.survey(picture, lesson))
    odds, own_boxes, own_odds = taught.scores, own.boxes, own.scores
    trials = []
    for character, best in confirmed(taught.boxes, odds, lesson.thresholds.confirm):
        animal = taught.boxes[best], odds[best, character]
        outcome = _outcome(*animal, own_boxes, own_odds[:, character], lesson.thresholds)
        trials.append((character, taught.picture_size.max(), outcome))
    return trials


def _outcome(
    box: np.ndarray, odds: float, own_boxes: np.ndarray, own_odds: np.ndarray, limits: Thresholds
) -> int:
    own = own_boxes[own_odds >= limits.confirm]
    if not len(own):
        return BY_CLOSER_LOOK  # Which repeats the teachers' search.
    # Either box may hold only a part of the animal.
    holds = geometry.contains(own, geometry.centres(box))
    if (holds | geometry.contains(box, geometry.centres(own))).any():
        return BY_SCOUT
    # Teachers that miss the animal confirm a look-alike in its place. Where the classifier is far
    # surer of the scout's find, theirs is no test of the scout.
    return LOOK_ALIKE if own_odds.max() > odds + 2 * (limits.confirm - limits.reject) else MISSED

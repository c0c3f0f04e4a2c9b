"""From a scene's crops to the few animals that they may show."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from hideseek.io.pictures import Picture, UnreadableError
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import Lesson
from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.search.prompts import CastScorer

MAX_OF_A_CHARACTER = 3
SAME_ANIMAL = 0.05
LARGEST_FIGURE = 1.6  # Of the typical size. A larger box holds more than the animal.


def sightings(found: Detections, lesson: Lesson, scorer: CastScorer) -> pd.DataFrame:
    """Each character's best crop however poor, and its plausible others.

    `worn` has, for each thing that the character wears, how much better the prompt fits with it
    than without.
    """
    boxes, embeddings = found.boxes, found.embeddings
    confirm, reject = lesson.thresholds
    largest = LARGEST_FIGURE * lesson.sizes.typical(*found.picture_size) if lesson.head else np.inf
    rows = []
    for character, odds in zip(scorer.characters, found.scores.T, strict=True):
        ranked = geometry.nms(boxes, odds, SAME_ANIMAL, MAX_OF_A_CHARACTER)
        for best in [ranked[0], *(other for other in ranked[1:] if odds[other] > reject)]:
            whole = _whole_figure(boxes, best, odds >= confirm, largest)
            worn = scorer.attribute_logits(character, embeddings[whole])
            rows.append(
                (character, *boxes[whole], sureness(odds[best], lesson), worn, embeddings[whole])
            )
    return pd.DataFrame(
        rows, columns=["character", *geometry.BOX, "sureness", "worn", "embedding"]
    ).assign(glimpse=0.0)


def sureness(odds: np.ndarray, lesson: Lesson) -> np.ndarray:
    """0 where the classifier rejects a crop, and 1 where it confirms one."""
    confirm, reject = lesson.thresholds
    return (odds - reject) / max(confirm - reject, 1e-6)


def sprite_outfits(finder: Finder, sprites: Iterable[tuple[Picture, int]]) -> pd.DataFrame:
    """`worn` for the sprites, which wear nothing."""
    rows = []
    for sprite, number in sprites:
        character = finder.models.scorer.characters[number]
        with suppress(UnreadableError):  # Teaching has said which are unreadable.
            whole = np.array([[0.0, 0, *sprite.pixels.shape[1::-1]]])
            [embedding] = finder.teachers.embedder.embed(sprite, whole)
            rows.append((character, finder.models.scorer.attribute_logits(character, embedding)))
        sprite.release()
    return pd.DataFrame(rows, columns=["character", "worn"])


def _whole_figure(boxes: np.ndarray, best: int, is_confirmed: np.ndarray, largest: float) -> int:
    """The surest crop is often a head. The figure is the largest confirmed box around it."""
    sizes = geometry.sizes(boxes).max(axis=1)
    around = geometry.contains(boxes, geometry.centres(boxes[best])) & is_confirmed
    return max([best, *np.flatnonzero(around & (sizes <= largest))], key=lambda box: sizes[box])

"""One scene that the scout learns from: what is in it, as far as the teachers can tell."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from hideseek.io.cache import Arrays
from hideseek.io.pictures import Picture
from hideseek.scout import scanning
from hideseek.scout.confirming import confirmed
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import Lesson
from hideseek.scout.windows import BACKGROUND, Mark
from hideseek.search import geometry
from hideseek.search.detections import Detections

GUESSES = 8
# Of the scout's unchecked peaks, the first few may be animals. The next are taken for mistakes.
DOUBTFUL_PEAKS, PEAKS = 6, 32


@dataclass
class Practice:
    digest: str
    scene: np.ndarray  # Scaled for the scout, like the boxes.
    features: np.ndarray
    boxes: np.ndarray
    is_rejected: np.ndarray
    marks: list[Mark]  # Confirmed animals and clear mistakes. What lies between teaches nothing.
    errors: int  # Animals that the scout doubted, and mistakes that it believed in.
    found: Detections

    def presumed_mistakes(self, head: Arrays) -> list[Mark]:
        """Hard examples that cost no crop: a scene has few animals, and most are already known."""
        boxes = scanning.peaks(head, self.features).with_nms(scanning.SAME_PLACE_IOU, PEAKS).boxes
        inside = geometry.contains(self.boxes[:, None], geometry.centres(boxes))
        is_mistake = ~inside[~self.is_rejected].any(axis=0)
        is_mistake[np.flatnonzero(~inside.any(axis=0))[:DOUBTFUL_PEAKS]] = False
        return [Mark(box, BACKGROUND, is_measured=False) for box in boxes[is_mistake]]


def practise(finder: Finder, lesson: Lesson, head: Arrays | None, picture: Picture) -> Practice:
    """The classifier judges the scout's guesses or, while there is no scout, the detector's."""
    size = np.array(picture.pixels.shape[1::-1])
    scale = scanning.working_scale(lesson.sizes, *size)
    scene = scanning.scaled(picture.pixels, scale)
    features = finder.backbone.features(scene)
    if head:
        guesses = scanning.peaks(head, features).with_nms(scanning.SAME_PLACE_IOU, GUESSES)
        boxes, chances = geometry.clip(guesses.boxes / scale, *size), expit(guesses.scores)
        found = finder.teachers.classify(picture, replace(guesses, picture_size=size, boxes=boxes))
    else:
        found = finder.ask_teachers(picture)
        chances = np.zeros_like(found.scores)

    boxes, odds = found.boxes * scale, found.scores
    animals = confirmed(boxes, odds, lesson.thresholds.confirm)
    is_rejected = odds.max(axis=1) < lesson.thresholds.reject
    marks = [Mark(boxes[best], character, is_measured=not head) for character, best in animals]
    marks += [
        Mark(box, BACKGROUND, is_measured=False)
        for box in boxes[is_rejected]
        if not geometry.contains(boxes[~is_rejected], geometry.centres(box)).any()
    ][:GUESSES]
    marks = [mark for mark in marks if geometry.sizes(mark.box).min() > 1]
    doubted = sum(chances[best, character] < 0.5 for character, best in animals)
    errors = int(doubted + np.sum(is_rejected & (chances.sum(axis=1) >= 0.5)))
    features = features.astype(np.float16)
    return Practice(picture.key, scene, features, boxes, is_rejected, marks, errors, found)

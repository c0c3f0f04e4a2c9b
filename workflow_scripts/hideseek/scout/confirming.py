"""When the classifier counts as sure. Each model has its own scale, so the run's scores decide."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hideseek.search import geometry


class Thresholds(NamedTuple):
    """On the log-odds that a crop shows a character."""

    confirm: float
    reject: float


def fit_thresholds(scenes: Iterable[tuple[np.ndarray, np.ndarray]]) -> Thresholds:
    """Each scene has its boxes, and their log-odds for each character.

    A character's best crop is often right and its runner-up elsewhere seldom is, so together they
    form two heaps even if every character is in every scene. Otsu's method finds the gap.
    """
    scores = np.sort(
        [
            score
            for boxes, odds in scenes
            for column in odds.T
            for score in column[geometry.nms(boxes, column, max_iou=0, keep=2)]
        ]
    )
    if len(scores) < 2:
        return Thresholds(0, 0)
    below = np.arange(1, len(scores))
    low_mean = scores.cumsum()[:-1] / below
    high_mean = (scores.sum() - low_mean * below) / below[::-1]
    gap = np.argmax(below * below[::-1] * (high_mean - low_mean) ** 2)
    # Whatever the heaps, a crop that is likelier something else confirms nothing.
    confirm = max(0.0, float(low_mean[gap] + high_mean[gap]) / 2)
    return Thresholds(confirm, reject=float(confirm + low_mean[gap]) / 2)


def confirmed(boxes: np.ndarray, odds: np.ndarray, threshold: float) -> list[tuple[int, int]]:
    """Each character that is seen, and the position of its best box."""
    if not len(boxes):
        return []
    best = enumerate(odds.argmax(axis=0).tolist())
    return [(character, box) for character, box in best if odds[box, character] >= threshold]

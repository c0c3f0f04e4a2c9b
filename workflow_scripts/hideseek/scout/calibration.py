"""Putting any classifier's scores on one scale, learned from the user's own crops."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.search.prompts import CastScorer

REJECTED, CONFIRMED = 0, 1  # The normalised scores at which a crop counts as such.
LOGIT_SPREAD = 3


class Calibration(NamedTuple):
    """Undoes the classifier's scale and its bias for each prompt, and holds its two thresholds."""

    prompt_means: np.ndarray
    spread: np.ndarray
    thresholds: np.ndarray  # The logits that stand for REJECTED and for CONFIRMED.

    @classmethod
    def fit(cls, scorer: CastScorer, scenes: Sequence[Detections]) -> Self:
        """Learns from the embedded crops of a few scenes, most of which show no character.

        A character's best crop is often right and its runner-up elsewhere seldom is, so together
        they form two heaps even if every character is in every scene.
        """
        logits = scorer.classes.logits(np.vstack([scene.embeddings for scene in scenes]))
        means = logits.mean(axis=0)
        plain = cls(means, np.array((logits - means).std() + 1e-9), np.array([0, 1]))
        leaders = [
            column[geometry.nms(scene.boxes, column, max_iou=0, keep=2)]
            for scene in scenes
            for column in plain.scores(scorer, scene.embeddings).T
        ]
        low, high = _otsu_means(np.hstack(leaders))
        # Whatever the heaps, a crop that is likelier something else confirms nothing.
        confirm = max(0, (low + high) / 2)
        return plain._replace(
            thresholds=np.array([min(confirm + low, 2 * confirm - 1) / 2, confirm])
        )

    def scores(self, scorer: CastScorer, embeddings: np.ndarray) -> np.ndarray:
        """Returns the normalised score of each crop for each character."""
        logits = (scorer.classes.logits(embeddings) - self.prompt_means) / self.spread
        reject, confirm = self.thresholds
        return (scorer.character_logits(LOGIT_SPREAD * logits) - reject) / (confirm - reject)

    def rescored(self, scorer: CastScorer, found: Detections) -> Detections:
        return found.with_data(scores=self.scores(scorer, found.embeddings))


def confirmed(found: Detections) -> Detections:
    """Returns each character's best box, if it is confirmed. Others may be look-alikes."""
    scores = found.data["scores"]
    found = found.with_data(character=scores.argmax(axis=1))
    if not len(found):
        return found
    best = scores.argmax(axis=0)
    is_own = scores[best].argmax(axis=1) == np.arange(len(best))
    return found[best[(scores.max(axis=0) >= CONFIRMED) & is_own]]


def _otsu_means(values: np.ndarray) -> tuple[float, float]:
    """Returns the means of the two heaps into which Otsu's method divides the values."""
    if len(values) < 2:
        return 0, 0
    values, below = np.sort(values), np.arange(1, len(values))
    low = values.cumsum()[:-1] / below
    high = (values.sum() - low * below) / below[::-1]
    gap = np.argmax(below * below[::-1] * (high - low) ** 2)
    return low[gap], high[gap]

"""Zero-shot scores of crops for the cast, on one scale for any classifier.

A crop's logit for a character is standardised by its logits for a broad vocabulary, so no list of
distractors is needed. The thresholds are learned from the user's own crops.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from hideseek.models.vocabulary import z_scores
from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.search.prompts import CastScorer

REJECTED, CONFIRMED = 0, 1  # The normalised scores at which a crop counts as such.
# Any drawn animal fits every character's prompt fairly well. So this share of a crop's mean score
# for the cast is subtracted.
CAST_MEAN_SHARE = 0.75


class Calibration(NamedTuple):
    characters: np.ndarray  # Their names, in the order of every model's columns.
    species: np.ndarray  # (characters, D) the mean of each one's plain and dressed prompt.
    garments: np.ndarray  # (garments, D) what naming a garment adds to its wearer's prompt.
    wearers: np.ndarray  # (garments,) the number of each garment's character.
    vocabulary: np.ndarray  # (nouns, D)
    means: np.ndarray  # (characters,) of the z-scores, which is the bias of each prompt.
    thresholds: np.ndarray  # (2,) the raw scores that become REJECTED and CONFIRMED.

    @classmethod
    def fit(cls, scorer: CastScorer, vocabulary: np.ndarray, scenes: Sequence[Detections]) -> Self:
        """Learns from the classified boxes of a few scenes, most of which show no character.

        A character's best crop in a scene is often right, and its second best seldom is. So their
        scores form two clusters, even if every character is in every scene.
        """
        prompts = scorer.species_prompts(), *scorer.garment_prompts()
        crops = np.vstack([scene.embeddings for scene in scenes])
        means = z_scores(crops, prompts[0], vocabulary).mean(axis=0)
        raw = cls(np.array(scorer.characters), *prompts, vocabulary, means, np.array([0, 1]))
        leaders = [
            column[geometry.nms(scene.boxes, column, max_iou=0, keep=2)]
            for scene in scenes
            for column in raw.scores(scene.embeddings).T
        ]
        low, high = _otsu_means(np.hstack(leaders))
        gap = max(high - low, 1e-6)
        return raw._replace(thresholds=low + gap * np.array([0.3, 0.6]))

    def scores(self, embeddings: np.ndarray) -> np.ndarray:
        """Turns (crops, D) embeddings into (crops, characters) normalised scores."""
        scores = z_scores(embeddings, self.species, self.vocabulary) - self.means
        scores -= CAST_MEAN_SHARE * scores.mean(axis=1, keepdims=True)
        reject, confirm = self.thresholds
        return (scores - reject) / (confirm - reject)


def _otsu_means(values: np.ndarray) -> tuple[float, float]:
    """Returns the means of the two clusters into which Otsu's method divides the values."""
    if len(values) < 2:
        return 0, 0
    values, below = np.sort(values), np.arange(1, len(values))
    low = values.cumsum()[:-1] / below
    high = (values.sum() - low * below) / below[::-1]
    gap = np.argmax(below * below[::-1] * (high - low) ** 2)
    return low[gap], high[gap]

"""What the scout learns about one kind of animal from the close-ups of all scenes.

A close-up is described by a bag of visual words. A word is a look that many cells share, such as
the brim of a hat, and scores as its most similar cell does. So pose, mirroring and a loose box
change little, and a few dozen figures are enough to learn from.
"""

import numpy as np

from hideseek.scout.detector import CLOSE_UP_CELLS
from hideseek.spyc.fusion.probes import RIDGE, TwoHeaps, fit_ridge, standardiser

WORDS = 400
SAMPLED_CELLS = 10_000
ITERATIONS = 3
GARMENT_RIDGE = 0.25  # Weaker than usual, since a garment shows in few of the words.
UNASKED_WEIGHT = 0.1  # Of a decoy that the classifier has not seen, as an example of its outfit.


class CloseUps:
    """Holds the bags of words of one character's guesses. None is judged by its own label."""

    def __init__(self, close_ups: np.ndarray) -> None:
        cells = close_ups.reshape(len(close_ups), CLOSE_UP_CELLS**2, -1)
        words = _cluster(cells.reshape(-1, cells.shape[-1]))
        self._bags = np.array([(_unit(own) @ words.T).max(axis=0) for own in cells], float)

    def species_ratios(self, real: np.ndarray) -> np.ndarray:
        """Returns log-likelihood ratios, from each guess's probability of being of the kind."""
        weights = np.ones(len(real))
        scores = self._scores(real[:, None], weights, RIDGE)
        scores = standardiser(scores, weights)(scores)
        return TwoHeaps.fit(scores, real[:, None], weights, gap=0).log_ratios(scores)[:, 0]

    def garment_ratios(
        self, worn: np.ndarray, real: np.ndarray, agent: np.ndarray, is_asked: np.ndarray
    ) -> np.ndarray:
        """Returns log-likelihood ratios, from the probabilities that each garment is worn."""
        known = np.where(is_asked, real, agent) + 1e-9
        weights = known + UNASKED_WEIGHT * (real - known).clip(min=0)
        scores = self._scores(worn, weights, GARMENT_RIDGE)
        scores = standardiser(scores, known)(scores)
        # Where the classifier was not asked, only the share that is the agent has a sure label.
        labels = np.where(is_asked[:, None], worn, 1)
        return TwoHeaps.fit(scores, labels, known, gap=0).log_ratios(scores)

    def _scores(self, labels: np.ndarray, weights: np.ndarray, ridge: float) -> np.ndarray:
        return fit_ridge(self._bags, labels, weights, ridge)[1]


def _cluster(cells: np.ndarray) -> np.ndarray:
    """Runs spherical k-means on a sample of the cells."""
    sample = _unit(cells[np.random.default_rng(0).permutation(len(cells))[:SAMPLED_CELLS]])
    words = sample[:WORDS]
    for _ in range(ITERATIONS):
        sums = np.zeros_like(words)
        np.add.at(sums, (sample @ words.T).argmax(axis=1), sample)
        words = _unit(sums)
    return words


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)

"""Linear probes on embeddings, learned from the run's own noisy labels, and their calibration."""

from typing import NamedTuple, Self

import numpy as np

RIDGE = 0.5
TAIL = 4  # Student's degrees of freedom. With heavy tails, no single score rules a guess out.
PRIOR_ROWS = 3
PRIOR_VARIANCE = 0.4


class Probe(NamedTuple):
    weights: np.ndarray  # (dimensions, outputs)
    bias: np.ndarray

    def __call__(self, embeddings: np.ndarray) -> np.ndarray:
        return embeddings @ self.weights + self.bias


def fit_ridge(
    inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> tuple[Probe, np.ndarray]:
    """Returns a weighted ridge regression, and each row's prediction as if fitted without it."""
    centre, mean = (np.average(one, axis=0, weights=weights) for one in (inputs, labels))
    inputs, labels = inputs - centre, labels - mean
    penalty = RIDGE * np.average((inputs**2).sum(axis=1), weights=weights) + 1e-9
    weighted = inputs.T * weights
    solved = np.linalg.solve(weighted @ inputs + penalty * np.eye(len(weighted)), weighted)
    slopes, leverage = solved @ labels, (inputs * solved.T).sum(axis=1, keepdims=True)
    left_out = (inputs @ slopes - leverage * labels) / (1 - leverage)
    return Probe(slopes, mean - centre @ slopes), left_out + mean


def standardiser(scores: np.ndarray, weights: np.ndarray) -> Probe:
    """Returns what gives each column a weighted mean of 0 and a variance of 1."""
    mean = np.average(scores, axis=0, weights=weights)
    spread = np.sqrt(np.average((scores - mean) ** 2, axis=0, weights=weights) + 1e-9)
    return Probe(np.diag(1 / spread), -mean / spread)


class TwoHeaps(NamedTuple):
    """Describes where each column's standardised scores lie with a garment, and without."""

    worn: np.ndarray
    bare: np.ndarray
    variance: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, labels: np.ndarray, weights: np.ndarray, gap: float) -> Self:
        """`labels` are probabilities, and `gap` is the one to assume where there are few rows."""
        shares = weights[:, None] * np.array([labels, 1 - labels])
        expected = np.array([[gap / 2], [-gap / 2]])
        means = ((shares * scores).sum(axis=1) + PRIOR_ROWS * expected) / (
            shares.sum(axis=1) + PRIOR_ROWS
        )
        scatter = (shares * (scores - means[:, None]) ** 2).sum(axis=(0, 1))
        variance = (scatter + PRIOR_ROWS * PRIOR_VARIANCE) / (weights.sum() + PRIOR_ROWS)
        # A few rows always fall into two heaps, whatever they wear.
        variance *= 1 + 2 * PRIOR_ROWS / weights.sum()
        return cls(means.max(axis=0), means[1], variance)

    def log_ratios(self, scores: np.ndarray) -> np.ndarray:
        """Returns the log-likelihood ratio of wearing each garment. It is 0 for a blind score."""
        scores = scores.clip(self.bare, self.worn)
        bare, worn = (
            np.log1p((scores - mean) ** 2 / (TAIL * self.variance))
            for mean in (self.bare, self.worn)
        )
        return (TAIL + 1) / 2 * (bare - worn)

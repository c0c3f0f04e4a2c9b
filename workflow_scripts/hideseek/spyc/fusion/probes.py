"""Linear probes on embeddings, learned from the run's own noisy labels, and their calibration."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

RIDGE = 1.5
TAIL = 8  # Student's degrees of freedom. With heavy tails, no single score rules a guess out.
# A score counts up to its heap's mean, or up to this: or heaps that start close would never part.
MIN_REACH = 0.6
PRIOR_ROWS = 5  # In each heap, for each standard deviation of an assumed gap.
NO_SCALING, SCALING_SPREAD = np.array([1.0, 0]), np.array([0.25, 1])  # Platt's slope and offset.


class Probe(NamedTuple):
    weights: np.ndarray  # (dimensions, outputs)
    bias: np.ndarray

    def __call__(self, embeddings: np.ndarray) -> np.ndarray:
        return embeddings @ self.weights + self.bias


def fit_ridge(
    inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray, ridge: float = RIDGE
) -> tuple[Probe, np.ndarray]:
    """Returns a weighted ridge regression, and each row's prediction as if fitted without it."""
    centre, mean = (np.average(one, axis=0, weights=weights) for one in (inputs, labels))
    inputs, labels = inputs - centre, labels - mean
    penalty = ridge * np.average((inputs**2).sum(axis=1), weights=weights) + 1e-9
    weighted = inputs.T * weights
    solved = np.linalg.solve(weighted @ inputs + penalty * np.eye(len(weighted)), weighted)
    slopes, shares = solved @ labels, weights[:, None] / weights.sum()
    leverage = shares + (inputs * solved.T).sum(axis=1, keepdims=True)
    left_out = (inputs @ slopes - leverage * labels) / (1 - leverage).clip(min=1e-9)
    # Without a row, the labels' mean moves away from its label, which would give that away too.
    left_out += shares * labels / (1 - shares).clip(min=1e-9)
    return Probe(slopes, mean - centre @ slopes), left_out + mean


def standardiser(scores: np.ndarray, weights: np.ndarray) -> Probe:
    """Returns what gives each column a weighted mean of 0 and a variance of 1."""
    mean = np.average(scores, axis=0, weights=weights)
    spread = np.sqrt(np.average((scores - mean) ** 2, axis=0, weights=weights) + 1e-9)
    return Probe(np.diag(1 / spread), -mean / spread)


class TwoHeaps(NamedTuple):
    """Describes where each column's standardised scores lie with a garment, and without.

    For a species, `worn` stands for its animals and `bare` for all other guesses.
    """

    worn: np.ndarray
    bare: np.ndarray
    variance: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, labels: np.ndarray, weights: np.ndarray, gap: float) -> Self:
        """`labels` are probabilities, and `gap` is the one to assume where there are few rows."""
        shares = weights[:, None] * np.array([labels, 1 - labels])
        prior_rows = 1 + PRIOR_ROWS * gap
        means = (shares * scores).sum(axis=1) + prior_rows * gap * np.array([[0.5], [-0.5]])
        means /= shares.sum(axis=1) + prior_rows
        scatter = (shares * (scores - means[:, None]) ** 2).sum(axis=(0, 1))
        # The heaps' distance and their variance make up the scores' variance, which is 1.
        variance = (scatter + 2 * prior_rows * (1 - gap**2 / 4)) / (weights.sum() + 2 * prior_rows)
        return cls(means.max(axis=0), means[1], variance)

    def log_ratios(self, scores: np.ndarray) -> np.ndarray:
        """Returns the log-likelihood ratio of wearing each garment. It is 0 for a blind score."""
        scores = scores.clip(np.minimum(self.bare, -MIN_REACH), np.maximum(self.worn, MIN_REACH))
        bare, worn = (
            np.log1p((scores - mean) ** 2 / (TAIL * self.variance))
            for mean in (self.bare, self.worn)
        )
        return (TAIL + 1) / 2 * (bare - worn)


def platt_scaled(probabilities: np.ndarray, platt: np.ndarray) -> np.ndarray:
    return expit(platt[0] * logit(probabilities.clip(1e-12, 1 - 1e-12)) + platt[1])


def fit_platt(dressed: np.ndarray, agent: np.ndarray, odds_if_dressed: np.ndarray) -> np.ndarray:
    """Returns the scaling of `dressed` that best predicts which guesses are agents.

    All three have a column for each character. `agent` holds probabilities.
    """

    def loss(platt: np.ndarray) -> float:
        odds = odds_if_dressed * platt_scaled(dressed, platt) + 1e-12
        prior = (((platt - NO_SCALING) / SCALING_SPREAD) ** 2).sum() / 2
        return (np.log1p(odds) - agent * np.log(odds)).sum() + prior

    return minimize(loss, NO_SCALING, bounds=[(0.2, 3), (-5, 5)]).x

"""Linear probes that are learned from a run's own soft labels, and give log-likelihood ratios.

Their inputs are the classifier's embeddings, or close-ups as bags of visual words.
"""

from typing import NamedTuple, Self

import numpy as np

from hideseek.numeric import unit_vectors

RIDGE = 1.5  # Relative to the inputs' total variance.
# The prior distance between a prompt's scores with and without its garment, in standard
# deviations, and the number of rows that this prior counts as.
PROMPT_GAP, PROMPT_GAP_ROWS = 1.8, 10
HALF_SHARE_ROWS = 100  # With so many rows, a probe counts as much as the prompt it is mixed with.
WORDS, SAMPLED_CELLS, K_MEANS_STEPS = 400, 10_000, 3


class Probe(NamedTuple):
    """A linear model whose outputs are log-likelihood ratios.

    Its direction is a ridge regression's. Its scale assumes that the scores of the positives and
    of the negatives are Gaussian, with one variance.
    """

    weights: np.ndarray  # (D, outputs)
    bias: np.ndarray  # (outputs,)

    @classmethod
    def fit(
        cls,
        inputs: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        prompts: np.ndarray | None = None,
    ) -> tuple[Self, np.ndarray]:
        """Returns the probe, and each row's log ratios as if it had been fitted without that row.

        `labels` are (N, outputs) probabilities. `prompts` are (D, outputs) zero-shot directions,
        which the probe replaces as the rows grow in number.
        """
        if len(inputs) < 2:  # Then every ratio is 0.
            outputs = labels.shape[1]
            return cls(np.zeros((inputs.shape[1], outputs)), np.zeros(outputs)), 0.0 * labels
        weights = weights + 1e-9
        slopes, bias, scores = fit_ridge(inputs, labels, weights)
        slopes, bias, scores = _standardised(slopes, bias, scores, weights)
        gap, prior_rows = 0.0, 1
        if prompts is not None:
            share = weights.sum() / (weights.sum() + HALF_SHARE_ROWS)
            zero_shot = _standardised(prompts, 0 * bias, inputs @ prompts, weights)
            slopes, bias, scores = (
                share * learned + (1 - share) * given
                for learned, given in zip((slopes, bias, scores), zero_shot, strict=True)
            )
            gap, prior_rows = PROMPT_GAP, PROMPT_GAP_ROWS

        shares = weights[:, None] * np.array([labels, 1 - labels])
        means = (shares * scores).sum(axis=1) + prior_rows * gap * np.array([[0.5], [-0.5]])
        means /= shares.sum(axis=1) + prior_rows
        scatter = (shares * (scores - means[:, None]) ** 2).sum(axis=(0, 1))
        # The prior's gap and variance together make up the scores' variance, which is about 1.
        variance = (scatter + 2 * prior_rows * (1 - gap**2 / 4)) / (weights.sum() + 2 * prior_rows)
        scale, middle = (means[0] - means[1]).clip(min=0) / variance, means.mean(axis=0)
        return cls(scale * slopes, scale * (bias - middle)), scale * (scores - middle)

    def log_ratios(self, inputs: np.ndarray) -> np.ndarray:
        """Turns (N, D) into (N, outputs). An uninformative probe gives 0."""
        return inputs @ self.weights + self.bias


def fit_ridge(
    inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns a weighted ridge regression's slopes, bias and leave-one-out predictions."""
    centre, mean = (np.average(one, axis=0, weights=weights) for one in (inputs, labels))
    inputs, labels = inputs - centre, labels - mean
    penalty = RIDGE * np.average((inputs**2).sum(axis=1), weights=weights) + 1e-9
    roots = np.sqrt(weights)
    rows = inputs * roots[:, None]
    if len(rows) < rows.shape[1]:  # The dual form is then the smaller system.
        solved = np.linalg.solve(rows @ rows.T + penalty * np.eye(len(rows)), rows).T * roots
    else:
        solved = np.linalg.solve(rows.T @ rows + penalty * np.eye(rows.shape[1]), rows.T) * roots
    slopes, shares = solved @ labels, weights[:, None] / weights.sum()
    leverage = shares + (inputs * solved.T).sum(axis=1, keepdims=True)
    left_out = (inputs @ slopes - leverage * labels) / (1 - leverage).clip(min=1e-9)
    # Without a row, the labels' mean moves away from its label, which would leak that label.
    left_out += shares * labels / (1 - shares).clip(min=1e-9)
    return slopes, mean - centre @ slopes, left_out + mean


def fit_words(close_ups: np.ndarray) -> np.ndarray:
    """Returns (words, channels) by spherical k-means on (N, cells, channels) close-ups."""
    cells = close_ups.reshape(-1, close_ups.shape[-1])
    rows = np.random.default_rng(0).permutation(len(cells))[:SAMPLED_CELLS]
    sample = unit_vectors(cells[rows].astype(np.float32))
    words = sample[:WORDS]
    for _ in range(K_MEANS_STEPS if len(words) else 0):
        is_member = (sample @ words.T).argmax(axis=1) == np.arange(len(words))[:, None]
        words = unit_vectors(is_member.astype(np.float32) @ sample)
    return words


def bags_of_words(close_ups: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Returns (N, words): each word's cosine with the most similar cell of each close-up.

    So pose, mirroring and a loose box change little, and a few dozen figures are enough to learn.
    """
    bags = [(unit_vectors(cells.astype(np.float32)) @ words.T).max(axis=0) for cells in close_ups]
    return np.array(bags, float).reshape(len(close_ups), len(words))


def _standardised(
    slopes: np.ndarray, bias: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rescales a linear model and its scores, to a weighted mean of 0 and a variance of 1."""
    mean = np.average(scores, axis=0, weights=weights)
    spread = np.sqrt(np.average((scores - mean) ** 2, axis=0, weights=weights) + 1e-9)
    return slopes / spread, (bias - mean) / spread, (scores - mean) / spread

"""Each profile of the mixture has a law for each column, under a prior that all profiles teach.

Most profiles have a column's usual law. How often one differs, and in what way, is learned from
the table (empirical Bayes), so that a small profile borrows from the others.

A law is given as the weights that turn a row's terms into its log density.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax

# The laws that a number's normal score may have in place of the usual one.
MEANS, SPREADS = np.transpose([*product(np.linspace(-2.4, 2.4, 25), np.geomspace(0.2, 1.3, 7))])
# A profile's categories are drawn around the table's shares, which weigh as much as so many rows.
CONCENTRATIONS = np.array([1e4, 64, 32, 16, 8, 4, 1, 0.1])
# The first guesses at the priors, as counts of profiles.
NUMBERS_GUESS = 30 * softmax(-(MEANS**2) / 2 - 2 * np.log(SPREADS / 0.7) ** 2)
CATEGORIES_GUESS = np.array([3, 1, 1, 1, 1, 1, 1, 1])
USUAL_GUESS = np.array([20, 0, 20])  # The sums of 1, x and x² over so many standard normal rows.


class Laws(NamedTuple):
    """Both have a row of weights for each profile."""

    drawn: np.ndarray  # From the posterior. The sampler goes on with it.
    average: np.ndarray  # Over the posterior. It predicts with less noise.


class NumberLaws:
    """The terms are 1, x and x² for each numeric column."""

    def __init__(self, columns: int) -> None:
        self._usual_sums = np.tile(USUAL_GUESS, (columns, 1))
        self._usual_shares = np.full((columns, 1), 0.5)
        self._other_counts = NUMBERS_GUESS

    def update(self, sums: np.ndarray, rng: np.random.Generator) -> Laws:
        """Learns from each profile's sums of the terms."""
        profiles, columns = len(sums), len(self._usual_sums)
        sums = sums.reshape(profiles, columns, 3)
        # Each column's options: its usual law, and then the others.
        _, usual_mean, usual_square = (self._usual_sums / self._usual_sums[:, :1]).T
        means = np.column_stack([usual_mean, np.tile(MEANS, (columns, 1))])
        squares = np.column_stack([usual_square, np.tile(MEANS**2 + SPREADS**2, (columns, 1))])
        options = _normal_weights(means, squares)
        others = (1 - self._usual_shares) * self._other_counts / self._other_counts.sum()
        log_prior = np.log(np.hstack([self._usual_shares, others]))
        posterior = softmax(np.einsum("pct,cot->pco", sums, options, optimize=True) + log_prior, -1)

        is_usual = posterior[..., :1]
        self._usual_sums = USUAL_GUESS + (is_usual * sums).sum(axis=0)
        self._usual_shares = (is_usual.sum(axis=0) + 0.5) / (profiles + 1)
        self._other_counts = NUMBERS_GUESS + posterior[..., 1:].sum(axis=(0, 1))
        drawn = options[np.arange(columns), draw(posterior, rng)]
        average = _normal_weights((posterior * means).sum(-1), (posterior * squares).sum(-1))
        return Laws(drawn.reshape(profiles, -1), average.reshape(profiles, -1))


class CategoryLaws:
    """The terms are one column's categories, one-hot."""

    def __init__(self) -> None:
        self._prior = CATEGORIES_GUESS

    def update(self, counts: np.ndarray, rng: np.random.Generator) -> Laws:
        """Learns from each profile's counts of the categories."""
        overall = (counts.sum(axis=0) + 1) / (counts.sum() + counts.shape[1])
        sizes = counts.sum(axis=1, keepdims=True)
        evidence = gammaln(CONCENTRATIONS) - gammaln(CONCENTRATIONS + sizes)
        profiles, levels = np.nonzero(counts)  # Among thousands of categories, most counts are 0.
        seen, pseudo = counts[profiles, levels, None], overall[levels, None] * CONCENTRATIONS
        np.add.at(evidence, profiles, gammaln(seen + pseudo) - gammaln(pseudo))
        posterior = softmax(evidence + np.log(self._prior), axis=1)

        self._prior = CATEGORIES_GUESS + posterior.sum(axis=0)
        drawn = draw_shares(counts + CONCENTRATIONS[draw(posterior, rng), None] * overall, rng)
        trust = (posterior / (CONCENTRATIONS + sizes)).sum(axis=1, keepdims=True)
        return Laws(np.log(drawn), np.log(trust * counts + (1 - trust * sizes) * overall))


def draw(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draws an index along the last axis."""
    bounds = probabilities[..., :-1].cumsum(axis=-1)
    return (bounds < rng.random((*bounds.shape[:-1], 1))).sum(axis=-1)


def draw_shares(counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draws from a Dirichlet law along the last axis. No share is quite 0."""
    amounts = rng.gamma(counts) + 1e-9
    return amounts / amounts.sum(axis=-1, keepdims=True)


def _normal_weights(mean: np.ndarray, mean_square: np.ndarray) -> np.ndarray:
    variance = mean_square - mean**2
    constant = -(mean**2 / variance + np.log(variance)) / 2
    return np.stack([constant, mean / variance, -0.5 / variance], axis=-1)

"""A Bayesian mixture classifier, fitted by Gibbs sampling.

Each label has up to three components in each cell where it is common. Within a component the
columns are independent. The priors on their distributions are fitted across all components
(empirical Bayes), so that a small component borrows from the others. A distribution is stored as
the weights that map a row's sufficient statistics to its log density. Predictions are averaged
over the samples.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import gammaln, softmax

from hideseek.spyc.table.cells import Cells
from hideseek.spyc.table.encoding import Array, Column, EncodedTable

STEPS = 30
KEPT_STEPS = range(7, STEPS, 2)  # After the burn-in, every other step.
MIN_ROWS = 3  # Rarer labels in a cell are taken for noise, and start no component.
MIN_SHARE = 0.05
ROWS_PER_COMPONENT = 30
MAX_COMPONENTS = 3  # Of one label in one cell.
PRIOR_ROWS = 0.3  # The prior on component sizes. Below 1, unneeded components empty.
# The grid of normal distributions that a component may have in place of the column's shared one.
MEANS, SPREADS = np.transpose([*product(np.linspace(-2.4, 2.4, 25), np.geomspace(0.2, 1.3, 7))])
# The grid of Dirichlet concentrations of a component's category shares around the table's.
CONCENTRATIONS = np.array([1e4, 64, 32, 16, 8, 4, 1, 0.1])
# The initial priors over those grids, as counts of components.
NORMAL_PRIOR = 30 * softmax(-(MEANS**2) / 2 - 2 * np.log(SPREADS / 0.7) ** 2)
CATEGORY_PRIOR = np.array([3, 1, 1, 1, 1, 1, 1, 1])
SHARED_PRIOR = np.array([20, 0, 20])  # The sums of 1, x and x² over 20 standard normal rows.


@dataclass(frozen=True)
class Statistics:
    """Computes sufficient statistics: 1, x and x², or one-hot. A missing value gives zeros."""

    cells: Cells
    numeric: list[int]
    categorical: list[int]
    means: Array  # Of the numeric columns' normal scores, by cell.
    spreads: Array

    def of(self, columns: list[Column], values: np.ndarray) -> tuple[np.ndarray, list[csr_array]]:
        """Returns the numeric statistics (rows, 3 * numeric), and sparse one-hot matrices.

        The first matrix is for the cell, and the others for the categorical columns.
        """
        cell = self.cells.of(values)
        scores = (_scores(columns, values, self.numeric) - self.means[cell]) / self.spreads[cell]
        numbers = np.nan_to_num(np.stack([~np.isnan(scores), scores, scores**2], axis=-1))
        categories = [_one_hot(values[:, one], columns[one].levels) for one in self.categorical]
        return numbers.reshape(len(values), -1), [_one_hot(cell, self.cells.size), *categories]


@dataclass(frozen=True)
class Mixture:
    statistics: Statistics
    samples: Array  # Weights, as (samples, components, statistics).
    label_shares: Array  # (components, classes)

    def predict(self, columns: list[Column], values: np.ndarray) -> np.ndarray:
        numbers, categories = self.statistics.of(columns, values)
        one_hot = hstack(categories, "csr")
        components = sum(softmax(_log_joint(numbers, one_hot, own), axis=1) for own in self.samples)
        return components @ self.label_shares / len(self.samples)


def fit_mixture(examples: EncodedTable, cells: Cells) -> Mixture:
    """Runs the Gibbs sampler, and keeps the posterior means of the KEPT_STEPS."""
    rng, statistics = np.random.default_rng(0), _fit_statistics(examples, cells)
    numbers, categories = statistics.of(examples.columns, examples.values)
    one_hot, in_cell = hstack(categories, "csr"), cells.of(examples.values)
    cell, label = _components(examples.count(in_cell, cells.size))
    normal_sampler = NormalSampler(len(statistics.numeric))
    category_samplers = [(CategorySampler(), own) for own in categories[1:]]

    # Each row starts in a component of its cell, and of its label where the cell has one.
    log_joint = 20.0 * (in_cell[:, None] == cell) + 10.0 * (examples.labels[:, None] == label)
    samples = []
    for step in range(STEPS):
        component = draw(softmax(log_joint, axis=1), rng)
        members = _one_hot(component, len(cell)).T
        # Components are too small to have their own rates of wrong labels and wrong cells.
        label_shares = _noisy_shares(label, examples.classes, label[component] == examples.labels)
        cell_shares = _noisy_shares(cell, cells.size, cell[component] == in_cell)
        sizes = np.bincount(component, minlength=len(cell)) + PRIOR_ROWS
        distributions = [
            normal_sampler.update(members @ numbers, rng),
            Distributions(
                *(np.log(own[:, None] * cell_shares) for own in (draw_shares(sizes, rng), sizes))
            ),
            *(own.update((members @ column).toarray(), rng) for own, column in category_samplers),
        ]
        if step in KEPT_STEPS:
            samples.append(np.hstack([own.average for own in distributions]))
        log_joint = _log_joint(numbers, one_hot, np.hstack([own.drawn for own in distributions]))
        log_joint += np.log(label_shares.T)[examples.labels]
    return Mixture(statistics, np.array(samples), label_shares)


def _components(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns each component's cell and label."""
    common = (counts >= MIN_ROWS) & (counts >= MIN_SHARE * counts.sum(axis=1, keepdims=True))
    cell, label = np.nonzero(common if common.any() else counts)
    copies = np.clip(counts[cell, label] // ROWS_PER_COMPONENT, 1, MAX_COMPONENTS)
    return cell.repeat(copies), label.repeat(copies)


def _noisy_shares(own: np.ndarray, size: int, is_own: np.ndarray) -> np.ndarray:
    """Returns (components, size) distributions that mix one-hot `own` with a uniform one.

    The weight of `own` is the smoothed mean of `is_own` (rows,).
    """
    share = (is_own.sum() + 1) / (len(is_own) + 2)
    return share * np.eye(size)[own] + (1 - share) / size


def _fit_statistics(examples: EncodedTable, cells: Cells) -> Statistics:
    """Chooses and standardises the columns so that none repeats the cell's information.

    The columns that define the cells are left out, and other geometric columns are standardised
    within each cell. A point's round and square radius are nearly equal, so a cut on one removes
    both.
    """
    columns, dividing = examples.columns, {split.column for split in cells.splits}
    cut_points = {columns[one].point for one in dividing if columns[one].is_radius}
    kept = [
        index
        for index, column in enumerate(columns)
        if index not in dividing and not (column.is_radius and column.point in cut_points)
    ]
    numeric = [index for index in kept if columns[index].categories is None]
    scores = _scores(columns, examples.values, numeric)
    members = _one_hot(cells.of(examples.values), cells.size).T
    counts, known = members @ ~np.isnan(scores) + 1, np.nan_to_num(scores)
    means = members @ known / counts
    spreads = np.sqrt((members @ known**2 + 1) / counts - means**2)
    is_derived = [bool(columns[index].point) for index in numeric]
    return Statistics(
        cells,
        numeric,
        categorical=[index for index in kept if index not in numeric],
        means=np.where(is_derived, means, 0),
        spreads=np.where(is_derived, spreads, 1),
    )


def _scores(columns: list[Column], values: np.ndarray, numeric: list[int]) -> np.ndarray:
    scores = [columns[index].normal_scores(values[:, index]) for index in numeric]
    return np.reshape(scores, (len(numeric), len(values))).T


def _one_hot(codes: np.ndarray, levels: int) -> csr_array:
    rows = np.flatnonzero(~np.isnan(codes))
    return csr_array((np.ones(len(rows)), (rows, codes[rows].astype(int))), (len(codes), levels))


def _log_joint(numbers: np.ndarray, one_hot: csr_array, weights: np.ndarray) -> np.ndarray:
    of_numbers, of_categories = np.split(weights, [numbers.shape[1]], axis=1)
    return numbers @ of_numbers.T + one_hot @ of_categories.T


class Distributions(NamedTuple):
    """Two arrays of weights, each (components, statistics)."""

    drawn: np.ndarray  # A draw from the posterior, with which the sampler continues.
    average: np.ndarray  # The posterior mean, which predicts with less noise.


class NormalSampler:
    """Samples each component's normal distribution for every numeric column."""

    def __init__(self, columns: int) -> None:
        self._shared_sums = np.tile(SHARED_PRIOR, (columns, 1))
        self._shared_shares = np.full((columns, 1), 0.5)
        self._other_counts = NORMAL_PRIOR

    def update(self, sums: np.ndarray, rng: np.random.Generator) -> Distributions:
        """Takes a Gibbs step from the sums of 1, x and x², as (components, 3 * columns)."""
        components, columns = len(sums), len(self._shared_sums)
        sums = sums.reshape(components, columns, 3)
        # Each column's options: its shared distribution, and then the others.
        _, shared_mean, shared_square = (self._shared_sums / self._shared_sums[:, :1]).T
        means = np.column_stack([shared_mean, np.tile(MEANS, (columns, 1))])
        squares = np.column_stack([shared_square, np.tile(MEANS**2 + SPREADS**2, (columns, 1))])
        options = _normal_weights(means, squares)
        others = (1 - self._shared_shares) * self._other_counts / self._other_counts.sum()
        log_prior = np.log(np.hstack([self._shared_shares, others]))
        posterior = softmax(np.einsum("pct,cot->pco", sums, options, optimize=True) + log_prior, -1)

        is_shared = posterior[..., :1]
        self._shared_sums = SHARED_PRIOR + (is_shared * sums).sum(axis=0)
        self._shared_shares = (is_shared.sum(axis=0) + 0.5) / (components + 1)
        self._other_counts = NORMAL_PRIOR + posterior[..., 1:].sum(axis=(0, 1))
        drawn = options[np.arange(columns), draw(posterior, rng)]
        average = _normal_weights((posterior * means).sum(-1), (posterior * squares).sum(-1))
        return Distributions(drawn.reshape(components, -1), average.reshape(components, -1))


class CategorySampler:
    """Samples each component's shares of one column's categories."""

    def __init__(self) -> None:
        self._prior = CATEGORY_PRIOR

    def update(self, counts: np.ndarray, rng: np.random.Generator) -> Distributions:
        """Takes a Gibbs step from the counts, as (components, categories)."""
        overall = (counts.sum(axis=0) + 1) / (counts.sum() + counts.shape[1])
        sizes = counts.sum(axis=1, keepdims=True)
        evidence = gammaln(CONCENTRATIONS) - gammaln(CONCENTRATIONS + sizes)
        components, levels = np.nonzero(counts)  # With many categories, most counts are 0.
        seen, pseudo = counts[components, levels, None], overall[levels, None] * CONCENTRATIONS
        np.add.at(evidence, components, gammaln(seen + pseudo) - gammaln(pseudo))
        posterior = softmax(evidence + np.log(self._prior), axis=1)

        self._prior = CATEGORY_PRIOR + posterior.sum(axis=0)
        drawn = draw_shares(counts + CONCENTRATIONS[draw(posterior, rng), None] * overall, rng)
        weight = (posterior / (CONCENTRATIONS + sizes)).sum(axis=1, keepdims=True)
        return Distributions(
            np.log(drawn), np.log(weight * counts + (1 - weight * sizes) * overall)
        )


def draw(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draws an index along the last axis."""
    bounds = probabilities[..., :-1].cumsum(axis=-1)
    return (bounds < rng.random((*bounds.shape[:-1], 1))).sum(axis=-1)


def draw_shares(counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draws from a Dirichlet distribution along the last axis. No share is quite 0."""
    amounts = rng.gamma(counts) + 1e-9
    return amounts / amounts.sum(axis=-1, keepdims=True)


def _normal_weights(mean: np.ndarray, mean_square: np.ndarray) -> np.ndarray:
    variance = mean_square - mean**2
    constant = -(mean**2 / variance + np.log(variance)) / 2
    return np.stack([constant, mean / variance, -0.5 / variance], axis=-1)

"""Labels that each have a few habits are learned as a mixture of profiles, by Gibbs sampling.

A label has one or more profiles in each cell where it is common, and a profile's columns are
independent. Predictions are averaged over the samples, since few rows leave the profiles unsure.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import softmax

from hideseek.spyc.table.cells import Cells
from hideseek.spyc.table.encoding import Array, Column, Examples
from hideseek.spyc.table.laws import CategoryLaws, Laws, NumberLaws, draw, draw_shares

STEPS = 30
KEPT_STEPS = range(7, STEPS, 2)  # The first still show where the sampler began.
MIN_ROWS = 3  # Rarer labels in a cell are taken for noise, and start no profile.
MIN_SHARE = 0.05
ROWS_A_PROFILE = 30
MAX_PROFILES = 3  # Of one label in one cell.
PRIOR_ROWS = 0.3  # Of each profile. Below 1, it empties those that are not needed.


@dataclass(frozen=True)
class Terms:
    """Makes what the laws are linear in: 1, x and x², or one-hot. A gap is all zeros."""

    cells: Cells
    numeric: list[int]
    categorical: list[int]
    means: Array  # Of the numeric columns' normal scores, by cell.
    spreads: Array

    def of(self, columns: list[Column], values: np.ndarray) -> tuple[np.ndarray, list[csr_array]]:
        """Returns the numbers' terms, and then the cell's and each categorical column's."""
        cell = self.cells.of(values)
        scores = (_scores(columns, values, self.numeric) - self.means[cell]) / self.spreads[cell]
        numbers = np.nan_to_num(np.stack([~np.isnan(scores), scores, scores**2], axis=-1))
        categories = [_one_hot(values[:, one], columns[one].levels) for one in self.categorical]
        return numbers.reshape(len(values), -1), [_one_hot(cell, self.cells.size), *categories]


@dataclass(frozen=True)
class Mixture:
    terms: Terms
    samples: Array  # The laws' weights, by sample, profile and term.
    label_shares: Array  # By profile and label.

    def predict(self, columns: list[Column], values: np.ndarray) -> np.ndarray:
        numbers, categories = self.terms.of(columns, values)
        one_hot = hstack(categories, "csr")
        profiles = sum(softmax(_log_joint(numbers, one_hot, own), axis=1) for own in self.samples)
        return profiles @ self.label_shares / len(self.samples)


def fit_mixture(examples: Examples, cells: Cells) -> Mixture:
    rng, terms = np.random.default_rng(0), _fit_terms(examples, cells)
    numbers, categories = terms.of(examples.columns, examples.values)
    one_hot, in_cell = hstack(categories, "csr"), cells.of(examples.values)
    cell, label = _profiles(examples.count(in_cell, cells.size))
    number_laws = NumberLaws(len(terms.numeric))
    category_laws = [(CategoryLaws(), own) for own in categories[1:]]

    # Each row starts in a profile of its cell, and of its label where the cell has one.
    log_joint = 20.0 * (in_cell[:, None] == cell) + 10.0 * (examples.labels[:, None] == label)
    samples = []
    for step in range(STEPS):
        profile = draw(softmax(log_joint, axis=1), rng)
        members = _one_hot(profile, len(cell)).T
        # One rate of wrong labels and one of wrong cells, since a profile is too small for its own.
        label_shares = _mostly(label, examples.classes, label[profile] == examples.labels)
        cell_shares = _mostly(cell, cells.size, cell[profile] == in_cell)
        sizes = np.bincount(profile, minlength=len(cell)) + PRIOR_ROWS
        laws = [
            number_laws.update(members @ numbers, rng),
            Laws(*(np.log(own[:, None] * cell_shares) for own in (draw_shares(sizes, rng), sizes))),
            *(own.update((members @ column).toarray(), rng) for own, column in category_laws),
        ]
        if step in KEPT_STEPS:
            samples.append(np.hstack([own.average for own in laws]))
        log_joint = _log_joint(numbers, one_hot, np.hstack([own.drawn for own in laws]))
        log_joint += np.log(label_shares.T)[examples.labels]
    return Mixture(terms, np.array(samples), label_shares)


def _profiles(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns each profile's cell and label."""
    common = (counts >= MIN_ROWS) & (counts >= MIN_SHARE * counts.sum(axis=1, keepdims=True))
    cell, label = np.nonzero(common if common.any() else counts)
    copies = np.clip(counts[cell, label] // ROWS_A_PROFILE, 1, MAX_PROFILES)
    return cell.repeat(copies), label.repeat(copies)


def _mostly(own: np.ndarray, size: int, is_own: np.ndarray) -> np.ndarray:
    """Gives each profile its `own` of `size` values as often as the rows have it, or else any."""
    share = (is_own.sum() + 1) / (len(is_own) + 2)
    return share * np.eye(size)[own] + (1 - share) / size


def _fit_terms(examples: Examples, cells: Cells) -> Terms:
    """Keeps the cell from counting twice.

    The columns that make the cells are left out, and the geometry's others are measured within
    each cell. A point's round and square radius tell much the same, so they go together.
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
    return Terms(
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

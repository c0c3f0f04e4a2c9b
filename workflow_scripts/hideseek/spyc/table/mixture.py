"""Labels that each have a few habits are learned as a mixture of profiles, fitted by EM.

A profile starts as one label's rows in one cell. Its columns are independent, and each follows the
whole table unless the profile's rows show that it differs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, softmax

from hideseek.spyc.table.cells import Cells, log_evidence
from hideseek.spyc.table.encoding import Array, Column, Examples

STEPS = 3  # More gain nothing.
MIN_ROWS = 3  # Rarer labels in a cell are taken for noise, and start no profile.
MIN_SHARE = 0.05
SPREAD_ROWS = 8  # The prior on a spread weighs as much as this many rows.
CATEGORY_ROWS = 8  # And that on a category's shares.


@dataclass(frozen=True)
class Mixture:
    """Each array has a row for each profile."""

    log_weights: Array
    label_shares: Array
    laws: list[Array]  # For each column: a mean and a variance, or the categories' shares.

    def predict(self, columns: list[Column], values: np.ndarray) -> np.ndarray:
        return softmax(self.log_joint(columns, _terms(columns, values)), axis=1) @ self.label_shares

    def log_joint(self, columns: list[Column], terms: list[np.ndarray]) -> np.ndarray:
        total = self.log_weights
        for column, own, law in zip(columns, terms, self.laws, strict=True):
            if column.categories is None:
                mean, variance = law.T
                constant = mean**2 / variance + np.log(variance)
                total = total - own @ [constant, -2 * mean / variance, 1 / variance] / 2
            else:
                total = total + own @ np.log(law).T
        return total


def fit_mixture(examples: Examples, cells: Cells) -> Mixture:
    in_cell = cells.of(examples.values)
    counts = examples.count(in_cell, cells.size)
    common = (counts >= MIN_ROWS) & (counts >= MIN_SHARE * counts.sum(axis=1, keepdims=True))
    cell, label = np.nonzero(common if common.any() else counts)
    membership = ((in_cell[:, None] == cell) & (examples.labels[:, None] == label)).astype(float)
    terms = _terms(examples.columns, examples.values)
    for _ in range(STEPS):
        mixture = _maximise(examples, terms, membership, label)
        log_labels = np.log(mixture.label_shares.T[examples.labels])
        membership = softmax(mixture.log_joint(examples.columns, terms) + log_labels, axis=1)
    return mixture


def _terms(columns: list[Column], values: np.ndarray) -> list[np.ndarray]:
    """Gives what each column's law is linear in: 1, x and x², or one-hot. A gap is all zeros."""
    terms = []
    for column, own in zip(columns, values.T, strict=True):
        if column.categories is None:
            scores = column.normal_scores(own)
            terms.append(np.nan_to_num(np.column_stack([~np.isnan(own), scores, scores**2])))
        else:
            rows = np.flatnonzero(~np.isnan(own))
            ones = (np.ones(len(rows)), (rows, own[rows].astype(int)))
            terms.append(csr_array(ones, shape=(len(own), column.levels)))
    return terms


def _maximise(
    examples: Examples, terms: list[np.ndarray], membership: np.ndarray, label: np.ndarray
) -> Mixture:
    sizes = membership.sum(axis=0)
    # One rate of wrong labels for all the profiles, which are too small to have their own.
    right = membership[examples.labels[:, None] == label].sum()
    noise = 1 - (right + 1) / (len(membership) + 2)
    label_shares = (1 - noise) * np.eye(examples.classes)[label] + noise / examples.classes
    laws = [
        _normal_law(membership.T @ own)
        if column.categories is None
        else _category_law(membership.T @ own, column.is_zone)
        for column, own in zip(examples.columns, terms, strict=True)
    ]
    return Mixture(np.log(sizes + 1e-3), label_shares, laws)


def _normal_law(sums: np.ndarray) -> np.ndarray:
    count, total, squares = sums.T
    mean = total / (count + 1)
    scatter = squares - total * mean
    usual = (scatter.sum() + 1) / (count.sum() + 1)
    variance = (scatter + SPREAD_ROWS * usual) / (count + SPREAD_ROWS)
    # Against the standard normal law, with a price for each of the two parameters.
    own = -(scatter / variance + count * np.log(variance)) / 2 - np.log(count + 1)
    differs = _chance_of_differing(own + squares / 2)
    return np.column_stack([differs * mean, differs * variance + 1 - differs])


def _category_law(counts: np.ndarray, is_zone: bool) -> np.ndarray:
    overall = (counts.sum(axis=0) + 1) / (counts.sum() + counts.shape[1])
    # A profile keeps to its zone, but only leans towards a category.
    prior = overall * (0.1 if is_zone else CATEGORY_ROWS)
    own = (counts + prior) / (counts.sum(axis=1, keepdims=True) + prior.sum())
    differs = _chance_of_differing(log_evidence(counts, prior) - counts @ np.log(overall))[:, None]
    return differs * own + (1 - differs) * overall


def _chance_of_differing(log_factors: np.ndarray) -> np.ndarray:
    """Gives one for each profile. The prior is the share of profiles that differ in this column."""
    share = 0.5
    for _ in range(5):
        chances = expit(log_factors + np.log(share / (1 - share)))
        share = (chances.sum() + 0.5) / (len(chances) + 1)
    return chances

"""Where one column decides in a cell, the Bayesian average of all one-split rules learns it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from hideseek.spyc.table.cells import PSEUDO_COUNT, Cells, log_evidence
from hideseek.spyc.table.encoding import Array, Column, Examples

MAX_CATEGORIES_FOR_SUBSETS = 6
MAX_RULES = 255


@dataclass(frozen=True)
class Stumps:
    """The average is a sum of one table for each column, by cell, bin and label."""

    cells: Cells
    tables: list[Array]

    def predict(self, columns: list[Column], values: np.ndarray) -> np.ndarray:
        cells = self.cells.of(values)
        parts = zip(self.tables, columns, values.T, strict=True)
        return np.sum([table[cells, column.bins(own)] for table, column, own in parts], axis=0)


def fit_stumps(examples: Examples, cells: Cells) -> Stumps:
    in_cell = cells.of(examples.values)
    cell_shares = _shares(examples.count(in_cell, cells.size))
    log_weights, tables = [], []
    for column, values in zip(examples.columns, examples.values.T, strict=True):
        size = column.levels + 1
        counts = examples.count(in_cell * size + column.bins(values), cells.size * size)
        counts = counts.reshape(cells.size, size, examples.classes)
        filled, gaps = counts[:, :-1], counts[:, -1]
        rules = _rules(column)
        sides = [(side, side @ filled) for side in (rules, 1 - rules)]
        evidence = np.sum([log_evidence(own, PSEUDO_COUNT) for _, own in sides], axis=0)
        weights = softmax(evidence, axis=1)[..., None]
        table = np.sum([side.T @ (weights * _shares(own)) for side, own in sides], axis=0)
        for_gaps = (gaps + cell_shares) / (gaps.sum(axis=1, keepdims=True) + 1)
        tables.append(np.concatenate([table, for_gaps[:, None]], axis=1))
        # Each column is equally likely beforehand, however many rules it has.
        mean_evidence = np.logaddexp.reduce(evidence, axis=1) - np.log(len(rules))
        log_weights.append(mean_evidence + log_evidence(gaps, PSEUDO_COUNT))
    weighted = zip(softmax(log_weights, axis=0), tables, strict=True)
    return Stumps(cells, [weight[:, None, None] * table for weight, table in weighted])


def _rules(column: Column) -> np.ndarray:
    """Each row is a rule, with 1 for the bins on one side. One rule makes no split at all."""
    levels = column.levels
    if column.categories is None:
        return np.tri(levels)
    if levels > MAX_CATEGORIES_FOR_SUBSETS:
        # A rule for each of thousands of categories would cost their square, and explain little.
        return np.eye(min(levels, MAX_RULES) + 1, levels, k=-1)
    subsets = np.arange(2 ** (levels - 1))[:, None]
    return (subsets >> np.arange(levels) & 1).astype(float)


def _shares(counts: np.ndarray) -> np.ndarray:
    padded = counts + PSEUDO_COUNT
    return padded / padded.sum(axis=-1, keepdims=True)

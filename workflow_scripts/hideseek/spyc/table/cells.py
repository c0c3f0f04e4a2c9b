"""The rows are divided into cells, such as "second arm, outer frame", whose labels differ.

Other columns may matter only within a cell, which a greedy tree is slow to learn. The edges of
rings and frames come from the labels, since valleys of density are often too shallow.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from hideseek.spyc.table.encoding import Column, Examples

PSEUDO_COUNT = 0.4  # Of each label in a group of rows.
MIN_GAIN = 5  # In log evidence. A cut is the best of many, so some gain comes by chance.
MAX_SPLITS = 10
MAX_CELLS = 64
MIN_ROWS_A_CELL = 10  # On average.
CUTS = 400


@dataclass(frozen=True)
class Split:
    column: int
    cut: float | None  # None divides by category.

    def sides(self, values: np.ndarray) -> np.ndarray:
        """A gap is on side -1."""
        own = values[:, self.column]
        return np.where(np.isnan(own), -1, own if self.cut is None else own > self.cut).astype(int)


@dataclass(frozen=True)
class Cells:
    splits: list[Split]
    known: list[list[int]]  # Each cell's side of each split.

    @property
    def size(self) -> int:
        """There is one more than training saw, for rows that fit none."""
        return len(self.known) + 1

    def of(self, values: np.ndarray) -> np.ndarray:
        sides = _sides(self.splits, values)
        cells = np.full(len(values), len(self.known))
        for cell, known in enumerate(self.known):
            cells[(sides == known).all(axis=1)] = cell
        return cells

    def describe(self, columns: list[Column]) -> str:
        return "; ".join(
            columns[split.column].name + ("" if split.cut is None else f" at {split.cut:.3g}")
            for split in self.splits
        )


def find_cells(examples: Examples) -> Cells:
    """Divides by the geometry where it tells anything, and otherwise by categories."""
    columns = list(enumerate(examples.columns))
    geometric = [index for index, column in columns if column.is_zone or column.is_radius]
    categorical = [index for index, column in columns if column.categories]
    splits = _grow(examples, geometric) or _grow(examples, categorical)
    return Cells(splits, np.unique(_sides(splits, examples.values), axis=0).tolist())


def log_evidence(counts: np.ndarray, pseudo_counts: np.ndarray | float) -> np.ndarray:
    """Scores the counts along the last axis, under a Dirichlet prior on their shares."""
    prior = np.broadcast_to(pseudo_counts, counts.shape[-1:])
    return (
        (gammaln(counts + prior) - gammaln(prior)).sum(axis=-1)
        - gammaln(counts.sum(axis=-1) + prior.sum())
        + gammaln(prior.sum())
    )


def _grow(examples: Examples, candidates: list[int]) -> list[Split]:
    splits: list[Split] = []
    most = min(MAX_CELLS, len(examples.labels) / MIN_ROWS_A_CELL)
    for _ in range(MAX_SPLITS if candidates else 0):
        gain, split = _best_split(examples, splits, candidates)
        if gain < MIN_GAIN or _groups([*splits, split], examples.values).max() >= most:
            break
        splits = _revised(examples, [*splits, split], candidates)
    return splits


def _revised(examples: Examples, splits: list[Split], candidates: list[int]) -> list[Split]:
    """Moves or drops each earlier cut, since it was made without knowing the later splits."""
    radii = [index for index in candidates if examples.columns[index].is_radius]
    for old in [split for split in splits[:-1] if split.cut is not None]:
        splits = [split for split in splits if split is not old]
        gain, new = _best_split(examples, splits, radii)
        if gain >= MIN_GAIN:
            splits.append(new)
    return splits


def _best_split(
    examples: Examples, splits: list[Split], candidates: list[int]
) -> tuple[float, Split]:
    groups = _groups(splits, examples.values)
    options = [
        Split(index, _best_cut(examples, groups, index))
        if examples.columns[index].is_radius
        else Split(index, None)
        for index in candidates
    ]
    evidence = [_evidence(examples, [*splits, option]) for option in options]
    return max(evidence) - _evidence(examples, splits), options[np.argmax(evidence)]


def _best_cut(examples: Examples, groups: np.ndarray, column: int) -> float:
    values, size = examples.values[:, column], groups.max() + 1
    distinct = np.unique(values[~np.isnan(values)])
    # The radii of a sine and a cosine differ only by rounding.
    if len(distinct) < 3 or np.isclose(distinct[0], distinct[-1], rtol=1e-9, atol=0):
        return 0.0
    cuts = ((distinct[1:] + distinct[:-1]) / 2)[:: 1 + len(distinct) // CUTS]
    bins = np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))
    counts = examples.count(bins * size + groups, (len(cuts) + 2) * size)
    counts = counts.reshape(-1, size, examples.classes)
    below = counts[:-1].cumsum(axis=0)
    sides = (below[:-1], below[-1] - below[:-1], counts[-1])
    evidence = sum((log_evidence(side, PSEUDO_COUNT).sum(axis=-1) for side in sides), np.zeros(1))
    # The mean over the best peak lands in the middle of an empty band, not against its side.
    peaks = np.cumsum(evidence < evidence.max() - MIN_GAIN)
    weights = np.exp(evidence - evidence.max()) * np.gradient(cuts)
    return float(np.average(cuts, weights=weights * (peaks == peaks[evidence.argmax()])))


def _evidence(examples: Examples, splits: list[Split]) -> float:
    groups = _groups(splits, examples.values)
    return float(log_evidence(examples.count(groups, groups.max() + 1), PSEUDO_COUNT).sum())


def _groups(splits: list[Split], values: np.ndarray) -> np.ndarray:
    groups = np.zeros(len(values), int)
    for split in splits:
        sides = split.sides(values) + 1
        groups = np.unique(groups * (sides.max() + 1) + sides, return_inverse=True)[1]
    return groups


def _sides(splits: list[Split], values: np.ndarray) -> np.ndarray:
    sides = np.array([split.sides(values) for split in splits], int)
    return sides.reshape(len(splits), len(values)).T

"""Divides the rows into cells, such as "arm 2, outer frame", and fits decision stumps in each.

A column may matter only within one cell, which a greedy tree is slow to learn. The edges of rings
and frames are fitted to the labels, since the gaps in density are often too shallow to find.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, softmax

from hideseek.spyc.table.encoding import Array, Column, EncodedTable
from hideseek.spyc.table.geometry import ZONE

PSEUDO_COUNT = 0.4  # The Dirichlet prior's count for each label.
MIN_GAIN = 5  # In log evidence. A cut is the best of many, so some gain comes by chance.
MAX_SPLITS = 10
MAX_CELLS = 64
MIN_ROWS_PER_CELL = 10  # On average.
CUTS = 400  # The most thresholds that are tried on a radius.
MAX_CATEGORIES_FOR_SUBSETS = 6
MAX_RULES = 255


@dataclass(frozen=True)
class Split:
    column: int
    cut: float | None  # None divides by category.

    def sides(self, values: np.ndarray) -> np.ndarray:
        """Returns each row's category code, or 1 above the cut and 0 below; -1 if missing."""
        own = values[:, self.column]
        return np.where(np.isnan(own), -1, own if self.cut is None else own > self.cut).astype(int)


@dataclass(frozen=True)
class Cells:
    """A partition of the rows by several splits."""

    splits: list[Split]
    known: list[list[int]]  # Each cell's side of each split.

    @property
    def size(self) -> int:
        """Counts the known cells, and one more for rows that fit none of them."""
        return len(self.known) + 1

    def of(self, values: np.ndarray) -> np.ndarray:
        """Returns each row's cell index (rows,), from encoded `values` (rows, columns)."""
        sides = _sides(self.splits, values)
        cells = np.full(len(values), len(self.known))
        for cell, known in enumerate(self.known):
            cells[(sides == known).all(axis=1)] = cell
        return cells

    def name(self, cell: int, columns: list[Column]) -> str:
        """Returns a cell's conditions, such as 'arm 2, radius ≤ 1.5'."""
        used = sorted({split.column for split in self.splits})
        short = [columns[index].name.removeprefix(f"{columns[index].point} ") for index in used]
        conditions = []
        for index, name in zip(used, short, strict=True):
            column = columns[index]
            name = name if short.count(name) == 1 else column.name
            pairs = zip(self.splits, self.known[cell], strict=True)
            sides = {split.cut: side for split, side in pairs if split.column == index}
            if -1 in sides.values():
                conditions.append(f"{name} missing")
            elif column.categories:
                category = column.categories[sides[None]]
                conditions.append(category if name == ZONE.strip() else f"{name} = {category}")
            else:
                cuts = sorted(cut for cut in sides if cut is not None)
                low = [f"> {cut:.3g}" for cut in cuts if sides[cut]][-1:]
                high = [f"≤ {cut:.3g}" for cut in cuts if not sides[cut]][:1]
                conditions.append(f"{name} {' and '.join(low + high)}")
        return ", ".join(sorted(conditions, key=lambda text: "radius" in text)) or "all rows"


def find_cells(examples: EncodedTable) -> Cells:
    """Splits on zones and radii, or on categories if those do not predict the labels."""
    columns = list(enumerate(examples.columns))
    geometric = [index for index, column in columns if column.is_zone or column.is_radius]
    categorical = [index for index, column in columns if column.categories]
    splits = _grow(examples, geometric) or _grow(examples, categorical)
    return Cells(splits, np.unique(_sides(splits, examples.values), axis=0).tolist())


def log_evidence(counts: np.ndarray) -> np.ndarray:
    """Returns the log marginal likelihood of counts (..., classes) under a Dirichlet prior."""
    prior = np.full(counts.shape[-1], PSEUDO_COUNT)
    return (
        (gammaln(counts + prior) - gammaln(prior)).sum(axis=-1)
        - gammaln(counts.sum(axis=-1) + prior.sum())
        + gammaln(prior.sum())
    )


def _grow(examples: EncodedTable, candidates: list[int]) -> list[Split]:
    """Adds splits greedily while they raise the evidence. `candidates` are column indices."""
    splits: list[Split] = []
    most = min(MAX_CELLS, len(examples.labels) / MIN_ROWS_PER_CELL)
    for _ in range(MAX_SPLITS if candidates else 0):
        gain, split = _best_split(examples, splits, candidates)
        if gain < MIN_GAIN or _groups([*splits, split], examples.values).max() >= most:
            break
        splits = _revised(examples, [*splits, split], candidates)
    return splits


def _revised(examples: EncodedTable, splits: list[Split], candidates: list[int]) -> list[Split]:
    """Moves or drops each earlier cut, since it was made without knowing the later splits."""
    radii = [index for index in candidates if examples.columns[index].is_radius]
    for old in [split for split in splits[:-1] if split.cut is not None]:
        splits = [split for split in splits if split is not old]
        gain, new = _best_split(examples, splits, radii)
        if gain >= MIN_GAIN:
            splits.append(new)
    return splits


def _best_split(
    examples: EncodedTable, splits: list[Split], candidates: list[int]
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


def _best_cut(examples: EncodedTable, groups: np.ndarray, column: int) -> float:
    """Returns the threshold on a radius that best divides the labels within `groups`."""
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
    evidence = sum((log_evidence(side).sum(axis=-1) for side in sides), np.zeros(1))
    # The posterior mean of the best peak lies in the middle of a gap, rather than at its edge.
    peaks = np.cumsum(evidence < evidence.max() - MIN_GAIN)
    weights = np.exp(evidence - evidence.max()) * np.gradient(cuts)
    return float(np.average(cuts, weights=weights * (peaks == peaks[evidence.argmax()])))


def _evidence(examples: EncodedTable, splits: list[Split]) -> float:
    groups = _groups(splits, examples.values)
    return float(log_evidence(examples.count(groups, groups.max() + 1)).sum())


def _groups(splits: list[Split], values: np.ndarray) -> np.ndarray:
    groups = np.zeros(len(values), int)
    for split in splits:
        sides = split.sides(values) + 1
        groups = np.unique(groups * (sides.max() + 1) + sides, return_inverse=True)[1]
    return groups


def _sides(splits: list[Split], values: np.ndarray) -> np.ndarray:
    sides = np.array([split.sides(values) for split in splits], int)
    return sides.reshape(len(splits), len(values)).T


@dataclass(frozen=True)
class Stumps:
    """The Bayesian average of all one-split rules in each cell.

    It is a sum of one table (cells, bins, classes) for each column.
    """

    cells: Cells
    tables: list[Array]

    def predict(self, columns: list[Column], values: np.ndarray) -> np.ndarray:
        cells = self.cells.of(values)
        parts = zip(self.tables, columns, values.T, strict=True)
        return np.sum([table[cells, column.bins(own)] for table, column, own in parts], axis=0)


def fit_stumps(examples: EncodedTable, cells: Cells) -> Stumps:
    """Averages each cell's one-split rules, weighted by their marginal likelihoods."""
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
        evidence = np.sum([log_evidence(own) for _, own in sides], axis=0)
        weights = softmax(evidence, axis=1)[..., None]
        table = np.sum([side.T @ (weights * _shares(own)) for side, own in sides], axis=0)
        for_gaps = (gaps + cell_shares) / (gaps.sum(axis=1, keepdims=True) + 1)
        tables.append(np.concatenate([table, for_gaps[:, None]], axis=1))
        # Each column has the same prior weight, however many rules it has.
        mean_evidence = np.logaddexp.reduce(evidence, axis=1) - np.log(len(rules))
        log_weights.append(mean_evidence + log_evidence(gaps))
    weighted = zip(softmax(log_weights, axis=0), tables, strict=True)
    return Stumps(cells, [weight[:, None, None] * table for weight, table in weighted])


@dataclass(frozen=True)
class CellSummary:
    """A cell's label counts and its best stump, for `describe`. Prediction does not use it."""

    counts: list[int]
    column: int | None = None  # None if no column tells the labels apart.
    condition: str = ""
    labels: tuple[int, int] = (0, 0)  # The commonest where the condition holds, and where not.
    right: int = 0  # The rows that the stump classifies correctly.


def summarise_cells(examples: EncodedTable, cells: Cells) -> list[CellSummary]:
    in_cell = cells.of(examples.values)
    return [_summary(examples.take(in_cell == cell)) for cell in range(len(cells.known))]


def _summary(examples: EncodedTable) -> CellSummary:
    counts = np.bincount(examples.labels, minlength=examples.classes)
    summary, best = CellSummary(counts.tolist()), log_evidence(counts) + MIN_GAIN
    for index, column in enumerate(examples.columns):
        values, rules = examples.values[:, index], _rules(column)
        bins = column.bins(values)
        by_bin = examples.count(bins, column.levels + 1)
        sides = np.stack([rules, 1 - rules], axis=1) @ by_bin[:-1]  # (rules, 2, classes)
        evidence = log_evidence(sides).sum(axis=1) + log_evidence(by_bin[-1])
        # A rule with one commonest label on both sides decides nothing.
        evidence[(np.ptp(sides.argmax(axis=2), axis=1) == 0) | ~sides.any(axis=2).all(1)] = -np.inf
        if evidence.max() - np.log(len(rules)) <= best:
            continue
        best, rule = evidence.max() - np.log(len(rules)), evidence.argmax()
        holds = np.isin(bins, np.flatnonzero(rules[rule]))
        if column.categories:
            names = [column.categories[code] for code in np.unique(bins[holds])]
            condition = f"is {' or '.join(names)}"
        else:
            condition = f"≤ {(values[holds].max() + np.nanmin(values[~holds])) / 2:.4g}"
        labels, right = tuple(sides[rule].argmax(axis=1).tolist()), sides[rule].max(axis=1).sum()
        summary = CellSummary(counts.tolist(), index, condition, labels, int(right))
    return summary


def _rules(column: Column) -> np.ndarray:
    """Returns (rules, bins), with 1 for the bins on one side. One rule makes no split."""
    levels = column.levels
    if column.categories is None:
        return np.tri(levels)
    if levels > MAX_CATEGORIES_FOR_SUBSETS:
        # One category against the rest. MAX_RULES keeps the cost linear in the categories.
        return np.eye(min(levels, MAX_RULES) + 1, levels, k=-1)
    subsets = np.arange(2 ** (levels - 1))[:, None]
    return (subsets >> np.arange(levels) & 1).astype(float)


def _shares(counts: np.ndarray) -> np.ndarray:
    padded = counts + PSEUDO_COUNT
    return padded / padded.sum(axis=-1, keepdims=True)

"""The table model: an ensemble of stumps, a mixture and LightGBM, weighted out of fold."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.optimize import minimize
from scipy.special import softmax

from hideseek.errors import UserError
from hideseek.spyc.table.boosting import Boosting, Folds, fit_boosting
from hideseek.spyc.table.cells import CellSummary, Stumps, find_cells, fit_stumps, summarise_cells
from hideseek.spyc.table.encoding import Array, Column, EncodedTable, describe_columns, encode
from hideseek.spyc.table.mixture import Mixture, fit_mixture

log = logging.getLogger(__name__)

FOLDS = 5
MIN_PROBABILITY = 1e-4  # Keeps one learner's zero from zeroing the product.
MAX_PRIOR_SHARE = 0.9  # Below 1, so that the learners always break ties.
MAX_LISTED, MIN_LISTED_SHARE = 5, 0.1  # For the labels that `cell_table` lists in a cell.


@dataclass(frozen=True)
class Pool:
    """A log-linear pool: a weighted product of the learners, mixed with the class prior."""

    powers: Array  # (learners,)
    prior: Array  # (classes,)
    prior_share: float

    def combine(self, probabilities: np.ndarray) -> np.ndarray:
        """Maps (learners, rows, classes) to (rows, classes)."""
        logs = np.log(probabilities + MIN_PROBABILITY)
        product = softmax(np.tensordot(self.powers, logs, 1), axis=1)
        return (1 - self.prior_share) * product + self.prior_share * self.prior


class TableModel(BaseModel):
    """The fitted model. It is stored as JSON, so that loading it runs no code."""

    labels: list[str]
    columns: list[Column]
    stumps: Stumps
    mixture: Mixture
    boosting: Boosting
    pool: Pool
    summaries: list[CellSummary]
    accuracy: float  # On the training rows, out of fold.

    def predict(self, features: pd.DataFrame) -> pd.DataFrame:
        """Returns the probabilities, with a column for each label."""
        values = encode(features, self.columns)
        learners = self.stumps, self.mixture, self.boosting
        each = np.array([learner.predict(self.columns, values) for learner in learners])
        return pd.DataFrame(self.pool.combine(each), features.index, self.labels)

    def cell_of(self, features: pd.DataFrame) -> np.ndarray:
        """Returns each row's position in `cell_table`, or the table's length if it fits no cell."""
        return self.stumps.cells.of(encode(features, self.columns))

    def cell_table(self) -> pd.DataFrame:
        """Returns a row for each cell: its commonest labels, and the column that best splits them.

        `rule_accuracy` is the share of the cell's training rows that its `rule` gets right.
        """
        rows = []
        for cell, summary in enumerate(self.summaries):
            size = sum(summary.counts)
            shares = pd.Series(summary.counts, self.labels).nlargest(MAX_LISTED) / size
            common = shares[(shares >= MIN_LISTED_SHARE) | (shares == shares.max())]
            column, rule, right = "", f"always {shares.index[0]}", max(summary.counts)
            if summary.column is not None:
                first, second = (self.labels[label] for label in summary.labels)
                column, right = self.columns[summary.column].name, summary.right
                rule = f"{summary.condition}: {first}, else {second}"
            rows.append(
                {
                    "cell": self.stumps.cells.name(cell, self.columns),
                    "missions": size,
                    "agents": ", ".join(f"{label} {share:.0%}" for label, share in common.items()),
                    "deciding_column": column,
                    "rule": rule,
                    "rule_accuracy": round(right / size, 2),
                }
            )
        return pd.DataFrame(rows)

    def describe(self) -> str:
        names = sorted({self.columns[split.column].name for split in self.stumps.cells.splits})
        heading = (
            f"The labels differ between {len(self.summaries)} cells, by {'; '.join(names)}."
            if names
            else "The labels follow no zone, ring, frame or category on its own."
        )
        return f"{heading}\n{self.cell_table().to_string(index=False)}"

    def save(self, path: Path | str) -> None:
        Path(path).write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: Path | str) -> Self:
        return cls.model_validate_json(Path(path).read_bytes())


def fit_table_model(features: pd.DataFrame, labels: pd.Series) -> TableModel:
    """Fits the three learners and their pool to the output of `geometry.add_features`."""
    columns = describe_columns(features)
    if not columns:
        raise UserError("No column varies between the training missions. Check the training table.")
    codes, names = pd.factorize(labels, sort=True)
    examples = EncodedTable(columns, encode(features, columns), codes, len(names))
    # Sorted by label and then by content, so that the rows' order has no effect.
    examples = examples.take(np.lexsort([*examples.values.T, examples.labels]))
    folds = _folds(examples.labels)

    boosting, boosted = fit_boosting(examples, folds)
    out_of_fold = np.array([*_by_cell(examples, folds), boosted])
    for learner, own in zip(("stumps", "mixture", "boosting"), out_of_fold, strict=True):
        log.debug("%s: %.3f right out of fold", learner, np.mean(own.argmax(1) == examples.labels))
    pool = _fit_pool(out_of_fold, examples.labels)

    cells = find_cells(examples)
    return TableModel(
        labels=names.tolist(),
        columns=columns,
        stumps=fit_stumps(examples, cells),
        mixture=fit_mixture(examples, cells),
        boosting=boosting,
        pool=pool,
        summaries=summarise_cells(examples, cells),
        accuracy=np.mean(pool.combine(out_of_fold).argmax(axis=1) == examples.labels),
    )


def _folds(labels: np.ndarray) -> Folds:
    """Makes stratified folds, even where a label has fewer rows than there are folds."""
    shuffled = np.lexsort([np.random.default_rng(0).random(len(labels)), labels])
    fold = np.argsort(shuffled) % FOLDS
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def _by_cell(examples: EncodedTable, folds: Folds) -> np.ndarray:
    """Predicts out of fold with the stumps and the mixture. Each fold finds its own cells."""
    probabilities = np.empty((2, len(examples.labels), examples.classes))
    for train, held in folds:
        own = examples.take(train)
        cells = find_cells(own)
        probabilities[:, held] = [
            learner.predict(examples.columns, examples.values[held])
            for learner in (fit_stumps(own, cells), fit_mixture(own, cells))
        ]
    return probabilities


def _fit_pool(probabilities: np.ndarray, labels: np.ndarray) -> Pool:
    """Minimises the log loss of out-of-fold probabilities (learners, rows, classes)."""
    learners, rows, _ = probabilities.shape
    prior = np.bincount(labels) / rows

    def pool(parameters: np.ndarray) -> Pool:
        return Pool(parameters[:-1], prior, float(parameters[-1]))

    def loss(parameters: np.ndarray) -> float:
        right = pool(parameters).combine(probabilities)[np.arange(rows), labels]
        # The L2 penalty matters only where the rows are few.
        penalty = 2 * np.sum((parameters[:-1] - 1 / learners) ** 2)
        return (penalty - np.log(right).sum()) / rows

    start = np.append(np.full(learners, 1 / learners), 0.05)
    bounds = [(0, 3)] * learners + [(MIN_PROBABILITY, MAX_PRIOR_SHARE)]
    return pool(minimize(loss, start, method="L-BFGS-B", bounds=bounds).x)

"""The model's learners are fitted in folds to pool them, and then on all the rows."""

import logging
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from hideseek.errors import UserError
from hideseek.spyc.table.boosting import Boosting, Folds, fit_boosting, tune_boosting
from hideseek.spyc.table.cells import find_cells
from hideseek.spyc.table.encoding import Column, Examples, describe_columns, encode
from hideseek.spyc.table.mixture import Mixture, fit_mixture
from hideseek.spyc.table.pooling import Pool, fit_pool
from hideseek.spyc.table.stumps import Stumps, fit_stumps

log = logging.getLogger(__name__)

FOLDS = 5


class TableModel(BaseModel):
    """It is stored as JSON, so that loading one runs no code."""

    labels: list[str]
    columns: list[Column]
    stumps: Stumps
    mixture: Mixture
    boosters: list[Boosting]
    pool: Pool
    accuracy: float  # On the training rows, out of fold.

    def predict(self, features: pd.DataFrame) -> pd.DataFrame:
        values = encode(features, self.columns)
        learners: list[Stumps | Mixture | Boosting] = [self.stumps, self.mixture, *self.boosters]
        each = np.array([learner.predict(self.columns, values) for learner in learners])
        return pd.DataFrame(self.pool.combine(each), features.index, self.labels)

    def describe(self) -> str:
        cells = self.stumps.cells
        if not cells.splits:
            return "The labels follow no zone, ring, frame or category on its own."
        return f"The labels differ between {len(cells.known)} cells: {cells.describe(self.columns)}"

    def save(self, path: Path | str) -> None:
        Path(path).write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: Path | str) -> Self:
        return cls.model_validate_json(Path(path).read_bytes())


def fit_table_model(features: pd.DataFrame, labels: pd.Series) -> TableModel:
    columns = describe_columns(features)
    if not columns:
        raise UserError("No column varies between the training missions. Check spyc_train.")
    codes, names = pd.factorize(labels, sort=True)
    examples = Examples(columns, encode(features, columns), codes, len(names))
    # Sorted by label and then by content, so that the rows' order has no effect.
    examples = examples.take(np.lexsort([*examples.values.T, examples.labels]))
    folds = _folds(examples.labels)

    tunings = tune_boosting(examples, folds)
    out_of_fold = np.array([*_by_cell(examples, folds), *(each.out_of_fold for each in tunings)])
    pool = fit_pool(out_of_fold, examples.labels)

    cells = find_cells(examples)
    learners = ["stumps", "mixture", *(f"{t.parameters['num_leaves']}-leaf trees" for t in tunings)]
    for learner, own in zip(learners, out_of_fold, strict=True):
        log.debug("%s: %.3f right out of fold", learner, np.mean(own.argmax(1) == examples.labels))
    return TableModel(
        labels=names.tolist(),
        columns=columns,
        stumps=fit_stumps(examples, cells),
        mixture=fit_mixture(examples, cells),
        boosters=[fit_boosting(examples, tuning) for tuning in tunings],
        pool=pool,
        accuracy=np.mean(pool.combine(out_of_fold).argmax(axis=1) == examples.labels),
    )


def _folds(labels: np.ndarray) -> Folds:
    """Deals the rows label by label, which also works for one with fewer rows than folds."""
    shuffled = np.lexsort([np.random.default_rng(0).random(len(labels)), labels])
    fold = np.argsort(shuffled) % FOLDS
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def _by_cell(examples: Examples, folds: Folds) -> np.ndarray:
    """Predicts out of fold with the stumps and the mixture. Each fold finds its own cells."""
    probabilities = np.empty((2, len(examples.labels), examples.classes))
    for taught, held in folds:
        own = examples.take(taught)
        cells = find_cells(own)
        probabilities[:, held] = [
            learner.predict(examples.columns, examples.values[held])
            for learner in (fit_stumps(own, cells), fit_mixture(own, cells))
        ]
    return probabilities

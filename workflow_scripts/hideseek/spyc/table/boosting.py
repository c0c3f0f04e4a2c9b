"""Fits LightGBM, with the number of rounds chosen by cross-validation."""

from dataclasses import dataclass

import lightgbm
import numpy as np

from hideseek.spyc.table.encoding import Column, EncodedTable

MAX_ROUNDS = 600
PATIENCE = 20
TOTAL_BINS = 3200  # Time grows with the total of bins, so a wide table has fewer per column.

Folds = list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Boosting:
    trees: str  # In LightGBM's text format.

    def predict(self, columns: list[Column], values: np.ndarray) -> np.ndarray:
        return np.asarray(lightgbm.Booster(model_str=self.trees).predict(values, num_threads=1))


def fit_boosting(examples: EncodedTable, folds: Folds) -> tuple[Boosting, np.ndarray]:
    """Returns the model, and the out-of-fold probabilities (rows, classes)."""
    parameters = {
        "objective": "multiclass",
        "num_class": examples.classes,
        "num_leaves": 40,
        "learning_rate": 0.07,
        "min_data_in_leaf": int(np.clip(len(examples.labels) // 100, 4, 12)),
        "min_data_per_group": 10,
        "max_cat_to_onehot": 8,
        "lambda_l2": 2.0,
        "feature_fraction_bynode": 0.7,
        "max_bin": int(np.clip(TOTAL_BINS // len(examples.columns), 31, 127)),
        # The same trees on any machine. One thread also avoids a crash with torch on macOS.
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "seed": 0,
        "verbosity": -1,
    }
    stop = lightgbm.early_stopping(PATIENCE, verbose=False, min_delta=1e-4)
    boosters = lightgbm.cv(
        parameters, _dataset(examples), MAX_ROUNDS, folds, callbacks=[stop], return_cvbooster=True
    )["cvbooster"]
    assert isinstance(boosters, lightgbm.CVBooster)
    rounds = boosters.best_iteration
    out_of_fold = np.empty((len(examples.labels), examples.classes))
    for booster, (_, held) in zip(boosters.boosters, folds, strict=True):
        rows = examples.values[held]
        out_of_fold[held] = booster.predict(rows, num_iteration=rounds, num_threads=1)
    final = lightgbm.train(parameters, _dataset(examples), rounds)
    return Boosting(final.model_to_string()), out_of_fold


def _dataset(examples: EncodedTable) -> lightgbm.Dataset:
    categorical = [index for index, column in enumerate(examples.columns) if column.categories]
    return lightgbm.Dataset(examples.values, examples.labels, categorical_feature=categorical)

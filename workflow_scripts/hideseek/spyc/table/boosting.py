"""Fits LightGBM with two sizes of tree, and chooses the rounds by cross-validation."""

from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from hideseek.spyc.table.encoding import Column, Examples

LEAF_COUNTS = (4, 40)
MAX_ROUNDS = 600
PATIENCE = 20
ALL_BINS = 3200  # Time grows with the total of bins, so a wide table has fewer per column.

Folds = list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Boosting:
    trees: str  # In LightGBM's text format.

    def predict(self, columns: list[Column], values: np.ndarray) -> np.ndarray:
        return np.asarray(lightgbm.Booster(model_str=self.trees).predict(values, num_threads=1))


@dataclass(frozen=True)
class Tuning:
    parameters: dict[str, Any]
    rounds: int
    out_of_fold: np.ndarray


def tune_boosting(examples: Examples, folds: Folds) -> list[Tuning]:
    """Finds, for each size of tree, the number of rounds with the least log loss."""
    tunings: list[Tuning] = []
    for leaves in LEAF_COUNTS:
        parameters = _parameters(examples, leaves)
        if tunings and leaves * parameters["min_data_in_leaf"] > len(examples.labels):
            break
        boosters = lightgbm.cv(
            parameters,
            _dataset(examples),
            MAX_ROUNDS,
            folds,
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False, min_delta=1e-4)],
            return_cvbooster=True,
        )["cvbooster"]
        assert isinstance(boosters, lightgbm.CVBooster)
        rounds = boosters.best_iteration
        out_of_fold = np.empty((len(examples.labels), examples.classes))
        for booster, (_, held) in zip(boosters.boosters, folds, strict=True):
            rows = examples.values[held]
            out_of_fold[held] = booster.predict(rows, num_iteration=rounds, num_threads=1)
        tunings.append(Tuning(parameters, rounds, out_of_fold))
    return tunings


def fit_boosting(examples: Examples, tuning: Tuning) -> Boosting:
    booster = lightgbm.train(tuning.parameters, _dataset(examples), tuning.rounds)
    return Boosting(booster.model_to_string())


def _dataset(examples: Examples) -> lightgbm.Dataset:
    categorical = [index for index, column in enumerate(examples.columns) if column.categories]
    return lightgbm.Dataset(examples.values, examples.labels, categorical_feature=categorical)


def _parameters(examples: Examples, leaves: int) -> dict[str, Any]:
    return {
        "objective": "multiclass",
        "num_class": examples.classes,
        "num_leaves": leaves,
        "learning_rate": 0.15 if leaves == LEAF_COUNTS[0] else 0.07,
        "min_data_in_leaf": int(np.clip(len(examples.labels) // 100, 4, 12)),
        "min_data_per_group": 10,
        "max_cat_to_onehot": 8,
        "lambda_l2": 2.0,
        "feature_fraction_bynode": 0.7,
        "max_bin": int(np.clip(ALL_BINS // len(examples.columns), 31, 127)),
        # The same trees on any machine. One thread also keeps clear of torch's OpenMP on macOS.
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "seed": 0,
        "verbosity": -1,
    }

"""The best recipe's table model as a scikit-learn classifier."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from PIL import Image
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from hideseek.datasets.columns import filled_columns
from hideseek.datasets.features import learn_features
from hideseek.datasets.roles import ID_WORDS, is_named
from hideseek.datasets.scoring import warn_of_chance
from hideseek.errors import UserError
from hideseek.io.tables import Table, table_of
from hideseek.spyc.table.geometry import add_features, describe_geometry, find_geometry
from hideseek.spyc.table.model import fit_table_model

Missions: TypeAlias = pd.DataFrame | ArrayLike


class IdentityClassifier(ClassifierMixin, BaseEstimator):
    """Names each mission's agent from a raw table, by the spirals, rings and frames in it.

    Columns may hold numbers, text and gaps, and are read as the workflow reads a file. Ids, row
    counters and text that hardly repeats are left out. `categorical` names columns of numbers that
    are codes, and `ignore` columns to leave out.

    After `fit`, `geometry_` lists the points that were found, and `accuracy_` is the share of
    training rows named rightly out of fold.
    """

    def __init__(self, categorical: Sequence[str] = (), ignore: Sequence[str] = ()) -> None:
        self.categorical = categorical
        self.ignore = ignore

    def fit(self, X: Missions, y: ArrayLike) -> Self:
        """Learns from a table without its column of labels."""
        frame, y = _frame(X), column_or_1d(y, warn=True)
        validate_data(self, X, skip_check_array=True)
        check_consistent_length(frame, y)
        check_classification_targets(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("Training needs rows of more than one class.")
        with _as_value_error():
            table = table_of(frame, "X")
            coded = [*self.categorical, *frame.select_dtypes("category")]
            categorical = {table.column_named(str(name), "categorical") for name in coded}
            ignored = {table.column_named(str(name), "ignore") for name in self.ignore}
            columns = [
                c for c in filled_columns(table) if c not in ignored and not _is_id(table, c)
            ]
            self.features_ = learn_features(table, sorted(columns), categorical)
            features = self.features_.read(table)
            self.geometry_ = find_geometry(features)
            self.model_ = fit_table_model(
                add_features(features, self.geometry_), pd.Series([f"{code:09}" for code in codes])
            )
        self.model_.labels = [str(label) for label in self.classes_]
        self.accuracy_ = self.model_.accuracy
        warn_of_chance(self.accuracy_, codes)
        return self

    def predict_proba(self, X: Missions) -> np.ndarray:
        """Returns a row for each mission, with the probability of each class in `classes_`."""
        features = self._read(X)
        return self.model_.predict(add_features(features, self.geometry_)).to_numpy(copy=True)

    def predict(self, X: Missions) -> np.ndarray:
        """Returns each mission's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def describe(self) -> str:
        """Says in words which shapes were found, and which of them the labels follow."""
        check_is_fitted(self)
        return f"{describe_geometry(self.geometry_)}\n{self.model_.describe()}"

    def plot_geometry(self, X: Missions, y: ArrayLike | None = None) -> Image.Image:
        """Plots the missions on the shapes that were found, coloured by `y` or by the predictions.

        A notebook shows the picture inline.
        """
        from hideseek.spyc.table.drawing import plot_geometry  # Here, since matplotlib is slow.

        features, labels = self._read(X), self.predict(X) if y is None else column_or_1d(y)
        check_consistent_length(features, labels)
        if not self.geometry_:
            raise ValueError("No points were found in the table, so there is nothing to plot.")
        return plot_geometry(features, labels.astype(str), self.geometry_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _read(self, X: Missions) -> pd.DataFrame:
        """Matches a DataFrame's columns by name, so their order and any others do not matter."""
        check_is_fitted(self)
        frame = _frame(X)
        if not isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=False, skip_check_array=True)
            frame.columns = getattr(self, "feature_names_in_", frame.columns)
        with _as_value_error():
            return self.features_.read(table_of(frame, "X"))


def _frame(X: Missions) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False))


def _is_id(table: Table, column: str) -> bool:
    return is_named(table.header[column], ID_WORDS) and table.cells[column].is_unique


@contextmanager
def _as_value_error() -> Iterator[None]:
    """Raises what scikit-learn and its users expect of bad input."""
    try:
        yield
    except UserError as mistake:
        raise ValueError(str(mistake)) from None

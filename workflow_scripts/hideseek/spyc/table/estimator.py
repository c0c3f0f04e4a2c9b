"""The table model and its features as scikit-learn estimators."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from PIL import Image
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from hideseek.datasets.frames import FrameReader, is_frame, to_pandas
from hideseek.datasets.scoring import warn_of_chance
from hideseek.datasets.values import refuse_measurements
from hideseek.errors import UserError
from hideseek.io.tables import as_text
from hideseek.spyc.table.geometry import ACROSS_ARM, add_features, describe_geometry, find_geometry
from hideseek.spyc.table.model import fit_table_model


class _TableEstimator(BaseEstimator):
    """Reads a raw table and finds its geometry."""

    def __init__(self, categorical: Sequence[str] = (), ignore: Sequence[str] = ()) -> None:
        self.categorical = categorical
        self.ignore = ignore

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fit_features(self, frame: pd.DataFrame) -> pd.DataFrame:
        validate_data(self, frame, skip_check_array=True)
        self.reader_ = FrameReader(frame, self.categorical, self.ignore)
        table = self.reader_.read(frame)
        self.geometry_ = find_geometry(table)
        return add_features(table, self.geometry_)

    def _read(self, X: Any) -> pd.DataFrame:
        """Matches columns by name where both tables have names, and otherwise by position."""
        check_is_fitted(self)
        frame = to_pandas(X)
        if not is_frame(X) or isinstance(self.reader_.columns, pd.RangeIndex):
            validate_data(self, frame if is_frame(X) else X, reset=False, skip_check_array=True)
            frame = frame.set_axis(self.reader_.columns, axis="columns")
        with as_value_error():
            return self.reader_.read(frame)


class GeometryFeatures(TransformerMixin, _TableEstimator):
    """Transforms a raw mission table into the features that `IdentityClassifier` learns from.

    It finds the spirals, rings and frames without labels, and adds each point's angle, radii, zone
    (arm or blob) and position on its arm. `X`, `categorical` and `ignore` are as for that class.

    `transform` returns a DataFrame with the rows' index, and with names that LightGBM accepts.
    Categorical columns hold the codes 0, 1, 2 and so on, so that any scikit-learn model takes
    them. After `fit`, `categories_` maps each such column to the values of its codes.
    """

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        with as_value_error():
            features = self._fit_features(to_pandas(X))
        self.names_: dict[str, str] = {}
        for feature in features.columns:
            name = re.sub(r"\W+", "_", feature)
            while name in self.names_.values():
                name += "_"
            self.names_[feature] = name
        self.categories_ = {
            self.names_[feature]: features[feature].cat.categories.tolist()
            for feature in features.select_dtypes("category")
        }
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        features = add_features(self._read(X), self.geometry_)
        for name, column in features.items():
            if isinstance(column.dtype, pd.CategoricalDtype):
                features[name] = column.cat.rename_categories(range(len(column.cat.categories)))
            elif name.endswith(ACROSS_ARM):  # It is NaN in the blob, and many models take no NaN.
                features[name] = column.fillna(0)
        features = features.rename(columns=self.names_)
        return features.set_axis(X.index) if isinstance(X, pd.DataFrame) else features

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([*self.names_.values()], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags


class IdentityClassifier(ClassifierMixin, _TableEstimator):
    """Predicts each mission's agent from a raw table, using the spirals, rings and frames in it.

    `X` is a pandas, polars or pyarrow table, or an array of shape (rows, columns). Columns may
    hold numbers, dates, durations, text and missing values. Ids, row numbers and text that hardly
    repeats are left out, with a warning. `categorical` names columns of numbers that are codes,
    and `ignore` names columns to leave out.

    After `fit`, `geometry_` lists the points that were found, `cells_` is the table that
    `describe` prints, and `accuracy_` is the out-of-fold accuracy on the training rows.
    """

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fits the model to a table that lacks the column of labels."""
        with as_value_error():
            frame = to_pandas(X)
            self.classes_, codes = encode_labels(y, frame)
            self.model_ = fit_table_model(self._fit_features(frame), as_names(codes))
        self.model_.labels = [str(label) for label in self.classes_]
        self.cells_, self.accuracy_ = self.model_.cell_table(), self.model_.accuracy
        warn_of_chance(self.accuracy_, codes)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Returns the probabilities as (rows, classes), in the order of `classes_`."""
        features = add_features(self._read(X), self.geometry_)
        return self.model_.predict(features).to_numpy(copy=True)

    def predict(self, X: Any) -> np.ndarray:
        """Returns each mission's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def describe(self) -> str:
        """Describes the shapes that were found, and each cell's agents and deciding column."""
        check_is_fitted(self)
        return f"{describe_geometry(self.geometry_)}\n{self.model_.describe()}"

    def plot_geometry(self, X: Any, y: ArrayLike | None = None) -> Image.Image:
        """Plots the missions on the shapes that were found, coloured by `y` or by the predictions.

        A notebook shows the picture inline.
        """
        from hideseek.spyc.table.drawing import plot_geometry  # Here, since matplotlib is slow.

        features, labels = self._read(X), self.predict(X) if y is None else column_or_1d(y)
        check_consistent_length(features, labels)
        if not self.geometry_:
            raise ValueError("No points were found in the table, so there is nothing to plot.")
        return plot_geometry(features, labels.astype(str), self.geometry_)


def encode_labels(y: Any, frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Checks the labels, and returns the classes and each row's position among them."""
    y = column_or_1d(y, warn=True)
    check_consistent_length(frame, y)
    if y.dtype == object and pd.isna(y).any():
        raise ValueError(f"y has no label in {pd.isna(y).sum()} rows. Label them, or drop them.")
    check_classification_targets(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
    refuse_measurements(as_text(pd.Series(y)), "y")
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("Training needs rows of more than one class.")
    return classes, codes


def as_names(codes: np.ndarray) -> pd.Series:
    """Returns class indices as zero-padded text, which sorts in the same order."""
    return pd.Series([f"{code:09}" for code in codes])


@contextmanager
def as_value_error() -> Iterator[None]:
    """Raises ValueError for bad input, as scikit-learn's estimators do."""
    try:
        yield
    except UserError as mistake:
        raise ValueError(str(mistake)) from None

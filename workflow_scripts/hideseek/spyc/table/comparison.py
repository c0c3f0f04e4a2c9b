"""Cross-validates the editorial's table models, ours and the user's on the same folds."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from hideseek.errors import UserError, listing
from hideseek.spyc.missions import LABEL
from hideseek.spyc.points import Point
from hideseek.spyc.table.editorial import (
    ALONG_ARM,
    ARM,
    MAX_CATEGORIES,
    PHASE,
    add_polar_features,
    boosting,
    final_columns,
    find_spiral,
)
from hideseek.spyc.table.model import fit_table_model

FOLDS = 5
MIN_OF_A_LABEL = 2 * FOLDS

Row = tuple[str, float, float, float]
SPLITS = StratifiedKFold(FOLDS, shuffle=True, random_state=0)


class Entry(NamedTuple):
    name: str
    model: BaseEstimator
    columns: list[str]
    published: float  # The editorial's accuracy on the official table.
    held_out: bool = False


def compare_models(
    train: pd.DataFrame, layout: Mapping[str, Any], best_held_out: pd.DataFrame | None, threads: int
) -> pd.DataFrame:
    """With `best_held_out`, the last row is the best recipe's model, on the same folds."""
    counts = train[LABEL].value_counts()
    if counts.min() < MIN_OF_A_LABEL:
        raise UserError(
            f"Cross-validation needs {MIN_OF_A_LABEL} training missions of each label, and "
            f"these have fewer: {listing(counts.index[counts < MIN_OF_A_LABEL])}. Add more."
        )
    # One thread for each fold: boosting's own threads on top of that would stall each other.
    with parallel_config("loky", n_jobs=min(threads, FOLDS), inner_max_num_threads=1):
        rows = _editorial_rows(train, layout)
    if best_held_out is not None:
        accuracy = (best_held_out.idxmax(axis="columns") == train[LABEL]).mean()
        name = "best recipe: found geometry, pooled learners"
        rows.append(_row(name, accuracy, len(train), np.nan))
    return pd.DataFrame(rows, columns=["model", "accuracy", "standard_error", "published"]).round(3)


def _editorial_rows(train: pd.DataFrame, layout: Mapping[str, Any]) -> list[Row]:
    spiral = find_spiral(train, layout["spirals"])
    train = add_polar_features(train, layout["points"], spiral)
    rows = []
    for entry in _entries(train, layout["points"], spiral.point if spiral else None):
        if not entry.columns:
            continue
        if entry.held_out:
            splits, tested = StratifiedShuffleSplit(1, test_size=0.2, random_state=0), 0.2
        else:
            splits, tested = SPLITS, 1.0
        accuracy = cross_val_score(
            entry.model, train[entry.columns], train[LABEL], cv=splits, error_score="raise"
        ).mean()
        rows.append(_row(entry.name, accuracy, tested * len(train), entry.published))
    return rows


def _row(name: str, accuracy: float, tested: float, published: float) -> Row:
    return name, accuracy, np.sqrt(accuracy * (1 - accuracy) / tested), published


def _entries(train: pd.DataFrame, points: Sequence[Point], meeting: Point | None) -> list[Entry]:
    raw = [column for column in train if " " not in column and column != LABEL]
    polar = [column for column in train if column not in (LABEL, ARM, ALONG_ARM)]
    numeric = train[polar].select_dtypes("number").columns.tolist()
    radios = [x for x, _ in points if not meeting or x != meeting[0]]
    radii = [f"{x} {kind}" for x in radios for kind in ("radius", "square radius")]
    phase = [PHASE] if meeting else []
    final = final_columns(train, points)

    forest = RandomForestClassifier(300, random_state=0)
    tree = DecisionTreeClassifier(max_depth=8, random_state=0)
    # A little shrinkage, since a class may have a constant column or fewer rows than columns.
    qda = QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.01)
    return [
        Entry("logistic regression, raw", _encoded(LogisticRegression(max_iter=1000)), raw, 0.299),
        Entry("random forest, raw", _encoded(forest), raw, 0.502),
        Entry("boosting, raw", boosting(), raw, 0.550),
        Entry("QDA, numeric and polar", _encoded(qda), numeric, 0.514),
        Entry("boosting, raw + radio radius", boosting(), raw + radii, 0.622),
        Entry("boosting, raw + spiral phase", boosting(), raw + phase, 0.684),
        Entry("one tree of depth 8, polar", _encoded(tree), polar, 0.791),
        Entry("boosting, all polar", boosting(), polar, 0.838),
        Entry("boosting, polar + arm, no raw coordinates", boosting(), final, 0.850),
        Entry("the same, on a held-out 20%", boosting(), final, 0.858, held_out=True),
    ]


def _encoded(model: BaseEstimator) -> BaseEstimator:
    """Wraps a model that takes neither categories nor gaps."""
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    categories = OneHotEncoder(
        handle_unknown="ignore", sparse_output=False, max_categories=MAX_CATEGORIES
    )
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories, make_column_selector(dtype_include="category")),
    )
    return make_pipeline(encoder, model)


def predict_held_out(
    features: pd.DataFrame, points: Sequence[Point], recipe: str, threads: int
) -> pd.DataFrame:
    counts = features[LABEL].value_counts()
    if (counts >= FOLDS).sum() < 2:
        raise UserError(
            f"Cross-validation needs more training missions of {listing(counts.index[1:])}. "
            f"Give two labels at least {FOLDS} each."
        )
    # One thread for each fold: boosting's own threads on top of that would stall each other.
    with parallel_config("loky", n_jobs=min(threads, FOLDS), inner_max_num_threads=1):
        folds = Parallel()(
            delayed(_predict)(features.iloc[taught], features.iloc[held], points, recipe)
            for taught, held in SPLITS.split(features, features[LABEL])
        )
    return pd.concat(folds).reindex(features.index, columns=sorted(counts.index)).fillna(0)


def _predict(
    taught: pd.DataFrame, held: pd.DataFrame, points: Sequence[Point], recipe: str
) -> pd.DataFrame:
    """The best recipe's model makes all its choices anew, in folds within `taught`."""
    if recipe == "best":
        return fit_table_model(taught.drop(columns=LABEL), taught[LABEL]).predict(held)
    columns = final_columns(taught, points)
    model = boosting().fit(taught[columns], taught[LABEL])
    return pd.DataFrame(model.predict_proba(held[columns]), held.index, model.classes_)

"""Cross-validates the editorial's table models, ours and the user's on the same folds."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import column_or_1d

from hideseek.datasets.frames import FrameReader, is_frame, to_pandas
from hideseek.errors import UserError, listing
from hideseek.io.tables import Table
from hideseek.spyc.missions import LABEL, find_points
from hideseek.spyc.table.boosting import Folds
from hideseek.spyc.table.editorial import (
    ALONG_ARM,
    ARM,
    MAX_CATEGORIES,
    PHASE,
    add_polar_features,
    boosting,
    final_columns,
    find_spiral,
    fit_and_predict,
)
from hideseek.spyc.table.estimator import as_names, as_value_error, encode_labels
from hideseek.spyc.table.geometry import Pair, add_features, find_geometry
from hideseek.spyc.table.model import fit_table_model

FOLDS = 5
MIN_ROWS_PER_LABEL = 2 * FOLDS
OURS = "best recipe: found geometry, pooled learners"


class Entry(NamedTuple):
    """One row of the editorial's table of models."""

    name: str
    model: BaseEstimator
    columns: list[str]
    published: float  # The editorial's accuracy on the official table.
    held_out: bool = False


class Outcome(NamedTuple):
    name: str
    is_right: pd.Series  # For each tested row, by its position in the table.
    published: float = np.nan


def folds(y: ArrayLike) -> Folds:
    """Returns the five stratified folds of `compare`, as (training, test) arrays of row positions.

    scikit-learn takes them as `cv`. `spyc_cv` uses the same ones on the table sorted by id.
    """
    y = column_or_1d(y)
    return list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(y, y))


def compare(
    estimators: Mapping[str, BaseEstimator],
    X: Any,
    y: ArrayLike,
    *,
    editorial: bool = True,
    categorical: Sequence[str] = (),
    ignore: Sequence[str] = (),
    n_jobs: int = -1,
) -> pd.DataFrame:
    """Cross-validates your classifiers and the built-in models, all on `folds(y)`.

    Each of `estimators` is cloned, and is given the raw rows of `X`. The built-in models read `X`
    as `IdentityClassifier(categorical, ignore)` does, and run in `n_jobs` processes. Their results
    are kept for the next call with the same data. `editorial=False` skips the editorial's ten.

    Returns the columns of `cv.csv`, a row for each model: `model`, `accuracy`, `standard_error`,
    `published`, and the paired `difference` from the best recipe with its `difference_error`.
    """
    if not isinstance(estimators, Mapping):
        raise TypeError(f"Give {{'name': estimator}}, not a {type(estimators).__name__}.")
    with as_value_error():
        frame = to_pandas(X)
        classes, codes = encode_labels(y, frame)
        _refuse_rare_labels(pd.Series(classes[codes]))
        features = FrameReader(frame, categorical, ignore).read(frame)
        # The user's come first, so that a mistake in one shows at once.
        rows = frame if is_frame(X) else X
        own = [
            Outcome(name, pd.Series(cross_val_predict(one, rows, y, cv=folds(y)) == classes[codes]))
            for name, one in estimators.items()
        ]
        train = features.assign(**{LABEL: as_names(codes)})
        key, threads = (joblib.hash(train), editorial), joblib.effective_n_jobs(n_jobs)
        if key not in _last_outcomes:
            outcomes = _built_in_outcomes(train, editorial, threads)
            _last_outcomes.clear()
            _last_outcomes[key] = outcomes
    return _summary([*_last_outcomes[key], *own])


_last_outcomes: dict[tuple[str, bool], list[Outcome]] = {}


def compare_models(
    train: pd.DataFrame, layout: Mapping[str, Any], best_held_out: pd.DataFrame | None, threads: int
) -> pd.DataFrame:
    """Returns `cv.csv`. With `best_held_out`, the last row is the best recipe's model."""
    _refuse_rare_labels(train[LABEL])
    ours = [] if best_held_out is None else [_our_outcome(best_held_out, train)]
    return _summary([*_editorial_outcomes(train, layout, threads), *ours])


def predict_held_out(
    features: pd.DataFrame, points: Sequence[Pair], recipe: str, threads: int
) -> pd.DataFrame:
    """Returns each training mission's probabilities from a model that was fitted without it."""
    counts = features[LABEL].value_counts()
    if (counts >= FOLDS).sum() < 2:
        raise UserError(
            f"Cross-validation needs more training missions of {listing(counts.index[1:])}. "
            f"Give two labels at least {FOLDS} each."
        )
    with _workers(threads):
        parts = joblib.Parallel()(
            joblib.delayed(_predict)(features.iloc[train], features.iloc[test], points, recipe)
            for train, test in folds(features[LABEL])
        )
    return pd.concat(parts).reindex(features.index, columns=sorted(counts.index)).fillna(0)


def _predict(
    train: pd.DataFrame, test: pd.DataFrame, points: Sequence[Pair], recipe: str
) -> pd.DataFrame:
    """Fits a recipe's model on `train`, tuning included, and returns probabilities for `test`."""
    if recipe == "best":
        return fit_table_model(train.drop(columns=LABEL), train[LABEL]).predict(test)
    return fit_and_predict(train, test, points)


def _workers(threads: int) -> joblib.parallel_config:
    """Runs the folds in parallel with one thread each, to avoid oversubscription."""
    return joblib.parallel_config("loky", n_jobs=min(threads, FOLDS), inner_max_num_threads=1)


def _refuse_rare_labels(labels: pd.Series) -> None:
    counts = labels.value_counts()
    if len(rare := counts.index[counts < MIN_ROWS_PER_LABEL]):
        raise UserError(
            f"Cross-validation needs {MIN_ROWS_PER_LABEL} training missions of each label, and "
            f"these have fewer: {listing(rare)}. Add more."
        )


def _built_in_outcomes(train: pd.DataFrame, editorial: bool, threads: int) -> list[Outcome]:
    numbers = train.select_dtypes("number")
    table = Table("X", numbers, dict(zip(numbers, numbers, strict=True)))
    points = sorted(find_points(table, numbers, {"spyc_points": None, "spyc_meeting_point": None}))
    layout, train = {"points": points, "spirals": points}, train[sorted(train)]
    held_out = predict_held_out(add_features(train, find_geometry(train)), points, "best", threads)
    published = _editorial_outcomes(train, layout, threads) if editorial else []
    return [*published, _our_outcome(held_out, train)]


def _our_outcome(held_out: pd.DataFrame, train: pd.DataFrame) -> Outcome:
    is_right = held_out.idxmax(axis="columns") == train[LABEL]
    return Outcome(OURS, is_right.reset_index(drop=True))


def _editorial_outcomes(
    train: pd.DataFrame, layout: Mapping[str, Any], threads: int
) -> list[Outcome]:
    spiral = find_spiral(train, layout["spirals"])
    train = add_polar_features(train, layout["points"], spiral).reset_index(drop=True)
    labels, outcomes = train[LABEL], []
    for entry in _entries(train, layout["points"], spiral.point if spiral else None):
        if not entry.columns:
            continue
        features, tested = train[entry.columns], labels
        if entry.held_out:
            fitted, tested = train_test_split(
                labels, test_size=0.2, random_state=0, stratify=labels
            )
            model = entry.model.fit(features.loc[fitted.index], fitted)
            predicted = model.predict(features.loc[tested.index])
        else:
            with _workers(threads):
                predicted = cross_val_predict(entry.model, features, labels, cv=folds(labels))
        outcomes.append(Outcome(entry.name, tested == predicted, entry.published))
    return outcomes


def _summary(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Returns `cv.csv`. The differences from our model are paired row by row."""
    ours = next((one.is_right for one in outcomes if one.name == OURS), None)
    rows = []
    for name, is_right, published in outcomes:
        right = is_right.astype(float)
        gains = right * np.nan if ours is None else right - ours[right.index]
        rows.append((name, right.mean(), right.sem(), published, gains.mean(), gains.sem()))
    columns = ["model", "accuracy", "standard_error", "published", "difference", "difference_error"]
    return pd.DataFrame(rows, columns=columns).round(3)


def _entries(train: pd.DataFrame, points: Sequence[Pair], meeting: Pair | None) -> list[Entry]:
    raw = [column for column in train if " " not in column and column != LABEL]
    polar = [column for column in train if column not in (LABEL, ARM, ALONG_ARM)]
    numeric = train[polar].select_dtypes("number").columns.tolist()
    radios = [x for x, _ in points if not meeting or x != meeting[0]]
    radii = [f"{x} {kind}" for x in radios for kind in ("radius", "square radius")]
    phase = [PHASE] if meeting else []
    final = final_columns(train, points)

    forest = RandomForestClassifier(300, random_state=0)
    tree = DecisionTreeClassifier(max_depth=8, random_state=0)
    qda = QuadraticDiscriminantAnalysis(reg_param=0.01)  # A class may have a constant column.
    if train[LABEL].value_counts().min() * (FOLDS - 1) // FOLDS <= len(numeric):
        numeric = []  # QDA needs more rows of each class than columns.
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
    """Wraps a model that takes neither categories nor missing values."""
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    categories = OneHotEncoder(
        handle_unknown="ignore", sparse_output=False, max_categories=MAX_CATEGORIES
    )
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories, make_column_selector(dtype_include="category")),
    )
    return make_pipeline(encoder, model)

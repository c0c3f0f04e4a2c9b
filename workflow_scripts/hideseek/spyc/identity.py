"""The editorial's model of who runs a mission."""

from collections.abc import Sequence

import pandas as pd
import skops.io
from sklearn.ensemble import HistGradientBoostingClassifier

from hideseek.spyc.columns import Point
from hideseek.spyc.missions import ID, LABEL

# skops loads only plain data and scikit-learn's own classes, and of those these need naming.
TRUSTED_TYPES = [
    "functools.partial",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.utils.validation.check_array",
]


def boosting() -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(
        max_iter=300, learning_rate=0.05, max_leaf_nodes=31, early_stopping=False, random_state=0
    )


def final_columns(train: pd.DataFrame, points: Sequence[Point]) -> list[str]:
    """Raw coordinates only distract the trees once the polar features are there."""
    unused = {LABEL, *(column for point in points for column in point)}
    return [column for column in train if column not in unused]


def fit_identity(train: pd.DataFrame, points: Sequence[Point], path: str) -> None:
    skops.io.dump(boosting().fit(train[final_columns(train, points)], train[LABEL]), path)


def predict_identity(test: pd.DataFrame, path: str) -> pd.DataFrame:
    """The columns id and agent, then each label's probability."""
    model = skops.io.load(path, trusted=TRUSTED_TYPES)
    probabilities = pd.DataFrame(
        model.predict_proba(test[model.feature_names_in_]), test.index, model.classes_
    )
    named = pd.DataFrame({"id": test[ID], "agent": probabilities.idxmax(axis="columns")})
    return pd.concat([named, probabilities.round(8)], axis="columns")

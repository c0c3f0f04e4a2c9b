"""Who runs a mission: each recipe's model behind one pair of functions."""

import logging
from collections.abc import Sequence

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from hideseek.spyc.columns import Point
from hideseek.spyc.missions import ID, LABEL
from hideseek.table_model.model import TableModel, fit_table_model

log = logging.getLogger(__name__)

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


def fit_identity(train: pd.DataFrame, points: Sequence[Point], recipe: str, path: str) -> None:
    if recipe == "editorial":
        import skops.io  # Here, because it takes seconds.

        skops.io.dump(boosting().fit(train[final_columns(train, points)], train[LABEL]), path)
    else:
        model = fit_table_model(train.drop(columns=LABEL), train[LABEL])
        log.info(model.describe())
        model.save(path)


def predict_identity(test: pd.DataFrame, recipe: str, path: str) -> pd.DataFrame:
    """Each label's probability, by mission key."""
    if recipe == "editorial":
        import skops.io

        model = skops.io.load(path, trusted=TRUSTED_TYPES)
        probabilities = model.predict_proba(test[model.feature_names_in_])
        return pd.DataFrame(probabilities, test.index, model.classes_)
    return TableModel.load(path).predict(test)


def identity_table(test: pd.DataFrame, probabilities: pd.DataFrame) -> pd.DataFrame:
    """The columns id and agent, then each label's probability."""
    named = pd.DataFrame({"id": test[ID], "agent": probabilities.idxmax(axis="columns")})
    return pd.concat([named, probabilities.round(8)], axis="columns")

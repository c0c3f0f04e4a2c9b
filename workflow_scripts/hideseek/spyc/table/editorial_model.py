"""The editorial's table model. It is never stored, since a pickle runs code when loaded."""

from collections.abc import Sequence

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from hideseek.spyc.missions import LABEL
from hideseek.spyc.points import Point


def boosting() -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(
        max_iter=300, learning_rate=0.05, max_leaf_nodes=31, early_stopping=False, random_state=0
    )


def final_columns(train: pd.DataFrame, points: Sequence[Point]) -> list[str]:
    """Raw coordinates only distract the trees once the polar features are there."""
    unused = {LABEL, *(column for point in points for column in point)}
    return [column for column in train if column not in unused]


def fit_and_predict(
    train: pd.DataFrame, test: pd.DataFrame, points: Sequence[Point]
) -> pd.DataFrame:
    """Each label's probability, by mission key."""
    columns = final_columns(train, points)
    model = boosting().fit(train[columns], train[LABEL])
    return pd.DataFrame(model.predict_proba(test[columns]), test.index, model.classes_)

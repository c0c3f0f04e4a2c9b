"""The editorial's table model. It is never stored, since a pickle runs code when loaded."""

from collections.abc import Sequence

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import TargetEncoder

from hideseek.spyc.missions import LABEL
from hideseek.spyc.points import Point

MAX_CATEGORIES = 255  # The most that scikit-learn's boosting takes in a column.


def boosting(rounds: int = 300, learning_rate: float = 0.05) -> Pipeline:
    """A column with too many categories is replaced by each category's shares of the labels."""
    shares = TargetEncoder(cv=KFold(5, shuffle=True, random_state=0))
    encoder = make_column_transformer(
        (shares, _with_many_categories), remainder="passthrough", verbose_feature_names_out=False
    )
    trees = HistGradientBoostingClassifier(
        max_iter=rounds,
        learning_rate=learning_rate,
        max_leaf_nodes=31,
        early_stopping=False,
        random_state=0,
    )
    return make_pipeline(encoder.set_output(transform="pandas"), trees)


def final_columns(train: pd.DataFrame, points: Sequence[Point]) -> list[str]:
    """Raw coordinates only distract the trees once the polar features are there."""
    unused = {LABEL, *(column for point in points for column in point)}
    return [column for column in train if column not in unused]


def fit_and_predict(
    train: pd.DataFrame, test: pd.DataFrame, points: Sequence[Point]
) -> pd.DataFrame:
    """Returns each label's probability, by mission key."""
    columns = final_columns(train, points)
    model = boosting().fit(train[columns], train[LABEL])
    return pd.DataFrame(model.predict_proba(test[columns]), test.index, model.classes_)


def rough_accuracy(train: pd.DataFrame, points: Sequence[Point]) -> float:
    """Cross-validates a few rounds of boosting, which is enough to tell the model from chance."""
    folds = KFold(min(3, len(train)), shuffle=True, random_state=0)
    columns = final_columns(train, points)
    return cross_val_score(boosting(15, 0.3), train[columns], train[LABEL], cv=folds).mean()


def _with_many_categories(table: pd.DataFrame) -> list[str]:
    categorical = table.select_dtypes("category")
    return [name for name in categorical if len(table[name].cat.categories) > MAX_CATEGORIES]

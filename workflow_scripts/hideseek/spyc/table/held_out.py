"""Each training mission gets its probabilities from a model that was not taught with it."""

from collections.abc import Sequence

import pandas as pd
from joblib import Parallel, delayed, parallel_config
from sklearn.model_selection import StratifiedKFold

from hideseek.errors import UserError, listing
from hideseek.spyc.missions import LABEL
from hideseek.spyc.points import Point
from hideseek.spyc.table.editorial_model import boosting, final_columns
from hideseek.spyc.table.model import fit_table_model

FOLDS = 5
SPLITS = StratifiedKFold(FOLDS, shuffle=True, random_state=0)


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

"""The editorial's table model: polar features and histogram boosting.

It is fitted again whenever it is needed, since loading a pickle would run code.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import TargetEncoder

from hideseek.spyc.missions import LABEL
from hideseek.spyc.table.geometry import Pair, Point
from hideseek.spyc.table.shapes import Plane, Spiral

log = logging.getLogger(__name__)

# The editorial reads these two off its plots. Only the rate comes from the data.
ARMS = 3
CENTRE_RADIUS = 1.8
# A spiral's arms pass a ray ARMS/rate times for each unit of ln r, so 1/rate is scanned evenly.
INVERSE_RATES = np.arange(1, 30, 0.01)
# Derived columns have a space in their names, which the user's folded ones never have.
PHASE, ARM, ALONG_ARM = "spiral phase", "spiral arm", "spiral position"
MAX_CATEGORIES = 255  # The most that scikit-learn's boosting takes in a column.


@dataclass(frozen=True)
class PolarSpiral:
    point: Pair
    rate: float
    sharpness: float  # From 0 for a flat histogram of phases to 1 for three spikes.


def find_spiral(train: pd.DataFrame, points: Sequence[Pair]) -> PolarSpiral | None:
    """Finds the point and rate with the sharpest histogram of phases. No labels are used."""
    spirals = [spiral for point in points if (spiral := _sharpest_spiral(train, point))]
    if not spirals:
        log.info("Found no meeting point, so the spiral's features are left out.")
        return None
    best = max(spirals, key=lambda spiral: spiral.sharpness)
    log.info(
        "Meeting point: (%s, %s), spiral rate %.4f, sharpness %.2f",
        *best.point,
        best.rate,
        best.sharpness,
    )
    return best


def add_polar_features(
    table: pd.DataFrame, points: Sequence[Pair], spiral: PolarSpiral | None
) -> pd.DataFrame:
    """Adds each point's radii and angle, and the meeting point's phase, arm and place on it."""
    features = table.copy()
    for x, y in points:
        features[f"{x} radius"], features[f"{x} angle"] = _polar(table, (x, y))
        features[f"{x} square radius"] = np.maximum(table[x].abs(), table[y].abs())
    if spiral:
        radius, angle = _polar(table, spiral.point)
        log_radius, turn = np.log(radius.clip(lower=1e-9)), 2 * np.pi * spiral.rate
        phase = ((log_radius - spiral.rate * angle) / turn) % 1
        arm = (ARMS * phase).round() % ARMS
        along_arm = (log_radius - turn * arm / ARMS) / spiral.rate
        in_centre = radius < CENTRE_RADIUS
        features[PHASE] = phase
        features[ARM] = arm.mask(in_centre, ARMS)
        # Any constant serves, since the arm already marks the centre.
        features[ALONG_ARM] = along_arm.mask(in_centre, -10.0)
    return features


def editorial_geometry(points: Sequence[Pair], found: PolarSpiral | None) -> list[Point]:
    """Converts the editorial's points and spiral to the form that the report plots."""
    plane, spirals = Plane(0, 0, 1), {}
    if found:
        spirals[tuple(found.point)] = Spiral(plane, ARMS, ARMS / found.rate, 0, CENTRE_RADIUS)
    return [Point((x, y), plane, spirals.get((x, y))) for x, y in points]


def _polar(table: pd.DataFrame, point: Pair) -> tuple[pd.Series, pd.Series]:
    x, y = (table[column] for column in point)
    return np.hypot(x, y), np.arctan2(y, x)


def _sharpest_spiral(train: pd.DataFrame, point: Pair) -> PolarSpiral | None:
    radius, angle = _polar(train, point)
    outside = radius >= CENTRE_RADIUS
    if not outside.any():
        return None
    # A few thousand points fix the rate; more would only cost time.
    log_radius, angle = np.log(radius[outside].to_numpy()[:5000]), angle[outside].to_numpy()[:5000]
    # The histogram's third harmonic measures its three peaks without any choice of bins.
    turned = np.exp(-1j * ARMS * angle)
    sharpness = {}
    for inverse in INVERSE_RATES:
        wave = np.exp(1j * ARMS * inverse * log_radius)
        sharpness[1 / inverse] = abs(np.mean(wave * turned))
        sharpness[-1 / inverse] = abs(np.mean(wave.conj() * turned))
    rate = max(sharpness, key=sharpness.__getitem__)
    # A handful of points line up by chance, by about this much.
    chance = 1 / np.sqrt(len(angle))
    return PolarSpiral(point, float(rate), float(max(sharpness[rate] - chance, 0)))


def boosting(rounds: int = 300, learning_rate: float = 0.05) -> Pipeline:
    """Returns the booster, after target encoding of any column with too many categories."""
    if tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9):  # As on Colab.
        shares = TargetEncoder(random_state=0)
    else:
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


def final_columns(train: pd.DataFrame, points: Sequence[Pair]) -> list[str]:
    """Returns all features but the raw coordinates, which the polar ones replace."""
    unused = {LABEL, *(column for point in points for column in point)}
    return [column for column in train if column not in unused]


def fit_and_predict(
    train: pd.DataFrame, test: pd.DataFrame, points: Sequence[Pair]
) -> pd.DataFrame:
    """Returns each label's probability, by mission key."""
    columns = final_columns(train, points)
    model = boosting().fit(train[columns], train[LABEL])
    return pd.DataFrame(model.predict_proba(test[columns]), test.index, model.classes_)


def rough_accuracy(train: pd.DataFrame, points: Sequence[Pair]) -> float:
    """Cross-validates a few rounds of boosting, which is enough to tell the model from chance."""
    folds = KFold(min(3, len(train)), shuffle=True, random_state=0)
    columns = final_columns(train, points)
    return cross_val_score(boosting(15, 0.3), train[columns], train[LABEL], cv=folds).mean()


def _with_many_categories(table: pd.DataFrame) -> list[str]:
    categorical = table.select_dtypes("category")
    return [name for name in categorical if len(table[name].cat.categories) > MAX_CATEGORIES]

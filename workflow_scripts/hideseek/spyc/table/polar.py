"""The editorial's features are polar coordinates, and a mission's place on the spiral."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hideseek.spyc.points import Point

log = logging.getLogger(__name__)

# The editorial reads these two off its plots. Only the rate comes from the data.
ARMS = 3
CENTRE_RADIUS = 1.8
# A spiral's arms pass a ray ARMS/rate times for each unit of ln r, so 1/rate is scanned evenly.
INVERSE_RATES = np.arange(1, 30, 0.01)
# Derived columns have a space in their names, which the user's folded ones never have.
PHASE, ARM, ALONG_ARM = "spiral phase", "spiral arm", "spiral position"


@dataclass(frozen=True)
class Spiral:
    point: Point
    rate: float
    sharpness: float  # From 0 for a flat histogram of phases to 1 for three spikes.


def find_spiral(train: pd.DataFrame, points: Sequence[Point]) -> Spiral | None:
    """Finds the point and rate with the sharpest histogram of phases. Labels play no part."""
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
    table: pd.DataFrame, points: Sequence[Point], spiral: Spiral | None
) -> pd.DataFrame:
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


def _polar(table: pd.DataFrame, point: Point) -> tuple[pd.Series, pd.Series]:
    x, y = (table[column] for column in point)
    return np.hypot(x, y), np.arctan2(y, x)


def _sharpest_spiral(train: pd.DataFrame, point: Point) -> Spiral | None:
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
    return Spiral(point, float(rate), float(max(sharpness[rate] - chance, 0)))

"""Rings and frames, and the centre that they share, are found without labels."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, xlogy

from hideseek.spyc.table.plane import Plane, likely_planes, square_radius

MIN_SURPRISE = 14  # Minus the logarithm of a p-value, with room for many pairs of columns.
MIN_INFORMATION = 0.02  # In nats a row. Large tables make any faint dependence surprising.


def ring_strength(xy: np.ndarray) -> float:
    """Measures what one coordinate's size tells of the other's, or 0 if they are correlated."""
    ranks = pd.DataFrame(xy).rank().to_numpy() / (len(xy) + 1) - 0.5
    if abs(np.corrcoef(ranks.T)[0, 1]) > 0.05 + 3 / np.sqrt(len(xy)):
        return 0.0
    bins = int(np.clip(np.sqrt(len(xy) / 15), 2, 8))
    counts, _ = np.histogramdd(np.abs(ranks), bins=bins, range=[(0, 0.5)] * 2)
    information = _entropy(counts.sum(axis=0)) + _entropy(counts.sum(axis=1)) - _entropy(counts)
    chance = chdtrc((bins - 1) ** 2, 2 * len(xy) * information)  # The chi-squared test's p-value.
    is_clear = chance < np.exp(-MIN_SURPRISE) and information > MIN_INFORMATION
    return information if is_clear else 0.0


def ring_plane(xy: np.ndarray) -> Plane:
    """Finds the plane in which a density that depends only on the radius is likeliest."""
    return max(likely_planes(xy), key=lambda plane: _radial_likelihood(xy, plane))


def _radial_likelihood(xy: np.ndarray, plane: Plane) -> float:
    places = plane.place(xy)
    likelihoods = []
    for areas in (np.pi * np.abs(places) ** 2, 4 * square_radius(places) ** 2):
        # Bands with equal numbers of points. The floor keeps a clipped edge from deciding alone.
        bands = np.diff(np.quantile(areas, np.linspace(0, 1, int(np.sqrt(len(xy))))))
        likelihoods.append(-np.log((bands + 0.05 * bands.mean()) / plane.stretch).mean())
    return max(likelihoods)


def _entropy(counts: np.ndarray) -> float:
    shares = counts / counts.sum()
    return float(-xlogy(shares, shares).sum())

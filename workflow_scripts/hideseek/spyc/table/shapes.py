"""Finds rings, frames and logarithmic spirals in a pair of columns, without labels.

`xy` is always an array of shape (rows, 2). On a spiral's arms, `frequency · ln r − arms · θ` is
constant modulo 2π, so a spiral is a peak in the Fourier power over frequency and arms.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import chdtrc, i0e, xlogy

ARM_COUNTS = np.arange(1, 13)
RADIUS_BINS = 256
MAX_FREQUENCY = 150  # Above it, a frame's straight edges look like arms.
MAX_RATE = 1.2  # Above it, any curved cloud looks like arms.
PADDING = 4  # Spaces the Fourier transform's frequencies more finely.
MIN_POWER = 26  # Noise gives 1 on average, and about 20 at its highest peak.
MIN_COHERENCE = 0.5  # Coherence is the length of the mean of exp(i · phase), from 0 to 1.
MIN_MARGIN = 0.25  # In coherence, over the spiral's mirror image and over unrelated columns.
MAX_P_VALUE = np.exp(-14)  # Of the test for rings. It is strict, since many pairs are tested.
MIN_INFORMATION = 0.02  # Nats per row. In a large table, any faint dependence is significant.


@dataclass(frozen=True)
class Plane:
    """The centre of a pair of columns, and the ratio of their scales."""

    centre_x: float
    centre_y: float
    stretch: float  # Turns units of y into units of x.

    def place(self, xy: np.ndarray) -> np.ndarray:
        """Returns the points as complex numbers around the centre."""
        return (xy[:, 0] - self.centre_x) + 1j * self.stretch * (xy[:, 1] - self.centre_y)


def _initial_planes(xy: np.ndarray) -> list[Plane]:
    """Returns initial planes. The mode suits a central blob, and the extremes an outer edge."""
    low, median, high = np.quantile(xy, [0.01, 0.5, 0.99], axis=0)
    spans = high - low
    stretch = float(spans[0] / spans[1])
    stretches = [1.0, stretch] if 0.5 < stretch < 2 else [stretch]
    centres = [median, (low + high) / 2, _mode(xy / spans) * spans]
    if (np.abs(median) < spans / 4).all():
        centres.insert(0, np.zeros(2))
    return [Plane(float(x), float(y), each) for x, y in centres for each in stretches]


def square_radius(places: np.ndarray) -> np.ndarray:
    return np.maximum(np.abs(places.real), np.abs(places.imag))


def _mode(xy: np.ndarray) -> np.ndarray:
    """Finds the mode by mean shift, down to the densest eighth of the points."""
    centre = np.median(xy, axis=0)
    for share in np.geomspace(0.8, 1 / 8, 10):
        distances = np.hypot(*(xy - centre).T)
        centre = xy[distances <= np.quantile(distances, share)].mean(axis=0)
    return centre


@dataclass(frozen=True)
class Spiral:
    """A logarithmic spiral. Points within `blob_radius` of its centre lie on no arm."""

    plane: Plane
    arms: int
    frequency: float
    phase: float = 0.0
    blob_radius: float = 0.0

    @property
    def rate(self) -> float:
        """Returns the growth of ln r per radian. Positive opens anticlockwise."""
        return self.arms / self.frequency

    def waves(self, xy: np.ndarray) -> np.ndarray:
        """Returns each point's phase in radians, which is a multiple of 2π on each arm."""
        places = self.plane.place(xy)
        return self.frequency * _log_radius(places) - self.arms * np.angle(places) - self.phase

    def outside_blob(self, xy: np.ndarray) -> np.ndarray:
        return np.abs(self.plane.place(xy)) >= self.blob_radius


class Peak(NamedTuple):
    power: float
    spiral: Spiral


def rough_power(xy: np.ndarray) -> float:
    """Returns the highest Fourier peak, without refining. It is fast enough for many pairs."""
    return max(_scan(xy, plane).power for plane in _initial_planes(xy))


def find_spiral(xy: np.ndarray) -> Spiral | None:
    """Scans a grid of planes for Fourier peaks, refines the best, and keeps a significant one."""
    xy = xy[np.sort(np.unique(xy, axis=0, return_index=True)[1])]  # Repeats inflate the power.
    initial = _strongest_first([_scan(xy, plane) for plane in _initial_planes(xy)])
    peaks = initial
    for reach in (0.25, 0.08):
        nearby = _planes_around(xy, peaks[0].spiral.plane, reach)
        peaks = _strongest_first([*peaks, *(_scan(xy, plane) for plane in nearby)])
    # Around a wrong centre, a spiral seems to have an arm more or less.
    by_arms: dict[int, Spiral] = {}
    for peak in peaks:
        by_arms.setdefault(peak.spiral.arms, peak.spiral)
    starts = [*list(by_arms.values())[:3], *(peak.spiral for peak in initial[:3])]
    spirals = [_refined(xy, start) for start in dict.fromkeys(starts)]
    return max(
        (spiral for spiral in spirals if _is_significant(xy, spiral)),
        key=lambda spiral: np.cos(spiral.waves(xy))[spiral.outside_blob(xy)].sum(),
        default=None,
    )


def _refined(xy: np.ndarray, spiral: Spiral) -> Spiral:
    for _ in range(3):
        on_arms = xy[spiral.outside_blob(xy)]
        spiral = _sharpened(on_arms, spiral)
        spiral = _with_blob(xy, spiral, min(abs(_mean_wave(on_arms, spiral)), 0.99))
    return spiral


def _is_significant(xy: np.ndarray, spiral: Spiral) -> bool:
    """Tests the coherence against the mirrored spiral and against shuffled columns."""
    on_arms = xy[spiral.outside_blob(xy)]
    coherence = abs(_mean_wave(on_arms, spiral))
    mirrored = abs(_mean_wave(on_arms, replace(spiral, frequency=-spiral.frequency)))
    # Two skewed columns look like one arm, but also do so when each is shuffled.
    mixed = np.random.default_rng(0).permuted(np.tile(xy, (3, 1)), axis=0)
    waves = np.exp(1j * spiral.waves(mixed[spiral.outside_blob(mixed)]))
    chance = max(mirrored, abs(waves.sum()) / max(len(waves), 1))
    # Any thin curve lies along one or two arms of some spiral, and leaves its others empty.
    arms = np.rint(spiral.waves(on_arms) / (2 * np.pi)).astype(int) % spiral.arms
    filled = np.bincount(arms, minlength=spiral.arms) > len(on_arms) / spiral.arms / 3
    return bool(
        spiral.arms < MAX_RATE * abs(spiral.frequency)
        and coherence > MIN_COHERENCE
        and coherence - chance > MIN_MARGIN
        and len(on_arms) * (coherence**2 - chance**2) > MIN_POWER
        and filled.mean() > 0.7
    )


def _scan(xy: np.ndarray, plane: Plane) -> Peak:
    """Tries all arm counts and frequencies on the outer 60% of the points, to avoid a blob."""
    places = plane.place(xy)
    log_radius = _log_radius(places)
    inner, outer = np.quantile(log_radius, [0.4, 0.995])
    kept = (log_radius >= inner) & (log_radius <= outer)
    step = max(outer - inner, 1e-6) / (RADIUS_BINS - 1)
    bins = np.rint((log_radius[kept] - inner) / step).astype(int)
    direction = np.exp(1j * np.angle(places[kept]))
    turned = np.cumprod(np.tile(direction, (len(ARM_COUNTS), 1)), axis=0)
    sums = [
        np.bincount(bins, row.real, RADIUS_BINS) + 1j * np.bincount(bins, row.imag, RADIUS_BINS)
        for row in turned
    ]
    power = np.abs(np.fft.fft(sums, PADDING * RADIUS_BINS)) ** 2 / kept.sum()
    frequencies = 2 * np.pi * np.fft.fftfreq(PADDING * RADIUS_BINS, step)
    # A frame or an ellipse has as much power one way round as the other.
    power -= power[:, -np.arange(len(frequencies))]
    power[:, (frequencies == 0) | (np.abs(frequencies) > MAX_FREQUENCY)] = -np.inf
    row, column = np.unravel_index(power.argmax(), power.shape)
    arms, frequency = int(ARM_COUNTS[row]), float(frequencies[column])
    spiral = Spiral(plane, arms, frequency, blob_radius=np.exp(inner))
    return Peak(float(power[row, column]), spiral)


def _planes_around(xy: np.ndarray, plane: Plane, reach: float) -> list[Plane]:
    """Returns a grid of nearby planes. With one or two arms, the median is not the centre."""
    shifts = np.median(np.abs(plane.place(xy))) * np.linspace(-reach, reach, 5)
    return [
        Plane(plane.centre_x + x, plane.centre_y + y / plane.stretch, plane.stretch * factor)
        for x, y, factor in product(shifts, shifts, np.exp([-reach / 2, 0, reach / 2]))
    ]


def _sharpened(on_arms: np.ndarray, spiral: Spiral) -> Spiral:
    """Maximises the likelihood over the centre, the stretch and the frequency."""
    plane = spiral.plane
    # Each parameter moves in units that shift the wave by about a radian.
    unit = 1 / np.hypot(spiral.frequency, spiral.arms)
    length = unit * np.median(np.abs(plane.place(on_arms)))

    def moved(by: np.ndarray) -> Spiral:
        x, y = plane.centre_x + by[0] * length, plane.centre_y + by[1] * length / plane.stretch
        new_plane = Plane(x, y, plane.stretch * np.exp(by[2] * unit))
        return replace(spiral, plane=new_plane, frequency=spiral.frequency + by[3])

    best = minimize(
        lambda by: -_likelihood(on_arms, moved(by)),
        np.zeros(4),
        method="L-BFGS-B",
        bounds=[(-3, 3)] * 4,
    )
    spiral = replace(moved(best.x), phase=0.0)
    return replace(spiral, phase=float(np.angle(_mean_wave(on_arms, spiral))))


def _likelihood(on_arms: np.ndarray, spiral: Spiral) -> float:
    """Returns the mean log likelihood of the points in their original units.

    Maximising the coherence instead would favour a degenerate stretch.
    """
    log_radius = _log_radius(spiral.plane.place(on_arms))
    across = -np.log(1e-3 - np.log(abs(_mean_wave(on_arms, spiral)))) / 2  # A wrapped normal.
    along = -np.log(log_radius.std() + 1e-9)
    return across + along + np.log(spiral.plane.stretch) - 2 * log_radius.mean()


def _with_blob(xy: np.ndarray, spiral: Spiral, coherence: float) -> Spiral:
    """Sets the blob's radius to the change point from concentrated to uniform phases."""
    concentration = coherence * (2 - coherence**2) / (1 - coherence**2)  # Von Mises.
    odds = np.exp(concentration * (np.cos(spiral.waves(xy)) - 1)) / i0e(concentration)
    radii = np.abs(spiral.plane.place(xy))
    inwards = np.argsort(-radii, kind="stable")
    # A few outliers between the arms must not end the spiral.
    last = np.log(0.98 * odds + 0.02)[inwards].cumsum().argmax()
    edge = radii[inwards[last : last + 2]].mean() if last < 0.98 * len(xy) else 0
    return replace(spiral, blob_radius=float(edge))


def _strongest_first(peaks: list[Peak]) -> list[Peak]:
    return sorted(peaks, key=lambda peak: -peak.power)


def _mean_wave(xy: np.ndarray, spiral: Spiral) -> complex:
    return np.exp(1j * spiral.waves(xy)).mean()


def _log_radius(places: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(np.abs(places), 1e-300))


def ring_strength(xy: np.ndarray) -> float:
    """Returns the mutual information of |x| and |y|; 0 if insignificant or x and y correlate."""
    ranks = pd.DataFrame(xy).rank().to_numpy() / (len(xy) + 1) - 0.5
    if abs(np.corrcoef(ranks.T)[0, 1]) > 0.05 + 3 / np.sqrt(len(xy)):
        return 0.0
    bins = int(np.clip(np.sqrt(len(xy) / 15), 2, 8))
    counts, _ = np.histogramdd(np.abs(ranks), bins=bins, range=[(0, 0.5)] * 2)
    information = _entropy(counts.sum(axis=0)) + _entropy(counts.sum(axis=1)) - _entropy(counts)
    p_value = chdtrc((bins - 1) ** 2, 2 * len(xy) * information)  # A G-test of independence.
    is_clear = p_value < MAX_P_VALUE and information > MIN_INFORMATION
    return information if is_clear else 0.0


def ring_plane(xy: np.ndarray) -> Plane:
    """Finds the plane in which a density that depends only on the radius is likeliest."""
    return max(_initial_planes(xy), key=lambda plane: _radial_likelihood(xy, plane))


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

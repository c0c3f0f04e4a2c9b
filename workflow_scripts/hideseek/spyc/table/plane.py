"""A plane says where a pair of columns has its centre, and how its axes compare."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Plane:
    centre_x: float
    centre_y: float
    stretch: float  # Turns units of y into units of x.

    def place(self, xy: np.ndarray) -> np.ndarray:
        """Gives the points as complex numbers around the centre."""
        return (xy[:, 0] - self.centre_x) + 1j * self.stretch * (xy[:, 1] - self.centre_y)


def likely_planes(xy: np.ndarray) -> list[Plane]:
    """Makes first guesses. The mode suits a central blob, and the extremes a sharp outer edge."""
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
    """Closes in on the densest eighth of the points."""
    centre = np.median(xy, axis=0)
    for share in np.geomspace(0.8, 1 / 8, 10):
        distances = np.hypot(*(xy - centre).T)
        centre = xy[distances <= np.quantile(distances, share)].mean(axis=0)
    return centre

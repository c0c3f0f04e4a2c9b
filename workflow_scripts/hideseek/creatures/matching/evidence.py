"""Turns an image into per-pixel log odds of shape against background. Occluded pixels get 0."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from hideseek.creatures.matching.palette import (
    MIN_NOISE,
    OUTLIER_DISTANCE,
    along_and_across,
    find_cover,
    find_palette,
    unclipped,
)

SIDE = 32  # Every image is matched at this size.
RIM = 0.85  # Beyond this share of the way from the centre to a side, most is background.
OUTLINE_ERROR = 0.3  # No prototype predicts a pixel's shade better than this.
MIN_ORIGINAL_SIDE = 20
CORNER_SHARE = 0.6
MAX_READINGS = 3
RIVAL_SHARE = 0.3


class Evidence(NamedTuple):
    """Two (SIDE, SIDE) maps for one reading of an image: one choice of the shape's colour."""

    shade: np.ndarray  # 0 for the ground's colour and 1 for the shape's, with the noise left in.
    weight: np.ndarray  # The shade's precision; 0 where the pixel is covered.

    @property
    def log_odds(self) -> np.ndarray:
        """Returns each pixel's log odds of shape against ground."""
        return self.weight * (self.shade - 0.5)

    @property
    def visible(self) -> np.ndarray:
        return self.weight / max(self.weight.max(), 1e-6)


Readings = Sequence[Evidence]  # One image's, the likeliest first.


def read_evidence(pixels: np.ndarray) -> list[Evidence]:
    """Returns readings, likeliest first. There are several only if rectangles look like shapes."""
    pixels = unenlarged(pixels)
    covered, noise = find_cover(pixels)
    colours = unclipped(pixels, noise) / max(noise, MIN_NOISE)
    palette, shares = find_palette(colours, ~covered, noisy=noise > MIN_NOISE)
    areas, on_rim, in_corners = (shares[:-1].reshape(len(palette), -1) @ _zones(*covered.shape)).T
    # Turning an image may have left its corners in a colour of their own.
    is_filling = in_corners > CORNER_SHARE * areas
    ground = int((on_rim - in_corners / 2).argmax())
    others = [colour for colour in range(len(palette)) if colour != ground]

    readings = []
    for shape in [colour for colour in others if not is_filling[colour]] or others:
        shade, distance = along_and_across(colours, palette[ground], palette[shape])
        # An outlier that is a blend of the two colours lies on a smooth edge.
        visible = shares[ground] + shares[shape] + shares[-1] * (distance < OUTLIER_DISTANCE)
        contrast = float(np.sum((palette[shape] - palette[ground]) ** 2))
        precision = contrast / (1 + contrast * OUTLINE_ERROR**2)
        readings.append(_standard(shade.clip(-0.5, 1.5), visible * precision))
    if len(readings) == 1:
        return readings

    unlike_a_box = np.array([_beyond_a_box(reading) for reading in readings])
    order = np.argsort(-unlike_a_box, kind="stable")[:MAX_READINGS]
    return [readings[i] for i in order if unlike_a_box[i] >= RIVAL_SHARE * unlike_a_box.max()]


def box_score(log_odds: np.ndarray) -> float:
    """Returns the largest sum of log odds over any axis-aligned rectangle."""
    sums = cv2.integral(log_odds, sdepth=cv2.CV_32F)
    tops, bottoms = _row_pairs(len(sums))
    strips = (sums[bottoms] - sums[tops]).T.copy()
    return float((strips - np.minimum.accumulate(strips)).max())


def unenlarged(pixels: np.ndarray) -> np.ndarray:
    """Undoes an enlargement by repeated pixels, after which noise would pass for rectangles."""
    for factor in range(min(pixels.shape[:2]) // MIN_ORIGINAL_SIDE, 1, -1):
        small = pixels[::factor, ::factor]
        if np.array_equal(small.repeat(factor, axis=0).repeat(factor, axis=1), pixels):
            return small.copy()
    return pixels


def _beyond_a_box(reading: Evidence) -> float:
    # At half the size, noise has less chance to pass for an outline.
    log_odds = cv2.resize(reading.log_odds, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return max(0.0, float(np.maximum(log_odds, 0).sum()) - box_score(log_odds))


def _standard(shade: np.ndarray, weight: np.ndarray) -> Evidence:
    if shade.shape == (SIDE, SIDE):
        return Evidence(shade, weight)
    side = max(shade.shape)
    padding = [((side - length) // 2, (side - length + 1) // 2) for length in shade.shape]
    method = cv2.INTER_AREA if side > SIDE else cv2.INTER_LINEAR
    weighted, weight = (
        cv2.resize(np.pad(values, padding), (SIDE, SIDE), interpolation=method)
        for values in (shade * weight, weight)
    )
    return Evidence(weighted / np.maximum(weight, 1e-6), weight)


@cache
def _zones(height: int, width: int) -> np.ndarray:
    """Returns, for each pixel: 1, whether it is on the rim, and whether it is in a corner."""
    radii = np.hypot(np.linspace(-1, 1, height)[:, None], np.linspace(-1, 1, width))
    return (radii.reshape(-1, 1) > [-1, RIM, 1]).astype(np.float32)


@cache
def _row_pairs(rows: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(rows, 1)

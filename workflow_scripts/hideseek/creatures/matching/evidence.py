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
    find_occluded,
    find_palette,
    unclipped,
)

SIDE = 32  # Every image is matched at this size.
RIM = 0.85  # Beyond this radius, in half sides, most pixels are background.
OUTLINE_ERROR = 0.3  # The least standard deviation of a pixel's shade around its prototype's.
MIN_ORIGINAL_SIDE = 20  # Of an image before it was enlarged.
CORNER_SHARE = 0.6  # A colour with more of its area in the corners is padding from a rotation.
MAX_READINGS = 3
MIN_RELATIVE_GAIN = 0.3  # Of a reading that is kept, compared with the best one.


class PixelEvidence(NamedTuple):
    """Two (SIDE, SIDE) maps for one reading of an image: one choice of the shape's colour."""

    shade: np.ndarray  # 0 for the background's colour and 1 for the shape's, plus noise.
    weight: np.ndarray  # The shade's precision; 0 where the pixel is occluded.

    @property
    def log_odds(self) -> np.ndarray:
        """Returns each pixel's log odds of shape against background."""
        return self.weight * (self.shade - 0.5)

    @property
    def visible(self) -> np.ndarray:
        """Returns the weight, scaled to run from 0 to 1."""
        return self.weight / max(self.weight.max(), 1e-6)


Readings = Sequence[PixelEvidence]  # One image's, the likeliest first.


def read_evidence(pixels: np.ndarray) -> list[PixelEvidence]:
    """Returns readings, likeliest first. There are several only if rectangles look like shapes."""
    pixels = unenlarged(pixels)
    occluded, noise = find_occluded(pixels)
    colours = unclipped(pixels, noise) / max(noise, MIN_NOISE)
    palette, shares = find_palette(colours, ~occluded, noisy=noise > MIN_NOISE)
    areas, on_rim, in_corners = (shares[:-1].reshape(len(palette), -1) @ _zones(*occluded.shape)).T
    is_padding = in_corners > CORNER_SHARE * areas
    background = int((on_rim - in_corners / 2).argmax())
    others = [colour for colour in range(len(palette)) if colour != background]

    readings = []
    for shape in [colour for colour in others if not is_padding[colour]] or others:
        shade, distance = along_and_across(colours, palette[background], palette[shape])
        # An outlier that is a blend of the two colours lies on a smooth edge.
        visible = shares[background] + shares[shape] + shares[-1] * (distance < OUTLIER_DISTANCE)
        contrast = float(np.sum((palette[shape] - palette[background]) ** 2))
        precision = contrast / (1 + contrast * OUTLINE_ERROR**2)
        readings.append(_resized(shade.clip(-0.5, 1.5), visible * precision))
    if len(readings) == 1:
        return readings

    gains = np.array([_gain_over_box(reading) for reading in readings])
    order = np.argsort(-gains, kind="stable")[:MAX_READINGS]
    return [readings[i] for i in order if gains[i] >= MIN_RELATIVE_GAIN * gains.max()]


def box_score(log_odds: np.ndarray) -> float:
    """Returns the largest sum of log odds over any axis-aligned rectangle."""
    sums = cv2.integral(log_odds, sdepth=cv2.CV_32F)
    tops, bottoms = _row_pairs(len(sums))
    strips = (sums[bottoms] - sums[tops]).T.copy()
    return float((strips - np.minimum.accumulate(strips)).max())


def unenlarged(pixels: np.ndarray) -> np.ndarray:
    """Undoes a nearest-neighbour enlargement, whose blocks would be taken for rectangles."""
    for factor in range(min(pixels.shape[:2]) // MIN_ORIGINAL_SIDE, 1, -1):
        small = pixels[::factor, ::factor]
        if np.array_equal(small.repeat(factor, axis=0).repeat(factor, axis=1), pixels):
            return small.copy()
    return pixels


def squared(values: np.ndarray, side: int = SIDE) -> np.ndarray:
    """Pads an image or map to a square with zeros, and resizes it to `side`."""
    longest = max(values.shape[:2])
    top, left = ((longest - length) // 2 for length in values.shape[:2])
    square = np.zeros((longest, longest, *values.shape[2:]), np.float32)
    square[top : top + values.shape[0], left : left + values.shape[1]] = values
    method = cv2.INTER_AREA if longest > side else cv2.INTER_LINEAR
    return cv2.resize(square, (side, side), interpolation=method)


def _gain_over_box(reading: PixelEvidence) -> float:
    """Returns how much better a free-form shape explains the reading than a rectangle does."""
    # Halving the size averages out noise, which would add to the gain.
    log_odds = cv2.resize(reading.log_odds, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return max(0.0, float(np.maximum(log_odds, 0).sum()) - box_score(log_odds))


def _resized(shade: np.ndarray, weight: np.ndarray) -> PixelEvidence:
    if shade.shape == (SIDE, SIDE):
        return PixelEvidence(shade, weight)
    weighted, weight = squared(shade * weight), squared(weight)
    return PixelEvidence(weighted / np.maximum(weight, 1e-6), weight)


@cache
def _zones(height: int, width: int) -> np.ndarray:
    """Returns (pixels, 3): 1, whether the pixel is on the rim, and whether it is in a corner."""
    radii = np.hypot(np.linspace(-1, 1, height)[:, None], np.linspace(-1, 1, width))
    return (radii.reshape(-1, 1) > [-1, RIM, 1]).astype(np.float32)


@cache
def _row_pairs(rows: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(rows, 1)

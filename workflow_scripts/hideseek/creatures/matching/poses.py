"""Affine poses of a prototype in an image: their refinement, and a prior on them.

A prototype is a square map of coverage, centred on its shape and scaled to a standard spread.
A pose is a 2×3 matrix that takes an image's (x, y, 1) to the prototype's (x, y).
A place is a shape's x, y and log spread in the image.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from hideseek.creatures.matching.evidence import SIDE, PixelEvidence

CANVAS = 48
MIDDLE = (CANVAS - 1) / 2
SPREAD = 9.0  # The root mean square distance of a prototype's shape from its centre.
STIFFNESS = 1200.0  # The cost of stretching or shearing a prototype.
MIN_DEVIATION = np.array([1.0, 1.0, 0.07])  # Of the prior on places.
DEGREES_OF_FREEDOM = 6.0  # The prior is a Student's t, so an unusual place is never ruled out.
MIN_PLACES = 20  # To fit the prior.

_ROWS, _COLUMNS = np.indices((SIDE, SIDE), np.float32).reshape(2, -1)
_POINTS = np.stack([_COLUMNS, _ROWS, np.ones_like(_ROWS)])
# Applied to a flat pose, these give zero unless it stretches or shears.
_STRAINS = np.array([[1, 0, 0, 0, -1, 0], [0, 1, 0, 1, 0, 0]], float)
_STRAIN_FORM = _STRAINS.T @ _STRAINS


def pose_at(place: Sequence[float] | np.ndarray, angle: float = 0.0) -> np.ndarray:
    """Returns the pose (2, 3) of a shape at `place`, rotated by `angle` radians."""
    x, y, log_spread = place
    zoom = SPREAD / math.exp(log_spread)
    cos, sin = zoom * math.cos(angle), zoom * math.sin(angle)
    return np.array(
        [[cos, -sin, MIDDLE - cos * x + sin * y], [sin, cos, MIDDLE - sin * x - cos * y]]
    )


def places_of(poses: np.ndarray) -> np.ndarray:
    """Returns the places (n, 3) of poses (n, 2, 3)."""
    (a, b, x), (c, d, y) = poses.transpose(1, 2, 0)
    determinant = np.maximum(a * d - b * c, 1e-6)
    x, y = (MIDDLE - x) / determinant, (MIDDLE - y) / determinant
    return np.array([d * x - b * y, a * y - c * x, np.log(SPREAD / np.sqrt(determinant))]).T


def to_image(prototype: np.ndarray, pose: np.ndarray, side: int = SIDE) -> np.ndarray:
    """Warps a prototype into the image's frame."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(prototype, pose, (side, side), flags=flags)


def to_canvas(values: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """Warps an image's map into the prototype's frame."""
    return cv2.warpAffine(values, pose, (CANVAS, CANVAS))


def with_slopes(prototype: np.ndarray) -> np.ndarray:
    """Returns (CANVAS, CANVAS, 3): the prototype and its x and y gradients, to warp together."""
    down, across = np.gradient(prototype)
    return np.dstack([prototype, across, down])


def refine(
    evidence: PixelEvidence, sloped: Sequence[np.ndarray], poses: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the poses (n, 2, 3) after Gauss-Newton steps, and their log likelihood ratios (n,).

    `sloped` has each pose's prototype, from `with_slopes`. The ratio is against an empty image.
    """
    shade, weight = evidence.shade.ravel(), evidence.weight.ravel()
    count = len(poses)
    # Strain is relative to the pose's scale.
    scales = np.maximum((poses[:, :, :2] ** 2).sum(axis=(1, 2)) / 2, 1e-3)
    forms = STIFFNESS / scales[:, None, None] * _STRAIN_FORM
    flat = poses.reshape(count, 6, 1)
    for step in range(steps + 1):
        warped = [to_image(*pair) for pair in zip(sloped, flat.reshape(-1, 2, 3), strict=True)]
        planes = np.array(warped).reshape(count, -1, 3).transpose(0, 2, 1).copy()
        errors = shade - planes[:, 0]
        if step == steps:
            break
        slopes = (planes[:, 1:, None] * _POINTS).reshape(count, 6, -1)
        weighted = slopes * weight
        curvature = weighted @ slopes.transpose(0, 2, 1) + forms + np.eye(6)
        pull = weighted @ errors[..., None] - forms @ flat
        flat = flat + np.linalg.solve(curvature, pull)
    strain = (flat * (forms @ flat)).sum(axis=(1, 2))
    return flat.reshape(-1, 2, 3), ((shade**2 - errors**2) @ weight - strain) / 2


class Placement(NamedTuple):
    """A distribution of places, which guides the search in occluded images."""

    usual: np.ndarray  # (3,)
    deviation: np.ndarray  # (3,)

    @classmethod
    def learn(cls, places: np.ndarray) -> Self:
        if len(places) < MIN_PLACES:
            return cls(*ANYWHERE)
        low, usual, high = np.percentile(places, [5, 50, 95], axis=0)
        return cls(usual, np.maximum((high - low) / 3.3, MIN_DEVIATION))

    def cost(self, places: np.ndarray) -> np.ndarray:
        """Returns the negative log density of each of `places` (n, 3), up to a constant."""
        squares = ((places - self.usual) / self.deviation) ** 2
        return (DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(squares / DEGREES_OF_FREEDOM).sum(axis=1)

    def given(self, evidence: PixelEvidence) -> "Placement":
        """Returns the posterior, from this prior and the estimate from the image's moments."""
        seen = locate(evidence)
        gain = self.deviation**2 / (self.deviation**2 + seen.deviation**2)
        return Placement(self.usual + gain * (seen.usual - self.usual), seen.deviation * gain**0.5)


ANYWHERE = Placement(np.array([SIDE / 2, SIDE / 2, np.log(SIDE / 5)]), np.array([8, 8, 0.7]))


def locate(evidence: PixelEvidence) -> Placement:
    """Estimates the shape's place from its moments. Occluded pixels are interpolated."""
    log_odds = evidence.log_odds
    near, far = cv2.GaussianBlur(log_odds, (5, 5), 0.8), cv2.blur(log_odds, (7, 7))
    shape = (near + 0.15 * far > 0).astype(np.uint8)
    moments = cv2.moments(shape)
    area = moments["m00"]
    if area < 4:
        return ANYWHERE
    spread = max(2.0, np.sqrt((moments["mu20"] + moments["mu02"]) / area))
    around = cv2.dilate(shape, np.ones((5, 5), np.uint8))
    hidden = 1 - cv2.mean(evidence.visible, around)[0]
    return Placement(
        np.array([moments["m10"] / area, moments["m01"] / area, np.log(spread)]),
        np.array([SIDE / 5, SIDE / 5, 0.6]) * (0.08 + 0.8 * hidden**1.5),
    )

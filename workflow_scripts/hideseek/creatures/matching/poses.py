"""Aligns a prototype with an image by an affine pose.

A prototype is a square map of coverage, centred on its shape and scaled to a standard spread.
A pose is a 2×3 matrix that takes an image's (x, y, 1) to the prototype's (x, y).
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from hideseek.creatures.matching.evidence import SIDE, Evidence

CANVAS = 48
MIDDLE = (CANVAS - 1) / 2
SPREAD = 9.0  # The root mean square distance of a prototype's shape from its centre.
STIFFNESS = 1200.0  # The cost of stretching or shearing a prototype.

_ROWS, _COLUMNS = np.indices((SIDE, SIDE), np.float32).reshape(2, -1)
_POINTS = np.stack([_COLUMNS, _ROWS, np.ones_like(_ROWS)])
# Applied to a flat pose, these give zero unless it stretches or shears.
_STRAINS = np.array([[1, 0, 0, 0, -1, 0], [0, 1, 0, 1, 0, 0]], float)
_STRAIN_FORM = _STRAINS.T @ _STRAINS


def pose_at(place: Sequence[float] | np.ndarray, angle: float = 0.0) -> np.ndarray:
    x, y, log_spread = place
    zoom = SPREAD / math.exp(log_spread)
    cos, sin = zoom * math.cos(angle), zoom * math.sin(angle)
    return np.array(
        [[cos, -sin, MIDDLE - cos * x + sin * y], [sin, cos, MIDDLE - sin * x - cos * y]]
    )


def places_of(poses: np.ndarray) -> np.ndarray:
    (a, b, x), (c, d, y) = poses.transpose(1, 2, 0)
    determinant = np.maximum(a * d - b * c, 1e-6)
    x, y = (MIDDLE - x) / determinant, (MIDDLE - y) / determinant
    return np.array([d * x - b * y, a * y - c * x, np.log(SPREAD / np.sqrt(determinant))]).T


def to_image(prototype: np.ndarray, pose: np.ndarray, side: int = SIDE) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(prototype, pose, (side, side), flags=flags)


def to_canvas(values: np.ndarray, pose: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(values, pose, (CANVAS, CANVAS))


def with_slopes(prototype: np.ndarray) -> np.ndarray:
    """Returns coverage and its slopes along x and y, as channels that are warped together."""
    down, across = np.gradient(prototype)
    return np.dstack([prototype, across, down])


def refine(
    evidence: Evidence, sloped: Sequence[np.ndarray], poses: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns each pose after Gauss-Newton steps, and its log likelihood against no shape."""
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

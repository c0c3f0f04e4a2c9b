"""How alike two clean shapes are, once either may bend. Too slow for every image."""

import cv2
import numpy as np

from hideseek.creatures.evidence import OUTLINE_ERROR, SIDE, Evidence
from hideseek.creatures.matching import QUICK, Matcher
from hideseek.creatures.poses import pose_at, to_image

STEPS = 10
SMOOTHNESS = 3.5  # The width, in pixels, of the parts that move together.
BENDING_COST = 0.03
COMPARED = 16

_PLACE = ((SIDE - 1) / 2, (SIDE - 1) / 2, np.log(SIDE / 4.8))
_GRID = np.dstack(np.indices((SIDE, SIDE), np.float32)[::-1])


def distances_to(matcher: Matcher, prototype: np.ndarray) -> np.ndarray:
    """To each of the matcher's prototypes; infinite for those that are not among the nearest."""
    shape = to_image(prototype, pose_at(_PLACE))
    clean = Evidence(shape, np.full_like(shape, OUTLINE_ERROR**-2))
    match = matcher.search(clean, QUICK._replace(candidates=COMPARED, steps=4))
    distances = np.full(len(matcher.prototypes), np.inf)
    for index, pose in zip(match.prototypes, match.poses, strict=True):
        other = to_image(matcher.prototypes[index], pose)
        distance = (_bent_error(shape, other) + _bent_error(other, shape)) / (shape.sum() + 1)
        distances[index] = min(distances[index], distance)
    return distances


def _bent_error(moving: np.ndarray, fixed: np.ndarray) -> float:
    """Thirion's demons: push pixels along the slope, and keep the displacement smooth."""
    flow = np.zeros_like(_GRID)
    bent = moving
    for _ in range(STEPS):
        errors = fixed - bent
        both = bent + fixed
        slopes = cv2.merge([cv2.Sobel(both, -1, 1, 0), cv2.Sobel(both, -1, 0, 1)]) / 16
        push = errors / (slopes[..., 0] ** 2 + slopes[..., 1] ** 2 + errors**2 / 4 + 0.01)
        flow += 2 * cv2.GaussianBlur(slopes * push[..., None], (0, 0), SMOOTHNESS)
        bent = cv2.remap(moving, _GRID + flow, None, cv2.INTER_LINEAR)
    return float(np.sum((fixed - bent) ** 2) + BENDING_COST * np.sum(flow**2 * fixed[..., None]))

"""Measures how alike clean shapes are, however they are turned, mirrored or bent.

Overlap misjudges a drawing whose limbs have moved. The run of bumps and hollows along its outline
stays much the same.
"""

import cv2
import numpy as np

from hideseek.creatures.matching.poses import SPREAD

POINTS = 64
REACHES = (2, 4, 8, 14)  # Chords join the points this far before and after each point.
ZOOM = 3
SLIP_COST = 0.2  # Of moving one point further along one outline than along the other.
NEIGHBOURS = 7


def outline_distances(prototypes: np.ndarray) -> np.ndarray:
    """Returns the distances of all pairs. 1 is as far as a shape's nearer neighbours are."""
    outlines = np.array([_describe(prototype) for prototype in prototypes])
    both_ways = np.concatenate([outlines, outlines[:, ::-1]])
    rows = [_alignment_costs(outline, both_ways).reshape(2, -1).min(axis=0) for outline in outlines]
    distances = np.array(rows) + np.array(rows).T
    # Plain shapes are fairly near to everything, and would otherwise attract all the odd ones.
    usual = np.sort(distances, axis=1)[:, 1 : NEIGHBOURS + 1].mean(axis=1) + 1e-6
    return distances / np.sqrt(np.outer(usual, usual))


def _describe(prototype: np.ndarray) -> np.ndarray:
    large = cv2.resize(prototype, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC)
    shape = (large >= large.max() / 2).astype(np.uint8)
    contours, _ = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=len)
    path = np.vstack([contour[:, 0], contour[0]]) @ np.array([1, 1j])
    travelled = np.append(0, np.cumsum(np.abs(np.diff(path))))
    step = max(travelled[-1], 1) / POINTS
    points = np.interp(np.arange(POINTS) * step, travelled, path)

    filled = shape.sum() / (cv2.contourArea(contour) + len(contour))  # Tells of holes.
    traits = [np.abs(points - points.mean()) / (SPREAD * ZOOM), np.full(POINTS, filled)]
    for reach in REACHES:
        back, ahead = np.roll(points, reach) - points, np.roll(points, -reach) - points
        chord = np.abs(ahead - back)
        height = (back * ahead.conj()).imag / (chord + 1e-6)
        traits += [height / (reach * step), chord / (2 * reach * step)]
    return np.array(traits, np.float32).T


def _alignment_costs(outline: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Aligns outlines by dynamic time warping, from every starting point at once."""
    points = others.transpose(1, 0, 2)
    lengths = (points**2).sum(axis=2)
    costs = np.zeros_like(lengths)
    for index, point in enumerate(outline):
        gaps = np.sqrt(np.maximum(lengths - 2 * points @ point + point @ point, 0))
        slipped = np.minimum(np.roll(costs, 1, axis=0), np.roll(costs, -1, axis=0)) + SLIP_COST
        costs = np.minimum(costs, slipped) + np.roll(gaps, -index, axis=0)
    return costs.min(axis=0)

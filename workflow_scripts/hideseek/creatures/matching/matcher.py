"""Template matching: finds the prototypes and poses that fit an image best.

One matrix product scores all prototypes at all angles on thumbnails. The best few are refined.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from hideseek.creatures.matching.evidence import PixelEvidence, box_score
from hideseek.creatures.matching.poses import (
    ANYWHERE,
    SPREAD,
    Placement,
    places_of,
    pose_at,
    refine,
    to_image,
    with_slopes,
)

THUMB = 16  # All poses are first tried on thumbnails of this side,
THUMB_SPREAD = 3.7  # in which a shape has this spread.
THUMB_MIDDLE = (THUMB - 1) / 2
THUMB_ROWS, THUMB_COLUMNS = np.indices((THUMB, THUMB), np.float32).reshape(2, -1) - THUMB_MIDDLE
ANGLES = np.linspace(0, 2 * np.pi, 30, endpoint=False)
MAX_LEAN = np.radians(50)  # Of an upright shape.
MIN_STEP = np.array([0.9, 0.9, 0.08])  # Between the places tried.
PLACEMENT_WEIGHT = 2.0
MIN_MARGIN = 25.0  # The lead, in log likelihood, from which a match needs no wider search.
MAX_MISFIT = 0.025  # An image with a larger `Matcher.misfit` shows another drawing.
BLUR = 1.0


class SearchGrid(NamedTuple):
    offsets: np.ndarray  # (places, 3), in standard deviations from the likeliest place.
    candidates: int  # The poses that are refined.
    steps: int  # Of Gauss-Newton.


def _grid(shifts: Sequence[float], zooms: Sequence[float], radius: float) -> np.ndarray:
    offsets = np.array(list(product(shifts, shifts, zooms)))
    return offsets[np.linalg.norm(offsets, axis=1) <= radius]


QUICK = SearchGrid(_grid([-1, 0, 1], [-1, 0, 1], radius=1.5), candidates=4, steps=2)
WIDE = SearchGrid(_grid([-2, -1, 0, 1, 2], [-1.5, 0, 1.5], radius=2.9), candidates=12, steps=4)


class Match(NamedTuple):
    """Holds the refined candidates, best first."""

    evidence: PixelEvidence
    prototypes: np.ndarray  # (candidates,) indices
    poses: np.ndarray  # (candidates, 2, 3)
    scores: np.ndarray  # (candidates,) log likelihood ratios


class Matcher:
    def __init__(
        self,
        prototypes: np.ndarray,
        groups: np.ndarray,
        placement: Placement = ANYWHERE,
        upright: bool = False,
    ) -> None:
        """Takes prototypes (n, CANVAS, CANVAS), and their `groups` (n,), usually their classes."""
        self.prototypes = prototypes
        self._groups = groups
        self._placement = placement
        # Among upright images, one class may be another upside down.
        self._ruled_out = upright & (np.cos(ANGLES) < np.cos(MAX_LEAN))
        self._sloped = [with_slopes(prototype) for prototype in prototypes]
        thumbs = np.concatenate([_turned_thumbs(prototype) for prototype in prototypes])
        # Blurring lowers thin shapes' scores more than round ones'. This column corrects that.
        self._thumbs = np.column_stack([thumbs, (thumbs * (1 - thumbs)).sum(axis=1) / 2])

    def match(self, readings: Sequence[PixelEvidence]) -> Match:
        """Searches the QUICK grid, and the WIDE one if that is unclear or readings are several."""
        matches = [self.search(reading, QUICK) for reading in readings]
        if len(matches) == 1 and self._is_clear(matches[0]):
            return matches[0]
        matches = [self.search(reading, WIDE) for reading in readings]
        if len(matches) == 1:
            return matches[0]
        # The reading in which a prototype most outscores a rectangle is the shape.
        return max(matches, key=lambda match: match.scores[0] - box_score(match.evidence.log_odds))

    def search(self, evidence: PixelEvidence, grid: SearchGrid) -> Match:
        """Scores all prototypes at the grid's places and every angle, and refines the best."""
        likeliest, deviation = self._placement.given(evidence)
        places = likeliest + grid.offsets * np.maximum(deviation, MIN_STEP)
        coarse = _thumbs_at(evidence, places) @ self._thumbs.T
        by_angle = coarse.max(axis=0).reshape(-1, len(ANGLES))
        by_angle[:, self._ruled_out] = -np.inf
        chosen = self._candidates(by_angle, grid.candidates)
        prototypes, angles = np.divmod(chosen, len(ANGLES))
        starts = zip(places[coarse[:, chosen].argmax(axis=0)], ANGLES[angles], strict=True)
        poses = np.array([pose_at(place, angle) for place, angle in starts])
        poses, scores = refine(evidence, [self._sloped[i] for i in prototypes], poses, grid.steps)
        scores -= PLACEMENT_WEIGHT * self._placement.cost(places_of(poses))
        order = np.argsort(-scores, kind="stable")
        return Match(evidence, prototypes[order], poses[order], scores[order])

    def overlay(self, match: Match) -> np.ndarray:
        """Returns the best prototype in its pose, as (SIDE, SIDE)."""
        return to_image(self.prototypes[match.prototypes[0]], match.poses[0])

    def misfit(self, match: Match) -> float:
        """Returns the best prototype's error beyond noise, as a share of its visible area."""
        overlay, visible = self.overlay(match), match.evidence.visible
        errors = (match.evidence.shade - overlay) * visible
        # Blurring keeps a known share of the noise, and most of a wrong outline.
        blurred = cv2.GaussianBlur(errors, (5, 5), BLUR)
        excess = np.vdot(blurred, blurred) - np.vdot(errors, errors) / (4 * np.pi * BLUR**2)
        return float(excess / (np.vdot(overlay, visible) + 1))

    def _is_clear(self, match: Match) -> bool:
        groups = self._groups[match.prototypes]
        lead = match.scores[0] - match.scores[groups != groups[0]].max(initial=0)
        return lead > MIN_MARGIN and self.misfit(match) < MAX_MISFIT

    def _candidates(self, by_angle: np.ndarray, count: int) -> list[int]:
        """Returns the best peaks over the angle, with at most half of them from one group."""
        around = np.concatenate([by_angle[:, -1:], by_angle, by_angle[:, :1]], axis=1)
        highest = (by_angle >= around[:, :-2]) & (by_angle >= around[:, 2:])
        peaks = np.flatnonzero(highest & ~self._ruled_out)
        chosen: list[int] = []
        taken: Counter[int] = Counter()
        for peak in peaks[np.argsort(-by_angle.ravel()[peaks], kind="stable")]:
            group = self._groups[peak // len(ANGLES)]
            if taken[group] < count // 2:
                taken[group] += 1
                chosen.append(peak)
            if len(chosen) == count:
                break
        return chosen


def _turned_thumbs(prototype: np.ndarray) -> np.ndarray:
    """Returns the prototype at every angle, as (angles, THUMB²)."""
    soft = cv2.GaussianBlur(prototype, (0, 0), 0.3 * SPREAD / THUMB_SPREAD)
    place = (THUMB_MIDDLE, THUMB_MIDDLE, np.log(THUMB_SPREAD))
    return np.array([to_image(soft, pose_at(place, angle), THUMB).ravel() for angle in ANGLES])


def _thumbs_at(evidence: PixelEvidence, places: np.ndarray) -> np.ndarray:
    """Returns (places, THUMB² + 1): the log odds and the mean weight, scaled by the area."""
    x, y, log_spread = places.astype(np.float32).T[..., None]
    zoom = np.exp(log_spread) / THUMB_SPREAD
    soft = cv2.GaussianBlur(evidence.log_odds, (3, 3), 0.6)
    thumbs = cv2.remap(soft, x + zoom * THUMB_COLUMNS, y + zoom * THUMB_ROWS, cv2.INTER_LINEAR)
    return np.column_stack([thumbs, np.full_like(x, evidence.weight.mean())]) * zoom**2

"""Prototypes: one for each distinct drawing, averaged over the images that show it."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from hideseek.creatures.matching.evidence import OUTLINE_ERROR, Evidence
from hideseek.creatures.matching.matcher import QUICK, Match, Matcher
from hideseek.creatures.matching.placement import locate
from hideseek.creatures.matching.poses import pose_at, to_canvas

MAX_DUPLICATE_MISFIT = 0.012  # The most misfit between two clean images of one drawing.


def first_prototype(evidence: Evidence) -> np.ndarray:
    """Makes a prototype from one image, whose covered pixels take their neighbours' shade."""
    shade, visible = evidence.shade.clip(0, 1), evidence.visible
    sums, counts = (cv2.GaussianBlur(values, (0, 0), 1) for values in (shade * visible, visible))
    filled = visible * shade + (1 - visible) * sums / (counts + 1e-3)
    return to_canvas(filled, pose_at(locate(evidence).usual))


def averaged(prototype: np.ndarray, matches: Sequence[Match], own_weight: float) -> np.ndarray:
    """Averages the prototype, counted as `own_weight` clean images, with those that it matched."""
    total = np.full_like(prototype, own_weight / OUTLINE_ERROR**2)
    weighted = prototype * total
    for match in matches:
        shade, weight = match.evidence
        weighted += to_canvas(shade * weight, match.poses[0])
        total += to_canvas(weight, match.poses[0])
    return (weighted / total).clip(0, 1)


def distinct_drawings(examples: Mapping[int, Evidence]) -> list[tuple[np.ndarray, list[int]]]:
    """Groups duplicates, and returns each group's prototype with the keys of its examples."""
    groups: list[tuple[Matcher, int, dict[int, Match]]] = []
    for key, example in examples.items():
        for matcher, _, matches in groups:
            match = matcher.search(example, QUICK)
            if matcher.misfit(match) < MAX_DUPLICATE_MISFIT:
                matches[key] = match
                break
        else:
            groups.append((Matcher(first_prototype(example)[None], np.zeros(1, int)), key, {}))
    return [
        (averaged(matcher.prototypes[0], list(matches.values()), own_weight=1), [first, *matches])
        for matcher, first, matches in groups
    ]

"""Builds prototypes: one for each distinct drawing, averaged over the images that show it.

Drawings that only test images show are discovered by clustering, and labelled by their outlines.
Those are compared by dynamic time warping, which tolerates rotation, mirroring and moved limbs.
"""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from hideseek.creatures.matching.evidence import OUTLINE_ERROR, PixelEvidence, box_score
from hideseek.creatures.matching.matcher import MAX_MISFIT, MIN_MARGIN, QUICK, Match, Matcher
from hideseek.creatures.matching.poses import SPREAD, Placement, locate, pose_at, to_canvas

MAX_DUPLICATE_MISFIT = 0.012  # The most misfit between two clean images of one drawing.

# Discovery
MIN_UNMATCHED_SHARE = 0.05  # Damage alone leaves fewer images without a good fit.
MAX_DISCOVERIES = 120
MIN_VISIBLE_SHARE = 0.75  # Of a shape that starts a new prototype.
MIN_IMAGES = 3  # Of a new prototype.

# Outlines
DISTANCE_SCALE = 0.08  # A label's weight is exp(-distance / DISTANCE_SCALE).
POINTS = 64
REACHES = (2, 4, 8, 14)  # Chords join the points this far before and after each point.
ZOOM = 3
SLIP_COST = 0.2  # Of moving one point further along one outline than along the other.
NEIGHBOURS = 7


def distinct_drawings(examples: Mapping[int, PixelEvidence]) -> list[tuple[np.ndarray, list[int]]]:
    """Groups duplicates, and returns each group's prototype with the keys of its examples."""
    groups: list[tuple[Matcher, int, dict[int, Match]]] = []
    for key, example in examples.items():
        for matcher, _, matches in groups:
            match = matcher.search(example, QUICK)
            if matcher.misfit(match) < MAX_DUPLICATE_MISFIT:
                matches[key] = match
                break
        else:
            groups.append((Matcher(_from_one_image(example)[None], np.zeros(1, int)), key, {}))
    return [
        (_averaged(matcher.prototypes[0], list(matches.values()), own_weight=1), [first, *matches])
        for matcher, first, matches in groups
    ]


def discover(known: Matcher, matches: Sequence[Match], placement: Placement) -> list[np.ndarray]:
    """Returns new prototypes, given test images' matches with the known ones."""
    unmatched = [match for match in matches if known.misfit(match) > MAX_MISFIT]
    if len(unmatched) < MIN_UNMATCHED_SHARE * len(matches):
        return []
    seeds = _seeds(known, unmatched, placement)
    for _ in range(2):
        if seeds:
            seeds = _refined(seeds, unmatched, placement)
    return seeds


def label_discoveries(prototypes: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Returns (prototypes, classes) probabilities, given `classes` for the first prototypes.

    The nearest unlabelled prototype is labelled first, so labels spread along similar drawings.
    """
    known = len(classes)
    # In 32 bits, a prototype that is far from all the labelled ones would have no support at all.
    distances = _outline_distances(prototypes)[known:].astype(np.float64)
    closeness = np.exp(-np.minimum(distances / DISTANCE_SCALE, 500))
    labelled = np.vstack([classes, np.zeros((len(closeness), classes.shape[1]))])
    for _ in closeness:
        support = closeness @ labelled
        support[labelled[known:].any(axis=1)] = 0
        nearest = support.max(axis=1).argmax()
        labelled[known + nearest] = support[nearest] / support[nearest].sum()
    return labelled


def _from_one_image(evidence: PixelEvidence) -> np.ndarray:
    """Makes a prototype from one image, whose occluded pixels take their neighbours' shade."""
    shade, visible = evidence.shade.clip(0, 1), evidence.visible
    sums, counts = (cv2.GaussianBlur(values, (0, 0), 1) for values in (shade * visible, visible))
    filled = visible * shade + (1 - visible) * sums / (counts + 1e-3)
    return to_canvas(filled, pose_at(locate(evidence).usual))


def _averaged(prototype: np.ndarray, matches: Sequence[Match], own_weight: float) -> np.ndarray:
    """Averages the prototype, counted as `own_weight` clean images, with those that it matched."""
    total = np.full_like(prototype, own_weight / OUTLINE_ERROR**2)
    weighted = prototype * total
    for match in matches:
        shade, weight = match.evidence
        weighted += to_canvas(shade * weight, match.poses[0])
        total += to_canvas(weight, match.poses[0])
    return (weighted / total).clip(0, 1)


def _seeds(known: Matcher, unmatched: Sequence[Match], placement: Placement) -> list[np.ndarray]:
    """Returns a prototype of each new drawing, from its least occluded image."""
    visibility = [
        np.vdot(overlay := known.overlay(match), match.evidence.visible) / (overlay.sum() + 1)
        for match in unmatched
    ]
    seeds: list[np.ndarray] = []
    matcher = None
    for index in np.argsort(visibility, kind="stable")[::-1]:
        if visibility[index] < MIN_VISIBLE_SHARE or len(seeds) == MAX_DISCOVERIES:
            break
        evidence = unmatched[index].evidence
        if matcher is None or matcher.misfit(matcher.search(evidence, QUICK)) > MAX_MISFIT:
            seeds.append(_from_one_image(evidence))
            matcher = Matcher(np.array(seeds), np.arange(len(seeds)), placement)
    return seeds


def _refined(
    seeds: Sequence[np.ndarray], unmatched: Sequence[Match], placement: Placement
) -> list[np.ndarray]:
    """Averages each seed with the images that it matches best, and drops seeds with too few."""
    matcher = Matcher(np.array(seeds), np.arange(len(seeds)), placement)
    members: list[list[Match]] = [[] for _ in seeds]
    for previous in unmatched:
        match = matcher.search(previous.evidence, QUICK)
        # Rectangles that were taken for shapes look alike too, and must not become a prototype.
        to_beat = max(previous.scores[0], box_score(previous.evidence.log_odds))
        if match.scores[0] > to_beat + MIN_MARGIN and matcher.misfit(match) < MAX_MISFIT:
            members[match.prototypes[0]].append(match)
    return [
        _averaged(seed, matches, own_weight=0.2)
        for seed, matches in zip(seeds, members, strict=True)
        if len(matches) >= MIN_IMAGES
    ]


def _outline_distances(prototypes: np.ndarray) -> np.ndarray:
    """Returns pairwise distances, in units of the mean distance to the nearest neighbours."""
    outlines = np.array([_outline_features(prototype) for prototype in prototypes])
    both_ways = np.concatenate([outlines, outlines[:, ::-1]])
    rows = [_alignment_costs(outline, both_ways).reshape(2, -1).min(axis=0) for outline in outlines]
    distances = np.array(rows) + np.array(rows).T
    # Local scaling: simple shapes are near to everything, and would otherwise be hubs.
    usual = np.sort(distances, axis=1)[:, 1 : NEIGHBOURS + 1].mean(axis=1) + 1e-6
    return distances / np.sqrt(np.outer(usual, usual))


def _outline_features(prototype: np.ndarray) -> np.ndarray:
    """Returns (POINTS, features): the radius, fill and local curvature along the outline."""
    large = cv2.resize(prototype, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC)
    shape = (large >= large.max() / 2).astype(np.uint8)
    contours, _ = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=len)
    path = np.vstack([contour[:, 0], contour[0]]) @ np.array([1, 1j])
    travelled = np.append(0, np.cumsum(np.abs(np.diff(path))))
    step = max(travelled[-1], 1) / POINTS
    points = np.interp(np.arange(POINTS) * step, travelled, path)

    filled = shape.sum() / (cv2.contourArea(contour) + len(contour))  # Below 1 with holes.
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

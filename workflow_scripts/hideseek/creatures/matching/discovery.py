"""Drawings that the test images show and the training images do not.

Several damaged images of one drawing average to a clean prototype. That is far easier to name
than any one of them, and it can then help to name the next.
"""

from collections.abc import Sequence

import numpy as np

from hideseek.creatures.matching.evidence import box_score
from hideseek.creatures.matching.matcher import CLEAR_LEAD, GOOD_FIT, QUICK, Match, Matcher
from hideseek.creatures.matching.outlines import outline_distances
from hideseek.creatures.matching.placement import Placement
from hideseek.creatures.matching.prototypes import averaged, first_prototype

UNEXPLAINED_SHARE = 0.05  # Damage alone leaves fewer images without a good fit.
MAX_DISCOVERIES = 120
MOSTLY_VISIBLE = 0.75
MIN_IMAGES = 3
DISTANCE_SCALE = 0.08  # A prototype that is this much further counts e times less.


def discover(known: Matcher, matches: Sequence[Match], placement: Placement) -> list[np.ndarray]:
    """Returns new prototypes, given test images' matches with the known ones."""
    strangers = [match for match in matches if known.misfit(match) > GOOD_FIT]
    if len(strangers) < UNEXPLAINED_SHARE * len(matches):
        return []
    seeds = _seeds(known, strangers, placement)
    for _ in range(2):
        if seeds:
            seeds = _settled(seeds, strangers, placement)
    return seeds


def name_discoveries(prototypes: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Returns class probabilities for all prototypes, given those of the first ones.

    The nearest unnamed prototype is named first, so names spread along chains of alike drawings.
    """
    known = len(classes)
    # In 32 bits, a prototype that is far from all the named ones would have no support at all.
    distances = outline_distances(prototypes)[known:].astype(np.float64)
    closeness = np.exp(-np.minimum(distances / DISTANCE_SCALE, 500))
    named = np.vstack([classes, np.zeros((len(closeness), classes.shape[1]))])
    for _ in closeness:
        support = closeness @ named
        support[named[known:].any(axis=1)] = 0
        nearest = support.max(axis=1).argmax()
        named[known + nearest] = support[nearest] / support[nearest].sum()
    return named


def _seeds(known: Matcher, strangers: Sequence[Match], placement: Placement) -> list[np.ndarray]:
    """Returns the clearest image of each new drawing."""
    visibility = [
        np.vdot(overlay := known.overlay(match), match.evidence.visible) / (overlay.sum() + 1)
        for match in strangers
    ]
    seeds: list[np.ndarray] = []
    matcher = None
    for index in np.argsort(visibility, kind="stable")[::-1]:
        if visibility[index] < MOSTLY_VISIBLE or len(seeds) == MAX_DISCOVERIES:
            break
        evidence = strangers[index].evidence
        if matcher is None or matcher.misfit(matcher.search(evidence, QUICK)) > GOOD_FIT:
            seeds.append(first_prototype(evidence))
            matcher = Matcher(np.array(seeds), np.arange(len(seeds)), placement)
    return seeds


def _settled(
    seeds: Sequence[np.ndarray], strangers: Sequence[Match], placement: Placement
) -> list[np.ndarray]:
    """Averages each seed with the images that prefer it, and drops those that few confirm."""
    matcher = Matcher(np.array(seeds), np.arange(len(seeds)), placement)
    members: list[list[Match]] = [[] for _ in seeds]
    for stranger in strangers:
        match = matcher.search(stranger.evidence, QUICK)
        # Rectangles that were taken for shapes look alike too, and must not become a prototype.
        to_beat = max(stranger.scores[0], box_score(stranger.evidence.log_odds))
        if match.scores[0] > to_beat + CLEAR_LEAD and matcher.misfit(match) < GOOD_FIT:
            members[match.prototypes[0]].append(match)
    return [
        averaged(seed, matches, own_weight=0.2)
        for seed, matches in zip(seeds, members, strict=True)
        if len(matches) >= MIN_IMAGES
    ]

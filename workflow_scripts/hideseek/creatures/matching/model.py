"""Weighs each visible pixel of an image as evidence, and finds the image's prototype."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from hideseek.creatures.matching.discovery import discover, name_discoveries
from hideseek.creatures.matching.evidence import Evidence, box_score, read_evidence
from hideseek.creatures.matching.matcher import GOOD_FIT, QUICK, Match, Matcher
from hideseek.creatures.matching.placement import Placement
from hideseek.creatures.matching.poses import places_of
from hideseek.creatures.matching.prototypes import MAX_DUPLICATE_MISFIT, distinct_drawings
from hideseek.io.cache import Arrays

log = logging.getLogger(__name__)

SURVEYED = 200  # Test images from which the usual place and mirroring are learned.
CHECKED = 60  # Test images that tell whether the prototypes fit.
COMPARED = 10  # Training images of each class that tell whether drawings are repeated.
MIRRORED_SHARE = 0.03
MIRRORED_LEAD = 20.0  # In log likelihood. Symmetric shapes stay below it.
TEMPERATURE = 3.0  # Neighbouring pixels err together, so log likelihoods overstate certainty.
MIN_DOUBT = 1e-4
MIN_TRUST = 0.01  # Keeps the classes in order where no shape is seen.

Readings = Sequence[Evidence]  # One image's.


def fit(
    images: Sequence[np.ndarray],
    labels: np.ndarray,
    unlabelled: Sequence[Readings],
    upright: bool,
) -> Arrays | None:
    """Returns prototypes with their classes, or None if the drawings vary too much for them."""
    examples = [read_evidence(pixels)[0] for pixels in images]
    by_class = [[examples[i] for i in np.flatnonzero(labels == k)] for k in range(labels.max() + 1)]
    repeated = _are_repeated(by_class)
    # Only images that leave no doubt about the shape's colour are learned from.
    sample = [readings[0] for readings in unlabelled if len(readings) == 1]
    if not repeated and (upright or not sample):
        return None

    drawings = [
        (prototype, label)
        for label, members in enumerate(by_class)
        for prototype in distinct_drawings(members)
    ]
    prototypes, groups = map(np.array, zip(*drawings, strict=True))
    placement, mirrored = _survey(prototypes, groups, sample[:SURVEYED])
    if mirrored:
        prototypes, groups = np.concatenate([prototypes, prototypes[..., ::-1]]), np.tile(groups, 2)
    classes = np.eye(labels.max() + 1)[groups]
    found = discover(Matcher(prototypes, groups, placement), sample, placement)
    prototypes = np.array([*prototypes, *found])
    # The classifier is at its weakest on turned drawings, so there a looser fit will do.
    allowed = GOOD_FIT if repeated and not upright else MAX_DUPLICATE_MISFIT
    if sample and _usual_misfit(prototypes, placement, sample[-CHECKED:]) > allowed:
        return None

    log.debug(
        "Drawings in training: %d. Mirror images: %s. New drawings among the test images: %d.",
        *(len(drawings), "seen" if mirrored else "not seen", len(found)),
    )
    return {
        "prototypes": prototypes,
        "classes": name_discoveries(prototypes, classes) if found else classes,
        "placement": np.array(placement),
        "upright": np.array(upright),
    }


def predict(model: Arrays, images: Iterable[Readings]) -> np.ndarray:
    """Returns a row of class probabilities for each image."""
    matcher = _matcher(model)
    return np.array([_probabilities(model, matcher.match(readings)) for readings in images])


def stages(model: Arrays, readings: Readings) -> list[np.ndarray]:
    """Returns what was covered, the shape that was seen, and the prototype in its pose."""
    matcher = _matcher(model)
    match = matcher.match(readings)
    shade, visible = match.evidence.shade.clip(0, 1), match.evidence.visible
    return [visible < 0.5, visible * shade + (1 - visible) / 2, matcher.overlay(match)]


def _are_repeated(by_class: Sequence[Sequence[Evidence]]) -> bool:
    """Tells whether the training images show each drawing twice or more, on average."""
    firsts = [members[:COMPARED] for members in by_class]
    return 2 * sum(len(distinct_drawings(members)) for members in firsts) <= sum(map(len, firsts))


def _usual_misfit(
    prototypes: np.ndarray, placement: Placement, sample: Sequence[Evidence]
) -> float:
    matcher = Matcher(prototypes, np.arange(len(prototypes)), placement)
    return float(np.median([matcher.misfit(matcher.search(seen, QUICK)) for seen in sample]))


def _survey(
    prototypes: np.ndarray, groups: np.ndarray, sample: Sequence[Evidence]
) -> tuple[Placement, bool]:
    """Returns where shapes lie and whether any are mirrored, which may be another class."""
    plain, mirror = Matcher(prototypes, groups), Matcher(prototypes[..., ::-1].copy(), groups)
    pairs = [(plain.search(seen, QUICK), mirror.search(seen, QUICK)) for seen in sample]
    poses = [max(pair, key=lambda match: match.scores[0]).poses[0] for pair in pairs]
    mirrored = sum(b.scores[0] > a.scores[0] + MIRRORED_LEAD for a, b in pairs)
    placement = Placement.learn(places_of(np.reshape(poses, (-1, 2, 3))))
    return placement, mirrored > MIRRORED_SHARE * len(sample)


def _probabilities(model: Arrays, match: Match) -> np.ndarray:
    likelihoods = np.exp((match.scores - match.scores[0]) / TEMPERATURE)
    by_class = (likelihoods[:, None] * model["classes"][match.prototypes]).max(axis=0)
    # A class that had no candidate is taken to be as likely as the worst candidate.
    by_class[by_class == 0] = likelihoods[-1]
    by_class += MIN_DOUBT
    # One class may lead by far even if all that it explains is a rectangle, or noise.
    lead = match.scores[0] - box_score(match.evidence.log_odds)
    trust = max(MIN_TRUST, (1 + np.tanh(lead / TEMPERATURE / 2)) / 2)
    return trust * by_class / by_class.sum() + (1 - trust) / len(by_class)


def _matcher(model: Arrays) -> Matcher:
    groups = model["classes"].argmax(axis=1)
    return Matcher(
        model["prototypes"], groups, Placement(*model["placement"]), bool(model["upright"])
    )

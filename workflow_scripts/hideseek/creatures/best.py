"""Our recipe: weigh each visible pixel as evidence, and find the prototype that explains it."""

import logging
from collections.abc import Sequence

import numpy as np

from hideseek.creatures.matching.discovery import discover, name_discoveries
from hideseek.creatures.matching.evidence import SIDE, Evidence, box_score, read_evidence
from hideseek.creatures.matching.matcher import QUICK, Match, Matcher
from hideseek.creatures.matching.placement import Placement
from hideseek.creatures.matching.poses import places_of
from hideseek.creatures.matching.prototypes import distinct_drawings
from hideseek.io.cache import Arrays

log = logging.getLogger(__name__)

SURVEYED = 200  # Test images from which the usual place and mirroring are learned.
MIRRORED_SHARE = 0.03
MIRRORED_LEAD = 20.0  # In log likelihood. Symmetric shapes stay below it.
TEMPERATURE = 3.0  # Neighbouring pixels err together, so log likelihoods overstate certainty.
MIN_DOUBT = 1e-4
MIN_TRUST = 0.01  # Keeps the classes in order where no shape is seen.


def describe(pixels: np.ndarray) -> np.ndarray:
    return np.array(read_evidence(pixels), np.float16).ravel()


def fit(
    images: Sequence[np.ndarray], labels: np.ndarray, unlabelled: Sequence[np.ndarray]
) -> Arrays:
    examples = [read_evidence(pixels)[0] for pixels in images]
    drawings = [
        (prototype, label)
        for label in np.unique(labels)
        for prototype in distinct_drawings([examples[i] for i in np.flatnonzero(labels == label)])
    ]
    prototypes, groups = map(np.array, zip(*drawings, strict=True))
    # Only images that leave no doubt about the shape's colour are learned from.
    sample = [readings[0] for readings in map(_readings, unlabelled) if len(readings) == 1]
    placement, mirrored = _survey(prototypes, groups, sample[:SURVEYED])
    if mirrored:
        prototypes, groups = np.concatenate([prototypes, prototypes[..., ::-1]]), np.tile(groups, 2)
    classes = np.eye(labels.max() + 1)[groups]
    found = discover(Matcher(prototypes, groups, placement), sample, placement)
    log.debug(
        "Drawings in training: %d. Mirror images: %s. New drawings among the test images: %d.",
        *(len(drawings), "seen" if mirrored else "not seen", len(found)),
    )
    if found:
        prototypes = np.concatenate([prototypes, found])
        classes = name_discoveries(prototypes, classes)
    return {"prototypes": prototypes, "classes": classes, "placement": np.array(placement)}


def predict(model: Arrays, features: Sequence[np.ndarray]) -> np.ndarray:
    matcher = _matcher(model)
    return np.array([_probabilities(model, matcher.match(_readings(row))) for row in features])


def stages(model: Arrays, pixels: np.ndarray) -> list[np.ndarray]:
    matcher = _matcher(model)
    match = matcher.match(_readings(describe(pixels)))
    shade, visible = match.evidence.shade.clip(0, 1), match.evidence.visible
    return [visible < 0.5, visible * shade + (1 - visible) / 2, matcher.overlay(match)]


def _survey(
    prototypes: np.ndarray, groups: np.ndarray, sample: Sequence[Evidence]
) -> tuple[Placement, bool]:
    """Mirror images are allowed only if some are seen: they may be classes of their own."""
    plain, mirror = Matcher(prototypes, groups), Matcher(prototypes[..., ::-1].copy(), groups)
    pairs = [(plain.search(seen, QUICK), mirror.search(seen, QUICK)) for seen in sample]
    poses = [max(pair, key=lambda match: match.scores[0]).poses[0] for pair in pairs]
    mirrored = sum(b.scores[0] > a.scores[0] + MIRRORED_LEAD for a, b in pairs)
    placement = Placement.learn(places_of(np.reshape(poses, (-1, 2, 3))))
    return placement, mirrored > MIRRORED_SHARE * len(sample)


def _probabilities(model: Arrays, match: Match) -> np.ndarray:
    odds = np.exp((match.scores - match.scores[0]) / TEMPERATURE)
    by_class = (odds[:, None] * model["classes"][match.prototypes]).max(axis=0)
    # A class that had no candidate is taken to be as likely as the worst candidate.
    by_class[by_class == 0] = odds[-1]
    by_class += MIN_DOUBT
    # One class may lead by far even if all that it explains is a rectangle, or noise.
    lead = match.scores[0] - box_score(match.evidence.log_odds)
    trust = max(MIN_TRUST, (1 + np.tanh(lead / TEMPERATURE / 2)) / 2)
    return trust * by_class / by_class.sum() + (1 - trust) / len(by_class)


def _matcher(model: Arrays) -> Matcher:
    groups = model["classes"].argmax(axis=1)
    return Matcher(model["prototypes"], groups, Placement(*model["placement"]))


def _readings(features: np.ndarray) -> list[Evidence]:
    return [Evidence(*maps) for maps in features.astype(np.float32).reshape(-1, 2, SIDE, SIDE)]

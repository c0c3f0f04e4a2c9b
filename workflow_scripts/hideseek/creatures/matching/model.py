"""Fits and cross-validates prototypes, and classifies an image by its best match among them."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from hideseek.creatures.matching.evidence import PixelEvidence, Readings, box_score, read_evidence
from hideseek.creatures.matching.matcher import MAX_MISFIT, QUICK, Match, Matcher
from hideseek.creatures.matching.poses import Placement, places_of
from hideseek.creatures.matching.prototypes import (
    MAX_DUPLICATE_MISFIT,
    discover,
    distinct_drawings,
    label_discoveries,
)
from hideseek.io.cache import Arrays

log = logging.getLogger(__name__)

FOLDS = 5
SURVEYED = 200  # Test images from which the usual place and mirroring are learned.
CHECKED = 200  # Test images from which the share that the prototypes fit is estimated.
MAX_EXAMPLES = 300  # Training images that become prototypes. Time grows with the square of this.
# Test images count as mirrored if this share match a mirrored prototype better, by this lead.
MIN_MIRRORED_SHARE = 0.03
MIN_MIRRORED_LEAD = 20.0  # In log likelihood. Symmetric shapes stay below it.
TEMPERATURE = 3.0  # Neighbouring pixels' errors correlate, so log likelihoods are overconfident.
MIN_PROBABILITY = 1e-4
MIN_SHAPE_CHANCE = 0.01  # Keeps the classes in order where no shape is seen.


def fit(
    images: Sequence[np.ndarray],
    labels: np.ndarray,
    unlabelled: Sequence[Readings],
    upright: bool,
) -> Arrays:
    """Returns a prototype for each distinct training drawing, and for each discovered one.

    `sources` (training prototypes, images) marks the images that each was made from. `recurs`
    marks the training prototypes of which a rotated test image is a duplicate.
    """
    per_class = max(1, MAX_EXAMPLES // (labels.max() + 1))
    drawings = []
    for label in range(labels.max() + 1):
        chosen = np.flatnonzero(labels == label)[:per_class].tolist()
        drawings += distinct_drawings({i: read_evidence(images[i])[0] for i in chosen})
    prototypes = np.array([prototype for prototype, _ in drawings])
    sources = np.array([np.isin(np.arange(len(labels)), members) for _, members in drawings])
    groups = labels[sources.argmax(axis=1)]

    # Only images with one possible colour for the shape are learned from.
    sample = [readings[0] for readings in unlabelled if len(readings) == 1]
    placement, mirrored = _survey(prototypes, groups, sample[:SURVEYED])
    if mirrored:
        prototypes = np.concatenate([prototypes, prototypes[..., ::-1]])
        groups, sources = np.tile(groups, 2), np.tile(sources, (2, 1))
    found, recurs = [], np.zeros(len(prototypes), bool)
    # Discoveries are labelled regardless of rotation, which would confuse an upright 6 and 9.
    if not upright:
        known = Matcher(prototypes, groups, placement)
        matches = [known.search(evidence, QUICK) for evidence in sample]
        found = discover(known, matches, placement)
        twins = [m.prototypes[0] for m in matches if known.misfit(m) < MAX_DUPLICATE_MISFIT]
        recurs = np.isin(np.arange(len(prototypes)) % len(drawings), np.mod(twins, len(drawings)))
    prototypes, classes = np.array([*prototypes, *found]), np.eye(labels.max() + 1)[groups]
    log.debug(
        "Drawings in training: %d. Mirror images: %s. New drawings among the test images: %d.",
        *(len(drawings), "seen" if mirrored else "not seen", len(found)),
    )
    return {
        "prototypes": prototypes,
        "classes": label_discoveries(prototypes, classes) if found else classes,
        "placement": np.array(placement),
        "upright": np.array(upright),
        "sources": sources,
        "recurs": recurs,
    }


def predict(model: Arrays, images: Iterable[Readings]) -> np.ndarray:
    """Returns class probabilities, of shape (images, classes)."""
    matcher = _matcher(model)
    return np.array([_probabilities(model, matcher.match(readings)) for readings in images])


def cross_validate(
    model: Arrays,
    copies: Sequence[np.ndarray],
    originals: np.ndarray,
    labels: np.ndarray,
    unlabelled: Sequence[Readings],
) -> float:
    """Estimates the test accuracy from augmented `copies` of the training images.

    `originals` (copies,) has each copy's source index. Each fold is classified without the
    prototypes that were made only from its images, unless they also occur among the test images.
    The accuracies with and without a fitting prototype are then weighted by how often a prototype
    fits a test image.
    """
    folds = np.empty_like(labels)
    first_round = originals[: len(labels)]
    # Stratified, even where a class has fewer images than there are folds.
    folds[first_round] = np.argsort(np.argsort(labels[first_round], kind="stable")) % FOLDS
    is_right, fits = np.zeros((2, len(copies)), bool)
    for fold in np.unique(folds):
        kept = np.flatnonzero(model["recurs"] | model["sources"][:, folds != fold].any(axis=1))
        if not len(kept):
            continue
        reduced = model | {key: model[key][kept] for key in ("prototypes", "classes")}
        matcher = _matcher(reduced)
        for row in np.flatnonzero(folds[originals] == fold).tolist():
            match = matcher.match(read_evidence(copies[row]))
            is_right[row] = _probabilities(reduced, match).argmax() == labels[originals[row]]
            fits[row] = matcher.misfit(match) < MAX_MISFIT
    if not unlabelled or not fits.any():
        return float(is_right.mean())

    matcher = _matcher(model)
    share = np.mean(
        [matcher.misfit(matcher.match(one)) < MAX_MISFIT for one in unlabelled[-CHECKED:]]
    )
    without_fit = (is_right[~fits].sum() + 1) / (np.sum(~fits) + 2)  # Such copies may be few.
    estimate = share * is_right[fits].mean() + (1 - share) * without_fit
    return float(min(estimate, is_right.mean()))


def stages(model: Arrays, readings: Readings) -> list[np.ndarray]:
    """Returns the occlusion mask, the visible shape, and the prototype in its pose."""
    matcher = _matcher(model)
    match = matcher.match(readings)
    shade, visible = match.evidence.shade.clip(0, 1), match.evidence.visible
    return [visible < 0.5, visible * shade + (1 - visible) / 2, matcher.overlay(match)]


def _survey(
    prototypes: np.ndarray, groups: np.ndarray, sample: Sequence[PixelEvidence]
) -> tuple[Placement, bool]:
    """Returns the prior on position and size, and whether some test images are mirrored."""
    plain, mirror = Matcher(prototypes, groups), Matcher(prototypes[..., ::-1].copy(), groups)
    pairs = [(plain.search(seen, QUICK), mirror.search(seen, QUICK)) for seen in sample]
    poses = [max(pair, key=lambda match: match.scores[0]).poses[0] for pair in pairs]
    mirrored = sum(b.scores[0] > a.scores[0] + MIN_MIRRORED_LEAD for a, b in pairs)
    placement = Placement.learn(places_of(np.reshape(poses, (-1, 2, 3))))
    return placement, mirrored > MIN_MIRRORED_SHARE * len(sample)


def _probabilities(model: Arrays, match: Match) -> np.ndarray:
    likelihoods = np.exp((match.scores - match.scores[0]) / TEMPERATURE)
    by_class = (likelihoods[:, None] * model["classes"][match.prototypes]).max(axis=0)
    # A class that had no candidate is taken to be as likely as the worst candidate.
    by_class[by_class == 0] = likelihoods[-1]
    by_class += MIN_PROBABILITY
    # A class can win by far on a rectangle or on noise, so such images get near-uniform answers.
    lead = match.scores[0] - box_score(match.evidence.log_odds)
    has_shape = max(MIN_SHAPE_CHANCE, (1 + np.tanh(lead / TEMPERATURE / 2)) / 2)
    return has_shape * by_class / by_class.sum() + (1 - has_shape) / len(by_class)


def _matcher(model: Arrays) -> Matcher:
    groups = model["classes"].argmax(axis=1)
    return Matcher(
        model["prototypes"], groups, Placement(*model["placement"]), bool(model["upright"])
    )

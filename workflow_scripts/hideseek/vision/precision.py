"""Choosing the fastest precision that finds what fp32 finds, on the user's own pictures."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hideseek.errors import UserError
from hideseek.vision import geometry
from hideseek.vision.cards import Precision

log = logging.getLogger(__name__)

CONFIRMED = 0.8  # fp32 confirms an animal where the classifier is this sure of its species.
FOUND = 0.5
SHARE_TO_FIND = 0.95
ENOUGH_ANIMALS = 30
FEWEST_ANIMALS = 5  # Fewer say nothing either way, so fp32 stays.
MOST_PICTURES = 12


class Precisions(NamedTuple):
    detector: Precision
    classifier: Precision


class Sightings(NamedTuple):
    boxes: np.ndarray
    chances: np.ndarray  # For each box and character.


class Verdict(NamedTuple):
    precisions: Precisions
    found: int
    confirmed: int
    pictures: int


FULL = Precisions("fp32", "fp32")
FASTEST_FIRST = [
    Precisions("int8", "int8"),
    Precisions("int8", "fp32"),
    Precisions("fp32", "int8"),
]

# Given precisions, it loads the models and returns a way to search a picture with them.
Searcher = Callable[[Precisions], Callable[[str], Sightings]]


def choose_precisions(searcher: Searcher, files: Sequence[str]) -> Verdict:
    reference = _confirmed_by_fp32(searcher(FULL), files)
    confirmed = sum(map(len, reference.values()))
    if confirmed >= FEWEST_ANIMALS:
        for precisions in FASTEST_FIRST:
            look_at = searcher(precisions)
            found = sum(count_found(animals, look_at(file)) for file, animals in reference.items())
            log.info(
                "Detector in %s, classifier in %s: found %d of %d", *precisions, found, confirmed
            )
            # To the nearest animal: with a few dozen, an exact share would be false precision.
            if found >= round(SHARE_TO_FIND * confirmed):
                return Verdict(precisions, found, confirmed, len(reference))
    return Verdict(FULL, confirmed, confirmed, len(reference))


def confirmed_animals(sightings: Sightings) -> list[tuple[int, np.ndarray]]:
    """Each one's character and box. Boxes around the same animal count once."""
    animals = []
    for character, chances in enumerate(sightings.chances.T):
        kept = geometry.suppress(sightings.boxes, chances, overlap=0, keep=len(chances))
        animals += [(character, sightings.boxes[i]) for i in kept if chances[i] >= CONFIRMED]
    return animals


def count_found(animals: Iterable[tuple[int, np.ndarray]], sightings: Sightings) -> int:
    found = 0
    for character, box in animals:
        boxes = sightings.boxes[sightings.chances[:, character] >= FOUND]
        found += bool(geometry.contains(box, geometry.centres(boxes)).any())
    return found


def _confirmed_by_fp32(
    look_at: Callable[[str], Sightings], files: Sequence[str]
) -> dict[str, list[tuple[int, np.ndarray]]]:
    reference = {}
    for file in files:
        with suppress(UserError):  # The search proper names unreadable pictures.
            reference[file] = confirmed_animals(look_at(file))
        confirmed = sum(map(len, reference.values()))
        log.info("Checking precisions: fp32 confirms %d in %d pictures", confirmed, len(reference))
        if confirmed >= ENOUGH_ANIMALS or len(reference) >= MOST_PICTURES:
            break
    return reference

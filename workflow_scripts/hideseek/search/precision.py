"""Choosing the fastest precision that finds what fp32 finds, on the user's own pictures."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hideseek.io.pictures import Picture, readable
from hideseek.models.cards import Device, Precision
from hideseek.search import geometry
from hideseek.search.search import Search

log = logging.getLogger(__name__)

CONFIRMED = 0.8  # fp32 confirms an animal where the classifier is this sure of its species.
FOUND = 0.5
SHARE_TO_FIND = 0.95
ENOUGH_ANIMALS = 30
ENOUGH_TO_PASS = 15
MIN_ANIMALS = 5  # Fewer say nothing either way, so fp32 stays.
MAX_PICTURES = 12
SAME_BOX = 0.5
RUNNERS_UP = 2


class Precisions(NamedTuple):
    detector: Precision
    classifier: Precision
    device: Device = "cpu"


class Sightings(NamedTuple):
    boxes: np.ndarray
    chances: np.ndarray  # For each box and character.


class Verdict(NamedTuple):
    precisions: Precisions
    found: int
    confirmed: int
    pictures: int


Animals = list[tuple[int, np.ndarray]]  # Each one's character and box.
# Given precisions, it loads the models.
Searcher = Callable[[Precisions], Search]
# From embeddings to each character's chance.
Chances = Callable[[np.ndarray], np.ndarray]


def choose_precisions(
    searcher: Searcher, chances: Chances, pictures: Sequence[Picture], device: Device
) -> Verdict:
    low: Precision = "int8" if device == "cpu" else "fp16"
    full, fastest = Precisions("fp32", "fp32", device), Precisions(low, low, device)
    fastest_first = [
        fastest,
        fastest._replace(classifier="fp32"),
        fastest._replace(detector="fp32"),
    ]
    reference = _confirmed_by_fp32(searcher(full), searcher(fastest), chances, pictures)
    confirmed = sum(len(animals) for _, animals in reference)
    if confirmed >= MIN_ANIMALS:
        for precisions in fastest_first:
            search, found = searcher(precisions), 0
            for picture, animals in reference:
                found += count_found(animals, _look_at(picture, search, chances))
                picture.release()
            log.info(
                "Detector in %s, classifier in %s: found %d of %d",
                *precisions[:2],
                found,
                confirmed,
            )
            if _passes(found, confirmed):
                return Verdict(precisions, found, confirmed, len(reference))
    return Verdict(full, confirmed, confirmed, len(reference))


def confirmed_animals(sightings: Sightings) -> Animals:
    """Boxes around the same animal count once."""
    animals = []
    for character, chances in enumerate(sightings.chances.T):
        kept = geometry.nms(sightings.boxes, chances, overlap=0, keep=len(chances))
        animals += [(character, sightings.boxes[i]) for i in kept if chances[i] >= CONFIRMED]
    return animals


def count_found(animals: Iterable[tuple[int, np.ndarray]], sightings: Sightings) -> int:
    found = 0
    for character, box in animals:
        boxes = sightings.boxes[sightings.chances[:, character] >= FOUND]
        found += bool(geometry.contains(box, geometry.centres(boxes)).any())
    return found


def _passes(found: int, confirmed: int) -> bool:
    """To the nearest animal: with a few dozen, an exact share would be false precision."""
    return found >= round(SHARE_TO_FIND * confirmed)


def _worth_confirming(boxes: np.ndarray, rough: Sightings) -> np.ndarray:
    """Of fp32's boxes, those that the rough search lacks, and those that it ranks highest for a
    character, however low it scores them. This spares fp32 most of the crops."""
    overlaps = np.array([geometry.iou(box, rough.boxes) for box in boxes])
    highest = np.argsort(-rough.chances, axis=0, kind="stable")[:RUNNERS_UP]
    is_worth_it = (overlaps.max(axis=1) < SAME_BOX) | np.isin(overlaps.argmax(axis=1), highest)
    is_worth_it[0] = True  # So that there is always one.
    return boxes[is_worth_it]


def _look_at(picture: Picture, search: Search, chances: Chances) -> Sightings:
    found = search.look_at(picture)
    return Sightings(found["boxes"], chances(found["embeddings"]))


def _confirmed_by_fp32(
    full: Search, fastest: Search, chances: Chances, pictures: Sequence[Picture]
) -> list[tuple[Picture, Animals]]:
    def confirm(picture: Picture) -> tuple[Picture, Animals, int]:
        rough = _look_at(picture, fastest, chances)
        boxes = _worth_confirming(full.propose(picture)["boxes"][: full.box_count], rough)
        animals = confirmed_animals(Sightings(boxes, chances(full.embed(picture, boxes))))
        return picture, animals, count_found(animals, rough)

    reference, confirmed, found = [], 0, 0
    for picture, animals, newly_found in readable(pictures, confirm):
        reference.append((picture, animals))
        confirmed, found = confirmed + len(animals), found + newly_found
        log.info("Checking precisions: fp32 confirms %d in %d pictures", confirmed, len(reference))
        if confirmed >= (ENOUGH_TO_PASS if _passes(found, confirmed) else ENOUGH_ANIMALS):
            break
    full.log_passes()
    fastest.log_passes()
    return reference

"""Decides which boxes `find` classifies, and whether it goes on to smaller tiles or templates."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from hideseek.io.cache import Arrays
from hideseek.locate.proposals import ZOOMS
from hideseek.locate.ranker import CLASSIFIED, MAX_IOU, Weights, merge_objects, rank
from hideseek.numeric import unit_vectors
from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.search.loop import Policy

Count = int | Literal["all"]

USUAL_COUNT = 3  # Up to this many sightings are one object and its runners-up.
MIN_CONFIDENT, MIN_CONFIDENT_IN_CROWD = 0.6, 0.75  # The probability that ends a search.
MIN_POSSIBLE = 0.1  # A less probable box is not classified, unless the picture is crowded.
MIN_POSSIBLE_IN_CROWD = 0.004
BATCH = 4
MAX_CROPS = dict(zip(ZOOMS, (4, 12, 32), strict=True))  # By zoom, while no box is confident.
SAME_CROP_IOU = 0.7
SMALL = 0.08  # An object's side, as a share of a tile's, below which smaller tiles help.
MIN_TILE_SIDE = 200  # Pixels. Smaller tiles show the detector no more detail.
MAX_TILE_SIDE = 1500  # Larger ones are shrunk to less than half.


class FindPolicy(Policy):
    """The policy for one character in one picture.

    `score_crops` turns (N, D) embeddings into features. `stage` and `zoom` name the next proposer.
    """

    def __init__(
        self,
        weights: Weights,
        count: Count,
        score_crops: Callable[[np.ndarray], Arrays],
        attributes: Sequence[str],
        has_templates: bool,
    ) -> None:
        self.stage: Literal["detector", "templates"] = "detector"
        self.zoom, *self._later_zooms = ZOOMS
        self._weights, self._score_crops, self._attributes = weights, score_crops, attributes
        self._has_templates = has_templates
        self._is_counting = count == "all" or count > USUAL_COUNT

    def merge(self, found: Detections, proposals: Detections) -> Detections:
        """Replaces a proposer's old boxes by its new ones, which inherit matching embeddings."""
        proposals = proposals.with_data(crowding=np.full(len(proposals), found.data["crowding"][0]))
        is_replaced = np.isin(found.origins, proposals.origins)
        if len(old := found[is_replaced & found.is_classified]):
            overlaps = geometry.iou(proposals.boxes[:, None], old.boxes)
            is_same = overlaps.max(axis=1) >= SAME_CROP_IOU
            rows = np.flatnonzero(is_same & np.isin(proposals.origins, CLASSIFIED))
            proposals = proposals.with_embeddings(rows, old.embeddings[overlaps[rows].argmax(1)])
        return Detections.merge([found[~is_replaced], proposals])

    def rescore(self, found: Detections) -> Detections:
        """Adds the features of the crops so far, and ranks the boxes."""
        found = found.with_data(**dict.fromkeys(self._attributes, np.full(len(found), np.nan)))
        if found.is_classified.any():
            scores = self._score_crops(found.embeddings)
            gaps = {f"{name}_gap": values - np.nanmax(values) for name, values in scores.items()}
            # When counting, a box is not penalised for scoring below the best one.
            gaps = {name: gap * (not self._is_counting) for name, gap in gaps.items()}
            found = found.with_data(**scores, **gaps)
            found = found.with_data(crop_like_best=_like_best(found))
        return rank(found, self._weights)

    def next(self, found: Detections) -> np.ndarray:
        """Returns the likeliest unclassified boxes, while they can change the answer."""
        is_crowded, is_confident = _is_crowded(found), _is_confident(found)
        # In a photograph, the classifier does not improve on a confident detector.
        if is_confident and not (self._is_counting and (is_crowded or self._attributes)):
            return np.array([], int)
        least = MIN_POSSIBLE_IN_CROWD if is_crowded and not is_confident else MIN_POSSIBLE
        is_open = ~found.is_classified & (found.data["kind"] >= least)
        is_open &= np.isin(found.origins, CLASSIFIED)
        if not is_confident and found.is_classified.sum() >= MAX_CROPS[self.zoom]:
            is_open &= found.data["kind"] >= MIN_CONFIDENT  # Only to check the attributes.
        rows = np.flatnonzero(is_open)
        return rows[geometry.nms(found.boxes[rows], found.data["kind"][rows], MAX_IOU, BATCH)]

    def is_done(self, found: Detections) -> bool:
        """Returns True to stop, or else sets `stage` and `zoom` for the next proposer.

        The order follows the cost: the first tiles, then templates, then the smallest tiles.
        """
        side, is_confident = np.sqrt(found.picture_size.prod()), _is_confident(found)
        is_closer = self._needs_closer_look(found, side / self.zoom)
        has_tiles = self._later_zooms and side / self._later_zooms[0] >= MIN_TILE_SIDE
        wants_templates = self._has_templates and (_is_crowded(found) or not is_confident)
        if wants_templates and not (is_closer and has_tiles and self.zoom == 1):
            self.stage, self._has_templates = "templates", False
        elif is_closer and has_tiles:
            self.stage, self.zoom = "detector", self._later_zooms.pop(0)
        else:
            return True
        return False

    def _needs_closer_look(self, found: Detections, tile_side: float) -> bool:
        """Tells whether smaller tiles could find an object that tiles of this side missed."""
        objects = merge_objects(found)
        is_small = geometry.areas(objects.boxes) < (SMALL * tile_side) ** 2
        if _is_confident(found) and not self._is_counting:
            return bool(is_small[0] and self.zoom == 1)
        # A figure this small is beyond the detector at any zoom, so keep the template's match.
        is_matched = (objects.origins == "template") & (objects.confidence >= MIN_POSSIBLE)
        if (is_matched & is_small).any():
            return False
        may_hide_more = _is_crowded(found) or tile_side > MAX_TILE_SIDE
        return may_hide_more or bool((is_small & (objects.data["kind"] >= MIN_POSSIBLE)).any())


def _like_best(found: Detections) -> np.ndarray:
    """Returns (N,): each crop's centred cosine with the best crop.

    It is clipped at 0.5, so that the best crop's own cosine of 1 ties with close matches.
    """
    if found.is_classified.sum() < 2 * BATCH or "crop_z" not in found.data:
        return np.zeros(len(found))
    centred = unit_vectors(found.embeddings - np.nanmean(found.embeddings, axis=0))
    best = np.nanargmax(found.data["crop_z"] + np.nan_to_num(found.data["gap"]) / 2)
    return (centred @ centred[best]).clip(0, 0.5)


def _is_confident(found: Detections) -> bool:
    least = MIN_CONFIDENT_IN_CROWD if _is_crowded(found) else MIN_CONFIDENT
    return bool(found.confidence.max() >= least)


def _is_crowded(found: Detections) -> bool:
    return bool(found.data["crowding"][0] >= 0.5)

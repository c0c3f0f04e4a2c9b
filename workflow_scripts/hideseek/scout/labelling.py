"""Pseudo-labels for the scout, from the detector and the classifier: figures and hard negatives."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import logit, softmax

from hideseek.io.pictures import Picture, PictureLike, readable
from hideseek.scout.calibration import CONFIRMED, REJECTED, Calibration
from hideseek.scout.detector import Scout, shortlist
from hideseek.scout.head import BACKGROUND, MINED, Examples
from hideseek.search import geometry
from hideseek.search.cutouts import STORED_SIDE, Cutout, cut_out, scaled
from hideseek.search.detections import Detections
from hideseek.search.loop import Embedder, Policy, search
from hideseek.search.tiling import detect_in_tiles
from hideseek.search.zero_shot import ZeroShotModels

log = logging.getLogger(__name__)

SEED_SIDE, SEED_BOXES = 1792, 12  # Four tiles at most: seeds need not be all of a scene's figures.
MIN_SEED_SCENES = 5
MAX_CLASSIFIED = 6  # Of the scout's boxes in a scene, besides each character's best.
MIN_CLASSIFIED_LOGIT, MIN_BEST_LOGIT = logit(0.2), logit(0.01)
MIN_EASY_LOGIT = logit(0.97)
BACKGROUND_SIDE = 1024
MOSAIC_COLUMNS = 3
MIN_IOU, IOU_WEIGHT = 0.1, 8  # Of a detector's box with the box that it is to replace.


class Labelled(NamedTuple):
    """What the scout can learn from one scene."""

    classified: Detections  # `data` has their (N, characters) normalised `scores`.
    figures: Detections  # `data` has each one's `character`.
    hard: list[Cutout]  # The figures to which the scout gave a low confidence.
    easy: list[Cutout]
    mistakes: list[Cutout]  # The boxes that the classifier rejected.
    background: np.ndarray
    negatives: list[Examples]

    @property
    def errors(self) -> int:
        """Counts the scout's false negatives and false positives, at a probability of 0.5."""
        wrong = self.classified[_is_rejected(self.classified)]
        return int(np.sum(self.figures.confidence < 0) + np.sum(wrong.confidence > 0))


def find_seeds(
    models: ZeroShotModels, pictures: Sequence[Picture], min_figures: int, cache: Path
) -> tuple[Calibration | None, dict[str, Detections]]:
    """Searches with the detector until it has `min_figures`, and calibrates on the crops.

    Returns the classified boxes by their picture's key too, or neither if no picture is readable.
    """
    characters, texts = len(models.scorer.characters), models.queries.texts
    # Only the plain kinds and any animal, since a dressed query would box the garments.
    plain = replace(models, queries=models.queries.only([*texts[:characters], texts[-1]]))
    detector, embedder = plain.proposer(cache, SEED_SIDE), models.embedder(cache)
    stages = [lambda picture: detector.propose(picture)[: min(SEED_BOXES, models.boxes)]]
    calibration, seeds = None, dict[str, Detections]()
    for key, found in readable(pictures, lambda p: (p.key, search(p, stages, embedder, Policy()))):
        seeds[key] = found
        calibration = Calibration.fit(
            models.scorer, models.classifier.vocabulary, [*seeds.values()]
        )
        seeds = {k: v.with_data(scores=calibration.scores(v.embeddings)) for k, v in seeds.items()}
        figures = np.hstack([_confirmed(one).data["character"] for one in seeds.values()])
        log.debug("Asking the detector: %d figures in %d scenes", len(figures), len(seeds))
        has_all = len(set(figures)) == characters
        if len(seeds) >= MIN_SEED_SCENES and len(figures) >= min_figures and has_all:
            break
    return calibration, seeds


def label_seed(picture: PictureLike, classified: Detections) -> Labelled:
    figures = _confirmed(classified)
    return _labelled(picture.pixels, classified, figures, np.zeros(len(figures), bool), [])


def mine_seed(picture: PictureLike, classified: Detections, scout: Scout) -> Examples:
    """Returns the scout's lower peaks as negatives, without running the classifier."""
    peaks = scout.scan(picture.pixels)
    uncertain = [shortlist(peaks, -np.inf, 4).boxes, classified[~_is_rejected(classified)].boxes]
    return Examples.negatives(_outside(peaks, np.vstack(uncertain)).data["windows"], MINED)


def label_proposals(
    picture: PictureLike,
    scout: Scout,
    embedder: Embedder,
    calibration: Calibration,
    trusts_scout: bool,
) -> Labelled:
    """Classifies the scout's likely boxes. With `trusts_scout`, the surest are not checked."""
    peaks = scout.scan(picture.pixels)
    proposals = scout.refine_best(picture.pixels, peaks)
    likely = shortlist(proposals, MIN_CLASSIFIED_LOGIT, MAX_CLASSIFIED)
    logits = likely.data["scout_logits"]
    is_taken = (logits.max(axis=1) > MIN_EASY_LOGIT) & trusts_scout
    chosen = likely[~is_taken & (likely.confidence > MIN_BEST_LOGIT)]
    classified = search(picture, [lambda _: chosen], embedder, Policy())
    scores = calibration.scores(classified.embeddings) if len(chosen) else logits[:0]
    classified = classified.with_data(scores=scores)
    taken = likely.with_data(character=logits.argmax(axis=1))[is_taken]
    figures = Detections.merge([taken, _confirmed(classified)])

    unchecked, possible = _outside(proposals, classified.boxes), ~_is_rejected(classified)
    uncertain = np.vstack([classified[possible].boxes, unchecked.boxes, figures.boxes])
    # A character that was not found is probably among the peaks, so its peaks are no negatives.
    is_found = np.isin(peaks.data["scout_logits"].argmax(axis=1), figures.data["character"])
    negatives = [
        Examples.negatives(_outside(peaks[is_found], uncertain).data["windows"], MINED),
        Examples.negatives(_outside(proposals, uncertain).data["windows"], BACKGROUND),
    ]
    is_easy = figures.confidence > MIN_EASY_LOGIT
    return _labelled(picture.pixels, classified, figures, is_easy, negatives)


def background_of(pixels: np.ndarray) -> np.ndarray:
    return scaled(pixels, BACKGROUND_SIDE / max(pixels.shape[:2]))


def whole_boxes(models: ZeroShotModels, cutouts: Sequence[Cutout]) -> np.ndarray:
    """Moves each cutout's box half-way to the detector's box of the whole figure.

    A confirmed box may hold only a head, and the scout would learn that. The detector sees the
    cutouts in a mosaic, nine to a pass.
    """
    side = MOSAIC_COLUMNS * STORED_SIDE
    mosaic = np.zeros((-(-len(cutouts) // MOSAIC_COLUMNS**2) * side, side, 3), np.uint8)
    cells = geometry.tile_boxes(side, len(mosaic), STORED_SIDE, overlap=0)[: len(cutouts)]
    for cell, cutout in zip(cells, cutouts, strict=True):
        geometry.cut(mosaic, cell)[:] = cutout.pixels
    tiles = geometry.tile_boxes(side, len(mosaic), side, overlap=0)
    found = detect_in_tiles(models.detector, models.queries, mosaic, tiles)
    corners = np.tile(cells[:, :2], 2)
    return np.array(
        [
            (_whole_box(one.box + corner, one.character, found) - corner + one.box) / 2
            for one, corner in zip(cutouts, corners, strict=True)
        ]
    )


def _whole_box(box: np.ndarray, character: int, detected: Detections) -> np.ndarray:
    """Averages the detector's boxes around `box`, weighted by logit, overlap and area."""
    ious = geometry.iou(box, detected.boxes)
    near = detected[ious >= MIN_IOU]
    if not len(near):
        return box
    # These are the queries for the plain kind and for any animal.
    logits = near.data["query_logits"][:, [character, -1]].mean(axis=1)
    logits += IOU_WEIGHT * ious[ious >= MIN_IOU] + np.log(geometry.areas(near.boxes))
    return softmax(logits) @ near.boxes


def _confirmed(found: Detections) -> Detections:
    """Returns each character's best box if it is confirmed. Others may be look-alikes."""
    scores = found.data["scores"]
    found = found.with_data(character=scores.argmax(axis=1))
    if not len(found):
        return found
    best = scores.argmax(axis=0)
    is_own = scores[best].argmax(axis=1) == np.arange(len(best))
    return found[best[(scores.max(axis=0) >= CONFIRMED) & is_own]]


def _labelled(
    pixels: np.ndarray,
    classified: Detections,
    figures: Detections,
    is_easy: np.ndarray,
    negatives: list[Examples],
) -> Labelled:
    def cutouts(found: Detections) -> list[Cutout]:
        pairs = zip(found.boxes, found.data["character"], strict=True)
        return [cut_out(pixels, box, character) for box, character in pairs]

    is_rejected = _is_rejected(classified)
    possible = np.vstack([classified[~is_rejected].boxes, figures.boxes])
    wrong = _outside(classified[is_rejected], possible)[:MAX_CLASSIFIED]
    return Labelled(
        classified,
        figures,
        hard=cutouts(figures[~is_easy]),
        easy=cutouts(figures[is_easy]),
        mistakes=[cut_out(pixels, box, BACKGROUND) for box in wrong.boxes],
        background=background_of(pixels),
        negatives=negatives,
    )


def _is_rejected(classified: Detections) -> np.ndarray:
    return classified.data["scores"].max(axis=1) < REJECTED


def _outside(found: Detections, boxes: np.ndarray) -> Detections:
    return found[~geometry.contains(boxes[:, None], found.centres).any(axis=0)]

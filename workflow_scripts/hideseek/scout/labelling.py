"""Pseudo-labels for the scout, from the detector and the classifier: figures and hard negatives."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from hideseek.io.pictures import Picture, PictureLike, readable
from hideseek.scout.calibration import CONFIRMED, REJECTED, Calibration
from hideseek.scout.detector import Scout, SizePrior, shortlist
from hideseek.scout.head import BACKGROUND, MINED, Examples
from hideseek.search import geometry
from hideseek.search.cutouts import Cutout, cut_out
from hideseek.search.detections import Detections
from hideseek.search.loop import Embedder, Policy, search
from hideseek.search.zero_shot import ZeroShotModels

log = logging.getLogger(__name__)

SEED_SIDE, SEED_BOXES = 1792, 12  # Four tiles at most: seeds need not be all of a scene's figures.
MIN_SEED_SCENES = 5
MAX_CLASSIFIED = 6  # Of the scout's boxes in a scene, besides each character's best.
MIN_CLASSIFIED_LOGIT, MIN_BEST_LOGIT = logit(0.2), logit(0.01)
MIN_EASY_LOGIT = logit(0.97)
FIGURE_WINDOW_COPIES = 3  # For each copy of a negative window.


class Labelled(NamedTuple):
    """What the scout can learn from one scene."""

    classified: Detections  # `data` has their (N, characters) normalised `scores`.
    figures: Detections  # `data` has each one's `character`.
    hard: list[Cutout]  # The figures to which the scout gave a low confidence.
    easy: list[Cutout]
    mistakes: list[Cutout]  # The boxes that the classifier rejected.
    background: np.ndarray
    windows: list[Examples]  # From the scene itself, so they have no artefacts of pasting.

    def errors(self, sizes: SizePrior) -> int:
        """Counts the scout's false positives at a probability of 0.5, and its false negatives.

        A figure that is too small for the search's pyramid counts as one too. So does a scene
        without any figure, since each holds an agent.
        """
        wrong = self.classified[_is_rejected(self.classified)]
        smallest, _ = sizes.size_range(self.figures.picture_size.prod() ** 0.5)
        is_small = geometry.sizes(self.figures.boxes).max(axis=1) < smallest
        missed = np.sum((self.figures.confidence < 0) | is_small) if len(self.figures) else 1
        return int(missed + np.sum(wrong.confidence > 0))


def find_seeds(
    models: ZeroShotModels, pictures: Sequence[Picture], min_figures: int
) -> tuple[Calibration | None, dict[str, Detections]]:
    """Searches with the detector until it has `min_figures`, and calibrates on the crops.

    Returns the classified boxes by their picture's key too, or neither if no picture is readable.
    """
    characters, texts = len(models.scorer.characters), models.queries.texts
    # Only the plain kinds and any animal, since a dressed query would box the garments.
    plain = replace(models, queries=models.queries.only([*texts[:characters], texts[-1]]))
    detector, embedder = plain.proposer(SEED_SIDE), models.embedder()
    stages = [lambda picture: detector.propose(picture)[: min(SEED_BOXES, models.boxes)]]
    calibration, seeds = None, dict[str, Detections]()
    for key, found in readable(pictures, lambda p: (p.key, search(p, stages, embedder, Policy()))):
        seeds[key] = found
        calibration = Calibration.fit(
            models.scorer, models.classifier.vocabulary, [*seeds.values()]
        )
        seeds = {k: v.with_data(scores=calibration.scores(v.embeddings)) for k, v in seeds.items()}
        figures = np.hstack([confirmed(one).data["character"] for one in seeds.values()])
        log.debug("The detector found %d figures in %d scenes", len(figures), len(seeds))
        has_all = len(set(figures)) == characters
        if len(seeds) >= MIN_SEED_SCENES and len(figures) >= min_figures and has_all:
            break
    return calibration, seeds


def label_seed(picture: PictureLike, classified: Detections, sizes: SizePrior) -> Labelled:
    """Labels a scene that the detector searched. With no scout yet, all its figures are hard."""
    figures = confirmed(classified)
    return _labelled(picture.pixels, sizes, classified, figures, np.zeros(len(figures), bool), [])


def mine_seed(picture: PictureLike, classified: Detections, scout: Scout) -> Examples:
    """Returns the scout's lower peaks as negatives, without running the classifier."""
    peaks = scout.scan(picture.pixels)
    uncertain = [shortlist(peaks, -np.inf, 4).boxes, classified[~_is_rejected(classified)].boxes]
    return Examples.without_boxes(_outside(peaks, np.vstack(uncertain)).data["windows"], MINED)


def label_proposals(
    picture: PictureLike,
    scout: Scout,
    embedder: Embedder,
    calibration: Calibration,
    skips_confident: bool,
) -> Labelled:
    """Classifies the scout's likely boxes. `skips_confident` accepts the top ones unchecked."""
    peaks = scout.scan(picture.pixels)
    proposals = scout.refine_best(picture.pixels, peaks)
    likely = shortlist(proposals, MIN_CLASSIFIED_LOGIT, MAX_CLASSIFIED)
    logits = likely.data["scout_logits"]
    is_taken = (logits.max(axis=1) > MIN_EASY_LOGIT) & skips_confident
    chosen = likely[~is_taken & (likely.confidence > MIN_BEST_LOGIT)]
    classified = search(picture, [lambda _: chosen], embedder, Policy())
    scores = calibration.scores(classified.embeddings) if len(chosen) else logits[:0]
    classified = classified.with_data(scores=scores)
    taken = likely.with_data(character=logits.argmax(axis=1))[is_taken]
    figures = Detections.merge([taken, confirmed(classified)])

    unchecked, possible = _outside(proposals, classified.boxes), ~_is_rejected(classified)
    uncertain = np.vstack([classified[possible].boxes, unchecked.boxes, figures.boxes])
    # A character that was not found is probably among the peaks, so its peaks are no negatives.
    is_found = np.isin(peaks.data["scout_logits"].argmax(axis=1), figures.data["character"])
    own = Examples.without_boxes(figures.data["windows"], figures.data["character"])
    windows = [
        *[own] * FIGURE_WINDOW_COPIES,
        Examples.without_boxes(_outside(peaks[is_found], uncertain).data["windows"], MINED),
        Examples.without_boxes(_outside(proposals, uncertain).data["windows"], BACKGROUND),
    ]
    is_easy = figures.confidence > MIN_EASY_LOGIT
    return _labelled(picture.pixels, scout.weights.sizes, classified, figures, is_easy, windows)


def confirmed(found: Detections) -> Detections:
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
    sizes: SizePrior,
    classified: Detections,
    figures: Detections,
    is_easy: np.ndarray,
    windows: list[Examples],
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
        background=sizes.finest_level(pixels),
        windows=windows,
    )


def _is_rejected(classified: Detections) -> np.ndarray:
    return classified.data["scores"].max(axis=1) < REJECTED


def _outside(found: Detections, boxes: np.ndarray) -> Detections:
    return found[~geometry.contains(boxes[:, None], found.centres).any(axis=0)]

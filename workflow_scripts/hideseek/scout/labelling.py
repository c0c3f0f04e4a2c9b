"""Turning one scene into pseudo-labels: figures to paste, and hard negatives."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from hideseek.io.pictures import Picture
from hideseek.scout.augmentation import BACKGROUND
from hideseek.scout.calibration import REJECTED, confirmed
from hideseek.scout.detector import Scout, shortlist
from hideseek.scout.examples import MINED, Examples, negatives
from hideseek.scout.teachers import Teachers
from hideseek.search import geometry
from hideseek.search.cutouts import Cutout, cut_out, scaled
from hideseek.search.detections import Detections

MAX_ASKED = 6  # Of the scout's best guesses in a scene, besides each character's best.
WORTH_ASKING, HOPELESS, SURE = logit(0.2), logit(0.002), logit(0.97)
GROUND_SIDE = 1024


class Labelled(NamedTuple):
    """Holds what one scene teaches."""

    judged: Detections  # With the classifier's normalised scores.
    figures: Detections  # With the scout's confidence, or the detector's.
    hard: list[Cutout]  # The figures that the scout was not sure of.
    easy: list[Cutout]
    mistakes: list[Cutout]
    ground: np.ndarray
    negatives: list[Examples]

    @property
    def errors(self) -> int:
        """Counts the figures that the scout doubted, and the mistakes that it believed in."""
        believed = self.judged[_is_rejected(self.judged)].confidence > 0
        return int(np.sum(self.figures.confidence < 0) + believed.sum())


def label_seed(teachers: Teachers, picture: Picture) -> Labelled:
    judged = teachers.seed(picture)
    figures = confirmed(judged)
    return _labelled(picture.pixels, judged, figures, np.zeros(len(figures), bool), [])


def label_guesses(teachers: Teachers, scout: Scout, asks_all: bool, picture: Picture) -> Labelled:
    """Has the classifier check the scout's guesses: all likely ones, or only the doubtful."""
    peaks = scout.scan(picture.pixels)
    guesses = scout.refine_best(picture.pixels, peaks)
    likely = shortlist(guesses, min(MAX_ASKED, np.sum(guesses.confidence > WORTH_ASKING)), 1)
    logits = likely.data["scout_logits"]
    likely = likely.with_data(character=logits.argmax(axis=1))
    is_taken = (logits.max(axis=1) > SURE) & (not asks_all)
    judged = teachers.judge(picture, likely[~is_taken & (likely.confidence > HOPELESS)])
    figures = Detections.merge([likely[is_taken], confirmed(judged)])

    unasked = guesses[_is_outside(guesses, judged.boxes)]
    doubtful = np.vstack([judged[~_is_rejected(judged)].boxes, unasked.boxes, figures.boxes])
    # A character that was not found is probably among the peaks, so its own are no negatives.
    is_found = np.isin(peaks.data["scout_logits"].argmax(axis=1), figures.data["character"])
    mined = [
        negatives(peaks[is_found & _is_outside(peaks, doubtful)].data["windows"], MINED),
        negatives(guesses[_is_outside(guesses, doubtful)].data["windows"], BACKGROUND),
    ]
    return _labelled(picture.pixels, judged, figures, figures.confidence > SURE, mined)


def mine_seed(scout: Scout, judged: Detections, picture: Picture) -> Examples:
    """The first head believes in much that it has never seen. Mining that costs no crops."""
    peaks = scout.scan(picture.pixels)
    doubtful = np.vstack([shortlist(peaks, 4, 1).boxes, judged[~_is_rejected(judged)].boxes])
    return negatives(peaks[_is_outside(peaks, doubtful)].data["windows"], MINED)


def _labelled(
    pixels: np.ndarray,
    judged: Detections,
    figures: Detections,
    is_easy: np.ndarray,
    mined: list[Examples],
) -> Labelled:
    def cutouts(found: Detections) -> list[Cutout]:
        characters = found.data["character"]
        return [cut_out(pixels, *pair) for pair in zip(found.boxes, characters, strict=True)]

    wrong = judged[_is_rejected(judged)]
    wrong = wrong[
        _is_outside(wrong, np.vstack([judged[~_is_rejected(judged)].boxes, figures.boxes]))
    ]
    return Labelled(
        judged,
        figures,
        hard=cutouts(figures[~is_easy]),
        easy=cutouts(figures[is_easy]),
        mistakes=[cut_out(pixels, box, BACKGROUND) for box in wrong.boxes[:MAX_ASKED]],
        ground=scaled(pixels, GROUND_SIDE / max(pixels.shape[:2])),
        negatives=mined,
    )


def _is_rejected(judged: Detections) -> np.ndarray:
    return judged.data["scores"].max(axis=1) < REJECTED


def _is_outside(found: Detections, boxes: np.ndarray) -> np.ndarray:
    return geometry.contains(boxes[:, None], found.centres).sum(axis=0) == 0

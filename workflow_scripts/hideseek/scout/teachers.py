"""The detector and the classifier as the scout's teachers, who give it pseudo-labels."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hideseek.io.pictures import Picture, PictureLike, readable
from hideseek.scout.calibration import Calibration, confirmed
from hideseek.scout.whole_figures import whole_boxes
from hideseek.search.cutouts import Cutout
from hideseek.search.detections import Detections
from hideseek.search.loop import Policy, search
from hideseek.search.zero_shot import ZeroShotModels

log = logging.getLogger(__name__)

# Seeds need not be all the figures there are, so this search is a cheap one: four tiles at most.
SEED_SIDE = 1792
SEED_BOXES = 16
MIN_SEED_SCENES = 5


class Teachers:
    def __init__(self, models: ZeroShotModels, calibration: Calibration, cache: Path) -> None:
        self._models, self.calibration = models, calibration
        self._cache, self._embedder = cache, models.embedder(cache)
        self.characters = models.scorer.characters

    def seed(self, picture: PictureLike) -> Detections:
        return self.judge(picture, _search_seed(self._models, picture, self._cache))

    def judge(self, picture: PictureLike, proposals: Detections) -> Detections:
        """Classifies the proposals. `data` gains their (N, characters) normalised `scores`."""
        if not len(proposals):
            return proposals.with_data(scores=np.empty((0, len(self.characters))))
        found = search(picture, [lambda _: proposals], self._embedder, Policy())
        return self.calibration.rescored(self._models.scorer, found)

    def whole_boxes(self, cutouts: Sequence[Cutout]) -> np.ndarray:
        return whole_boxes(self._models.detector, self._models.queries, cutouts)


def search_for_seeds(
    models: ZeroShotModels, pictures: Sequence[Picture], enough: int, cache: Path
) -> tuple[Calibration | None, dict[str, Detections]]:
    """Searches until `enough` figures are confirmed, and calibrates the classifier on the crops.

    Returns the figures by their pictures' keys too. Without a readable picture there is neither.
    """
    found: dict[str, Detections] = {}
    calibration, figures = None, {}
    for key, own in readable(pictures, lambda one: (one.key, _search_seed(models, one, cache))):
        found[key] = own
        calibration = Calibration.fit(models.scorer, list(found.values()))
        figures = {key: confirmed(calibration.rescored(models.scorer, found[key])) for key in found}
        characters = np.hstack([one.data["character"] for one in figures.values()])
        log.debug("Asking the detector: %d figures in %d scenes", len(characters), len(found))
        has_all = len(set(characters)) == len(models.scorer.characters)
        if len(found) >= MIN_SEED_SCENES and len(characters) >= enough and has_all:
            break
    return calibration, figures


def _search_seed(models: ZeroShotModels, picture: PictureLike, cache: Path) -> Detections:
    """Asks for the plain kinds and for any animal. A dressed query would box the garments."""
    texts = models.queries.texts
    plain = models.queries.only([*texts[: len(models.scorer.characters)], texts[-1]])
    detector = replace(models, queries=plain).proposer(cache, SEED_SIDE)
    count = min(SEED_BOXES, models.boxes)
    return search(
        picture, [lambda one: detector.propose(one)[:count]], models.embedder(cache), Policy()
    )

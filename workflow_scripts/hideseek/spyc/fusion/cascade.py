"""One mission's search with a trusted scout, which classifies only what could change the answer.

A crop's worth is the table's probability of its character, times how real and how dressed it looks.
Each step is taken only while it could plausibly beat the best crop so far.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from hideseek.io.pictures import Picture
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import Lesson
from hideseek.scout.outfits import standardise
from hideseek.scout.scanning import ALL_ZOOMS
from hideseek.scout.sightings import sightings, sureness
from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.spyc.fusion.vote import GUESS, looks_dressed, looks_real

# The scout's chances are multiplied by this, and the best crop's worth divided by that: both are
# rough, and a crop costs far less than a wrong answer.
SCOUT_DOUBT, WORTH_DOUBT = 5, 2
# An agent that looks undressed is commoner than a twin beside an agent that the scout missed.
UNDRESSED = 0.03
# Of the scout's miss rate. A decoy is seldom dressed, so a dressed one counts for more than its
# worth says; and once all zooms have been tried, fewer animals are still missed.
MISSED_AT_ONE_ZOOM, MISSED_AT_ALL_ZOOMS = 0.5, 0.2
BELIEVED = 0.5  # The scout's chance of a character, from which a box counts as its find.
SAME_BOX = 0.55
BOXES_AT_A_TIME = 8


class Cascade:
    def __init__(self, finder: Finder, lesson: Lesson, picture: Picture, table: np.ndarray) -> None:
        """`table` has each character's probability."""
        self._finder, self._lesson, self._picture, self._table = finder, lesson, picture, table
        self._proposals = finder.scan(picture, lesson, lesson.zooms)
        self._missed = lesson.miss_rate * float(table.max())
        self._found = self._proposals[:0]
        self._worth = self._strict_worth = self._lenient_worth = 0.0

    @property
    def size(self) -> np.ndarray:
        return self._found.picture_size

    def run(self, is_surveyed: bool) -> pd.DataFrame:
        """The sightings. A survey also classifies what cannot change this mission's answer."""
        finder, lesson, picture = self._finder, self._lesson, self._picture
        if is_surveyed:
            checked = lesson.checked.get(picture.key, self._found.boxes)
            size = self._found.picture_size
            self._classify(Detections.proposed("teaching", size, checked, np.ones(len(checked))))
            self._classify(self._proposals[expit(self._proposals.scores).max(axis=1) >= BELIEVED])
        self._follow(self._proposals)
        if self._worth < MISSED_AT_ONE_ZOOM * self._missed:
            self._follow(finder.scan(picture, lesson, ALL_ZOOMS))
        if self._needs_the_detector():
            self._look_closer()

        classified, glimpses = (
            sightings(self._found, lesson, finder.models.scorer),
            self._glimpses(),
        )
        return pd.concat([classified, glimpses]) if len(glimpses) else classified

    def _follow(self, proposals: Detections) -> None:
        hopes = (self._table * (SCOUT_DOUBT * expit(proposals.scores)).clip(max=1)).max(axis=1)
        for number in np.argsort(-hopes, kind="stable"):
            if hopes[number] >= self._strict_worth / WORTH_DOUBT:
                self._classify(proposals[[number]])

    def _needs_the_detector(self) -> bool:
        return self._lenient_worth < MISSED_AT_ALL_ZOOMS * self._missed

    def _look_closer(self) -> None:
        boxes = self._finder.teachers.propose(self._picture)
        for start in range(0, len(boxes), BOXES_AT_A_TIME):
            if self._needs_the_detector():
                self._classify(boxes[start : start + BOXES_AT_A_TIME])

    def _classify(self, proposals: Detections) -> None:
        new = proposals[np.array([self._is_new(box) for box in proposals.boxes], bool)]
        new = self._finder.teachers.classify(self._picture, new)
        self._found = Detections.merge([self._found, new])
        scorer, lesson = self._finder.models.scorer, self._lesson
        for embedding, odds in zip(new.embeddings, new.scores, strict=True):
            # What the classifier rejects explains nothing, however likely the table makes it.
            real = looks_real(sureness(odds, lesson), GUESS) * (odds > lesson.thresholds.reject)
            worn = [
                standardise(scorer.attribute_logits(name, embedding), lesson.outfits[name])
                for name in scorer.characters
            ]
            dressed = np.array([looks_dressed(garments, GUESS) for garments in worn])
            self._worth = max(self._worth, *self._table * real * dressed)
            # The vote may yet find that a half-dressed animal is not the agent.
            self._strict_worth = max(self._strict_worth, *self._table * real * dressed**2)
            lenient = self._table * real * dressed.clip(min=UNDRESSED)
            self._lenient_worth = max(self._lenient_worth, *lenient)

    def _is_new(self, box: np.ndarray) -> bool:
        return not (geometry.iou(box, self._found.boxes) >= SAME_BOX).any()

    def _glimpses(self) -> pd.DataFrame:
        """The scout's finds that were not classified, as the characters that it takes them for."""
        rows = [
            (self._finder.models.scorer.characters[chances.argmax()], *box, chances.max())
            for box, chances in zip(
                self._proposals.boxes, expit(self._proposals.scores), strict=True
            )
            if chances.max() >= BELIEVED and self._is_new(box)
        ]
        return pd.DataFrame(rows, columns=["character", *geometry.BOX, "glimpse"])

"""One mission's search with a trusted scout, which classifies only what could change the answer.

A crop's worth is the table's probability of its character, times how real and how dressed it looks.
Each step is taken only while it could plausibly beat the best crop so far.
"""

import numpy as np
import pandas as pd

from hideseek.io.pictures import Picture
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import Lesson
from hideseek.scout.outfits import standardise
from hideseek.scout.scanning import ALL_ZOOMS, Proposals
from hideseek.scout.sightings import sightings, sureness
from hideseek.search import geometry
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


class Inquiry:
    def __init__(self, finder: Finder, lesson: Lesson, picture: Picture, table: np.ndarray) -> None:
        """`table` has each character's probability."""
        self._finder, self._lesson, self._picture, self._table = finder, lesson, picture, table
        self.size, self._proposals = finder.scan(picture, lesson, lesson.zooms)
        self._missed = lesson.miss_rate * float(table.max())
        self._boxes = np.empty((0, 4))
        self._embeddings: list[np.ndarray] = []
        self._worth = self._strict_worth = self._lenient_worth = 0.0

    def run(self, is_surveyed: bool) -> pd.DataFrame:
        """The sightings. A survey also classifies what cannot change this mission's answer."""
        finder, lesson, picture = self._finder, self._lesson, self._picture
        if is_surveyed:
            self._classify(lesson.checked.get(picture.key, self._boxes))
            self._classify(self._proposals.boxes[self._proposals.chances.max(axis=1) >= BELIEVED])
        self._follow(self._proposals)
        if self._worth < MISSED_AT_ONE_ZOOM * self._missed:
            self._follow(finder.scan(picture, lesson, ALL_ZOOMS)[1])
        if self._needs_the_detector():
            self._look_closer()

        found = {"size": self.size, "boxes": self._boxes, "embeddings": np.array(self._embeddings)}
        classified, glimpses = sightings(found, lesson, finder.toolkit), self._glimpses()
        return pd.concat([classified, glimpses]) if len(glimpses) else classified

    def _follow(self, proposals: Proposals) -> None:
        hopes = (self._table * (SCOUT_DOUBT * proposals.chances).clip(max=1)).max(axis=1)
        for number in np.argsort(-hopes, kind="stable"):
            if hopes[number] >= self._strict_worth / WORTH_DOUBT:
                self._classify(proposals.boxes[[number]])

    def _needs_the_detector(self) -> bool:
        return self._lenient_worth < MISSED_AT_ALL_ZOOMS * self._missed

    def _look_closer(self) -> None:
        boxes = self._finder.teachers.propose(self._picture)["boxes"]
        for start in range(0, len(boxes), BOXES_AT_A_TIME):
            if self._needs_the_detector():
                self._classify(boxes[start : start + BOXES_AT_A_TIME])

    def _classify(self, boxes: np.ndarray) -> None:
        boxes = boxes[[self._is_new(box) for box in boxes]]
        if not len(boxes):
            return
        self._boxes = np.vstack([self._boxes, boxes])
        toolkit, lesson = self._finder.toolkit, self._lesson
        for embedding in self._finder.teachers.embed(self._picture, boxes):
            self._embeddings.append(embedding)
            odds = toolkit.odds(embedding[None])[0]
            # What the classifier rejects explains nothing, however likely the table makes it.
            real = looks_real(sureness(odds, lesson), GUESS) * (odds > lesson.thresholds.reject)
            worn = [
                standardise(toolkit.worn(name, embedding), lesson.outfits[name])
                for name in toolkit.characters
            ]
            dressed = np.array([looks_dressed(garments, GUESS) for garments in worn])
            self._worth = max(self._worth, *self._table * real * dressed)
            # The vote may yet find that a half-dressed animal is not the agent.
            self._strict_worth = max(self._strict_worth, *self._table * real * dressed**2)
            lenient = self._table * real * dressed.clip(min=UNDRESSED)
            self._lenient_worth = max(self._lenient_worth, *lenient)

    def _is_new(self, box: np.ndarray) -> bool:
        return not (geometry.iou(box, self._boxes) >= SAME_BOX).any()

    def _glimpses(self) -> pd.DataFrame:
        """The scout's finds that were not classified, as the characters that it takes them for."""
        rows = [
            (self._finder.toolkit.characters[chances.argmax()], *box, chances.max())
            for box, chances in zip(*self._proposals, strict=True)
            if chances.max() >= BELIEVED and self._is_new(box)
        ]
        return pd.DataFrame(rows, columns=["character", *geometry.BOX, "glimpse"])

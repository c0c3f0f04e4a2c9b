"""Showing proposals to the classifier for as long as the next ones could change the answer."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from hideseek.locate import evidence
from hideseek.locate.deciding import Count, calibrated, is_counting
from hideseek.locate.descriptions import Description
from hideseek.locate.merging import is_repeat, merge_pieces, whole_box
from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.search.geometry import BOX

LIKELY = 0.3  # From this confidence on, a figure may be confident once it is calibrated.
BATCH = 6  # New proposals in a round.
# The classifier is sensitive to framing, so each round's best figures are seen in other boxes too.
LEADERS, OTHER_FRAMES = 2, 2
# After this many rounds, a best sighting of this confidence ends the search.
ENOUGH = {1: 0.8, 2: 0.5, 3: 0}
PATIENCE = 4  # A count ends after this many rounds without a new likely figure.
HEAD_ROOM = 1.4  # A template's box may be a bare head, which is easier to tell with its body.
CLEAR_MARGIN = 5  # Below it, such a head may be all that shows, and its box does not grow.
USUAL_GROWTH, MAX_GROWTH = 5, 25  # From a piece to its whole, in area.
MAX_FALL = 8  # Of the margin, from a piece to its whole.


class Shortlist:
    """Holds one character's proposals in one picture. Those classified have a confidence."""

    def __init__(
        self,
        proposals: pd.DataFrame,
        detected: Detections | None,
        description: Description,
        embed: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self.table = proposals.assign(margin=np.nan, confidence=np.nan)
        self._boxes = proposals[BOX].to_numpy(copy=True)  # The table's grow to whole figures.
        self._detected, self._description = detected, description
        self._embed = embed
        self._seen: list[int] = []
        self._is_reframed = np.zeros(len(proposals), bool)

    def settle(self, count: Count) -> pd.DataFrame:
        likely: list[int] = []  # How many figures are, after each round.
        while unseen := self._unseen():
            self.classify(unseen[:BATCH])
            figures = self._figures(count)
            for row in figures.index[: max(LEADERS, sum(figures >= LIKELY))]:
                self._reframe(row)
            figures = self._figures(count)
            for row in figures.index[: max(1, sum(figures >= LIKELY))]:
                self._grow_further(row)
            figures = self._figures(count)
            likely.append(sum(figures >= LIKELY))
            if is_settled(figures, likely, count):
                break
        return self.table

    def classify(self, rows: list[int]) -> None:
        if not rows:
            return
        self._seen += rows
        seen, table, description = self._seen, self.table, self._description
        boxes, is_match = self._boxes[seen], table["is_match"].to_numpy()
        room = geometry.sizes(boxes) * is_match[seen, None] * (HEAD_ROOM - 1) / 2
        embeddings = self._embed(boxes + np.hstack([-room, room]))
        table.loc[seen, "margin"] = evidence.margins(embeddings, description.whole, description)
        table["clear_margin"] = table["margin"].clip(lower=0)
        for row in rows:
            if self._detected and self._may_grow(row):
                table.loc[row, BOX] = whole_box(self._boxes[row], self._detected, USUAL_GROWTH)
        whole = table.loc[seen, BOX].to_numpy()
        table.loc[seen, "missing"] = evidence.missing(whole, embeddings, description)
        table["logit"] = evidence.logits(table)
        table["confidence"] = evidence.confidence(table["logit"], table["missing"])

    def _figures(self, count: Count) -> pd.Series:
        table = calibrated(self.table, count) if is_counting(count) else self.table
        return merge_pieces(table)["confidence"]

    def _reframe(self, row: int) -> None:
        if not self._is_reframed[row]:
            is_same = is_repeat(self._boxes[row], self._boxes)
            self.classify([one for one in self._unseen() if is_same[one]][:OTHER_FRAMES])
            self._is_reframed |= is_same

    def _grow_further(self, row: int) -> None:
        """A far larger box may be the whole figure, or another thing. The classifier can tell."""
        if not (self._detected and self._may_grow(row)):
            return
        whole, one = whole_box(self._boxes[row], self._detected, MAX_GROWTH), self._description
        if (whole != self.table.loc[row, BOX]).any():
            [margin] = evidence.margins(self._embed(whole[None]), one.whole, one)
            if margin > self.table["margin"][row] - MAX_FALL:
                self.table.loc[row, BOX] = whole

    def _may_grow(self, row: int) -> bool:
        return not self.table["is_match"][row] or self.table["margin"][row] >= CLEAR_MARGIN

    def _unseen(self) -> list[int]:
        return self.table.index[self.table["margin"].isna()].tolist()


def is_settled(figures: pd.Series, likely: list[int], count: Count) -> bool:
    """`figures` has the confidences so far, and `likely` how many were after each round."""
    rounds = len(likely)
    wants_more = is_counting(count) and (count == "all" or count > likely[-1])
    if wants_more and rounds - np.argmax(likely) <= PATIENCE:
        return False
    if count != "all" and len(figures) < count:
        return False
    return any(rounds >= after and figures.max() >= sure for after, sure in ENOUGH.items())

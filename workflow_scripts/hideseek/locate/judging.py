"""From crops' embeddings to a character's sightings."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, log_softmax, logsumexp

from hideseek.locate.descriptions import Description
from hideseek.models.prompts import Prompts
from hideseek.search import geometry

SIGHTINGS = 3
SAME_PLACE = 0.1
PRESENT = 0.5  # The confidence below which a character seems absent.


class Judged(NamedTuple):
    boxes: np.ndarray
    scores: np.ndarray  # With the hints, for ranking one picture's boxes.
    evidence: np.ndarray  # Roughly the log-odds that a box shows the character.


@dataclass(frozen=True)
class Judge:
    description: Description
    prompts: Prompts

    def judge(
        self,
        boxes: np.ndarray,
        views: np.ndarray,
        colouring: np.ndarray | float = 0,
        hints: np.ndarray | float = 0,
    ) -> Judged:
        """`views` has an embedding for each view and box. The first view shows the whole box.

        `hints` only compare the boxes with each other, so they cannot tell if any is right.
        """
        plain, dressed, rivals, garments = self.description
        rivals = rivals if dressed == plain else [plain, *rivals]
        fits = self._logits(views, [dressed])[..., 0] - logsumexp(self._logits(views, rivals), -1)
        fit = (fits[0] + fits.max(axis=0)) / 2
        # A long sentence fits any crop that has some of its words. So each garment is tested by
        # itself, in the view that shows it best.
        worn = sum(
            log_softmax(self._logits(views, [*garment, plain]), axis=-1)[..., 0].max(axis=0)
            for garment in garments
        )
        # A striped awning too fits 'a man in stripes' better than 'a man', but fits both badly.
        kind = self._logits(views[0], [plain])[:, 0]
        evidence = colouring + worn + (fit + log_expit(kind - np.median(kind))) / 2
        return Judged(boxes, evidence + hints, evidence)

    def _logits(self, embeddings: np.ndarray, texts: list[str]) -> np.ndarray:
        return embeddings.astype(float) @ self.prompts.only(texts).embeddings.T


def best_sightings(judged: Judged) -> pd.DataFrame:
    """The best few places. Hints may lower their confidence, but not raise it."""
    boxes, scores, evidence = judged
    best = geometry.nms(boxes, scores, SAME_PLACE, SIGHTINGS)
    excess = max(0, scores[best[0]] - evidence[best[0]])
    sightings = pd.DataFrame(boxes[best], columns=geometry.BOX)
    return sightings.assign(confidence=expit(scores[best] - excess))

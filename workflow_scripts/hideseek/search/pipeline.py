"""The search that every caller shares: propose boxes, embed their crops, and score them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from hideseek.io.pictures import PictureLike
from hideseek.search.detections import Detections

# A scorer turns (N, dimensions) embeddings into (N, classes) logits.
Scorer = Callable[[np.ndarray], np.ndarray]


class Proposer(Protocol):
    @property
    def key(self) -> str:
        """Changes with everything but the picture that the boxes depend on."""

    def propose(self, picture: PictureLike) -> Detections:
        """Returns the boxes that may hold something, best first."""


class Embedder(Protocol):
    @property
    def key(self) -> str:
        """Changes with everything but the picture and the box that an embedding depends on."""

    def embed(self, picture: PictureLike, boxes: np.ndarray) -> np.ndarray:
        """Returns a row for each box."""


@dataclass(frozen=True)
class Pipeline:
    proposers: Sequence[Proposer]
    embedder: Embedder
    scorer: Scorer

    def run(self, picture: PictureLike, count: int | None = None) -> Detections:
        """Scores the best `count` boxes of each proposer, or all of them."""
        return self.classify(picture, self.propose(picture, count))

    def propose(self, picture: PictureLike, count: int | None = None) -> Detections:
        return Detections.merge([each.propose(picture)[:count] for each in self.proposers])

    def classify(self, picture: PictureLike, proposals: Detections) -> Detections:
        if not len(proposals):
            return proposals
        embeddings = self.embedder.embed(picture, proposals.boxes)
        return replace(proposals, embeddings=embeddings, scores=self.scorer(embeddings))

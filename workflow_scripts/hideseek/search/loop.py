"""The loop that every search runs: propose boxes, classify some, and stop when that is enough."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np

from hideseek.io.pictures import PictureLike
from hideseek.search.detections import Detections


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
        """Returns the (N, D) embeddings of the crops of (N, 4) boxes."""


class Policy:
    """Decides what a search classifies and when it stops. This one classifies every box."""

    def merge(self, found: Detections, proposals: Detections) -> Detections:
        """Adds the boxes of a further proposer."""
        return Detections.merge([found, proposals])

    def rescore(self, found: Detections) -> Detections:
        """Is called after each proposer and after each classification."""
        return found

    def next(self, found: Detections) -> Sequence[int] | np.ndarray:
        """Returns the rows to classify now, or none."""
        return np.flatnonzero(~found.is_classified)

    def is_done(self, found: Detections) -> bool:
        """Returns whether the remaining proposers can be skipped."""
        return False


def search(
    picture: PictureLike,
    stages: Iterable[Callable[[PictureLike], Detections]],
    embedder: Embedder,
    policy: Policy,
) -> Detections:
    """Searches one picture. `stages` are one or more `propose` functions, the cheapest first."""
    found = None
    for propose in stages:
        proposals = propose(picture)
        found = policy.rescore(proposals if found is None else policy.merge(found, proposals))
        while len(rows := policy.next(found)):
            embeddings = embedder.embed(picture, found.boxes[rows])
            found = policy.rescore(found.with_embeddings(rows, embeddings))
        if policy.is_done(found):
            break
    assert found is not None
    return found

"""One mission's first pass, by the scout alone. The table has no say in it."""

import numpy as np

from hideseek.io.pictures import PictureLike
from hideseek.search import geometry
from hideseek.search.loop import Embedder, Proposer
from hideseek.spyc.fusion.evidence import Evidence

SAME_BOX_IOU = 0.65


def scan_scene(
    picture: PictureLike, scout: Proposer, embedder: Embedder, judged: np.ndarray, dimensions: int
) -> Evidence:
    """`judged` are the boxes that the classifier saw in teaching, whose crops cost nothing now."""
    guesses = scout.propose(picture)
    seen = Evidence(guesses, np.full((len(guesses), dimensions), np.nan, np.float32))
    ious = np.array([geometry.iou(box, judged) for box in guesses.boxes])
    rows = np.flatnonzero((ious >= SAME_BOX_IOU).any(axis=1))
    if not len(rows):
        return seen
    return seen.with_crops(rows, embedder.embed(picture, judged[ious[rows].argmax(axis=1)]))

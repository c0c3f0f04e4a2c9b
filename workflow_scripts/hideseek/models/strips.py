"""Running a convolutional model on a picture of any size, in strips that the threads share."""

import math
from itertools import pairwise

import numpy as np

from hideseek.models.cards import Engine

MAX_PIXELS = 1_600_000  # Of a strip. A million take about 160 MB on each thread.
MARGIN = 4  # A strip sees this many rows of its neighbours' cells.


def features_in_strips(run: Engine, pixels: np.ndarray, stride: int) -> np.ndarray:
    """Returns (rows, columns, channels), with a cell for each `stride` pixels."""
    height, width = pixels.shape[:2]
    padded = np.pad(pixels, ((0, -height % stride), (0, -width % stride), (0, 0)), "edge")
    rows = len(padded) // stride
    count = min(rows, math.ceil(height * width / MAX_PIXELS))
    spans = [
        (max(0, top - MARGIN), top, bottom)
        for top, bottom in pairwise(np.linspace(0, rows, count + 1).astype(int))
    ]
    strips = run(
        [padded[start * stride : (bottom + MARGIN) * stride] for start, _, bottom in spans]
    )
    return np.vstack(
        [
            np.dstack(stages)[top - start : bottom - start]
            for stages, (start, top, bottom) in zip(strips, spans, strict=True)
        ]
    )

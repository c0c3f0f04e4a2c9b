"""One box for one figure, however many tiles, scales and proposers have seen it."""

import numpy as np
import pandas as pd

from hideseek.search import geometry
from hideseek.search.geometry import BOX

SAME_FIGURE = 0.5  # The share of the smaller box that lies in the larger.


def merge_pieces(candidates: pd.DataFrame) -> pd.DataFrame:
    """Returns a row for each figure, best first."""
    remaining = candidates.dropna(subset="logit").sort_values(
        "logit", ascending=False, kind="stable"
    )
    boxes, left, kept = remaining[BOX].to_numpy(), np.arange(len(remaining)), []
    while len(left):
        kept.append(left[0])
        left = left[1:][overlap(boxes[left[0]], boxes[left[1:]]) < SAME_FIGURE]
    return remaining.iloc[kept]


def overlap(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Returns the intersection of one box with each of the others, over the smaller's area."""
    common = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    areas = np.minimum(geometry.sizes(box).prod(), geometry.sizes(others).prod(axis=1))
    return common.clip(min=0).prod(axis=1) / areas

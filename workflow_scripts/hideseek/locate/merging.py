"""One whole box for one figure, however many tiles, scales and proposers have seen parts of it."""

import numpy as np
import pandas as pd

from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.search.geometry import BOX

SAME_FIGURE = 0.5  # The overlap from which two boxes are of one figure.
MIN_OVERLAP, MIN_GROWTH = 0.6, 0.5  # From a piece to its whole, in area.
OVERLAP_BONUS, GROWTH_BONUS = 2, 0.3  # In the detector's logits.
REPEAT_COST, REPEAT_IOU = 0.7, 0.1


def whole_box(piece: np.ndarray, detected: Detections, max_growth: float) -> np.ndarray:
    """Returns the detector's best box around a piece. The classifier often prefers a head."""
    overlaps = overlap(piece, detected.boxes)
    growth = geometry.sizes(detected.boxes).prod(axis=1) / geometry.sizes(piece).prod()
    is_around = (overlaps > MIN_OVERLAP) & (growth > MIN_GROWTH) & (growth < max_growth)
    scores = detected.data["logits"] + OVERLAP_BONUS * overlaps + GROWTH_BONUS * np.log(growth)
    return detected.boxes[is_around][scores[is_around].argmax()] if is_around.any() else piece


def spread_out(boxes: np.ndarray, scores: np.ndarray) -> list[int]:
    """Orders boxes by score, less a cost for each earlier one on the same figure: soft NMS."""
    scores, order = scores.astype(float), []
    for _ in boxes:
        order.append(best := int(scores.argmax()))
        scores -= REPEAT_COST * is_repeat(boxes[best], boxes)
        scores[best] = -np.inf
    return order


def is_repeat(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Tells which others frame the same figure, and not a whole crowd around it or a detail."""
    return (overlap(box, others) >= SAME_FIGURE) & (geometry.iou(box, others) > REPEAT_IOU)


def merge_pieces(candidates: pd.DataFrame) -> pd.DataFrame:
    """Returns the most confident row of each figure, best first."""
    rows = candidates.dropna(subset="confidence")
    rows = rows.sort_values("confidence", ascending=False, kind="stable")
    boxes, left, kept = rows[BOX].to_numpy(), np.arange(len(rows)), []
    while len(left):
        kept.append(left[0])
        left = left[1:][overlap(boxes[left[0]], boxes[left[1:]]) < SAME_FIGURE]
    return rows.iloc[kept]


def overlap(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Returns the intersection of one box with each of the others, over the smaller's area."""
    common = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    areas = np.minimum(geometry.sizes(box).prod(), geometry.sizes(others).prod(axis=1))
    return common.clip(min=0).prod(axis=1) / areas

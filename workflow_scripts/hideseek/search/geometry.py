"""Functions on boxes: arrays of shape (..., 4), with left, top, right and bottom in pixels."""

import math
from collections.abc import Callable

import numpy as np

BOX = ["left", "top", "right", "bottom"]


def tile_boxes(width: int, height: int, side: int, overlap: int) -> np.ndarray:
    """Returns (tiles, 4): the fewest squares that cover a picture and overlap by `overlap` px.

    They are evenly spread, row by row, and cut to the picture where that is smaller than `side`.
    """

    def starts(length: int) -> np.ndarray:
        count = max(1, math.ceil((length - overlap) / (side - overlap)))
        return np.linspace(0, max(0, length - side), count).round().astype(int)

    return np.array(
        [
            (left, top, min(left + side, width), min(top + side, height))
            for top in starts(height)
            for left in starts(width)
        ]
    )


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sizes(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2:] - boxes[..., :2]


def clip(boxes: np.ndarray, width: int, height: int) -> np.ndarray:
    return boxes.clip(0, [width, height, width, height])


def areas(boxes: np.ndarray) -> np.ndarray:
    return sizes(boxes).prod(axis=-1)


def iou(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Returns the intersection over the union. Shapes broadcast: (N, 1, 4), (M, 4) gives (N, M)."""
    shared = intersection(boxes, others)
    return shared / np.maximum(areas(boxes) + areas(others) - shared, 1e-9)


def ios(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Returns the intersection over the smaller area. Shapes broadcast as in `iou`."""
    return intersection(boxes, others) / np.maximum(np.minimum(areas(boxes), areas(others)), 1e-9)


def intersection(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Returns the common area. Shapes broadcast as in `iou`."""
    ends = np.minimum(boxes[..., 2:], others[..., 2:])
    return (ends - np.maximum(boxes[..., :2], others[..., :2])).clip(min=0).prod(axis=-1)


def contains(boxes: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.asarray(((boxes[..., :2] <= points) & (points <= boxes[..., 2:])).all(axis=-1))


def nms(
    boxes: np.ndarray,
    scores: np.ndarray,
    max_iou: float,
    keep: int,
    overlap: Callable[[np.ndarray, np.ndarray], np.ndarray] = iou,
) -> np.ndarray:
    """Non-maximum suppression of (N, 4) boxes. Returns up to `keep` indices, best first."""
    remaining = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    while len(remaining) and len(kept) < keep:
        best, remaining = remaining[0], remaining[1:]
        kept.append(best)
        remaining = remaining[overlap(boxes[best], boxes[remaining]) <= max_iou]
    return np.array(kept, dtype=int)


def crop_boxes(boxes: np.ndarray, margin: float, width: int, height: int) -> np.ndarray:
    """Returns (N, 4) integer squares around boxes, shifted or clipped to fit the picture.

    `margin` is added on each side, as a share of the box's longer side.
    """
    side = np.ceil(sizes(boxes).max(axis=1, keepdims=True) * (1 + 2 * margin)).clip(min=1)
    extent = np.minimum(side, [width, height])
    corner = (centres(boxes) - extent / 2).round().clip(0, [width, height] - extent)
    return np.hstack([corner, corner + extent]).astype(int)


def squares_around(boxes: np.ndarray, factor: float) -> np.ndarray:
    """Returns (N, 4) integer squares on the boxes' centres, `factor` times their longer sides."""
    half = np.ceil(sizes(boxes).max(axis=1, keepdims=True) * factor / 2).clip(min=1)
    return np.hstack([centres(boxes).round() - half, centres(boxes).round() + half]).astype(int)


def cut(pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = box
    return pixels[top:bottom, left:right]


def nominal_side(side: float) -> int:
    """Returns a picture's size rounded to a power of two, for grouping."""
    return 2 ** round(math.log2(side))

"""The head's training examples: windows of features, each with what lies at its middle."""

from typing import NamedTuple

import numpy as np

from hideseek.scout.augmentation import BACKGROUND
from hideseek.scout.backbone import STRIDE, cell_centres, windows_of
from hideseek.scout.head import BOX_OUTPUTS, encode_boxes
from hideseek.search import geometry

UNLABELLED = -2  # An off-centre window teaches where the whole figure is, and no class.
MINED = -3  # A place that no teacher has seen is background, unless it is a figure after all.
RANDOM_CELLS = 50  # Of each canvas.


class Examples(NamedTuple):
    windows: np.ndarray  # Flattened.
    labels: np.ndarray  # A character's number, BACKGROUND, UNLABELLED or MINED.
    boxes: np.ndarray  # As `encode_boxes` gives them, or NaN for the background.


def negatives(windows: np.ndarray, label: int) -> Examples:
    count = len(windows)
    return Examples(windows, np.full(count, label), np.full((count, BOX_OUTPUTS), np.nan))


def examples_on_canvas(
    cells: np.ndarray, boxes: np.ndarray, labels: np.ndarray, random: np.random.Generator
) -> Examples:
    """Takes two windows near each box's centre, one anywhere in it, and some far from all."""
    centres = geometry.centres(boxes)
    points = [centres + random.uniform(-5, 5, centres.shape) for _ in range(2)]
    points[1] += random.uniform(-5, 5, centres.shape)
    points.append(random.uniform(boxes[:, :2], boxes[:, 2:]))

    figures = boxes[labels != BACKGROUND]
    anywhere = random.uniform(0, STRIDE * len(cells), (RANDOM_CELLS, 2))
    apart = np.abs(anywhere[:, None] - geometry.centres(figures)).max(axis=2)
    anywhere = anywhere[(apart > 0.6 * geometry.sizes(figures).max(axis=1)).all(axis=1)]

    chosen = (np.vstack([*points, anywhere]) // STRIDE).astype(int).clip(0, len(cells) - 1)
    off_centre = np.where(labels == BACKGROUND, BACKGROUND, UNLABELLED)
    labels = np.hstack([labels, labels, off_centre, np.full(len(anywhere), MINED)])
    targets = np.full((len(chosen), BOX_OUTPUTS), np.nan)
    targets[: 3 * len(boxes)] = encode_boxes(
        np.tile(boxes, (3, 1)), cell_centres(chosen[: 3 * len(boxes)])
    )
    targets[labels == BACKGROUND] = np.nan
    windows = windows_of(cells)[chosen[:, 1], chosen[:, 0]]
    return Examples(windows.reshape(len(chosen), -1).astype(np.float16), labels, targets)

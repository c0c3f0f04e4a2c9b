"""Two ways to show the classifier a figure in a crowd."""

import numpy as np

from hideseek.search import geometry

MARGIN = 0.08
UPPER_PART = -0.06, 0.56  # From above the box, since a box often cuts off a hat.


def alone(pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
    """On white, so that a neighbour's hat is not taken for the figure's own."""
    margin = MARGIN * geometry.sizes(box).max()
    wider = np.hstack([np.floor(box[:2] - margin), np.ceil(box[2:] + margin)])
    figure = geometry.cut(pixels, geometry.clip(wider, *pixels.shape[1::-1]).astype(int))
    spare = [max(figure.shape[:2]) - length for length in figure.shape[:2]]
    padding = [(length // 2, length - length // 2) for length in spare]
    return np.pad(figure, [*padding, (0, 0)], constant_values=255)


def upper_part(pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The face and shoulders: the finest details, and often all that a crowd leaves in sight."""
    middle = geometry.centres(box)[0]
    top, bottom = box[1] + np.array(UPPER_PART) * geometry.sizes(box).max()
    upper = np.array([[middle, top, middle, bottom]])
    return geometry.cut(pixels, geometry.crop_boxes(upper, MARGIN, *pixels.shape[1::-1])[0])

"""Cutting the figure in an example picture free of its background."""

import cv2
import numpy as np

from hideseek.io.pixels import resize

CUTOUT_SIZE = 256
BACKDROP_TOLERANCE = 20


def cut_figure(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray | None:
    """Returns the figure as RGBA, `CUTOUT_SIZE` along its longer side, or None if there is none."""
    if alpha.min() == 255:
        alpha = _without_backdrop(colours)
    left, top, width, height = cv2.boundingRect((alpha > 127).astype(np.uint8))
    if not (width and height):
        return None
    figure = np.dstack([colours, alpha])[top : top + height, left : left + width]
    return scaled(figure, CUTOUT_SIZE / max(width, height))


def scaled(pixels: np.ndarray, scale: float) -> np.ndarray:
    width, height = (round(side * scale) for side in pixels.shape[1::-1])
    # Halving is several times as fast as any other factor.
    while min(pixels.shape[1] // max(1, width), pixels.shape[0] // max(1, height)) >= 2:
        pixels = resize(pixels, pixels.shape[1] // 2, pixels.shape[0] // 2)
    return resize(pixels, width, height)


def _without_backdrop(colours: np.ndarray) -> np.ndarray:
    """Clears what has the border's usual colour and is connected to the border."""
    border = np.vstack([colours[0], colours[-1], colours[:, 0], colours[:, -1]])
    backdrop = np.median(border, axis=0)
    alike = cv2.inRange(colours, backdrop - BACKDROP_TOLERANCE, backdrop + BACKDROP_TOLERANCE)
    _, regions = cv2.connectedComponents(np.pad(alike, 1, constant_values=255), connectivity=4)
    return np.where(regions[1:-1, 1:-1] == regions[0, 0], 0, 255).astype(np.uint8)

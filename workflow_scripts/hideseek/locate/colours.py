"""Where a picture has the colours that a description names. The detector hardly heeds them."""

from collections.abc import Sequence

import cv2
import numpy as np

from hideseek.locate.descriptions import COLOURS

# Hue in degrees, saturation and brightness, each from and to. They are wide and overlap, since
# print, JPEG and thin stripes all shift a colour.
RANGES = {
    "red": ((340, 15), (0.35, 1), (0.35, 1)),
    "orange": ((15, 42), (0.5, 1), (0.65, 1)),
    "yellow": ((42, 70), (0.3, 1), (0.6, 1)),
    "green": ((70, 175), (0.2, 1), (0.2, 1)),
    "blue": ((175, 255), (0.2, 1), (0.25, 1)),
    "purple": ((255, 320), (0.2, 1), (0.2, 1)),
    "pink": ((300, 10), (0.15, 0.7), (0.7, 1)),
    "brown": ((5, 45), (0.25, 1), (0.15, 0.7)),
    "black": ((0, 359), (0, 1), (0, 0.3)),
    "grey": ((0, 359), (0, 0.25), (0.25, 0.8)),
    "white": ((0, 359), (0, 0.3), (0.75, 1)),
}
MAIN_SHARE = 0.15


def has_colour(pixels: np.ndarray, colour: str) -> np.ndarray:
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)  # Its hue is in steps of two degrees.
    (first, last), saturation, brightness = RANGES[colour]
    is_hue = (2 * np.arange(180) - first) % 360 <= (last - first) % 360
    lowest, highest = 255 * np.array([(0, 1), saturation, brightness]).T
    return is_hue[hsv[..., 0]] & (cv2.inRange(hsv, lowest, highest) > 0)


def share_together(pixels: np.ndarray, colours: Sequence[str], reach: int) -> np.ndarray:
    """Around each pixel, how much is filled by equal parts of all the colours, from 0 to 1."""
    masks = (has_colour(pixels, colour).astype(np.float32) for colour in colours)
    return len(colours) * np.min([cv2.blur(mask, (reach, reach)) for mask in masks], axis=0)


def main_colours(figure: np.ndarray) -> list[str]:
    """Of a figure's opaque pixels, given as RGBA."""
    opaque = figure[figure[..., 3] > 127][None, :, :3]
    return [colour for colour in COLOURS if has_colour(opaque, colour).mean() >= MAIN_SHARE]

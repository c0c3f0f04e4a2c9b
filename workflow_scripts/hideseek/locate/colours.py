"""Where a picture has the colours that a description names. The models hardly heed them."""

from collections.abc import Sequence

import cv2
import numpy as np

from hideseek.locate.garments import COLOURS

# Hue in degrees, saturation and brightness, each from and to, where the name is beyond doubt.
RANGES = {
    "red": ((-12, 10), (0.6, 1), (0.5, 1)),
    "orange": ((22, 36), (0.7, 1), (0.8, 1)),
    "yellow": ((47, 62), (0.45, 1), (0.75, 1)),
    "green": ((85, 165), (0.35, 1), (0.3, 1)),
    "blue": ((190, 240), (0.35, 1), (0.35, 1)),
    "purple": ((262, 300), (0.3, 1), (0.3, 1)),
    "pink": ((315, 350), (0.22, 0.55), (0.8, 1)),
    "brown": ((15, 38), (0.45, 1), (0.28, 0.58)),
    "black": ((0, 360), (0, 1), (0, 0.22)),
    "grey": ((0, 360), (0, 0.12), (0.35, 0.72)),
    "white": ((0, 360), (0, 0.2), (0.85, 1)),
    "skin": ((15, 35), (0.2, 0.65), (0.4, 1)),
}
# Outside them it fades over these lengths, since print, JPEG and thin stripes all shift a colour.
FADES = (17, 0.3, 0.25)
# A shade is ground if it fills this share of the picture, and so many figure-high squares.
GROUND_SHARE, GROUND_SQUARES = 0.02, 3
GROUND_WEIGHT = 0.2
MIN_TINT = 40  # Between the channels of some pixel, or the picture has no colours to go by.
MAIN_SHARE = 0.15


def closeness(pixels: np.ndarray, colour: str) -> np.ndarray:
    """How well the name fits each pixel, from 0 to 1."""
    (first, last), *others = RANGES[colour]
    levels = np.arange(256)
    # OpenCV's hue is in steps of two degrees.
    gaps = [abs((2 * levels - (first + last) / 2 + 180) % 360 - 180) - (last - first) / 2]
    gaps += [np.maximum(low - levels / 255, levels / 255 - high) for low, high in others]
    tables = (1 - np.array(gaps).T / FADES).clip(0, 1).astype(np.float32)
    hue, saturation, brightness = cv2.split(
        cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), tables[None].copy())
    )
    return hue * saturation * brightness


class Palette:
    """A picture's colours, in which a lawn does not pass for a green shirt."""

    def __init__(self, pixels: np.ndarray, figure_size: float) -> None:
        self._pixels = pixels
        self.is_grey = bool(np.ptp(pixels[::4, ::4], axis=2).max() < MIN_TINT)
        shades = (pixels >> 4) @ np.array([256, 16, 1], np.uint16)
        ground = max(GROUND_SHARE * shades.size, GROUND_SQUARES * figure_size**2)
        weights = (ground / np.bincount(shades.ravel()).clip(min=1)).clip(GROUND_WEIGHT, 1)
        self._weights = weights.astype(np.float32)[shades]
        # A pixel between two colours is shared out, so that it is not wholly both.
        self._claims = np.maximum(1, sum(closeness(pixels, colour) for colour in COLOURS))

    def share_together(self, colours: Sequence[str], reach: int) -> np.ndarray:
        """Around each pixel, how much is filled by equal parts of all the colours, from 0 to 1."""
        shares = [cv2.blur(self._worn(colour), (reach, reach)) for colour in colours]
        return len(colours) * np.min(shares, axis=0)

    def _worn(self, colour: str) -> np.ndarray:
        # In print, white clothes are the same bare paper as a white ground.
        weights = 1 if colour == "white" else self._weights
        return closeness(self._pixels, colour) * weights / self._claims


def main_colours(figure: np.ndarray) -> list[str]:
    """Of a figure's opaque pixels, given as RGBA."""
    opaque = figure[figure[..., 3] > 127][None, :, :3]
    if not opaque.size:
        return []
    return [colour for colour in COLOURS if closeness(opaque, colour).mean() >= MAIN_SHARE]

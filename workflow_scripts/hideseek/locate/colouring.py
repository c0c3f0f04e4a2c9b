"""Whether each box has a character's colours in the right places."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hideseek.io.pixels import resize
from hideseek.locate.colours import Palette
from hideseek.locate.garments import (
    ANYWHERE,
    FACE,
    HEAD,
    LEGS,
    TOO_THIN,
    Place,
    colours_in,
    is_patterned,
    place_of,
)
from hideseek.search import geometry

PIXELS_PER_FIGURE = 64  # Larger figures are shrunk before their colours are read.
SHORTEST = 0.8  # Of a figure's size.
CENTRE_LINE = 0.16  # Of a box's width. Further out are the arms, and the neighbours.
PLAIN, MIXED, PART_OF_A_PATTERN = 0.85, 0.6, 0.4  # The share of a patch that is enough.
MIN_SHARE = 0.05  # A missing colour is no veto, since the description may be a little off.
# A hat's colour loses this much if it goes on above the head, as a wall or someone's legs would.
GOING_ON, ABOVE = 0.4, 0.2
LEGS_WEIGHT = 0.5  # They are often hidden.


class Colouring:
    """Its scores are 0 for a box that has all the colours, and less for each that it lacks."""

    def __init__(self, pixels: np.ndarray, boxes: np.ndarray, figure_size: float) -> None:
        scale = min(1, PIXELS_PER_FIGURE / figure_size)
        self._boxes, self._size = boxes * scale, figure_size * scale
        shrunk = resize(pixels, *(round(side * scale) for side in pixels.shape[1::-1]))
        self._palette = Palette(shrunk, self._size)

    def outfit(self, garments: Sequence[str], sprite_colours: Sequence[str]) -> np.ndarray:
        total = np.zeros(len(self._boxes))
        for garment in garments:
            colours, place = colours_in(garment), place_of(garment)
            if colours and place != TOO_THIN:
                alone = PART_OF_A_PATTERN if is_patterned(garment) else PLAIN
                weight = LEGS_WEIGHT if place == LEGS else 1
                total += weight * self._shows(colours, place, MIXED if colours[1:] else alone)
        for colour in sprite_colours:
            total += self._shows([colour], ANYWHERE, PART_OF_A_PATTERN)
        return total

    @cached_property
    def face(self) -> np.ndarray:
        return self._shows(["skin"], FACE, MIXED)

    def _shows(self, colours: list[str], place: Place, enough: float) -> np.ndarray:
        if self._palette.is_grey:
            return np.zeros(len(self._boxes))
        shares = self._palette.share_together(colours, round(self._size * place.patch) | 1)
        if place == HEAD:
            shares -= GOING_ON * np.roll(shares, round(ABOVE * self._size), 0)
        return np.log(highest(shares, self._parts(place)).clip(MIN_SHARE, enough) / enough)

    def _parts(self, place: Place) -> np.ndarray:
        """Of each box. A short one is taken to hold the top of a figure that is partly hidden."""
        if place == ANYWHERE:
            return self._boxes
        left, top, right, bottom = self._boxes.T
        tall = (bottom - top).clip(min=SHORTEST * self._size)
        inset = (right - left) * (1 - CENTRE_LINE) / 2
        upper, lower = top + place.top * tall, top + place.bottom * tall
        return np.column_stack([left + inset, upper, right - inset, lower])


def highest(values: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    height, width = values.shape
    whole = geometry.clip(boxes, width - 1, height - 1).astype(int) + np.array([0, 0, 1, 1])
    return np.array([geometry.cut(values, box).max() for box in whole])

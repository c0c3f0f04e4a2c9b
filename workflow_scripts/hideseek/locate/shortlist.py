"""Which of the detector's boxes are worth the classifier's time, for each character."""

import math
from collections.abc import Sequence

import numpy as np

from hideseek.cache import Arrays
from hideseek.cast import Cast, Character
from hideseek.locate.colours import Palette
from hideseek.locate.descriptions import is_person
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
from hideseek.pixels import resize
from hideseek.vision import geometry

FIGURES_PER_SQUARE = 6  # Boxes kept, for each square of the picture that is as tall as a figure.
FEWEST_FIGURES, MOST_FIGURES = 200, 6000
SAME_BOX = 0.7  # Several boxes on one figure stay, since the surest often cuts off a hat.
SIZE_TOLERANCE = 1.6  # A box this many times larger or smaller than a figure is as good as any.
SHORTEST, SMALLEST_BOX = 0.8, 0.7  # Of a figure's size.
CELLS_PER_FIGURE = 12
COLOUR_PIXELS_PER_FIGURE = 64  # Larger figures are shrunk before their colours are read.
# A colour that is missing counts against a box, but the description may be a little off.
LEAST_COLOUR = 0.05
PLAIN, MIXED, PART_OF_A_PATTERN = 0.85, 0.6, 0.4  # The share of a patch that is enough.
CENTRE_LINE = 0.16  # Of a box's width. Further out are the arms, and the neighbours.
FACE_WEIGHT = 3
# A hat's colour loses this much if it goes on above the head, as a wall or someone's legs would.
GOING_ON, ABOVE = 0.4, 0.2
LEGS_WEIGHT = 0.5  # They are often hidden.


class Figures:
    """The `boxes` that may hold a whole figure, and what speaks for each before it is cropped."""

    def __init__(
        self, pixels: np.ndarray, surveyed: Arrays, queries: list[str], cast: Cast
    ) -> None:
        self.size = float(surveyed["figure"])
        self.squares = pixels.shape[0] * pixels.shape[1] / self.size**2
        self._logits = dict(zip(queries, surveyed["logits"].T, strict=True))
        self._all_boxes = surveyed["boxes"]
        self._grid = (np.array(pixels.shape[:2]) * CELLS_PER_FIGURE // self.size).astype(int) + 1
        self._extent = pixels.shape[1::-1]
        self._scale = min(1, COLOUR_PIXELS_PER_FIGURE / self.size)
        shrunk = resize(pixels, *(round(side * self._scale) for side in self._extent))
        self._palette = Palette(shrunk, self.size * self._scale)

        lengths = geometry.sizes(self._all_boxes).max(axis=1).clip(min=1)
        self._misfit = (abs(np.log(lengths / self.size)) - math.log(SIZE_TOLERANCE)).clip(min=0)
        self._is_small = lengths < SIZE_TOLERANCE * self.size
        scores = np.max([self._looks_like(one) for one in cast.characters.values()], axis=0)
        scores -= 4 * self._misfit
        scores[geometry.sizes(self._all_boxes).min(axis=1) < 1] = -np.inf  # Those in the padding.
        count = int(np.clip(FIGURES_PER_SQUARE * self.squares, FEWEST_FIGURES, MOST_FIGURES))
        best = np.argsort(-scores, kind="stable")[: 4 * count]
        self._kept = best[geometry.suppress(self._all_boxes[best], scores[best], SAME_BOX, count)]
        self.boxes = self._all_boxes[self._kept]

    def promise(self, character: Character) -> np.ndarray:
        """Each box looks like the character to the detector, and holds its garments and a face."""
        promise = standardised(self._looks_like(character)[self._kept])
        for garment in character.wears:
            promise += standardised(self._best_inside(garment)) / len(character.wears)
        if is_person(character):
            face = self._shows(["skin"], FACE, MIXED)
            promise += FACE_WEIGHT * (face - face.mean())
        return promise - 4 * self._misfit[self._kept]

    def colouring(self, character: Character, sprite_colours: Sequence[str]) -> np.ndarray:
        """0 for a box that has all the character's colours, and less for each that it lacks."""
        total = np.zeros(len(self.boxes))
        if self._palette.is_grey:
            return total
        for garment in character.wears:
            colours, place = colours_in(garment), place_of(garment)
            if colours and place != TOO_THIN:
                alone = PART_OF_A_PATTERN if is_patterned(garment) else PLAIN
                weight = LEGS_WEIGHT if place == LEGS else 1
                total += weight * self._shows(colours, place, MIXED if colours[1:] else alone)
        for colour in sprite_colours:
            total += self._shows([colour], ANYWHERE, PART_OF_A_PATTERN)
        return total

    def whole(self, numbers: np.ndarray) -> np.ndarray:
        """These boxes, with any around a mere face or shirt widened to take in the outfit."""
        centres, sizes = geometry.centres(self.boxes[numbers]), geometry.sizes(self.boxes[numbers])
        growth = (SMALLEST_BOX * self.size / sizes.max(axis=1, keepdims=True).clip(min=1)).clip(
            min=1
        )
        halves = (growth * sizes / 2).clip(min=1)
        return geometry.clip(np.hstack([centres - halves, centres + halves]), *self._extent)

    def _shows(self, colours: list[str], place: Place, enough: float) -> np.ndarray:
        reach = round(self.size * self._scale * place.patch) | 1
        shares = self._palette.share_together(colours, reach)
        if place == HEAD:
            shares -= GOING_ON * np.roll(shares, round(ABOVE * self.size * self._scale), 0)
        best = _highest(shares, self._parts(place) * self._scale)
        return np.log(best.clip(LEAST_COLOUR, enough) / enough)

    def _parts(self, place: Place) -> np.ndarray:
        """Of each box. A short one is taken to hold the top of a figure that is partly hidden."""
        if place == ANYWHERE:
            return self.boxes
        left, top, right, bottom = self.boxes.T
        tall = (bottom - top).clip(min=SHORTEST * self.size)
        inset = (right - left) * (1 - CENTRE_LINE) / 2
        upper, lower = top + place.top * tall, top + place.bottom * tall
        return np.column_stack([left + inset, upper, right - inset, lower])

    def _looks_like(self, character: Character) -> np.ndarray:
        return (self._logits[character.kind] + self._logits[character.dressed]) / 2

    def _best_inside(self, query: str) -> np.ndarray:
        """A shirt has a smaller box than its wearer, and so comes from another patch."""
        logits, scale = self._logits[query], CELLS_PER_FIGURE / self.size
        columns, rows = (geometry.centres(self._all_boxes[self._is_small]) * scale).astype(int).T
        cells = np.full(self._grid + 1, np.median(logits))
        np.maximum.at(cells, (rows, columns), logits[self._is_small])
        return _highest(cells, self.boxes * scale)


def _highest(values: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    height, width = values.shape
    whole = geometry.clip(boxes, width - 1, height - 1).astype(int) + np.array([0, 0, 1, 1])
    return np.array([geometry.cut(values, box).max() for box in whole])


def standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 1e-6)

"""Which of the detector's boxes are worth the classifier's time, for each character."""

import math

import numpy as np

from hideseek.io.cache import Arrays
from hideseek.locate.colouring import Colouring, highest
from hideseek.locate.descriptions import is_person
from hideseek.search import geometry
from hideseek.search.cast import Cast, Character

FIGURES_PER_SQUARE = 6  # Boxes kept, for each square of the picture that is as tall as a figure.
MIN_FIGURES, MAX_FIGURES = 200, 6000
SAME_BOX = 0.7  # Several boxes on one figure stay, since the surest often cuts off a hat.
SIZE_TOLERANCE = 1.6  # A box this many times larger or smaller than a figure is as good as any.
SMALLEST_BOX = 0.7  # Of a figure's size.
CELLS_PER_FIGURE = 12
FACE_WEIGHT = 3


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

        lengths = geometry.sizes(self._all_boxes).max(axis=1).clip(min=1)
        self._misfit = (abs(np.log(lengths / self.size)) - math.log(SIZE_TOLERANCE)).clip(min=0)
        self._is_small = lengths < SIZE_TOLERANCE * self.size
        scores = np.max([self._looks_like(one) for one in cast.characters.values()], axis=0)
        scores -= 4 * self._misfit
        scores[geometry.sizes(self._all_boxes).min(axis=1) < 1] = -np.inf  # Those in the padding.
        count = int(np.clip(FIGURES_PER_SQUARE * self.squares, MIN_FIGURES, MAX_FIGURES))
        best = np.argsort(-scores, kind="stable")[: 4 * count]
        self._kept = best[geometry.nms(self._all_boxes[best], scores[best], SAME_BOX, count)]
        self.boxes = self._all_boxes[self._kept]
        self.colouring = Colouring(pixels, self.boxes, self.size)

    def promise(self, character: Character) -> np.ndarray:
        """Each box looks like the character to the detector, and holds its garments and a face."""
        promise = standardised(self._looks_like(character)[self._kept])
        for garment in character.wears:
            promise += standardised(self._best_inside(garment)) / len(character.wears)
        if is_person(character):
            face = self.colouring.face
            promise += FACE_WEIGHT * (face - face.mean())
        return promise - 4 * self._misfit[self._kept]

    def whole(self, numbers: np.ndarray) -> np.ndarray:
        """These boxes, with any around a mere face or shirt widened to take in the outfit."""
        centres, sizes = geometry.centres(self.boxes[numbers]), geometry.sizes(self.boxes[numbers])
        lengths = sizes.max(axis=1, keepdims=True).clip(min=1)
        growth = (SMALLEST_BOX * self.size / lengths).clip(min=1)
        halves = (growth * sizes / 2).clip(min=1)
        return geometry.clip(np.hstack([centres - halves, centres + halves]), *self._extent)

    def _looks_like(self, character: Character) -> np.ndarray:
        return (self._logits[character.kind] + self._logits[character.dressed]) / 2

    def _best_inside(self, query: str) -> np.ndarray:
        """A shirt has a smaller box than its wearer, and so comes from another patch."""
        logits, scale = self._logits[query], CELLS_PER_FIGURE / self.size
        columns, rows = (geometry.centres(self._all_boxes[self._is_small]) * scale).astype(int).T
        cells = np.full(self._grid + 1, np.median(logits))
        np.maximum.at(cells, (rows, columns), logits[self._is_small])
        return highest(cells, self.boxes * scale)


def standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 1e-6)

"""Making many training examples of a few figures, by pasting varied copies of them into scenes."""

import cv2
import numpy as np

from hideseek.scout.detector import PATCH
from hideseek.search import geometry
from hideseek.search.cutouts import Cutout, paste

PER_ROW = 6
PER_CANVAS = PER_ROW**2
CANVAS_SIDE = PER_ROW * PATCH
PASTED_SIZES = (36, 108)
HIDDEN_SHARE = 0.3  # Of the copies get a piece of the ground over them.
BACKGROUND = -1


def paste_all(
    cutouts: list[Cutout], ground: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Returns a random part of the ground with up to PER_CANVAS cutouts on it, and their boxes."""
    rows, columns = (np.arange(CANVAS_SIDE) + random.integers(side) for side in ground.shape[:2])
    bare = ground.take(rows, axis=0, mode="wrap").take(columns, axis=1, mode="wrap")
    canvas, boxes = bare.copy(), []
    for place, cutout in enumerate(cutouts):
        centre = (np.array(divmod(place, PER_ROW)) + 0.5) * PATCH + random.uniform(-9, 9, 2)
        size = np.exp(random.uniform(*np.log(PASTED_SIZES)))
        if cutout.is_sprite:
            cutout = cutout._replace(pixels=_clothed(cutout.pixels, random))
        boxes.append(paste(canvas, cutout, centre, size, random))
        if random.random() < HIDDEN_SHARE:
            middle = random.uniform(boxes[-1][:2], boxes[-1][2:])
            reach = random.uniform(0.08, 0.25, 2) * size
            piece = np.hstack([middle - reach, middle + reach]).astype(int).clip(0, CANVAS_SIDE)
            geometry.cut(canvas, piece)[:] = geometry.cut(bare[::-1], piece)
    return canvas, np.reshape(boxes, (-1, 4))


def _clothed(sprite: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Sprites are undressed, so blobs stand in for clothes."""
    colours = sprite[..., :3].copy()
    for _ in range(random.integers(4)):
        middle = (random.uniform(0.15, 0.85, 2) * colours.shape[1::-1]).astype(int).tolist()
        axes = (random.uniform(0.05, 0.22, 2) * max(colours.shape[:2])).astype(int).tolist()
        colour = random.integers(256, size=3).tolist()
        cv2.ellipse(colours, middle, axes, random.uniform(0, 180), 0, 360, colour, cv2.FILLED)
    return np.dstack([colours, sprite[..., 3]])

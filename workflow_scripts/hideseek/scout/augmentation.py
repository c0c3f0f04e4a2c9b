"""Making many training examples of a few figures, by pasting varied copies of them into scenes."""

from typing import NamedTuple

import cv2
import numpy as np

from hideseek.scout.detector import PATCH, cut_square
from hideseek.search import geometry
from hideseek.search.cutouts import scaled

PER_ROW = 6
PER_CANVAS = PER_ROW**2
CANVAS_SIDE = PER_ROW * PATCH
PASTED_SIZES = (36, 108)
STORED_SIDE = 192
CONTEXT = 2  # A figure from a scene is kept in a square of this many times its size.
HIDDEN_SHARE = 0.3  # Of the copies get a piece of the ground over them.
BACKGROUND = -1


class Cutout(NamedTuple):
    pixels: np.ndarray  # A sprite's have an alpha channel.
    box: np.ndarray  # The figure's, in those pixels.
    character: int  # Or BACKGROUND, for a hard negative.

    @property
    def is_sprite(self) -> bool:
        return self.pixels.shape[2] == 4


def cut_out(pixels: np.ndarray, box: np.ndarray, character: int) -> Cutout:
    [square] = geometry.squares_around(box[None], CONTEXT)
    inner = (box - np.tile(square[:2], 2)) * STORED_SIDE / geometry.sizes(square)[0]
    return Cutout(cut_square(pixels, square, STORED_SIDE), inner, character)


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
        boxes.append(_paste(canvas, cutout, centre, size, random))
        if random.random() < HIDDEN_SHARE:
            middle = random.uniform(boxes[-1][:2], boxes[-1][2:])
            reach = random.uniform(0.08, 0.25, 2) * size
            piece = np.hstack([middle - reach, middle + reach]).astype(int).clip(0, CANVAS_SIDE)
            geometry.cut(canvas, piece)[:] = geometry.cut(bare[::-1], piece)
    return canvas, np.reshape(boxes, (-1, 4))


def _paste(
    canvas: np.ndarray, cutout: Cutout, centre: np.ndarray, size: float, random: np.random.Generator
) -> np.ndarray:
    scale = size / geometry.sizes(cutout.box).max()
    pixels, box = scaled(cutout.pixels, scale), cutout.box * scale
    figure = _clothed(pixels, random) if cutout.is_sprite else _faded_out(pixels, box, random)
    gains = (*(random.uniform(0.8, 1.15) * random.uniform(0.92, 1.08, 3)).tolist(), 1)
    figure = cv2.GaussianBlur(cv2.multiply(figure, gains), (3, 3), random.uniform(0.1, 0.9))

    region = np.hstack([centre - size, centre + size]).astype(int).clip(0, CANVAS_SIDE)
    move = cv2.getRotationMatrix2D((0, 0), random.normal(0, 7), 1)
    stretch = random.uniform(0.9, 1.1)
    move[:, 0] *= random.choice([-stretch, stretch])
    move[:, 2] = centre - region[:2] - move[:, :2] @ geometry.centres(box)
    placed = cv2.warpAffine(figure, move, geometry.sizes(region).tolist())
    under, alpha = geometry.cut(canvas, region), placed[..., 3:] / np.float32(255)
    under[:] = alpha * placed[..., :3] + (1 - alpha) * under
    half = geometry.sizes(box) * [stretch, 1] / 2
    return np.hstack([centre - half, centre + half])


def _clothed(sprite: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Sprites are undressed, so blobs stand in for clothes."""
    colours = sprite[..., :3].copy()
    for _ in range(random.integers(4)):
        middle = (random.uniform(0.15, 0.85, 2) * colours.shape[1::-1]).astype(int).tolist()
        axes = (random.uniform(0.05, 0.22, 2) * max(colours.shape[:2])).astype(int).tolist()
        colour = random.integers(256, size=3).tolist()
        cv2.ellipse(colours, middle, axes, random.uniform(0, 180), 0, 360, colour, cv2.FILLED)
    return np.dstack([colours, sprite[..., 3]])


def _faded_out(pixels: np.ndarray, box: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each side keeps a random margin, so that the seam does not give the box away."""
    size = geometry.sizes(box).max()
    kept = box + size * random.uniform(0.05, 0.4, 4) * [-1, -1, 1, 1]
    across, down = (
        (np.minimum(steps - start, end - steps) / (0.1 * size) + 0.5).clip(0, 1)
        for steps, start, end in zip(
            map(np.arange, pixels.shape[1::-1]), kept[:2], kept[2:], strict=True
        )
    )
    return np.dstack([pixels, (255 * np.outer(down, across)).astype(np.uint8)])

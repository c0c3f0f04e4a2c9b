"""Making many examples of a few, by pasting varied copies of them into scenes."""

from typing import NamedTuple

import cv2
import numpy as np

from hideseek.scout.scanning import ANIMAL_SIZE
from hideseek.scout.windows import Mark
from hideseek.search import geometry
from hideseek.search.cutouts import scaled

SPACING = 112
PER_ROW = 6
PER_CANVAS = PER_ROW**2
SIZE_RANGE = (0.55, 1.5)  # Of the typical size.
CONTEXT = 0.15


class Cutout(NamedTuple):
    pixels: np.ndarray  # With an alpha channel, and the figure at its centre.
    size: float  # The figure's longer side.
    character: int
    is_sprite: bool
    is_measured: bool


def cut_out(scene: np.ndarray, mark: Mark) -> Cutout:
    """With the surroundings that come along fading out."""
    size = geometry.sizes(mark.box).max()
    side = max(4, round(size * (1 + 2 * CONTEXT)))
    pixels = cv2.getRectSubPix(scene, (side, side), geometry.centres(mark.box).tolist())
    inward = 1 - np.abs(np.linspace(-1, 1, side))
    alpha = 255 * (np.minimum.outer(inward, inward) / (2 * CONTEXT)).clip(max=1)
    rgba = np.dstack([pixels, alpha.astype(np.uint8)])
    return Cutout(rgba, size, mark.character, is_sprite=False, is_measured=mark.is_measured)


def paste_all(
    cutouts: list[Cutout], scene: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, list[Mark]]:
    """A random part of the scene with up to PER_CANVAS cutouts on it, and where they are."""
    side = SPACING * PER_ROW
    rows, columns = (np.arange(side) + random.integers(length) for length in scene.shape[:2])
    canvas = scene.take(rows, axis=0, mode="wrap").take(columns, axis=1, mode="wrap")
    marks = []
    for place, cutout in enumerate(cutouts):
        centre = (np.array(divmod(place, PER_ROW)) + 0.5) * SPACING + random.uniform(-9, 9, 2)
        size = ANIMAL_SIZE * np.exp(random.uniform(*np.log(SIZE_RANGE)))
        _paste(canvas, _varied(cutout, size, random), centre, tilt=random.normal(0, 10))
        box = np.hstack([centre - size / 2, centre + size / 2])
        marks.append(Mark(box, cutout.character, cutout.is_measured))
    return canvas, marks


def _varied(cutout: Cutout, size: float, random: np.random.Generator) -> np.ndarray:
    pixels = scaled(cutout.pixels, size / cutout.size)[:, :: random.choice([-1, 1])]
    colours = pixels[..., :3] * random.uniform(0.85, 1.15) * random.uniform(0.92, 1.08, 3)
    colours = np.ascontiguousarray(colours.clip(0, 255), np.uint8)
    if cutout.is_sprite:
        # Sprites are undressed, so blobs stand in for clothes.
        for _ in range(random.integers(4)):
            middle = (random.uniform(0.15, 0.85, 2) * colours.shape[1::-1]).astype(int).tolist()
            axes = (random.uniform(0.05, 0.22, 2) * size).astype(int).tolist()
            colour = random.integers(256, size=3).tolist()
            cv2.ellipse(colours, middle, axes, random.uniform(0, 180), 0, 360, colour, cv2.FILLED)
    return np.dstack([colours, pixels[..., 3]])


def _paste(canvas: np.ndarray, figure: np.ndarray, centre: np.ndarray, tilt: float) -> None:
    reach = round(np.hypot(*figure.shape[:2]) / 2)
    region = geometry.clip(np.hstack([centre - reach, centre + reach]), *canvas.shape[1::-1])
    region = region.astype(int)
    own_centre = np.array(figure.shape[1::-1]) / 2
    move = cv2.getRotationMatrix2D(own_centre.tolist(), tilt, 1)
    move[:, 2] += centre - region[:2] - own_centre
    placed = cv2.warpAffine(figure, move, geometry.sizes(region).tolist())
    under, alpha = geometry.cut(canvas, region), placed[..., 3:] / np.float32(255)
    under[:] = alpha * placed[..., :3] + (1 - alpha) * under

"""Copy-paste augmentation: cutting figures out of pictures, and pasting varied copies of them."""

from typing import NamedTuple

import cv2
import numpy as np

from hideseek.io.pixels import resize
from hideseek.search import geometry

CUTOUT_SIZE = 256
BACKDROP_TOLERANCE = 20
STORED_SIDE = 192
CONTEXT = 2  # A figure from a scene is kept in a square of this many times its size.


class Cutout(NamedTuple):
    pixels: np.ndarray  # RGBA for a sprite, or RGB with the surroundings for a figure from a scene.
    box: np.ndarray  # The figure's, in those pixels.
    character: int = 0  # Its class, for those who train on it.

    @property
    def is_sprite(self) -> bool:
        return self.pixels.shape[2] == 4


def cut_out(pixels: np.ndarray, box: np.ndarray, character: int) -> Cutout:
    [square] = geometry.squares_around(box[None], CONTEXT)
    inner = (box - np.tile(square[:2], 2)) * STORED_SIDE / geometry.sizes(square)[0]
    return Cutout(cut_square(pixels, square, STORED_SIDE), inner, character)


def cut_square(pixels: np.ndarray, square: np.ndarray, side: int) -> np.ndarray:
    """Returns a square of the picture at a new size. Beyond the picture, its edge goes on."""
    inside = geometry.clip(square, *pixels.shape[1::-1])
    left, top, right, bottom = np.abs(inside - square).tolist()
    whole = cv2.copyMakeBorder(
        geometry.cut(pixels, inside), top, bottom, left, right, cv2.BORDER_REPLICATE
    )
    return resize(scaled(whole, side / len(whole)), side, side)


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


def paste(
    canvas: np.ndarray,
    cutout: Cutout,
    centre: np.ndarray,
    size: float,
    random: np.random.Generator,
) -> np.ndarray:
    """Draws a relit and tilted copy onto `canvas`, and returns its box.

    `size` is the box's longer side in the canvas's pixels. Half the copies are mirrored.
    The copy is kept as sharp as a figure in a shrunk scene, or a model would learn to detect blur.
    """
    scale = size / geometry.sizes(cutout.box).max()
    pixels, box = scaled(cutout.pixels, scale), cutout.box * scale
    figure = pixels if cutout.is_sprite else _faded_out(pixels, box, random)
    gains = (*(random.uniform(0.8, 1.15) * random.uniform(0.92, 1.08, 3)).tolist(), 1)
    figure = cv2.multiply(figure, gains)

    region = geometry.clip(
        np.hstack([centre - size, centre + size]).astype(int), *canvas.shape[1::-1]
    )
    move = cv2.getRotationMatrix2D((0, 0), random.normal(0, 7), 1)
    stretch = random.uniform(0.9, 1.1)
    move[:, 0] *= random.choice([-stretch, stretch])
    move[:, 2] = centre - region[:2] - move[:, :2] @ geometry.centres(box)
    placed = cv2.warpAffine(figure, move, geometry.sizes(region).tolist(), flags=cv2.INTER_CUBIC)
    under, alpha = geometry.cut(canvas, region), placed[..., 3:] / np.float32(255)
    under[:] = alpha * placed[..., :3] + (1 - alpha) * under
    half = geometry.sizes(box) * [stretch, 1] / 2
    return np.hstack([centre - half, centre + half])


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


def _without_backdrop(colours: np.ndarray) -> np.ndarray:
    """Clears what has the border's usual colour and is connected to the border."""
    border = np.vstack([colours[0], colours[-1], colours[:, 0], colours[:, -1]])
    backdrop = np.median(border, axis=0)
    alike = cv2.inRange(colours, backdrop - BACKDROP_TOLERANCE, backdrop + BACKDROP_TOLERANCE)
    _, regions = cv2.connectedComponents(np.pad(alike, 1, constant_values=255), connectivity=4)
    return np.where(regions[1:-1, 1:-1] == regions[0, 0], 0, 255).astype(np.uint8)

"""Pastes varied copies of a sprite into a picture, as the examples that a template averages.

Unlike `search.cutouts.paste`, which trains a detector on whole figures, this centres one part in a
fixed window, and matches a small drawing's contrast, blur and line width.
"""

from typing import NamedTuple

import cv2
import numpy as np

from hideseek.io.pixels import resize

WIDTH, HEIGHT = 56, 72  # Of each example, in the pixels of the picture's finest level.
EXAMPLES = 32  # For each template. With fewer, it would learn their backgrounds too.
HEAD_SHARE = 0.28  # Of a tall figure's height, with the shoulders.
MAX_HEAD_ASPECT = 1.3  # A figure whose top is wider than this has no head that stands out.
INKS = (0, 0.3, 0.3, 0.6)  # Pixels by which dark lines are thickened, as small drawings have them.
OUTLINE = 1.5
SHARPENING = 1.2


class Part(NamedTuple):
    """The part of a figure to match. `centre` and `extent` are (2,), in the figure's pixels."""

    figure: np.ndarray  # RGBA.
    centre: np.ndarray
    extent: np.ndarray


def part_to_match(figure: np.ndarray) -> Part:
    """Returns a tall figure's head and shoulders, which are hidden least, or else all of it."""
    size = np.array(figure.shape[1::-1])
    top = (figure[: round(HEAD_SHARE * size[1]) + 1, :, 3] > 127).astype(np.uint8)
    *_, width, height = cv2.boundingRect(top)
    if not 0 < width < MAX_HEAD_ASPECT * height:
        return Part(figure, size / 2, size)
    return Part(figure, np.array([top.nonzero()[1].mean(), height / 2]), np.array([width, height]))


class Paster:
    """Pastes figures onto random patches of one picture, matching its contrast and sharpness."""

    def __init__(self, pixels: np.ndarray, scale: float) -> None:
        self._scale = scale
        random = np.random.default_rng(0)
        self._backgrounds = [_background(pixels, scale, random) for _ in range(EXAMPLES)]
        sample = pixels[::7, ::7].reshape(-1, 3)
        self._black, self._white = np.percentile(sample, [1, 99], axis=0).astype(np.float32)

    def examples(
        self, part: Part, size: float, is_mirrored: bool, count: int = EXAMPLES
    ) -> np.ndarray:
        """Returns (HEIGHT, count * WIDTH, 3): examples centred on the part, about `size` long."""
        random = np.random.default_rng([round(size), is_mirrored])
        zoom = size / part.extent.max()
        # An enlarged picture is blurred, so the figure is drawn at its size before that.
        enlargement = max(1, self._scale)
        drawn = {ink: self._drawn(part.figure, zoom, enlargement, ink) for ink in set(INKS)}
        examples = []
        for number, background in enumerate(self._backgrounds[:count]):
            figure = drawn[INKS[number % len(INKS)]]
            angle = np.radians(random.normal(0, 7))
            turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            widening = np.exp(random.normal(0.05, 0.08)) * (-1 if is_mirrored else 1)
            warp = turn * [widening, 1] * enlargement * np.exp(random.uniform(-0.12, 0.12))
            centre = part.centre * figure.shape[1::-1] / part.figure.shape[1::-1]
            target = np.array([WIDTH, HEIGHT]) / 2 - 0.5 + random.uniform(-4, 4, 2)
            move = np.column_stack([warp, target - warp @ (centre - 0.5)])
            placed = cv2.warpAffine(figure, move, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC)
            if random.random() < 0.5:  # Occludes the lower part.
                placed[round(HEIGHT / 2 + size * random.uniform(0.25, 0.6)) :] = 0
            examples.append(placed[..., :3] + (1 - placed[..., 3:]) * background)
        return np.hstack(examples).clip(0, 255).astype(np.uint8)

    def _drawn(self, figure: np.ndarray, zoom: float, enlargement: float, ink: float) -> np.ndarray:
        """Returns the shrunk figure as premultiplied RGBA, with alpha from 0 to 1."""
        colours, alpha = figure[..., :3] * (figure[..., 3:] > 127), figure[..., 3].copy()
        if ink:
            colours = cv2.erode(colours, np.ones((int(ink / zoom + 1.5),) * 2, np.uint8))
            alpha = cv2.dilate(alpha, np.ones((max(1, int(OUTLINE / zoom)),) * 2, np.uint8))
        size = (round(side * zoom / enlargement) for side in figure.shape[1::-1])
        small = resize(np.dstack([colours, alpha]), *size) / np.float32(255)
        shades, cover = small[..., :3], small[..., 3:]
        shades = shades + SHARPENING * (shades - cv2.GaussianBlur(shades, (0, 0), 1))
        inked = self._black * cover + shades.clip(0, cover) * (self._white - self._black)
        return np.dstack([inked, cover])


def _background(pixels: np.ndarray, scale: float, random: np.random.Generator) -> np.ndarray:
    height, width = round(HEIGHT / scale), round(WIDTH / scale)
    top, left = random.integers(np.maximum(1, np.subtract(pixels.shape[:2], [height, width])))
    return resize(pixels[top : top + height, left : left + width], WIDTH, HEIGHT)

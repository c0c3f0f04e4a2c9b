"""Making the head's training examples, by pasting varied copies of a few figures into scenes."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import cv2
import numpy as np

from hideseek.io.parallel import in_parallel
from hideseek.models.runtime import Backbone
from hideseek.scout import head
from hideseek.scout.detector import PATCH, Projection
from hideseek.scout.head import BACKGROUND, MINED, STRIDE, UNLABELLED, Examples
from hideseek.search import geometry
from hideseek.search.cutouts import Cutout, paste

CANVAS_SIDE = 6 * PATCH
OCCLUDED_SHARE = 0.3
BLURRED_SHARE = 0.25  # Of canvases, since a picture that the pyramid enlarges is blurred.
NEAR_CELLS, INSIDE_CELLS, CENTRE_JITTER = 3, 2, 4  # For each cutout. The jitter is in pixels.
RANDOM_CELLS = 120  # Of each canvas, as negatives.


class Grid(NamedTuple):
    """How the cutouts lie on a canvas."""

    per_row: int
    sizes: tuple[int, int]  # The range of their longer sides, in pixels.


# Canvases take these in turn. Figures that overflow a window teach the whole box from a part.
GRIDS = (Grid(6, (36, 108)), Grid(6, (36, 108)), Grid(6, (36, 108)), Grid(4, (100, 165)))


class Canvas(NamedTuple):
    """The backbone's features of a background with cutouts on it."""

    features: np.ndarray  # (rows, columns, channels)
    boxes: np.ndarray  # (cutouts, 4)
    labels: np.ndarray  # (cutouts,)

    def examples(self, projection: Projection, random: np.random.Generator) -> Examples:
        """Takes windows near each box's centre, anywhere in it, and far from all boxes."""
        cells, boxes, labels = projection(self.features), self.boxes, self.labels
        centres = geometry.centres(boxes)
        near = random.normal(centres, CENTRE_JITTER, (NEAR_CELLS, *centres.shape))
        inside = random.uniform(boxes[:, :2], boxes[:, 2:], (INSIDE_CELLS, *centres.shape))

        figures = boxes[labels != BACKGROUND]
        anywhere = random.uniform(0, CANVAS_SIDE, (RANDOM_CELLS, 2))
        distances = np.abs(anywhere[:, None] - geometry.centres(figures)).max(axis=2)
        anywhere = anywhere[(distances > 0.6 * geometry.sizes(figures).max(axis=1)).all(axis=1)]

        points = np.vstack([*near, *inside, anywhere])
        chosen = (points // STRIDE).astype(int).clip(0, len(cells) - 1)
        off_centre = np.where(labels == BACKGROUND, BACKGROUND, UNLABELLED)
        labels = np.hstack(
            [*[labels] * NEAR_CELLS, *[off_centre] * INSIDE_CELLS, np.full(len(anywhere), MINED)]
        )
        boxes = np.tile(boxes, (NEAR_CELLS + INSIDE_CELLS, 1))
        targets = np.full((len(chosen), 4), np.nan)
        targets[: len(boxes)] = head.encode_boxes(boxes, head.cell_centres(chosen[: len(boxes)]))
        targets[labels == BACKGROUND] = np.nan
        windows = head.windows_of(cells)[chosen[:, 1], chosen[:, 0]]
        return Examples(windows.reshape(len(chosen), -1).astype(np.float16), labels, targets)


def make_canvases(
    cutouts: Sequence[Cutout],
    backgrounds: Sequence[np.ndarray],
    backbone: Backbone,
    random: np.random.Generator,
) -> list[Canvas]:
    """Pastes each cutout once, in a random order. There is always at least one canvas."""
    order = random.permutation(len(cutouts))
    grids = list(islice(cycle(GRIDS), len(order) + 1))
    ends = np.cumsum([grid.per_row**2 for grid in grids])
    groups = np.split(order, ends[ends < len(order)])
    randoms = random.spawn(len(groups))

    def make(number: int) -> Canvas:
        own = [cutouts[i] for i in groups[number]]
        background = backgrounds[number % len(backgrounds)]
        pixels, boxes = paste_all(own, background, grids[number], randoms[number])
        labels = np.array([one.character for one in own], int)
        return Canvas(backbone.features(pixels), boxes, labels)

    return list(in_parallel(make, range(len(groups)), backbone.threads))


def paste_all(
    cutouts: Sequence[Cutout], background: np.ndarray, grid: Grid, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Returns a random part of the background with a grid of cutouts on it, and their boxes."""
    rows, columns = (np.arange(CANVAS_SIDE) + random.integers(n) for n in background.shape[:2])
    bare = background.take(rows, axis=0, mode="wrap").take(columns, axis=1, mode="wrap")
    canvas, boxes = bare.copy(), []
    for place, cutout in enumerate(cutouts):
        centre = (np.array(divmod(place, grid.per_row)) + 0.5) * CANVAS_SIDE / grid.per_row
        centre += random.uniform(-9, 9, 2)
        size = np.exp(random.uniform(*np.log(grid.sizes)))
        dressed = _with_blobs(cutout, random) if cutout.is_sprite else cutout
        boxes.append(paste(canvas, dressed, centre, size, random))
        if random.random() < OCCLUDED_SHARE:
            middle = random.uniform(boxes[-1][:2], boxes[-1][2:])
            reach = random.uniform(0.08, 0.25, 2) * size
            piece = np.hstack([middle - reach, middle + reach]).astype(int).clip(0, CANVAS_SIDE)
            geometry.cut(canvas, piece)[:] = geometry.cut(bare[::-1], piece)
    if random.random() < BLURRED_SHARE:
        canvas = cv2.GaussianBlur(canvas, (0, 0), random.uniform(0.5, 1.2))
    return canvas, np.reshape(boxes, (-1, 4))


def _with_blobs(sprite: Cutout, random: np.random.Generator) -> Cutout:
    """Sprites are undressed, so coloured ellipses stand in for clothes."""
    colours = sprite.pixels[..., :3].copy()
    for _ in range(random.integers(4)):
        middle = (random.uniform(0.15, 0.85, 2) * colours.shape[1::-1]).astype(int).tolist()
        axes = (random.uniform(0.05, 0.22, 2) * max(colours.shape[:2])).astype(int).tolist()
        colour = random.integers(256, size=3).tolist()
        cv2.ellipse(colours, middle, axes, random.uniform(0, 180), 0, 360, colour, cv2.FILLED)
    return sprite._replace(pixels=np.dstack([colours, sprite.pixels[..., 3]]))

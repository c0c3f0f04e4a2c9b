"""The taught scout, and its pass over a whole scene."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hideseek.io.cache import Arrays
from hideseek.io.pixels import resize
from hideseek.scout.backbone import STRIDE, WINDOW, Backbone, cell_centres
from hideseek.scout.sizes import SizeLaw
from hideseek.search import geometry

# Scenes are scaled until a typical animal is this large: one window. At 60, small ones are missed.
ANIMAL_SIZE = 80
LARGEST_SIDE = 2304  # Of a square with a scaled scene's area. It bounds time and memory.
ONE_ZOOM, ALL_ZOOMS = (1.0,), (0.62, 1.0, 1.6)
SAME_PLACE = 0.25


class Proposals(NamedTuple):
    boxes: np.ndarray
    chances: np.ndarray  # The scout's own, for each box and character.

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*(np.vstack(column) for column in zip(*parts, strict=True)))

    def best(self, count: int) -> "Proposals":
        """The distinct boxes likeliest to hold a character, best first."""
        kept = geometry.nms(self.boxes, self.chances.sum(axis=1), SAME_PLACE, count)
        return Proposals(self.boxes[kept], self.chances[kept])


def working_scale(sizes: SizeLaw, width: int, height: int, zoom: float = 1) -> float:
    wanted = zoom * ANIMAL_SIZE / sizes.typical(width, height)
    return min(wanted, LARGEST_SIDE / math.sqrt(width * height))


def scaled(pixels: np.ndarray, scale: float) -> np.ndarray:
    width, height = (round(side * scale) for side in pixels.shape[1::-1])
    # Halving is several times as fast as any other factor.
    while min(pixels.shape[1] // max(1, width), pixels.shape[0] // max(1, height)) >= 2:
        pixels = resize(pixels, pixels.shape[1] // 2, pixels.shape[0] // 2)
    return resize(pixels, width, height)


@dataclass(frozen=True)
class Scout:
    backbone: Backbone
    head: Arrays
    sizes: SizeLaw

    def propose(self, pixels: np.ndarray, zoom: float, count: int) -> Proposals:
        height, width = pixels.shape[:2]
        scale = working_scale(self.sizes, width, height, zoom)
        boxes, chances = peaks(self.head, self.backbone.features(scaled(pixels, scale)))
        return Proposals(geometry.clip(boxes / scale, width, height), chances).best(count)


def peaks(head: Arrays, features: np.ndarray) -> Proposals:
    """A square box wherever a character is likelier than in the cells around."""
    outputs = _run_head(head, features).astype(float)
    logits, shapes = outputs[..., :-3], outputs[..., -3:]
    chances = np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))[..., 1:]
    scores = chances.sum(axis=-1)
    rows, columns = np.nonzero(scores == cv2.dilate(scores, np.ones((3, 3), np.uint8)))
    shape = shapes[rows, columns].clip(-2, 2)
    centres = cell_centres(np.column_stack([columns, rows])) + STRIDE * shape[:, :2]
    half = ANIMAL_SIZE / 2 * np.exp(shape[:, 2:] / 4)
    return Proposals(np.hstack([centres - half, centres + half]), chances[rows, columns])


def _run_head(head: Arrays, features: np.ndarray) -> np.ndarray:
    """What `training.Head` computes for one window, for all of them and without torch."""

    def layer(name: str, values: np.ndarray) -> np.ndarray:
        flat = values.reshape(*values.shape[:2], -1)
        outputs = flat.reshape(-1, flat.shape[-1]) @ head[f"{name}.weight"].T + head[f"{name}.bias"]
        return outputs.reshape(*flat.shape[:2], -1)

    cells = layer("cell", (features - head["mean"]) / head["spread"]).clip(min=0)
    windows = sliding_window_view(cells, (WINDOW, WINDOW), axis=(0, 1)).transpose(0, 1, 3, 4, 2)
    return layer("output", layer("window", windows).clip(min=0))

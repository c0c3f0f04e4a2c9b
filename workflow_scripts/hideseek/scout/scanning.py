"""The taught scout, and its pass over a whole scene."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter
from scipy.special import logsumexp
from threadpoolctl import threadpool_limits

from hideseek.cache import Arrays
from hideseek.pixels import resize
from hideseek.scout.backbone import STRIDE, WINDOW, Backbone, cell_centres
from hideseek.scout.sizes import SizeLaw
from hideseek.vision import geometry

ANIMAL_SIZE = 84  # Scenes are scaled until a typical animal is this large: about one window.
LARGEST_SIDE = 2304  # Of a square with a scaled scene's area. It bounds time and memory.
WIDE_SPREAD = 0.35  # Animals that vary more than this are looked for at two scales.
SAME_PLACE = 0.25


def working_scale(sizes: SizeLaw, width: int, height: int, zoom: float = 1) -> float:
    wanted = zoom * ANIMAL_SIZE / sizes.typical(width, height)
    return min(wanted, LARGEST_SIDE / math.sqrt(width * height))


def scaled(pixels: np.ndarray, scale: float) -> np.ndarray:
    return resize(pixels, round(pixels.shape[1] * scale), round(pixels.shape[0] * scale))


@dataclass(frozen=True)
class Scout:
    backbone: Backbone
    head: Arrays
    sizes: SizeLaw

    def propose(self, pixels: np.ndarray, count: int) -> np.ndarray:
        """The boxes likeliest to hold a character, best first."""
        height, width = pixels.shape[:2]
        zooms = (0.75, 1.33) if self.sizes.spread > WIDE_SPREAD else (1,)
        all_boxes, all_scores = [], []
        for scale in sorted({working_scale(self.sizes, width, height, zoom) for zoom in zooms}):
            boxes, scores = peaks(self.head, self.backbone.features(scaled(pixels, scale)))
            all_boxes.append(boxes / scale)
            all_scores.append(scores)
        return best_boxes(np.vstack(all_boxes), np.hstack(all_scores), count, width, height)


def best_boxes(
    boxes: np.ndarray, scores: np.ndarray, count: int, width: int, height: int
) -> np.ndarray:
    boxes = geometry.clip(boxes, width, height)
    return boxes[geometry.suppress(boxes, scores, SAME_PLACE, count)]


def peaks(head: Arrays, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A square box at each local maximum, and its log-odds of holding a character."""
    outputs = _run_head(head, features)
    background, characters, shapes = outputs[..., 0], outputs[..., 1:-3], outputs[..., -3:]
    scores = logsumexp(characters, axis=-1) - background
    rows, columns = np.nonzero(scores == maximum_filter(scores, size=3))
    shape = shapes[rows, columns].clip(-2, 2)
    centres = cell_centres(np.column_stack([columns, rows])) + STRIDE * shape[:, :2]
    half = ANIMAL_SIZE / 2 * np.exp(shape[:, 2:] / 4)
    return np.hstack([centres - half, centres + half]), scores[rows, columns]


def _run_head(head: Arrays, features: np.ndarray) -> np.ndarray:
    """What `training.Head` computes for one window, for all of them and without torch."""

    def layer(name: str, values: np.ndarray) -> np.ndarray:
        flat = values.reshape(*values.shape[:2], -1)
        outputs = flat.reshape(-1, flat.shape[-1]) @ head[f"{name}.weight"].T + head[f"{name}.bias"]
        return outputs.reshape(*flat.shape[:2], -1)

    # Sums come out differently on other numbers of threads, and answers must not.
    with threadpool_limits(1, "blas"):
        cells = layer("cell", (features - head["mean"]) / head["spread"]).clip(min=0)
        windows = sliding_window_view(cells, (WINDOW, WINDOW), axis=(0, 1)).transpose(0, 1, 3, 4, 2)
        return layer("output", layer("window", windows).clip(min=0))

"""The taught scout, and its pass over a whole scene."""

import math
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import logit

from hideseek.io.cache import Arrays
from hideseek.io.digests import digest, digest_bytes, digest_with_imports
from hideseek.io.pictures import PictureLike
from hideseek.scout.backbone import STRIDE, WINDOW, Backbone, cell_centres
from hideseek.scout.sizes import SizeLaw
from hideseek.search import geometry
from hideseek.search.cutouts import scaled
from hideseek.search.detections import Detections

# Scenes are scaled until a typical animal is this large: one window. At 60, small ones are missed.
ANIMAL_SIZE = 80
LARGEST_SIDE = 2304  # Of a square with a scaled scene's area. It bounds time and memory.
ONE_ZOOM, ALL_ZOOMS = (1.0,), (0.62, 1.0, 1.6)
SAME_PLACE_IOU = 0.25
PROPOSALS = 10


def working_scale(sizes: SizeLaw, width: int, height: int, zoom: float = 1) -> float:
    wanted = zoom * ANIMAL_SIZE / sizes.typical(width, height)
    return min(wanted, LARGEST_SIDE / math.sqrt(width * height))


@dataclass(frozen=True)
class Scout:
    backbone: Backbone
    head: Arrays
    sizes: SizeLaw
    zoom: float

    @property
    def key(self) -> str:
        weights = digest_bytes(
            b"".join(part.tobytes() for part in [*self.sizes, *self.head.values()])
        )
        return digest(_code(), self.backbone.key, weights, self.zoom)

    def propose(self, picture: PictureLike) -> Detections:
        size = np.array(picture.pixels.shape[1::-1])
        scale = working_scale(self.sizes, *size, self.zoom)
        found = peaks(self.head, self.backbone.features(scaled(picture.pixels, scale)))
        found = replace(found, picture_size=size, boxes=geometry.clip(found.boxes / scale, *size))
        return found.with_nms(SAME_PLACE_IOU, PROPOSALS)


@cache
def _code() -> str:
    return digest_with_imports(__file__)


def peaks(head: Arrays, features: np.ndarray) -> Detections:
    """A square box wherever a character is likelier than in the cells around."""
    outputs = _run_head(head, features).astype(float)
    logits, shapes = outputs[..., :-3], outputs[..., -3:]
    chances = np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))[..., 1:]
    scores = chances.sum(axis=-1)
    rows, columns = np.nonzero(scores == cv2.dilate(scores, np.ones((3, 3), np.uint8)))
    shape = shapes[rows, columns].clip(-2, 2)
    centres = cell_centres(np.column_stack([columns, rows])) + STRIDE * shape[:, :2]
    half = ANIMAL_SIZE / 2 * np.exp(shape[:, 2:] / 4)
    boxes, size = np.hstack([centres - half, centres + half]), STRIDE * np.array(scores.shape[::-1])
    logits = logit(chances[rows, columns].clip(1e-12, 1 - 1e-12))
    return Detections.proposed("scout", size, boxes, scores[rows, columns], logits)


def _run_head(head: Arrays, features: np.ndarray) -> np.ndarray:
    """What `training.Head` computes for one window, for all of them and without torch."""

    def layer(name: str, values: np.ndarray) -> np.ndarray:
        flat = values.reshape(*values.shape[:2], -1)
        outputs = flat.reshape(-1, flat.shape[-1]) @ head[f"{name}.weight"].T + head[f"{name}.bias"]
        return outputs.reshape(*flat.shape[:2], -1)

    cells = layer("cell", (features - head["mean"]) / head["spread"]).clip(min=0)
    windows = sliding_window_view(cells, (WINDOW, WINDOW), axis=(0, 1)).transpose(0, 1, 3, 4, 2)
    return layer("output", layer("window", windows).clip(min=0))

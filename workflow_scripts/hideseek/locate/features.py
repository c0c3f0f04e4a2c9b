"""What the models make of a picture before any question is asked. All of it is cached."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hideseek.io.pictures import PictureLike
from hideseek.locate.pyramid import Pyramid, tile_grid
from hideseek.search import geometry
from hideseek.search.caching import CachedEmbedder
from hideseek.search.crops import CropEmbedder
from hideseek.search.zero_shot import ModelPair

MARGIN = 0.1


class Grid(NamedTuple):
    """Tells how many regions' sides make the side of a square of the picture's area.

    They are as many as keep each one `pixels` wide, within the limits.
    """

    pixels: int
    fewest: float
    most: float


WIDE, CLOSE = Grid(160, 3, 6.5), Grid(100, 4.5, 11)


class Regions(NamedTuple):
    """Holds a grid of tiles as the classifier sees them.

    They show where to look for what the detector does not know, and what an ordinary crop scores.
    """

    boxes: np.ndarray
    embeddings: np.ndarray


class Features:
    """Keeps its work in the folder `cache`, or else in memory."""

    def __init__(self, models: ModelPair, cache: Path | None) -> None:
        self.models, self.cache = models, cache
        self.pyramid = Pyramid(models.detector, cache)
        self.crops = CachedEmbedder(CropEmbedder(models.classifier, with_margin), cache)
        self._tiles = CachedEmbedder(CropEmbedder(models.classifier, geometry.cut), cache)

    def regions(self, picture: PictureLike, grid: Grid) -> Regions:
        size = np.array(picture.pixels.shape[1::-1])
        side = math.sqrt(size.prod())
        across = min(max(side / grid.pixels, grid.fewest), grid.most)
        boxes = tile_grid(size, max(2, side / across))
        return Regions(boxes, self._tiles.embed(picture, boxes))


def with_margin(pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
    return geometry.cut(pixels, geometry.crop_boxes(box[None], MARGIN, *pixels.shape[1::-1])[0])

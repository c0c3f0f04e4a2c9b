"""Two small JPEGs for each mission: its scene, and its crops side by side."""

import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from hideseek.io import pixels
from hideseek.io.cache import Cache
from hideseek.io.digests import code_digest, digest
from hideseek.io.parallel import Progress, in_parallel
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source
from hideseek.pages.review.missions import Mission
from hideseek.search.geometry import crop_boxes, cut

SCENE_SIDE = 1280
CROP_SIDE = 256
CROP_MARGIN = 0.2
QUALITY = 80


def scene_name(mission: Mission) -> str:
    return f"{mission['digest']}.jpg"


def crops_name(mission: Mission) -> str:
    return f"{digest(mission['digest'], [crop['box'] for crop in mission['crops']])}.jpg"


class Previews:
    def __init__(self, source: Source, cache: Path) -> None:
        self._source = source
        self._cache = Cache(cache, "previews", code_digest(sys.modules[__name__], pixels))

    def write_all(self, missions: list[Mission], folder: Path, threads: int) -> None:
        """Each thread holds one decoded picture at a time."""
        folder.mkdir(parents=True, exist_ok=True)
        progress = Progress(len(missions), lambda: len(list(folder.iterdir())) // 2)

        def write(mission: Mission) -> None:
            for name, content in self.of(mission).items():
                (folder / name).write_bytes(content)

        for _ in in_parallel(write, missions, threads):
            progress.report()

    def of(self, mission: Mission) -> dict[str, bytes]:
        """By file name. The picture is decoded only if the cache lacks one of the two."""
        picture = Picture(self._source, mission["file"], mission["digest"])
        boxes = np.array([crop["box"] for crop in mission["crops"]])
        drawings = {
            scene_name(mission): lambda: _shrunk(picture.pixels),
            crops_name(mission): lambda: _side_by_side(picture.pixels, boxes),
        }
        return {name: self._jpeg(name, draw) for name, draw in drawings.items()}

    def _jpeg(self, name: str, draw: Callable[[], np.ndarray]) -> bytes:
        def encode() -> dict[str, np.ndarray]:
            colours = cv2.cvtColor(draw(), cv2.COLOR_RGB2BGR)
            return {"jpeg": cv2.imencode(".jpg", colours, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1]}

        return self._cache.get(name, encode)["jpeg"].tobytes()


def _shrunk(scene: np.ndarray) -> np.ndarray:
    height, width = scene.shape[:2]
    scale = min(1, SCENE_SIDE / max(height, width))
    return pixels.resize(scene, round(width * scale), round(height * scale))


def _side_by_side(scene: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    squares = crop_boxes(boxes, CROP_MARGIN, scene.shape[1], scene.shape[0])
    return np.hstack([pixels.resize(cut(scene, box), CROP_SIDE, CROP_SIDE) for box in squares])

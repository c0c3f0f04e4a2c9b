"""Makes each mission's JPEGs: a small scene, the scene at its own size, and a strip of crops."""

import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from hideseek.io import pixels
from hideseek.io.cache import Cache
from hideseek.io.digests import code_digest, digest
from hideseek.io.parallel import Progress, in_parallel
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source
from hideseek.pages.review.missions import Mission
from hideseek.search.geometry import crop_boxes, cut

PREVIEW_SIDE = 1280
CROP_SIDE = 320
# A detector's box often holds only the body, or only the face. The hat must be in sight too.
CROP_MARGIN = 0.8
QUALITY = 85


def detail_name(mission: Mission) -> str:
    return f"{mission['digest']}.jpg"


def preview_name(mission: Mission) -> str:
    is_small = max(mission["width"], mission["height"]) <= PREVIEW_SIDE
    return detail_name(mission) if is_small else f"{mission['digest']}-small.jpg"


def crops_name(mission: Mission) -> str:
    return f"{digest(mission['digest'], [crop['box'] for crop in mission['crops']])}.jpg"


class Previews:
    def __init__(self, source: Source, cache: Path) -> None:
        self._source = source
        self._cache = Cache(cache, "previews", code_digest(sys.modules[__name__], pixels))

    def write_all(self, missions: list[Mission], folder: Path, threads: int) -> None:
        """Writes every mission's files. Each thread holds one decoded picture at a time."""
        folder.mkdir(parents=True, exist_ok=True)
        written: list[Mission] = []
        progress = Progress(len(missions), lambda: len(written))

        def write(mission: Mission) -> None:
            for name, draw in self._drawings(mission).items():
                (folder / name).write_bytes(self._jpeg(name, draw))
            written.append(mission)

        for _ in in_parallel(write, missions, threads):
            progress.report()

    def crops(self, mission: Mission) -> bytes:
        name = crops_name(mission)
        return self._jpeg(name, self._drawings(mission)[name])

    def _drawings(self, mission: Mission) -> dict[str, Callable[[], np.ndarray]]:
        """Returns a function for each file, so that a cached one needs no picture decoded."""
        picture = Picture(self._source, mission["file"], mission["digest"])
        boxes = np.array([crop["box"] for crop in mission["crops"]])
        return {
            preview_name(mission): lambda: _shrunk(picture.pixels),
            detail_name(mission): lambda: picture.pixels,
            crops_name(mission): lambda: _side_by_side(picture.pixels, boxes),
        }

    def _jpeg(self, name: str, draw: Callable[[], np.ndarray]) -> bytes:
        def encode() -> dict[str, np.ndarray]:
            colours = cv2.cvtColor(draw(), cv2.COLOR_RGB2BGR)
            return {"jpeg": cv2.imencode(".jpg", colours, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1]}

        return self._cache.get(name, encode)["jpeg"].tobytes()


def _shrunk(scene: np.ndarray) -> np.ndarray:
    height, width = scene.shape[:2]
    scale = PREVIEW_SIDE / max(height, width)
    return pixels.resize(scene, round(width * scale), round(height * scale))


def _side_by_side(scene: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    squares = crop_boxes(boxes, CROP_MARGIN, scene.shape[1], scene.shape[0])
    crops = [Image.fromarray(cut(scene, square)) for square in squares]
    return np.hstack([np.asarray(ImageOps.pad(crop, (CROP_SIDE, CROP_SIDE))) for crop in crops])

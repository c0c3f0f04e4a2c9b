"""Makes the JPEGs that a page shows: a small scene, the scene at its own size, and its crops."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypedDict, cast

import cv2
import numpy as np
from PIL import Image, ImageOps

from hideseek.io import pixels
from hideseek.io.cache import Cache
from hideseek.io.digests import code_digest, digest
from hideseek.io.parallel import in_parallel
from hideseek.io.pictures import Picture
from hideseek.io.progress import with_progress
from hideseek.io.sources import Source
from hideseek.pages.review.rows import picture_mark
from hideseek.search.geometry import crop_boxes, cut

PREVIEW_SIDE = 1280
CROP_SIDE = 320
# A detector's box often holds only the body, or only the face. The hat must be in sight too.
CROP_MARGIN = 0.8
QUALITY = 85


class Shown(TypedDict):
    """Describes a picture under review."""

    file: str
    digest: str
    width: int
    height: int


class Cropped(Shown):
    crops: list[Any]  # Each has a `box`. They are stored side by side, in one file.


def detail_name(shown: Shown) -> str:
    return f"{shown['digest']}.jpg"


def preview_name(shown: Shown) -> str:
    is_small = max(shown["width"], shown["height"]) <= PREVIEW_SIDE
    return detail_name(shown) if is_small else f"{shown['digest']}-small.jpg"


def crops_name(shown: Cropped) -> str:
    return f"{digest(shown['digest'], [crop['box'] for crop in shown['crops']])}.jpg"


def for_the_page(shown: Shown, previews: Path) -> dict[str, Any]:
    """Adds what the viewer and the storage need. The folder `previews` lies beside the page."""
    return {
        **shown,
        "mark": picture_mark(shown["digest"]),
        "preview": f"{previews.name}/{preview_name(shown)}",
        "detail": f"{previews.name}/{detail_name(shown)}",
    }


class Previews:
    def __init__(self, source: Source, cache: Path) -> None:
        self._source = source
        self._cache = Cache(cache, "previews", code_digest(__file__))

    def write_all(self, pictures: Sequence[Shown], folder: Path, threads: int) -> None:
        """Writes every picture's files. Each thread holds one decoded picture at a time."""
        folder.mkdir(parents=True, exist_ok=True)

        def write(shown: Shown) -> None:
            for name, draw in self._drawings(shown).items():
                (folder / name).write_bytes(self._jpeg(name, draw))

        list(with_progress(in_parallel(write, pictures, threads), len(pictures)))

    def crops(self, shown: Cropped) -> bytes:
        name = crops_name(shown)
        return self._jpeg(name, self._drawings(shown)[name])

    def _drawings(self, shown: Shown) -> dict[str, Callable[[], np.ndarray]]:
        """Returns a function for each file, so that a cached one needs no picture decoded."""
        picture = Picture(self._source, shown["file"], shown["digest"])
        drawings = {
            preview_name(shown): lambda: _shrunk(picture.pixels),
            detail_name(shown): lambda: picture.pixels,
        }
        if "crops" in shown:
            cropped = cast(Cropped, shown)
            boxes = np.array([crop["box"] for crop in cropped["crops"]])
            drawings[crops_name(cropped)] = lambda: _side_by_side(picture.pixels, boxes)
        return drawings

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

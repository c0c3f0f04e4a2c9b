"""Makes the JPEGs that a review page shows: each picture at its own size, and a smaller copy."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

import cv2

from hideseek.io.cache import Arrays, Cache
from hideseek.io.digests import code_digest
from hideseek.io.parallel import in_parallel
from hideseek.io.pictures import Picture
from hideseek.io.pixels import resize
from hideseek.io.sources import Source
from hideseek.io.terminal import with_progress

PREVIEW_SIDE = 1280
QUALITY = 85


class Shown(TypedDict):
    """Describes a picture under review."""

    file: str
    digest: str
    width: int
    height: int


def file_names(shown: Mapping[str, Any]) -> dict[str, str]:
    """Names a picture's `detail` and its `preview`. For a small picture they are one file."""
    suffix = "-small" if max(shown["width"], shown["height"]) > PREVIEW_SIDE else ""
    return {"detail": f"{shown['digest']}.jpg", "preview": f"{shown['digest']}{suffix}.jpg"}


def write_previews(
    pictures: Sequence[Shown], source: Source, cache: Path, folder: Path, threads: int
) -> None:
    """Writes every picture's files. Each thread holds one decoded picture at a time."""
    folder.mkdir(parents=True, exist_ok=True)
    jpegs = Cache(cache, "previews", code_digest(__file__))

    def write(shown: Shown) -> None:
        picture = Picture(source, shown["file"], shown["digest"])
        names, side = file_names(shown), max(shown["width"], shown["height"])
        for name, scale in {names["preview"]: PREVIEW_SIDE / side, names["detail"]: 1}.items():
            jpeg = jpegs.get(name, partial(_encode, picture, scale))["jpeg"]
            (folder / name).write_bytes(jpeg.tobytes())

    list(with_progress(in_parallel(write, pictures, threads), len(pictures)))


def _encode(picture: Picture, scale: float) -> Arrays:
    pixels = picture.pixels
    if scale < 1:
        pixels = resize(pixels, *(round(side * scale) for side in pixels.shape[1::-1]))
    colours = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return {"jpeg": cv2.imencode(".jpg", colours, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1]}

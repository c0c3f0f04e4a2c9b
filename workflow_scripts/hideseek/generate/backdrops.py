"""Cuts scene backgrounds from the user's pictures, and relights figures to match them."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter, ImageOps, ImageStat

from hideseek.io.names import PICTURE_SUFFIXES

MIN_SIDE = 600  # Smaller files are sprites or thumbnails.
LIGHT_SHARE = 0.35  # This much of the ground's tint and brightness passes to a figure.


@cache
def list_backdrops(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.rglob("*") if file.suffix.lower() in PICTURE_SUFFIXES)
    large = [file for file in files if min(_size(file)) >= MIN_SIDE]
    if not large:
        raise ValueError(f"{folder} has no picture of at least {MIN_SIDE} px along each side")
    return large


def cut_backdrop(folder: Path, side: int, rng: np.random.Generator) -> tuple[Image.Image, float]:
    """Returns a random square of a random picture, and the blur radius that enlarging gave it."""
    files = list_backdrops(folder)
    with Image.open(files[rng.integers(len(files))]) as picture:
        length = round(min(picture.size) * rng.uniform(0.6, 1))
        left, top = rng.integers(np.array(picture.size) - length + 1).tolist()
        square = picture.crop((left, top, left + length, top + length)).convert("RGB")
    square = ImageOps.mirror(square) if rng.random() < 0.5 else square
    return square.resize((side, side), Image.Resampling.BILINEAR), 0.4 * side / length


def match_lighting(figure: Image.Image, ground: Image.Image, blur: float) -> Image.Image:
    """Relights and blurs a figure to match the patch of ground that it will stand on."""
    light = (np.array(ImageStat.Stat(ground).mean) / 170).clip(0.3, 1.3)
    gains = [*(1 + LIGHT_SHARE * (light - 1)), 1]
    relit = Image.fromarray((np.asarray(figure) * gains).clip(0, 255).astype(np.uint8))
    # Blurring with the alpha multiplied in keeps the transparent black from darkening the edge.
    return relit.convert("RGBa").filter(ImageFilter.GaussianBlur(blur)).convert("RGBA")


def _size(file: Path) -> tuple[int, int]:
    with Image.open(file) as picture:
        return picture.size

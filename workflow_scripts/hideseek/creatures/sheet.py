"""Draws `stages.png`: each processing stage of the least certain test images."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from hideseek.creatures.images import read_all
from hideseek.creatures.index import ImageIndex
from hideseek.creatures.predictions import likeliest
from hideseek.creatures.recipes import Recipe
from hideseek.io.cache import Arrays
from hideseek.io.pixels import load_font

STAGES = ("damaged", "removed", "recovered", "best match")
SHOWN = 48
ACROSS = 4
TILE = 96
GAP = 2
CAPTION = 22
PANEL_WIDTH = len(STAGES) * (TILE + GAP) + 16
PANEL_HEIGHT = TILE + CAPTION + 8
REMOVED_COLOUR = (255, 0, 200)


def draw_sheet(
    recipe: Recipe, model: Arrays, probabilities: np.ndarray, index: ImageIndex
) -> Image.Image:
    """Draws the images with the lowest top `probabilities` (images, classes), four tiles each."""
    certainty = probabilities.max(axis=1)
    files, digests = index["test"]["files"], index["test"]["digests"]
    shown = np.lexsort((digests, certainty))[:SHOWN]
    images = read_all(index["data"], [files[i] for i in shown], [digests[i] for i in shown])
    ids, labels = index["form"]["ids"], likeliest(probabilities, index)

    rows = -(-len(shown) // ACROSS)
    sheet = Image.new("RGB", (ACROSS * PANEL_WIDTH, CAPTION + rows * PANEL_HEIGHT), "white")
    pen = ImageDraw.Draw(sheet)
    pen.font = load_font(13)
    for place, (number, pixels) in enumerate(zip(shown, images, strict=True)):
        row, column = divmod(place, ACROSS)
        left, top = 8 + column * PANEL_WIDTH, CAPTION + row * PANEL_HEIGHT
        tiles = _tiles(pixels, *recipe.stages(model, pixels))
        for step, (stage, tile) in enumerate(zip(STAGES, tiles, strict=True)):
            sheet.paste(tile, (left + step * (TILE + GAP), top))
            if row == 0:
                pen.text((left + step * (TILE + GAP), 4), stage, "black")
        caption = f"{ids[number][-24:]}: {labels[number][:18]} ({int(100 * certainty[number])}%)"
        pen.text((left, top + TILE + 2), caption, "black")
    return sheet


def _tiles(
    pixels: np.ndarray, removed: np.ndarray, recovered: np.ndarray, match: np.ndarray
) -> list[Image.Image]:
    damaged = _tile(pixels)
    marked = damaged.copy()
    marked.paste(REMOVED_COLOUR, mask=_tile(removed * 255))
    return [damaged, marked, _tile(recovered * 255), _tile(match * 255)]


def _tile(values: np.ndarray) -> Image.Image:
    image = Image.fromarray(values.astype(np.uint8))
    return ImageOps.pad(image, (TILE, TILE), Image.Resampling.NEAREST)

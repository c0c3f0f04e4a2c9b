"""Example pictures of the characters, cut free of their background."""

import logging
from collections.abc import Iterable

import cv2
import numpy as np

from hideseek.io.pictures import Picture, UnreadableError
from hideseek.io.pixels import decode_with_alpha
from hideseek.scout.pasting import Cutout
from hideseek.scout.scanning import scaled

log = logging.getLogger(__name__)

STORED_SIZE = 256
BACKDROP_TOLERANCE = 20


def cut_sprites(sprites: Iterable[tuple[Picture, int]]) -> list[Cutout]:
    cutouts = []
    for picture, character in sprites:
        try:
            colours, alpha = picture.open_with(decode_with_alpha)
        except UnreadableError as error:
            log.info("Going on without a sprite: %s", error)
            continue
        if alpha.min() == 255:
            alpha = _without_backdrop(colours)
        left, top, width, height = cv2.boundingRect((alpha > 127).astype(np.uint8))
        if width and height:
            figure = np.dstack([colours, alpha])[top : top + height, left : left + width]
            figure = scaled(figure, STORED_SIZE / max(width, height))
            cutouts.append(Cutout(figure, STORED_SIZE, character, is_sprite=True, is_measured=True))
    return cutouts


def _without_backdrop(colours: np.ndarray) -> np.ndarray:
    """Clears what has the border's usual colour and is connected to the border."""
    border = np.vstack([colours[0], colours[-1], colours[:, 0], colours[:, -1]])
    backdrop = np.median(border, axis=0)
    alike = cv2.inRange(colours, backdrop - BACKDROP_TOLERANCE, backdrop + BACKDROP_TOLERANCE)
    _, regions = cv2.connectedComponents(np.pad(alike, 1, constant_values=255), connectivity=4)
    return np.where(regions[1:-1, 1:-1] == regions[0, 0], 0, 255).astype(np.uint8)

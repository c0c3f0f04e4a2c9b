"""Example pictures of the characters, cut free of their background."""

import logging
from collections.abc import Iterable

from hideseek.io.pictures import Picture, UnreadableError
from hideseek.io.pixels import decode_with_alpha
from hideseek.scout.pasting import Cutout
from hideseek.search.cutouts import CUTOUT_SIZE, cut_figure

log = logging.getLogger(__name__)


def cut_sprites(sprites: Iterable[tuple[Picture, int]]) -> list[Cutout]:
    cutouts = []
    for picture, character in sprites:
        try:
            colours, alpha = picture.open_with(decode_with_alpha)
        except UnreadableError as error:
            log.info("Going on without a sprite: %s", error)
            continue
        if (figure := cut_figure(colours, alpha)) is not None:
            cutouts.append(Cutout(figure, CUTOUT_SIZE, character, is_sprite=True, is_measured=True))
    return cutouts

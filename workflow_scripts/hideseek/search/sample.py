"""Choosing the sprites that a search learns from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from hideseek.io.pictures import Picture, pictures_of
from hideseek.io.sources import Source

MAX_SPRITES = 20  # Of each character.

Sprites = Sequence[tuple[Picture, int]]  # Each with its character's number.


def sample_sprites(
    source: Source, characters: Mapping[str, str], cast: list[str], cache: Path
) -> Sprites:
    """`characters` has each sprite's, by its file."""
    pictures = pictures_of(source, characters, cache)
    # By content, so that renaming the sprites changes nothing.
    pictures.sort(key=lambda one: (one.digest or "", characters[one.file], one.file))
    counts: Counter[str] = Counter()
    sprites = []
    for picture in pictures:
        name = characters[picture.file]
        counts[name] += 1
        if counts[name] <= MAX_SPRITES:
            sprites.append((picture, cast.index(name)))
    return sprites

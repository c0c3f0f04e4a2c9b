"""Which files are example pictures, and of which character."""

import os
from collections.abc import Sequence
from pathlib import PurePosixPath

from hideseek.io.names import words
from hideseek.search.cast import Cast

SPRITE_WORDS = {"sprite", "sprites"}


def find_sprites(
    files: Sequence[str], cast: Cast, chosen: Sequence[str] = ()
) -> dict[str, str | None]:
    """Returns each sprite's character, from its file's or nearest folder's name, or None.

    The sprites are the files that the user has `chosen`, or else those that are named like one.
    """
    # A wrapping folder that every picture shares says nothing about any of them.
    wrapping = len(PurePosixPath(os.path.commonpath(files)).parts) if len(files) > 1 else 0
    sprites: dict[str, str | None] = {}
    for file in chosen or files:
        parts = PurePosixPath(file).parts[wrapping:]
        named = [found for part in reversed(parts) if len(found := cast.characters_in(part)) == 1]
        if named or chosen or SPRITE_WORDS & set(words(" ".join(parts))):
            sprites[file] = named[0][0] if named else None
    return sprites


def is_in_sprite_folder(file: str) -> bool:
    return not SPRITE_WORDS.isdisjoint(words(file.rpartition("/")[0]))

"""Tells from the files' names which pictures are sprites, and of which character."""

import os
from collections.abc import Sequence
from pathlib import PurePosixPath

from hideseek.io.digests import digest
from hideseek.io.names import words
from hideseek.search.cast import Cast

SPRITE_WORDS = {"sprite", "sprites"}
MAX_STEM_BYTES = 200  # A file's whole name may have 255.


def file_stem(character: str) -> str:
    """Returns the character's name in a form that is valid in any file name.

    `find_sprites` assigns a file `STEM_NUMBER.png` in a folder `sprites` to that character.
    """
    stem = "_".join(words(character))
    return stem if 0 < len(stem.encode()) <= MAX_STEM_BYTES else str(int(digest(character), 16))


def find_sprites(
    files: Sequence[str], cast: Cast, chosen: Sequence[str] = ()
) -> dict[str, str | None]:
    """Returns each sprite's character, from its file's or nearest folder's name, or None.

    The sprites are the files that the user has `chosen`, or else those that are named like one.
    """
    # Folders that hold all the pictures are ignored.
    wrapping = len(PurePosixPath(os.path.commonpath(files)).parts) if len(files) > 1 else 0
    stems = {file_stem(character): character for character in cast.characters}
    sprites: dict[str, str | None] = {}
    for file in chosen or files:
        *folders, name = PurePosixPath(file).parts[wrapping:]
        stem = PurePosixPath(name).stem
        # The innermost name that matches is used. A file name that is only a number comes last.
        parts = [*folders[::-1], stem] if stem.isdigit() else [stem, *folders[::-1]]
        is_marked = bool(chosen or SPRITE_WORDS & set(words(" ".join(parts))))
        # Only among sprites can a number, such as 007, be a name.
        named = [_character(part, cast, stems if is_marked else {}) for part in parts]
        if any(named) or is_marked:
            sprites[file] = next(filter(None, named), None)
    return sprites


def is_in_sprite_folder(file: str) -> bool:
    return not SPRITE_WORDS.isdisjoint(words(file.rpartition("/")[0]))


def _character(part: str, cast: Cast, stems: dict[str, str]) -> str | None:
    """Returns the one character whom a file's or a folder's name stands for."""
    unnumbered, _, number = part.rpartition("_")
    for exact in (part, unnumbered) if number.isdigit() else (part,):
        if character := stems.get("_".join(words(exact))):
            return character
    mentioned = cast.characters_in(part)
    return mentioned[0] if len(mentioned) == 1 else None

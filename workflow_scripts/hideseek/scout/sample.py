"""The pictures that the scout is taught with."""

from collections import Counter
from collections.abc import Mapping, Sequence

from hideseek.pictures import Picture, content_digests
from hideseek.sources import Source
from hideseek.vision.toolkit import Toolkit

MOST_SPRITES = 20  # Of each character.

Sprites = Sequence[tuple[Picture, int]]  # Each with its character's number.


def sample_scenes(source: Source, files: Sequence[str], toolkit: Toolkit) -> list[Picture]:
    digests = content_digests(source, files, toolkit.cache)
    return [Picture(source, file, digests[file]) for file in files]


def sample_sprites(source: Source, characters: Mapping[str, str], toolkit: Toolkit) -> Sprites:
    """`characters` has each sprite's, by its file."""
    digests = content_digests(source, characters, toolkit.cache)
    # By content, so that renaming the sprites changes nothing.
    ordered = sorted((digests[file] or "", name, file) for file, name in characters.items())
    counts: Counter[str] = Counter()
    sprites = []
    for _, name, file in ordered:
        counts[name] += 1
        if counts[name] <= MOST_SPRITES:
            sprites.append((Picture(source, file, digests[file]), toolkit.characters.index(name)))
    return sprites

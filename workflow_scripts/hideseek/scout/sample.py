"""The pictures that the scout is taught with."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hideseek.pictures import Picture, content_digests
from hideseek.sources import Source

MOST_SPRITES = 20  # Of each character.


def teaching_sample(
    source: Source, index: Mapping[str, Any], scenes: int, characters: list[str], cache: Path
) -> tuple[list[Picture], list[tuple[Picture, int]]]:
    """The first of the index's `scenes`, and its `sprites` with their character's number."""
    files = index["scenes"][:scenes]
    digests = content_digests(source, [*files, *index["sprites"]], cache)
    # By content, so that renaming the sprites changes nothing.
    ordered = sorted((digests[file] or "", name, file) for file, name in index["sprites"].items())
    counts: Counter[str] = Counter()
    sprites = []
    for _, name, file in ordered:
        counts[name] += 1
        if counts[name] <= MOST_SPRITES:
            sprites.append((Picture(source, file, digests[file]), characters.index(name)))
    return [Picture(source, file, digests[file]) for file in files], sprites

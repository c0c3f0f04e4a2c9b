"""Sorts the files into pictures to search and sprites, and checks them before the slow work."""

import logging
from functools import partial
from pathlib import Path, PurePosixPath
from statistics import median
from typing import TypedDict

import numpy as np

from hideseek.errors import UserError, listing
from hideseek.io.cache import Arrays, Cache
from hideseek.io.pictures import Picture, pictures_of
from hideseek.io.pixels import decode, has_more_frames, read_picture
from hideseek.io.sources import Source
from hideseek.locate.inputs import picture_files
from hideseek.locate.outputs import refuse_odd_names
from hideseek.search.cast import Cast
from hideseek.search.sprites import find_sprites, is_in_sprite_folder

log = logging.getLogger(__name__)

MAX_SPRITE_SIDE = 512
MAX_CUT_OUT_ALPHA = 200  # The mean. A screenshot's rounded corners do not make it a cut-out.


class PictureIndex(TypedDict):
    scenes: list[str]
    sprites: dict[str, str]  # Each file's character.
    digests: dict[str, str | None]
    sizes: dict[str, list[int]]


def index_pictures(source: Source, cast: Cast, cache: Path) -> PictureIndex:
    """Tells scenes from sprites by the rules in docs/own-cast.md, and logs the result."""
    files = picture_files(source)
    refuse_odd_names([*files, *cast.characters], f"{source.location} or the cast")
    pictures = {picture.file: picture for picture in pictures_of(source, files, cache)}
    digests = {file: picture.digest for file, picture in pictures.items()}
    sizes = _measure_all(pictures, cache)

    named = find_sprites(files, cast)
    sides = {file: max(size) for file, size in sizes.items()}
    unnamed = [sides[file] for file in files if file not in named]
    usual_side = median(unnamed) if unnamed else max(sides.values())
    examples = {
        file: character
        for file, character in named.items()
        if is_in_sprite_folder(file)
        or _is_small_sprite(file, sides[file], usual_side, cast)
        or pictures[file].open_with(read_picture)[1].mean() < MAX_CUT_OUT_ALPHA
    }
    if len(examples) == len(files):  # Nothing would be left to search.
        examples = {}
    if len(cast.characters) == 1 and not any(examples.values()):
        examples = dict.fromkeys(examples, next(iter(cast.characters)))
    if nameless := [file for file, character in examples.items() if not character]:
        log.info("Left out, as sprites that name no character: %s", listing(nameless))
    if small := [file for file in named if file not in examples and sides[file] <= MAX_SPRITE_SIDE]:
        log.info("Searched: %s. If they are sprites, move them to sprites/.", listing(small, 5))

    scenes = [file for file in files if file not in examples]
    sprites = {file: character for file, character in examples.items() if character}
    searched = f"{len(scenes)} pictures" if len(scenes) > 1 else scenes[0]
    log.info("Looking for %s in %s.", listing(cast.characters), searched)
    for character in dict.fromkeys(sprites.values()):
        own = [file for file in sprites if sprites[file] == character]
        log.info("Sprites of %s: %s (not searched)", character, listing(own, most=5))
    return PictureIndex(scenes=scenes, sprites=sprites, digests=digests, sizes=sizes)


def _measure_all(pictures: dict[str, Picture], cache: Path) -> dict[str, list[int]]:
    """Measures the pictures by decoding them, which also finds any damage."""

    def measure(picture: Picture) -> Arrays:
        size = picture.open_with(decode).shape[1::-1]
        return {"size": np.array(size), "animated": np.array(picture.open_with(has_more_frames))}

    known, sizes, animated, problems = Cache(cache, "measures"), {}, [], []
    for file, picture in pictures.items():
        try:
            measures = known.get(picture.key, partial(measure, picture))
            sizes[file] = measures["size"].tolist()
            animated += [file] if measures["animated"] else []
        except UserError as problem:
            problems.append(str(problem))
    if problems:
        raise UserError("Mend or remove these pictures, and run again.\n  " + "\n  ".join(problems))
    if animated:
        log.info("Left out: all but the first frame or page of %s", listing(animated, most=30))
    return sizes


def _is_small_sprite(file: str, side: int, usual_side: float, cast: Cast) -> bool:
    """Tells whether a small file is a sprite. dog/1.jpg, or a dog_1.jpg of usual size, is not."""
    path = PurePosixPath(file)
    if side > MAX_SPRITE_SIDE or not find_sprites([path.name], cast):
        return False
    return side <= usual_side / 2 or cast.character_called(path.stem) is not None

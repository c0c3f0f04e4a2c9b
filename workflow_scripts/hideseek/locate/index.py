"""The files are sorted into pictures to search and sprites, and checked before slow work."""

import logging
from functools import partial
from pathlib import Path
from typing import TypedDict

import numpy as np

from hideseek.errors import UserError, listing
from hideseek.io.cache import Arrays, Cache
from hideseek.io.names import PICTURE_SUFFIXES, words
from hideseek.io.pictures import Picture, pictures_of
from hideseek.io.pixels import decode, decode_with_alpha, has_more_frames
from hideseek.io.sources import Source
from hideseek.io.tables import refuse_formulas
from hideseek.search.cast import Cast
from hideseek.search.sprites import find_sprites, is_in_sprite_folder

log = logging.getLogger(__name__)

LARGEST_SPRITE = 512


class Index(TypedDict):
    scenes: list[str]
    sprites: dict[str, str]  # Each file's character.
    digests: dict[str, str | None]
    sizes: dict[str, list[int]]


def index_pictures(source: Source, cast: Cast, cache: Path) -> Index:
    files = sorted(source.names(PICTURE_SUFFIXES), key=_numbers_in_order)
    if not files:
        raise UserError(f"{source.location} has no picture. Add some.{source.left_out()}")
    if reasons := source.left_out():
        log.info(reasons.strip())
    pictures = {picture.file: picture for picture in pictures_of(source, files, cache)}
    digests = {file: picture.digest for file, picture in pictures.items()}
    sizes = _measure_all(pictures, cache)

    examples = {
        file: character
        for file, character in find_sprites(files, cast).items()
        if _is_sprite(pictures[file], sizes[file])
    }
    if len(examples) == len(files):
        examples = {}
    if len(cast.characters) == 1 and not any(examples.values()):
        examples = dict.fromkeys(examples, next(iter(cast.characters)))
    if nameless := [file for file, character in examples.items() if not character]:
        log.info("Left out, as sprites that name no character: %s", listing(nameless))

    scenes = [file for file in files if file not in examples]
    sprites = {file: character for file, character in examples.items() if character}
    refuse_formulas([*scenes, *cast.characters], f"{source.location} or the cast")
    log.info("Looking for %s in %d pictures.", listing(cast.characters), len(scenes))
    for character in dict.fromkeys(sprites.values()):
        own = [file for file in sprites if sprites[file] == character]
        log.info("Sprites of %s: %s", character, listing(own, most=5))
    return Index(scenes=scenes, sprites=sprites, digests=digests, sizes=sizes)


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


def _is_sprite(picture: Picture, size: list[int]) -> bool:
    """A character's name is not enough: wally_at_the_beach.jpg is a page."""
    if is_in_sprite_folder(picture.file) or max(size) <= LARGEST_SPRITE:
        return True
    # A screenshot's rounded corners do not make it a cut-out figure.
    return bool(picture.open_with(decode_with_alpha)[1].mean() < 200)


def _numbers_in_order(file: str) -> list[str]:
    return [word.zfill(20) if word.isdigit() else word for word in words(file)]

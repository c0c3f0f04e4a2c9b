"""Which pictures are sprites, and which picture belongs to which mission."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from hideseek.cast import Cast
from hideseek.errors import UserError, listing
from hideseek.names import fold, split_id, words
from hideseek.roles import prefer, split_of

SPRITE_WORDS = {"sprite", "sprites"}


def in_folder(files: Sequence[str], folder: str, setting: str) -> list[str]:
    """The files under a configured folder. Wrapping folders may be left out of its name."""
    wanted = fold(f"/{PurePosixPath(folder)}/")
    inside = [file for file in files if wanted in fold(f"/{file}") or wanted == "/./"]
    if not inside:
        raise UserError(f"{setting}: the data has no folder '{folder}' with pictures. Correct it.")
    return inside


def find_sprites(files: Sequence[str], cast: Cast, folder: str | None) -> dict[str, str | None]:
    """Each sprite's character, by its file's or nearest folder's name; None if neither tells."""
    # A wrapping folder that every picture shares says nothing about any of them.
    wrapping = len(PurePosixPath(os.path.commonpath(files)).parts) if len(files) > 1 else 0
    sprites: dict[str, str | None] = {}
    for file in files if folder is None else in_folder(files, folder, "spyc_sprites"):
        parts = PurePosixPath(file).parts[wrapping:]
        named = [found for part in reversed(parts) if len(found := cast.characters_in(part)) == 1]
        if named or folder or SPRITE_WORDS & set(words(" ".join(parts))):
            sprites[file] = named[0][0] if named else None
    return sprites


def match_pictures(names: Mapping[str, str], files: Sequence[str]) -> dict[str, str]:
    """From each mission's id or picture name to its file. One without a picture is left out."""
    files = prefer(files, lambda file: split_of(file) != "train")
    ids = {file: split_id(PurePosixPath(file).name) for file in files}
    by_number = defaultdict(list)
    for file, (_, number) in ids.items():
        by_number[number].append(file)
    wanted = {key: split_id(name.replace("\\", "/").split("/")[-1]) for key, name in names.items()}

    # Mission 16 is test_0016.png where that is how the pictures are named, and never logo16.png.
    prefixes = Counter(
        ids[file][0] for _, number in wanted.values() for file in by_number.get(number, [])
    )
    usual = {prefix for prefix, count in prefixes.items() if count > max(prefixes.values()) / 2}
    own = {prefix for prefix, _ in wanted.values()}

    matches = {}
    for key, (prefix, number) in wanted.items():
        fitting = {"", prefix} | (set() if prefix in prefixes and prefix else usual - own)
        candidates = [file for file in by_number.get(number, []) if ids[file][0] in fitting]
        if len(candidates) > 1:
            raise UserError(
                f"Mission {names[key]} has more than one picture: {listing(candidates)}. "
                "Remove the extra ones, or name the right folder with --config spyc_pictures=…"
            )
        if candidates:
            matches[key] = candidates[0]
    return matches

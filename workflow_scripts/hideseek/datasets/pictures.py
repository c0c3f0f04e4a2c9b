"""Matches ids with the picture files that are named after them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from hideseek.errors import UserError, listing
from hideseek.io.names import fold, split_id


def in_folder(files: Sequence[str], folder: str, setting: str) -> list[str]:
    """Keeps the files under a configured folder. Wrapping folders may be left out of its name."""
    wanted = fold(f"/{PurePosixPath(folder)}/")
    inside = [file for file in files if wanted in fold(f"/{file}") or wanted == "/./"]
    if not inside:
        raise UserError(f"{setting}: the data has no folder '{folder}' with pictures. Correct it.")
    return inside


def match_pictures(names: Sequence[str], files: Sequence[str], setting: str) -> list[str | None]:
    """Finds each name's file, or None. 16, test_16 and test_0016.png all name the same one."""
    by_number = defaultdict(list)
    for file in files:
        by_number[id_of(file)[1]].append(file)
    # Where no file has the ids' prefix, the files simply have another.
    is_shared = {id_of(name)[0] for name in names} & {id_of(file)[0] for file in files} - {""}
    options = [
        [f for f in by_number[number] if not (is_shared and prefix) or id_of(f)[0] in (prefix, "")]
        for prefix, number in map(id_of, names)
    ]
    spelled = [
        [f for f in own if _ends_in(f, name)] for name, own in zip(names, options, strict=True)
    ]
    # Prefer the exact spelling only if most ids have one. Otherwise 16.png may be a stray file.
    if sum(map(bool, spelled)) > len(names) / 2:
        options = [exact or own for exact, own in zip(spelled, options, strict=True)]
    for name, own in zip(names, options, strict=True):
        if len(own) > 1:
            raise UserError(
                f"The id {name} has more than one image: {listing(own)}. "
                f"Remove the extra ones, or name the right folder with --config {setting}=…"
            )
    return [own[0] if own else None for own in options]


def id_of(path: str) -> tuple[str, str]:
    return split_id(path.replace("\\", "/").rpartition("/")[2])


def folders_of(files: Sequence[str]) -> str:
    return listing(sorted({f"{PurePosixPath(file).parent}/" for file in files}))


def _ends_in(file: str, name: str) -> bool:
    """Returns True if the file's path ends in just this name, with or without its suffix."""
    path = "/" + name.replace("\\", "/")
    return any(f"/{one}".endswith(path) for one in (file, file.rpartition(".")[0]))

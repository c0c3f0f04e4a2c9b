"""Which picture belongs to which mission."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from hideseek.datasets.roles import split_of
from hideseek.errors import UserError, listing
from hideseek.io.names import fold, key_order, split_id


def in_folder(files: Sequence[str], folder: str, setting: str) -> list[str]:
    """The files under a configured folder. Wrapping folders may be left out of its name."""
    wanted = fold(f"/{PurePosixPath(folder)}/")
    inside = [file for file in files if wanted in fold(f"/{file}") or wanted == "/./"]
    if not inside:
        raise UserError(f"{setting}: the data has no folder '{folder}' with pictures. Correct it.")
    return inside


def is_for_training(file: str, test_table: str) -> bool:
    """A wrapping folder that the test table lies in too says nothing, whatever its name."""
    return split_of(file[len(os.path.commonpath([file, test_table])) :]) == "train"


def scene_files(names: Iterable[str], files: Sequence[str]) -> list[str]:
    """The files that are named and placed like the missions' pictures, in their numbers' order.

    So mission 16 is test_0016.png where that is the custom, and never logo16.png or docs/16.png.
    """
    wanted = [_id_of(name) for name in names]
    numbers = {number for _, number in wanted}
    own = {prefix for prefix, _ in wanted if prefix}
    fitting = [file for file in files if _id_of(file)[1] in numbers]
    counts = Counter(prefix for prefix, _ in set(map(_id_of, fitting)))
    most = max(counts.values(), default=0)
    usual = (own & counts.keys()) or {prefix for prefix in counts if counts[prefix] > most / 2}
    if counts[""] == most:
        usual.add("")
    folders = {PurePosixPath(file).parent for file in fitting if _id_of(file)[0] in usual}
    scenes = [
        file
        for file in files
        if _id_of(file)[0] in usual | {""} and PurePosixPath(file).parent in folders
    ]
    return sorted(scenes, key=lambda file: key_order(_id_of(file)[1]))


def match_pictures(names: Mapping[str, str], scenes: Sequence[str]) -> dict[str, str]:
    """From each mission's key to its file. One without a picture is left out."""
    by_number = defaultdict(list)
    for file in scenes:
        by_number[_id_of(file)[1]].append(file)
    own = {_id_of(name)[0] for name in names.values()} - {""}
    matches = {}
    for key, name in names.items():
        prefix, number = _id_of(name)
        others = own - {prefix} if prefix else set()
        candidates = [file for file in by_number[number] if _id_of(file)[0] not in others]
        if len(candidates) > 1:
            raise UserError(
                f"Mission {name} has more than one picture: {listing(candidates)}. "
                "Remove the extra ones, or name the right folder with --config spyc_pictures=…"
            )
        if candidates:
            matches[key] = candidates[0]
    return matches


def _id_of(path: str) -> tuple[str, str]:
    return split_id(path.replace("\\", "/").rpartition("/")[2])

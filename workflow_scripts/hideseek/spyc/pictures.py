"""The missions' scenes are told from the other pictures in the data."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from hideseek.datasets.pictures import id_of
from hideseek.datasets.roles import split_of
from hideseek.io.names import key_order


def is_for_training(file: str, test_table: str) -> bool:
    """A wrapping folder that the test table lies in too says nothing, whatever its name."""
    return split_of(file[len(os.path.commonpath([file, test_table])) :]) == "train"


def scene_files(names: Iterable[str], files: Sequence[str]) -> list[str]:
    """Lists the files named and placed like the missions' pictures, in their numbers' order.

    So mission 16 is test_0016.png where that is the custom, and never logo16.png or docs/16.png.
    """
    wanted = [id_of(name) for name in names]
    numbers = {number for _, number in wanted}
    own = {prefix for prefix, _ in wanted if prefix}
    fitting = [file for file in files if id_of(file)[1] in numbers]
    counts = Counter(prefix for prefix, _ in set(map(id_of, fitting)))
    most = max(counts.values(), default=0)
    usual = (own & counts.keys()) or {prefix for prefix in counts if counts[prefix] > most / 2}
    if counts[""] == most:
        usual.add("")
    folders = {PurePosixPath(file).parent for file in fitting if id_of(file)[0] in usual}
    scenes = [
        file
        for file in files
        if id_of(file)[0] in usual | {""} and PurePosixPath(file).parent in folders
    ]
    return sorted(scenes, key=lambda file: key_order(id_of(file)[1]))

"""Matches the test missions with their pictures, sprites and the submission's form.

It runs before any slow work, so that mistakes in the data show early.
"""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple, TypedDict

import pandas as pd

from hideseek.datasets.dataset import Dataset, findings, prefer, split_of
from hideseek.datasets.form import Form, find_sample, read_form
from hideseek.datasets.ids import folders_of, id_of, in_folder, match_pictures
from hideseek.errors import UserError, listing
from hideseek.io.names import PICTURE_SUFFIXES, key_order
from hideseek.search.cast import Cast
from hideseek.search.sprites import find_sprites
from hideseek.spyc.missions import ID, PICTURE

log = logging.getLogger(__name__)

FIELDS = ("agent", "x", "y")
INDEX_SETTINGS = (
    "spyc_data",
    "spyc_sample",
    "spyc_sample_columns",
    "spyc_pictures",
    "spyc_sprites",
)


class MissionIndex(TypedDict):
    form: Form
    characters: dict[str, str]  # From each label to its character in the cast.
    pictures: dict[str, str | None]  # From each mission's key to its file, in the keys' order.
    scenes: list[str]  # Every file like those, even if the table lacks its mission.
    sprites: dict[str, str]  # From each sprite's file to its character.
    ids: dict[str, str]  # From each mission's key to its id in the test table.


class PictureFiles(NamedTuple):
    pictures: dict[str, str | None]
    scenes: list[str]
    sprites: dict[str, str | None]


def build_index(
    test: pd.DataFrame,
    labels: Iterable[str],
    table_files: list[str],  # The training table, the test table, and any table of labels.
    cast: Cast,
    given: Mapping[str, Any],
) -> MissionIndex:
    """Builds the index, and logs what was inferred.

    `test` is `Missions.test`, and `given` has the INDEX_SETTINGS.
    """
    dataset, ids = Dataset("spyc", given), [test[ID].tolist()]
    source = dataset.source
    characters = _characters(labels, cast)
    form = read_form(dataset, find_sample(dataset, ids, table_files), ids, FIELDS)

    files = source.names(PICTURE_SUFFIXES)
    pictures, scenes, sprites = recognise_pictures(files, test, table_files[1], cast, given)
    matches = {key: file for key, file in pictures.items() if file}
    if not matches:
        raise UserError(
            f"No picture in {source.location} is named after a test mission "
            f"such as '{test[PICTURE].iloc[0]}'. Put the pictures there, or set "
            "spyc_pictures or spyc_picture_column. The target spyc_identity needs no pictures."
            + source.left_out()
        )

    missing = test[ID].drop(list(matches))
    with_sprites = listing(sorted({name for name in sprites.values() if name})) or "no character"
    log.info(
        findings(
            {
                "sample submission": form["file"] or "none",
                "columns to write": listing(form["header"]),
                "pictures": f"{len(matches)} in {folders_of(list(matches.values()))}",
                "NO picture for": listing(missing),
                "sprites": f"{len(sprites)} of {with_sprites}",
            }
        )
        + source.left_out()
    )
    return MissionIndex(
        form=form,
        characters=characters,
        pictures=pictures,
        scenes=scenes,
        sprites={file: name for file, name in sprites.items() if name},
        ids=test[ID].to_dict(),
    )


def recognise_pictures(
    files: Sequence[str], test: pd.DataFrame, test_table: str, cast: Cast, given: Mapping[str, Any]
) -> PictureFiles:
    """Finds the missions' pictures and the sprites by name alone, so it works before a download."""
    folder = given["spyc_sprites"]
    sprites = find_sprites(files, cast, in_folder(files, folder, "spyc_sprites") if folder else [])
    if given["spyc_pictures"] is None:
        files = [f for f in files if f not in sprites and not _is_for_training(f, test_table)]
    else:
        files = in_folder(files, given["spyc_pictures"], "spyc_pictures")
        files = prefer(files, lambda file: file not in sprites)
        files = [file for file in files if split_of(PurePosixPath(file).name) != "train"]
    scenes = _scene_files(test[PICTURE], files)
    keys = sorted(test.index, key=key_order)
    matches = match_pictures(test[PICTURE][keys].tolist(), scenes, "spyc_pictures")
    pictures = dict(zip(keys, matches, strict=True))
    return PictureFiles(pictures, scenes, sprites)


def _characters(labels: Iterable[str], cast: Cast) -> dict[str, str]:
    characters = {label: cast.character_called(label) for label in sorted(set(labels))}
    unknown = [label for label, character in characters.items() if character is None]
    if unknown:
        raise UserError(
            f"The labels {listing(unknown)} are none of the characters to look for "
            f"({listing(cast.characters)}). Give a cast file that has them as names or aliases, "
            "with --config spyc_cast=FILE"
        )
    if len(set(characters.values())) < len(characters):
        raise UserError(
            f"Two of the labels {listing(characters)} name the same character. "
            "Spell each agent's label one way in the training table."
        )
    return {label: character for label, character in characters.items() if character}


def _is_for_training(file: str, test_table: str) -> bool:
    """Checks the path for 'train', except in folders that also hold the test table."""
    return split_of(file[len(os.path.commonpath([file, test_table])) :]) == "train"


def _scene_files(names: Iterable[str], files: Sequence[str]) -> list[str]:
    """Lists the files named and placed like the missions' pictures, in their numbers' order.

    So mission 16 is test_0016.png if the others are named so, and never logo16.png or docs/16.png.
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

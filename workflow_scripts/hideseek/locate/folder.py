"""Writes the folder of results, for `locate` and for `hideseek find --out`."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
from PIL import Image

from hideseek.errors import UserError, listing
from hideseek.io.files import write_json
from hideseek.io.outputs import make_output_folder, writing
from hideseek.io.tables import write_table
from hideseek.locate.drawing import write_drawing
from hideseek.locate.outputs import Sighting, as_coco, as_table, refuse_odd_names, shortened
from hideseek.search.geometry import cut
from hideseek.search.sprites import file_stem

log = logging.getLogger(__name__)

TABLES = ("sightings.csv", "counts.csv", "coco.json")
SUBFOLDERS = ("pictures", "crops")
JPEG = (".jpg", ".jpeg")


class OutputFolder(ExitStack):
    """Takes the results of `find` picture by picture. Use it as a context manager.

    Earlier results stay until the first picture has been searched.
    """

    def __init__(
        self, folder: Path, pictures: Sequence[str], characters: Sequence[str], threshold: float
    ) -> None:
        super().__init__()
        refuse_odd_names([*pictures, *characters], f"--out {folder}")
        # Drawings are named by the pictures' paths from the folder that holds them all.
        paths = [os.path.abspath(picture) for picture in pictures]  # noqa: PTH100
        root = os.path.commonpath([Path(path).parent for path in paths])
        files = [os.path.relpath(path, root) for path in paths]
        names = drawing_names(files)
        self._names = {picture: names[file] for picture, file in zip(pictures, files, strict=True)}
        self._folder, self._characters, self._threshold = folder, characters, threshold
        self._sizes: dict[str, Sequence[int]] = {}
        make_output_folder(folder)

    def add(self, picture: str, pixels: np.ndarray, sightings: Sequence[Sighting]) -> None:
        """Writes the picture's drawing, and a crop of each sighting."""
        if not self._sizes:
            self.enter_context(writing(self._folder, *TABLES, *SUBFOLDERS))
            for subfolder in SUBFOLDERS:
                make_output_folder(self._folder / subfolder)
        self._sizes[picture], name = pixels.shape[1::-1], self._names[picture]
        write_drawing(self._folder / "pictures" / name, pixels, sightings, self._threshold)
        for one in sightings:
            path = self._folder / "crops" / file_stem(one.character) / f"{name}_{one.rank}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(cut(pixels, np.array(one.box))).save(path, compress_level=1)

    def finish(self, sightings: Sequence[Sighting]) -> None:
        """Writes the tables, if any picture was searched."""
        if self._sizes:
            write_tables(self._folder, sightings, self._sizes, self._characters, self._threshold)
            log.info("The tables, drawings and crops are in %s", self._folder)


def refuse_inputs_inside(folder: Path, inputs: Iterable[str]) -> None:
    """Refuses an output folder whose subfolders, which are replaced, hold some of the input."""
    replaced = [(folder / name).resolve() for name in SUBFOLDERS]
    for given in inputs:
        if any(map(Path(given).resolve().is_relative_to, replaced)):
            raise UserError(f"--out {folder} would replace {given}. Name another folder.")


def write_tables(
    folder: Path,
    sightings: Iterable[Sighting],
    sizes: Mapping[str, Sequence[int]],
    characters: Sequence[str],
    threshold: float,
) -> None:
    """Writes the `TABLES`, and logs a summary. `sizes` has each picture's width and height."""
    sightings_file, counts_file, coco_file = (folder / name for name in TABLES)
    table, keys = as_table(sightings), ["picture", "character"]
    pairs = pd.MultiIndex.from_product([list(sizes), characters], names=keys)
    counts = table[table["confidence"] >= threshold].value_counts(keys)
    counts = counts.reindex(pairs, fill_value=0).reset_index()
    write_table(table, sightings_file)
    write_table(counts, counts_file)
    write_json(as_coco(table, sizes, characters, threshold), coco_file)
    for character, own in counts.groupby("character", sort=False):
        log.info(_summary(character, own))


def drawing_names(files: Sequence[str]) -> dict[str, str]:
    """Names each picture's drawing as a JPEG file. No two names differ only in case."""
    short = {file: PurePosixPath(*map(shortened, file.split("/"))) for file in files}
    taken = {str(folder).casefold() for path in short.values() for folder in path.parents}
    names = {}
    # JPEG files come first, so that they keep their names.
    for file in sorted(files, key=lambda file: not file.lower().endswith(JPEG)):
        name = str(short[file])
        while name.casefold() in taken or not name.lower().endswith(JPEG):
            name += ".jpg"
        names[file] = name
        taken.add(name.casefold())
    return names


def _summary(character: str, counts: pd.DataFrame) -> str:
    absent = counts.loc[counts["count"] == 0, "picture"]
    line = f"{character} is seen in {len(counts) - len(absent)} of {len(counts)} pictures"
    if counts["count"].max() > 1:
        line += f", {counts['count'].sum()} times in all"
    return line + (f", and seems absent from {listing(absent, 5)}." if len(absent) else ".")

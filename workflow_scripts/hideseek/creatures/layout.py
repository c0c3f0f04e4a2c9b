"""The tables and the image files of a Creatures data set are found here."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from hideseek.datasets.dataset import Dataset
from hideseek.datasets.pictures import in_folder, match_pictures
from hideseek.datasets.roles import ANSWER_WORDS, SAMPLE_WORDS, is_named, prefer, split_of
from hideseek.errors import UserError, listing
from hideseek.io.names import ANY_SUFFIX, PICTURE_SUFFIXES
from hideseek.io.tables import Table


def find_tables(dataset: Dataset) -> tuple[Table, Table | None]:
    """Finds the training labels, and the list of test images if there is one."""
    train, test = dataset.given_table("train"), dataset.given_table("test")
    wanted = {split for split, table in (("train", train), ("test", test)) if table is None}
    tables = dataset.tables(lambda file: split_of(PurePosixPath(file).name) in wanted)
    named = {f: split_of(PurePosixPath(f).name) for f in tables if not is_named(f, SAMPLE_WORDS)}
    if train is None:
        candidates = prefer(
            [file for file in named if named[file] != "test"],
            lambda file: named[file] == "train",
            lambda file: split_of(file) == "train",
            lambda file: len(tables[file].header) > 1,
        )
        train = tables[dataset.choose("train", "the table of training labels", candidates)]
    candidates = [f for f in named if named[f] == "test" and not is_named(f, ANSWER_WORDS)]
    if test is None and candidates:
        test = tables[dataset.choose("test", "the table of test ids", candidates)]
    return train, test


def images_of(dataset: Dataset, split: str) -> list[str]:
    """Lists the files that may be the split's images."""
    # Where ids have no suffix, the files named after them may have none either.
    names = dataset.source.names(ANY_SUFFIX)
    bare = [file for file in names if not PurePosixPath(file).suffix]
    pictures = [file for file in names if file.lower().endswith(PICTURE_SUFFIXES)]
    files = max(pictures, [file for file in bare if split_of(file)], key=len) or bare
    if folder := dataset.given(f"{split}_images"):
        return in_folder(files, folder, dataset.setting(f"{split}_images"))
    # Folders count before file names, which may say 'train' in both.
    inside = [file for file in files if split_of(str(PurePosixPath(file).parent)) == split]
    if 0 < len(inside) < len(files):
        return inside
    # Only a file's own folder counts now: one further out may wrap both splits.
    return [file for file in files if split_of("/".join(file.split("/")[-2:])) in (split, None)]


def match_images(
    dataset: Dataset, split: str, ids: Sequence[str], files: Sequence[str]
) -> list[str]:
    """Gives every id a file of its own."""
    setting = dataset.setting(f"{split}_images")
    matches = dict(zip(ids, match_pictures(ids, files, setting), strict=True))
    if missing := [text for text, file in matches.items() if file is None]:
        raise UserError(
            f"These {split} ids have no image: {listing(missing)}. Add the images, or name the "
            f"right folder with --config {setting}=…{dataset.source.left_out(files)}"
        )
    uses = Counter(matches.values())
    if sharing := [text for text, file in matches.items() if uses[file] > 1]:
        raise UserError(
            f"These {split} ids would share an image: {listing(sharing)}. Add the missing ones."
        )
    return [file for file in matches.values() if file]

"""Which tables, columns and image files make up a Creatures data set."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from hideseek.datasets.roles import (
    ANSWER_WORDS,
    SAMPLE_WORDS,
    configured_table,
    is_named,
    prefer,
    readable_tables,
    split_of,
    the_one,
)
from hideseek.errors import UserError, listing
from hideseek.io.names import ANY_SUFFIX, PICTURE_SUFFIXES, fold, split_id, words
from hideseek.io.sources import Source
from hideseek.io.tables import Table

FILE_WORDS = {"file", "filename", "fichier", "image", "img", "path", "filepath"}
ID_WORDS = FILE_WORDS | {"id"}
LABEL_WORDS = ANSWER_WORDS | {"class", "classe", "category", "shape", "creature"}


def find_tables(source: Source, given: Mapping[str, Any]) -> tuple[Table, Table | None]:
    """The training labels, and the list of test images if there is one."""
    train, test = (
        configured_table(source, given[key], key) for key in ("creatures_train", "creatures_test")
    )
    wanted = {split for split, table in (("train", train), ("test", test)) if table is None}
    tables = readable_tables(source, lambda file: split_of(PurePosixPath(file).name) in wanted)
    if not tables:
        raise UserError(
            f"{source.location} holds no readable CSV, TSV or parquet table. Point creatures_data "
            "at the folder or zip with the training labels." + source.left_out()
        )
    spare = [file for file in tables if not is_named(file, SAMPLE_WORDS)]
    named = {file: split_of(PurePosixPath(file).name) for file in spare}
    if train is None:
        candidates = [file for file in spare if named[file] != "test"]
        candidates = prefer(candidates, lambda file: named[file] == "train")
        candidates = prefer(candidates, lambda file: split_of(file) == "train")
        candidates = prefer(candidates, lambda file: len(tables[file].header) > 1)
        train = tables[the_one(candidates, "the table of training labels", "creatures_train")]
    if test is None:
        candidates = [f for f in spare if named[f] == "test" and not is_named(f, ANSWER_WORDS)]
        if candidates:
            test = tables[the_one(candidates, "the table of test ids", "creatures_test")]
    return train, test


def id_column(table: Table, name: str | None) -> str:
    if name is not None and len(table.header) > 1:
        return table.column_named(name, "creatures_id_column")
    columns = prefer(_named_columns(table), lambda column: column == "id")
    columns = prefer(columns, lambda column: not ID_WORDS.isdisjoint(words(column)))
    columns = prefer(columns, lambda column: table.cells[column].is_unique)
    return the_one(columns, f"the id column of {table.file}", "creatures_id_column")


def image_column(table: Table, ids: str, name: str | None) -> str:
    """Beside a column of file names, the id may be a mere row number. A named id is both."""
    distinct = [c for c, cells in table.cells.items() if cells.nunique() > 0.9 * len(cells)]
    columns = [
        c for c in distinct if table.cells[c].str.lower().str.endswith(PICTURE_SUFFIXES).all()
    ]
    columns = columns or [c for c in distinct if _is_named_like_files(c)]
    if name is not None or ids in columns or not columns:
        return ids
    return the_one(columns, f"the column of file names in {table.file}", "creatures_id_column")


def likeness(some: Iterable[str], others: Iterable[str]) -> tuple[int, int]:
    """How many ids two lists share: as they are spelled, and then by prefix and number."""
    some, others = set(some), set(others)
    return len(some & others), len(set(map(split_id, some)) & set(map(split_id, others)))


def label_column(table: Table, ids: Collection[str], name: str | None) -> str:
    if name is not None and len(table.header) > 2:
        return table.column_named(name, "creatures_label_column")
    columns = [column for column in _named_columns(table) if column not in ids]
    columns = prefer(columns, lambda column: column == "label")
    columns = prefer(columns, lambda column: not LABEL_WORDS.isdisjoint(words(column)))
    return the_one(columns, f"the label column of {table.file}", "creatures_label_column")


def images_of(source: Source, split: str, folder: str | None) -> list[str]:
    """The files that may be the split's images."""
    # Where ids have no ending, the files named after them may have none either.
    names = source.names(ANY_SUFFIX)
    bare = [file for file in names if not PurePosixPath(file).suffix]
    pictures = [file for file in names if file.lower().endswith(PICTURE_SUFFIXES)]
    files = max(pictures, [file for file in bare if split_of(file)], key=len) or bare
    if folder is None:
        # Folders count before file names, which may say 'train' in both.
        in_folder = [file for file in files if split_of(str(PurePosixPath(file).parent)) == split]
        if 0 < len(in_folder) < len(files):
            return in_folder
        # Only a file's own folder counts now: one further out may wrap both splits.
        named = {file: split_of("/".join(file.split("/")[-2:])) for file in files}
        return [file for file in files if named[file] in (split, None)]
    inside = [file for file in files if fold(f"/{PurePosixPath(folder)}/") in fold(f"/{file}")]
    if not inside:
        raise UserError(
            f"creatures_{split}_images: the data has no folder '{folder}' with images. Correct it."
        )
    return inside


def match_images(ids: Sequence[str], files: Sequence[str], split: str, source: Source) -> list[str]:
    """Each id's file. 16, test_16 and test_0016.png all name the same one."""
    by_number = defaultdict(list)
    for file in files:
        prefix, number = split_id(PurePosixPath(file).name)
        by_number[number].append((prefix, file))
    remedy = f"name the right folder with --config creatures_{split}_images=…"
    matches, missing = [], []
    for text in ids:
        path = "/" + text.replace("\\", "/")
        prefix, number = split_id(path.rpartition("/")[2])
        fitting = [file for own, file in by_number[number] if own == prefix or not (own and prefix)]
        fitting = [file for file in fitting if _is_spelled(file, path)] or fitting
        if len(fitting) > 1:
            raise UserError(
                f"The {split} id {text} has more than one image: {listing(fitting)}. "
                f"Remove the extra ones, or {remedy}"
            )
        matches += fitting
        if not fitting:
            missing.append(text)
    if missing:
        raise UserError(
            f"These {split} ids have no PNG, JPEG or WebP image: {listing(missing)}. "
            f"Add the images, or {remedy}{source.left_out()}"
        )
    uses = Counter(matches)
    if sharing := [text for text, file in zip(ids, matches, strict=True) if uses[file] > 1]:
        raise UserError(
            f"These {split} ids would share an image: {listing(sharing)}. Add the missing ones."
        )
    return matches


def _is_spelled(file: str, path: str) -> bool:
    """Whether the file's path ends in just this one, with or without its ending."""
    return any(f"/{name}".endswith(path) for name in (file, file.rpartition(".")[0]))


def _is_named_like_files(column: str) -> bool:
    """Like image_id or file_name, and unlike image_size."""
    telling = set(words(column)) - {"id", "name", "nom"}
    return bool(telling) and telling <= FILE_WORDS


def _named_columns(table: Table) -> list[str]:
    """Leaves out an index that was saved along with the table."""
    return prefer(list(table.header), lambda column: not column.startswith("unnamed"))

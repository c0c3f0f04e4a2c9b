"""What each column of the mission tables means."""

from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

import pandas as pd

from hideseek.datasets.roles import prefer, the_one
from hideseek.errors import UserError, listing
from hideseek.io.names import PICTURE_SUFFIXES, pairs_by_name, words
from hideseek.io.numbers import is_blank, is_numeric
from hideseek.io.tables import Table
from hideseek.spyc.layout import TableFiles, filled_columns

ID_WORDS = {"id", "identifiant", "identifier"}
NUMBER_NAMES = {"mission", "numero", "numero_mission", "num", "number", "index"}
LABEL_WORDS = {"agent", "label", "etiquette", "target", "cible", "class", "classe", "animal"}
PICTURE_NAMES = {"image", "picture", "scene", "fichier", "file", "filename", "file_name"}
REMARK_WORDS = {"remark", "remarks", "remarque", "remarques", "note", "notes"}
REMARK_WORDS |= {"comment", "comments", "commentaire", "commentaires"}
MAX_CATEGORIES = 255  # The most that scikit-learn's boosting takes.

Point = tuple[str, str]


def find_id_column(files: TableFiles, name: str | None) -> str:
    test = files.test
    if name is not None:
        return test.column_named(name, "spyc_id_column")
    shared = [column for column in filled_columns(test) if column in files.train.header]
    both = pd.concat([files.train.cells, test.cells])

    def distinct(column: str) -> bool:
        # Nearly, so that a repeated id is reported as that.
        return files.train.cells[column].nunique() > 0.9 * len(files.train.cells)

    def countlike(column: str) -> bool:
        if not both[column].str.fullmatch(r"\d+").all():
            return not is_numeric(both[column])
        # Distinct whole numbers may as well be budgets, unless they nearly follow each other.
        numbers = both[column].astype(float)
        return bool(numbers.max() - numbers.min() < 3 * len(numbers)) or column in NUMBER_NAMES

    candidates = [column for column in shared if distinct(column)]
    named = [column for column in candidates if ID_WORDS & set(words(test.header[column]))]
    candidates = named or [column for column in candidates if countlike(column)]
    candidates = prefer(candidates, lambda column: not _names_pictures(test, column))
    candidates = prefer(candidates, lambda column: bool(test.header[column]))
    return the_one(candidates, f"the id column of {test.file}", "spyc_id_column")


def find_label_column(files: TableFiles, id_column: str, given: Mapping[str, Any]) -> str:
    table = files.labels or files.train
    if given["spyc_label_column"] is not None:
        return table.column_named(given["spyc_label_column"], "spyc_label_column")
    not_labels = [id_column, *([] if files.labels else filled_columns(files.test))]
    candidates = [
        column
        for column in filled_columns(table)
        if column not in not_labels and table.cells[column].nunique() <= len(table.cells) / 2
    ]
    if not candidates:
        raise UserError(
            f"Found no labels for {files.train.file}. Name their column with "
            "--config spyc_label_column=…, or their file with spyc_labels=…"
        )
    candidates = prefer(candidates, lambda column: bool(LABEL_WORDS & set(words(column))))
    return the_one(candidates, f"the label column of {table.file}", "spyc_label_column")


def find_picture_column(test: Table, id_column: str, name: str | None) -> str:
    if name is not None:
        return test.column_named(name, "spyc_picture_column")
    candidates = [column for column in test.header if _names_pictures(test, column)]
    return the_one(candidates or [id_column], "the column of picture names", "spyc_picture_column")


def find_feature_columns(files: TableFiles, taken: list[str], ignore: list[str]) -> list[str]:
    train, test = files.train, files.test
    skipped = {*taken, *(train.column_named(name, "spyc_ignore") for name in ignore)}
    # A column without a name is a row counter that pandas or R has written.
    columns = [c for c in filled_columns(train) if c not in skipped and train.header[c]]
    # The answer's own point may be given for training, and of course not for the test.
    absent = [c for c in columns if c not in filled_columns(test) and c not in ("x", "y")]
    absent = [column for column in absent if not _is_remarks(train, column)]
    lacking = list(chain(*split_by_kind(train, absent, categorical_names=None)))
    if lacking:
        raise UserError(
            f"{test.file} has no values for {listing(lacking)}, which {train.file} has. "
            f"Add them, or leave them out with --config spyc_ignore={','.join(lacking)}"
        )
    return [column for column in columns if column in filled_columns(test)]


def split_by_kind(
    train: Table, columns: Sequence[str], categorical_names: list[str] | None
) -> tuple[list[str], list[str]]:
    """Numeric and categorical columns. Text that hardly repeats, like a remark, is neither."""
    if categorical_names is None:
        text = [column for column in columns if not is_numeric(train.cells[column])]
    else:
        text = [train.column_named(name, "spyc_categorical") for name in categorical_names]
    most = min(MAX_CATEGORIES, len(train.cells) / 2)
    return (
        [column for column in columns if column not in text],
        [column for column in columns if column in text and train.cells[column].nunique() <= most],
    )


def find_points(train: Table, numbers: pd.DataFrame, given: Mapping[str, Any]) -> list[Point]:
    """Pairs of coordinate columns. A meeting point that the user names is among them."""
    points = _given_points(train, numbers, given, "spyc_meeting_point")
    if given["spyc_points"] is not None:
        found = _given_points(train, numbers, given, "spyc_points")
    else:
        found = pairs_by_name({column: train.header[column] for column in numbers})
        if len(found) < 2:
            found += _pairs_by_spread(numbers)
    for point in found:
        if not {column for known in points for column in known} & set(point):
            points.append(point)
    return points


def _pairs_by_spread(numbers: pd.DataFrame) -> list[Point]:
    """Neighbouring columns that are both centred on zero and equally spread, as in a plane."""
    spread = numbers.std()
    centred = (numbers.mean().abs() < 0.25 * spread) & (numbers.nunique() > len(numbers) / 4)
    return [
        (x, y)
        for x, y in pairwise(numbers.columns)
        if centred[x] and centred[y] and 0.8 < spread[x] / spread[y] < 1.25
    ]


def _given_points(
    train: Table, numbers: pd.DataFrame, given: Mapping[str, Any], setting: str
) -> list[Point]:
    columns = [train.column_named(name, setting) for name in given[setting] or []]
    if len(columns) % 2 or len(set(columns) & set(numbers)) < len(columns):
        raise UserError(f"{setting} must list different numeric columns, two for each point.")
    return list(zip(columns[::2], columns[1::2], strict=True))


def _is_remarks(table: Table, column: str) -> bool:
    return bool(REMARK_WORDS & set(words(column)) or is_blank(table.cells[column]).mean() > 0.5)


def _names_pictures(table: Table, column: str) -> bool:
    cells = table.cells[column]
    has_ending = cells.str.lower().str.endswith(PICTURE_SUFFIXES).mean() > 0.5
    return bool(has_ending or (column in PICTURE_NAMES and cells.nunique() > len(cells) / 2))

"""Reads the user's mission tables: finds the files, the columns' roles and the coordinate pairs."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd

from hideseek.datasets import columns
from hideseek.datasets.dataset import (
    ANSWER_WORDS,
    SAMPLE_WORDS,
    TEST_WORDS,
    TRAIN_WORDS,
    Dataset,
    findings,
    is_named,
    prefer,
    split_of,
)
from hideseek.datasets.ids import join_labels, keys_of
from hideseek.datasets.values import (
    kind_of,
    learn_encoding,
    read_feature,
    read_labels,
    refuse_measurements,
)
from hideseek.errors import UserError, listing
from hideseek.io.names import key_order, pairs_by_name
from hideseek.io.numbers import NumberError, is_blank
from hideseek.io.tables import Table, refuse_formulas, with_header

log = logging.getLogger(__name__)

TABLE_SETTINGS = (
    "spyc_data",
    "spyc_train",
    "spyc_test",
    "spyc_labels",
    "spyc_id_column",
    "spyc_label_column",
    "spyc_picture_column",
    "spyc_points",
    "spyc_meeting_point",
    "spyc_categorical",
    "spyc_ignore",
)
# In capitals, because the user's own columns are folded to lower case.
ID, LABEL, PICTURE = "ID", "LABEL", "PICTURE"
REMARK_WORDS = {"remark", "remarks", "remarque", "remarques", "note", "notes"}
REMARK_WORDS |= {"comment", "comments", "commentaire", "commentaires"}

Point = tuple[str, str]  # The columns of x and y.


class TableFiles(NamedTuple):
    train: Table
    test: Table
    labels: Table | None  # None where the training table has them.


@dataclass(frozen=True)
class Missions:
    """The training and test tables, both indexed by their ids' keys."""

    train: pd.DataFrame  # Features and LABEL. Rows and columns are sorted.
    test: pd.DataFrame  # Features, ID and PICTURE, in the file's order.
    layout: dict[str, Any]  # The "files" used, all "points", and the candidate "spirals".


def read_missions(given: Mapping[str, Any]) -> Missions:
    """Reads the tables, and logs what was inferred. `given` has the TABLE_SETTINGS."""
    dataset = Dataset("spyc", given)
    files = _find_tables(dataset)
    id_column = columns.find_id_column(dataset, [files.train, files.test])
    files.test.column_named(id_column, "spyc_id_column")
    label_column = _label_column(dataset, files, id_column)
    picture_column = columns.find_picture_column(dataset, files.test, id_column, "picture_column")
    taken = [id_column, label_column, picture_column]
    try:
        train, test = _features(files, taken, given)
    except NumberError as error:
        raise UserError(
            f"{error} If the column holds categories, add --config spyc_categorical="
            f"{error.column}, or leave it out with spyc_ignore={error.column}"
        ) from error
    numbers, categories = train.select_dtypes("number"), train.select_dtypes("category")
    points = find_points(files.train, numbers, given)
    unseen = [
        f"{column}={cell}"
        for column in categories
        for cell in files.test.cells[column][test[column].isna()].unique()
        if cell
    ]
    unused = sorted({*files.train.header, *files.test.header} - {*taken, *train})
    train.index = pd.Index(keys_of(files.train, id_column))
    test = test.assign(
        **{ID: files.test.cells[id_column], PICTURE: files.test.cells[picture_column]}
    )
    test.index = pd.Index(keys_of(files.test, id_column))

    labels_file = (files.labels or files.train).file
    labels = (
        join_labels(files.labels, label_column, files.train, id_column)
        if files.labels
        else files.train.cells[label_column]
    )
    refuse_measurements(labels, f"{labels_file}, column '{label_column}',")
    labels = labels.set_axis(files.train.cells[id_column])
    train = train.assign(**{LABEL: read_labels(labels, labels_file)})
    refuse_formulas(test[ID], files.test.file)
    if len(test) > 2 and test.index.str.isalpha()[-1] and test.index[:-1].str.isdigit().all():
        raise UserError(
            f"{files.test.file} ends with '{test[ID].iloc[-1]}', which is no id like the others. "
            "Remove that row if it holds totals, or number it."
        )

    guesses = findings(
        {
            "training table": f"{files.train.file}, {len(train)} missions",
            "test table": f"{files.test.file}, {len(test)} missions",
            "id column": id_column,
            "picture names": picture_column,
            "label column": f"{label_column} in {labels_file}",
            "labels": listing(sorted(set(train[LABEL]))),
            "points": listing(f"({x}, {y})" for x, y in points),
            "numeric": listing(numbers, most=30),
            "categorical": listing(categories, most=30),
            "unused": listing(unused),
            "unseen in training": listing(unseen),
        }
    )
    log.info("Reading the data as follows; config.yaml can set each guess.\n%s", guesses)
    layout = {
        "files": [table.file for table in files if table],
        "points": sorted(points),
        "spirals": points[:1] if given["spyc_meeting_point"] else sorted(points),
    }
    return Missions(train.loc[sorted(train.index, key=key_order), sorted(train)], test, layout)


def identity_table(test: pd.DataFrame, probabilities: pd.DataFrame) -> pd.DataFrame:
    """Returns the columns id and agent, and then each label's probability."""
    named = pd.DataFrame({"id": test[ID], "agent": probabilities.idxmax(axis="columns")})
    return pd.concat([named, probabilities.round(8)], axis="columns")


def find_points(train: Table, numbers: pd.DataFrame, given: Mapping[str, Any]) -> list[Point]:
    """Pairs the numeric columns that are coordinates. A configured meeting point comes first."""
    points = _given_points(train, numbers, given, "spyc_meeting_point")
    if given["spyc_points"] is not None:
        found = _given_points(train, numbers, given, "spyc_points")
    else:
        found = pairs_by_name({column: train.header[column] for column in numbers})
        if len(found) < 2:
            found += _pairs_by_spread(numbers)
    paired = {column for point in points for column in point}
    for point in found:
        if paired.isdisjoint(point):
            points.append(point)
            paired.update(point)
    return points


def _pairs_by_spread(numbers: pd.DataFrame) -> list[Point]:
    """Pairs neighbouring columns that are centred on zero and equally spread, as in a plane."""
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
    axes = [train.column_named(name, setting) for name in given[setting] or []]
    if len(axes) % 2 or len(set(axes) & set(numbers)) < len(axes):
        raise UserError(f"{setting} must list different numeric columns, two for each point.")
    return list(zip(axes[::2], axes[1::2], strict=True))


def _find_tables(dataset: Dataset) -> TableFiles:
    train, test, labels = map(dataset.given_table, TableFiles._fields)
    hints = set() if train and test else TRAIN_WORDS | TEST_WORDS
    tables = dataset.tables(lambda file: is_named(file, hints) and not is_named(file, SAMPLE_WORDS))
    tables = {file: table for file, table in tables.items() if not is_named(file, SAMPLE_WORDS)}

    unused = _mission_tables(tables, taken=[table.file for table in (train, test, labels) if table])
    if train is None:
        candidates = prefer(
            unused,
            lambda file: split_of(file) != "test",
            lambda file: split_of(file) == "train",
            lambda file: _seems_labelled(tables[file], tables),
        )
        train = tables[dataset.choose("train", "the training table", candidates)]
    if test is None:
        candidates = prefer([f for f in unused if f != train.file], lambda f: split_of(f) == "test")
        test = tables[dataset.choose("test", "the test table", candidates)]
    train, test = with_header(train), with_header(test)
    return TableFiles(train, test, labels or _label_table(dataset, tables, train, test))


def _mission_tables(tables: Mapping[str, Table], taken: list[str]) -> list[str]:
    """Returns the candidates for the training and test tables: those that share most columns."""
    shared = {
        file: max(
            (len(table.header.keys() & tables[other].header) for other in tables if other != file),
            default=0,
        )
        for file, table in tables.items()
    }
    most = max(shared.values(), default=0)
    alike = [file for file in tables if shared[file] > most / 2 or most <= 2]
    return prefer([f for f in alike if f not in taken], lambda f: not is_named(f, ANSWER_WORDS))


def _seems_labelled(table: Table, tables: Mapping[str, Table]) -> bool:
    """Tells whether a table has a column that a similar one lacks, or a matching label table."""
    own = set(columns.filled_columns(table))
    return any(
        len(own) > len(own & set(columns.filled_columns(other))) > len(own) / 2
        or _could_label(other, table)
        for other in tables.values()
        if other is not table
    )


def _could_label(labels: Table, missions: Table) -> bool:
    return len(columns.own_columns(labels)) <= 2 and len(labels.cells) == len(missions.cells)


def _label_table(
    dataset: Dataset, tables: Mapping[str, Table], train: Table, test: Table
) -> Table | None:
    spare = [file for file in tables if file not in (train.file, test.file)]
    named = [f for f in spare if is_named(f, ANSWER_WORDS) and split_of(f) == "train"]
    if not named and set(columns.filled_columns(train)) - set(columns.filled_columns(test)):
        return None
    candidates = named or [file for file in spare if _could_label(tables[file], train)]
    candidates = prefer(candidates, lambda file: split_of(file) != "test")
    if not candidates:
        return None
    return tables[dataset.choose("labels", "the table of training labels", candidates)]


def _label_column(dataset: Dataset, files: TableFiles, id_column: str) -> str:
    table = files.labels or files.train
    if given := dataset.given_column("label_column", table, 0 if table.has_header else 2):
        return given
    filled = set(columns.filled_columns(table))
    taken = {id_column, *([] if files.labels else columns.filled_columns(files.test))}
    taken |= {
        column
        for column, cells in table.cells.items()
        if column not in filled or cells.nunique() > len(cells) / 2
    }
    candidates = columns.label_candidates(table, taken)
    if not candidates:
        raise UserError(
            f"Found no labels for {files.train.file}. Name a column of repeated classes with "
            "--config spyc_label_column=…, or their file with spyc_labels=…"
        )
    return dataset.choose("label_column", f"the label column of {table.file}", candidates)


def _features(files: TableFiles, taken: list[str], given: Mapping[str, Any]) -> list[pd.DataFrame]:
    """Returns the training and the test features, from the columns that are not `taken`."""
    train, in_test = files.train, set(columns.filled_columns(files.test))
    ignored, categorical = (
        {train.column_named(name, setting) for name in given[setting] or []}
        for setting in ("spyc_ignore", "spyc_categorical")
    )
    offered = [c for c in columns.filled_columns(train) if c not in {*taken, *ignored}]
    lacking = [c for c in offered if c not in in_test and _is_feature(train, c)]
    if lacking:
        raise UserError(
            f"{files.test.file} has no values for {listing(lacking)}, which {train.file} has. "
            f"Add them, or leave them out with --config spyc_ignore={','.join(lacking)}"
        )
    learned = {c: learn_encoding(train, c, c in categorical) for c in offered if c in in_test}
    encodings = {column: encoding for column, encoding in learned.items() if encoding is not None}
    if not encodings:
        raise UserError(f"{train.file} has no column to learn from. Check spyc_train.")
    return [
        pd.DataFrame({c: read_feature(table, c, encoding) for c, encoding in encodings.items()})
        for table in (train, files.test)
    ]


def _is_feature(train: Table, column: str) -> bool:
    """Returns False for remarks and the answer's x and y, which the test table may lack."""
    cells, name = train.cells[column], train.header[column]
    is_remarks = not name or is_named(name, REMARK_WORDS) or is_blank(cells).mean() > 0.5
    return not is_remarks and column not in ("x", "y") and kind_of(cells) is not None

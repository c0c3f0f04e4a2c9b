"""Reads the user's mission tables into the form that the later steps use."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hideseek.datasets import columns
from hideseek.datasets.dataset import Dataset
from hideseek.datasets.features import FeatureReader, kind_of, learn_features
from hideseek.datasets.labels import read_labels, refuse_measurements
from hideseek.datasets.roles import findings, is_named
from hideseek.datasets.rows import join_labels, keys_of
from hideseek.errors import UserError, listing
from hideseek.io.names import key_order
from hideseek.io.numbers import NumberError, is_blank
from hideseek.io.tables import Table, refuse_formulas
from hideseek.spyc.layout import TableFiles, find_table_files
from hideseek.spyc.points import find_points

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


@dataclass(frozen=True)
class Missions:
    """Both tables are indexed by their ids' keys."""

    train: pd.DataFrame  # Features and LABEL. Rows and columns are sorted.
    test: pd.DataFrame  # Features, ID and PICTURE, in the file's order.
    layout: dict[str, Any]  # files: those used. points: pairs. spirals: those that may be one.


def read_missions(given: Mapping[str, Any]) -> Missions:
    dataset = Dataset("spyc", given)
    files = find_table_files(dataset)
    id_column = columns.find_id_column(dataset, [files.train, files.test])
    files.test.column_named(id_column, "spyc_id_column")
    label_column = _label_column(dataset, files, id_column)
    picture_column = columns.find_picture_column(dataset, files.test, id_column, "picture_column")
    taken = [id_column, label_column, picture_column]
    try:
        features = _features(files, taken, given)
        train, test = (features.read(t).set_axis(keys_of(t, id_column)) for t in files[:2])
    except NumberError as error:
        raise UserError(
            f"{error} If the column holds categories, add --config spyc_categorical="
            f"{error.column}, or leave it out with spyc_ignore={error.column}"
        ) from error
    points = find_points(files.train, train[list(features.numeric)], given)
    unseen = [
        f"{column}={cell}"
        for column in features.categorical
        for cell in files.test.cells[column][test[column].isna().to_numpy()].unique()
        if cell
    ]

    labels_file = (files.labels or files.train).file
    labels = (
        join_labels(files.labels, label_column, files.train, id_column)
        if files.labels
        else files.train.cells[label_column]
    )
    every_column = {*files.train.header, *files.test.header}
    unused = sorted(every_column - {*taken, *train})
    refuse_measurements(labels, f"{labels_file}, column '{label_column}',")
    labels = labels.set_axis(files.train.cells[id_column])
    train = train.assign(**{LABEL: read_labels(labels, labels_file)})
    names = files.test.cells[[id_column, picture_column]].set_axis([ID, PICTURE], axis="columns")
    test = test.join(names.set_axis(test.index))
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
            "numeric": listing(features.numeric, most=30),
            "categorical": listing(features.categorical, most=30),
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


def _features(files: TableFiles, taken: list[str], given: Mapping[str, Any]) -> FeatureReader:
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
    features = learn_features(train, [c for c in offered if c in in_test], categorical)
    if not features.numeric and not features.categorical:
        raise UserError(f"{train.file} has no column to learn from. Check spyc_train.")
    return features


def _is_feature(train: Table, column: str) -> bool:
    """Returns False for remarks and the answer's x and y, which the test table may lack."""
    cells, name = train.cells[column], train.header[column]
    is_remarks = not name or is_named(name, REMARK_WORDS) or is_blank(cells).mean() > 0.5
    return not is_remarks and column not in ("x", "y") and kind_of(cells) is not None


def identity_table(test: pd.DataFrame, probabilities: pd.DataFrame) -> pd.DataFrame:
    """Returns the columns id and agent, and then each label's probability."""
    named = pd.DataFrame({"id": test[ID], "agent": probabilities.idxmax(axis="columns")})
    return pd.concat([named, probabilities.round(8)], axis="columns")

"""The user's mission tables, in the one form that the later steps read."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hideseek.datasets.roles import findings
from hideseek.errors import UserError, listing
from hideseek.io.names import fold, key_order, unique_id_keys, usual_spellings
from hideseek.io.numbers import is_blank, read_numbers
from hideseek.io.sources import Source
from hideseek.io.tables import Table, refuse_formulas
from hideseek.spyc import columns
from hideseek.spyc.layout import FILE_SETTINGS, TableFiles, find_table_files

log = logging.getLogger(__name__)

TABLE_SETTINGS = (
    "spyc_data",
    *FILE_SETTINGS,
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
RARE = 0.05


@dataclass(frozen=True)
class Missions:
    """Both tables are indexed by their ids' keys."""

    train: pd.DataFrame  # Features and LABEL. Sorted both ways, so the file's order has no effect.
    test: pd.DataFrame  # Features, ID and PICTURE, in the file's order.
    layout: dict[str, Any]  # files: those used. points: pairs. spirals: those that may be one.


def read_missions(given: Mapping[str, Any]) -> Missions:
    files = find_table_files(Source(given["spyc_data"], "spyc_data"), given)
    id_column = columns.find_id_column(files, given["spyc_id_column"])
    label_column = columns.find_label_column(files, id_column, given)
    picture_column = columns.find_picture_column(
        files.test, id_column, given["spyc_picture_column"]
    )
    taken = [id_column, label_column, picture_column]
    features = columns.find_feature_columns(files, taken, given["spyc_ignore"])
    numeric, categorical = columns.split_by_kind(files.train, features, given["spyc_categorical"])
    if not numeric + categorical:
        raise UserError(f"{files.train.file} has no column to learn from. Check spyc_train.")

    train = _features(files.train, id_column, numeric, categorical)
    test = _features(files.test, id_column, numeric, categorical)
    points = columns.find_points(files.train, train[numeric], given)
    unseen = []
    for column in categorical:
        train[column] = train[column].astype("category")
        # A category that training never saw counts as a gap.
        known = test[column].where(test[column].isin(train[column].cat.categories))
        unseen += [f"{column}={value}" for value in test[column][known.isna()].dropna().unique()]
        test[column] = known.astype(train[column].dtype)
    train[LABEL] = _labels(files, id_column, label_column, train.index)
    test[ID] = files.test.cells[id_column].to_numpy()
    test[PICTURE] = files.test.cells[picture_column].to_numpy()
    refuse_formulas(test[ID], files.test.file)

    every_column = {*files.train.header, *files.test.header}
    labels_file = (files.labels or files.train).file
    guesses = findings(
        {
            "training table": f"{files.train.file}, {len(train)} missions",
            "test table": f"{files.test.file}, {len(test)} missions",
            "id column": id_column,
            "picture names": picture_column,
            "label column": f"{label_column} in {labels_file}",
            "labels": listing(sorted(set(train[LABEL]))),
            "points": listing(f"({x}, {y})" for x, y in points),
            "numeric": listing(numeric, most=30),
            "categorical": listing(categorical, most=30),
            "unused": listing(sorted(every_column - {*taken, *numeric, *categorical})),
            "new in test, as gaps": listing(unseen),
        }
    )
    log.info("Reading the data as follows; config.yaml can set each guess.\n%s", guesses)
    layout = {
        "files": [table.file for table in files if table],
        "points": sorted(points),
        "spirals": points[:1] if given["spyc_meeting_point"] else sorted(points),
    }
    return Missions(train.loc[sorted(train.index, key=key_order), sorted(train)], test, layout)


def _features(
    table: Table, id_column: str, numeric: list[str], categorical: list[str]
) -> pd.DataFrame:
    features = {column: read_numbers(table, column) for column in numeric}
    for column in categorical:
        cells = table.cells[column]
        # One gap in a column of whole numbers makes pandas write 1 as 1.0.
        codes = cells.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
        features[column] = codes.map(fold).where(cells != "")
    return pd.DataFrame(features).set_axis(_keys(table, id_column))


def _keys(table: Table, id_column: str) -> list[str]:
    if id_column not in table.header:
        raise UserError(f"{table.file} has no column '{id_column}'. Check spyc_id_column.")
    return unique_id_keys(table.cells[id_column].tolist(), table.file)


def _labels(files: TableFiles, id_column: str, label_column: str, keys: pd.Index) -> list[str]:
    table = files.labels or files.train
    labels = table.cells[label_column]
    others = [column for column in table.header if column != label_column]
    if others:
        # A file of labels may have its own name for the id.
        own_id = others[0] if len(others) == 1 else id_column
        labels = labels.set_axis(_keys(table, own_id)).reindex(keys, fill_value="")
    elif len(labels) != len(keys):
        raise UserError(
            f"{table.file} has no ids, and {len(labels)} labels for {len(keys)} missions. "
            "Add an id column."
        )
    # Now and then, NA is a gap. Often, it is a label.
    blank = is_blank(labels)
    is_gap = blank if blank.mean() < RARE else labels.isin(["", "?"])
    unlabelled = keys[is_gap.to_numpy()]
    if len(unlabelled):
        raise UserError(
            f"{table.file} has no label for training missions {listing(unlabelled)}. "
            f"Label them, or remove them from {files.train.file}."
        )
    spelled = usual_spellings(labels.tolist())
    if len(set(spelled)) < 2:
        raise UserError(f"{table.file}: every label is '{spelled[0]}'. Check spyc_label_column.")
    refuse_formulas(spelled, table.file)
    return spelled

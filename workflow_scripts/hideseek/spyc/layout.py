"""Finds which of the data's tables hold the training missions, labels and test missions."""

from collections.abc import Mapping
from typing import NamedTuple

from hideseek.datasets.columns import filled_columns, own_columns
from hideseek.datasets.dataset import Dataset
from hideseek.datasets.roles import (
    ANSWER_WORDS,
    SAMPLE_WORDS,
    TEST_WORDS,
    TRAIN_WORDS,
    is_named,
    prefer,
    split_of,
)
from hideseek.io.tables import Table, with_header


class TableFiles(NamedTuple):
    train: Table
    test: Table
    labels: Table | None  # None where the training table has them.


def find_table_files(dataset: Dataset) -> TableFiles:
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
    """The training and test tables share many columns; labels and stray tables share few."""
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
    """It has a column that a table like it lacks, or a narrow table has a row for each of its."""
    columns = set(filled_columns(table))
    return any(
        len(columns) > len(columns & set(filled_columns(other))) > len(columns) / 2
        or _could_label(other, table)
        for other in tables.values()
        if other is not table
    )


def _could_label(labels: Table, missions: Table) -> bool:
    return len(own_columns(labels)) <= 2 and len(labels.cells) == len(missions.cells)


def _label_table(
    dataset: Dataset, tables: Mapping[str, Table], train: Table, test: Table
) -> Table | None:
    spare = [file for file in tables if file not in (train.file, test.file)]
    named = [f for f in spare if is_named(f, ANSWER_WORDS) and split_of(f) == "train"]
    if not named and set(filled_columns(train)) - set(filled_columns(test)):
        return None
    candidates = named or [file for file in spare if _could_label(tables[file], train)]
    candidates = prefer(candidates, lambda file: split_of(file) != "test")
    if not candidates:
        return None
    return tables[dataset.choose("labels", "the table of training labels", candidates)]

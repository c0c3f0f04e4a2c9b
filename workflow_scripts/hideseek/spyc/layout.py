"""Which files hold the training missions, their labels and the test missions."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from hideseek.datasets.roles import (
    ANSWER_WORDS,
    SAMPLE_WORDS,
    TEST_WORDS,
    TRAIN_WORDS,
    configured_table,
    is_named,
    prefer,
    readable_tables,
    split_of,
    the_one,
)
from hideseek.errors import UserError
from hideseek.io.numbers import is_blank
from hideseek.io.sources import Source
from hideseek.io.tables import Table

FILE_SETTINGS = ("spyc_train", "spyc_test", "spyc_labels")


class TableFiles(NamedTuple):
    train: Table
    test: Table
    labels: Table | None  # None where the training table has them.


def find_table_files(source: Source, given: Mapping[str, Any]) -> TableFiles:
    train, test, labels = (configured_table(source, given[key], key) for key in FILE_SETTINGS)
    must_guess = not (train and test)
    tables = readable_tables(
        source,
        lambda file: (
            must_guess
            and is_named(file, TRAIN_WORDS | TEST_WORDS)
            and not is_named(file, SAMPLE_WORDS)
        ),
    )
    if not tables:
        raise UserError(
            f"{source.location} holds no readable CSV, TSV or parquet table. "
            "Point spyc_data at the folder or zip with the tables." + source.left_out()
        )
    tables = {file: table for file, table in tables.items() if not is_named(file, SAMPLE_WORDS)}

    unused = _mission_tables(tables, taken=[table.file for table in (train, test, labels) if table])
    if train is None:
        candidates = [file for file in unused if split_of(file) != "test"] or unused
        candidates = prefer(candidates, lambda file: split_of(file) == "train")
        candidates = prefer(candidates, lambda file: _seems_labelled(tables[file], tables))
        train = tables[the_one(candidates, "the training table", "spyc_train")]
    if test is None:
        candidates = [file for file in unused if file != train.file]
        candidates = prefer(candidates, lambda file: split_of(file) == "test")
        test = tables[the_one(candidates, "the test table", "spyc_test")]
    return TableFiles(train, test, labels or _label_table(tables, train, test))


def filled_columns(table: Table) -> list[str]:
    """A test table may have an empty column where the label would be."""
    return [name for name, cells in table.cells.items() if not is_blank(cells).all()]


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
    return len(labels.header) <= 2 and len(labels.cells) == len(missions.cells)


def _label_table(tables: Mapping[str, Table], train: Table, test: Table) -> Table | None:
    spare = [file for file in tables if file not in (train.file, test.file)]
    named = [f for f in spare if is_named(f, ANSWER_WORDS) and split_of(f) == "train"]
    if not named and set(filled_columns(train)) - set(filled_columns(test)):
        return None
    candidates = named or [file for file in spare if _could_label(tables[file], train)]
    candidates = prefer(candidates, lambda file: split_of(file) != "test")
    if not candidates:
        return None
    return tables[the_one(candidates, "the table of training labels", "spyc_labels")]

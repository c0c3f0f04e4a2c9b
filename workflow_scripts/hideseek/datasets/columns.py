"""Finds a table's columns of ids, picture names, labels and row numbers."""

import re
from collections.abc import Collection, Sequence

import pandas as pd

from hideseek.datasets.dataset import (
    FILE_WORDS,
    ID_WORDS,
    LABEL_WORDS,
    Dataset,
    Preference,
    is_named,
    prefer,
)
from hideseek.io.names import PICTURE_SUFFIXES, pairs_by_name, words
from hideseek.io.numbers import is_blank, is_number
from hideseek.io.tables import Table

# What pandas, R, polars and Spark call a saved row number, once or after several round trips.
SAVED_INDEX = re.compile(r"(unnamed\W*|level|index_level|\.\.\.)[\d_.]*|_*index_level_\d+_*|_c0")
COUNTER_NAMES = {"index", "idx", "row", "rowid", "row_id", "rowname", "rownames", "row.names", "rn"}
# These name a counter only where the numbers run in order.
VAGUE_NAMES = {"x", "x.1", "v1", "n", "no", "nr", "n°", "#", "line", "row_number"}
NUMBER_NAMES = {"mission", "numero", "numero_mission", "num", "number", "index"}


def filled_columns(table: Table) -> list[str]:
    """Lists the columns except row counters and empty ones, such as a test table's labels."""
    return [column for column in own_columns(table) if not is_blank(table.cells[column]).all()]


def own_columns(table: Table) -> list[str]:
    """Lists the columns except row counters."""
    return [column for column in table.header if not is_counter(table, column)]


def is_counter(table: Table, column: str) -> bool:
    """Returns True for row numbers that were saved along with the table."""
    cells = table.cells[column]
    if column in VAGUE_NAMES:
        return len(cells) > 2 and counts_up(cells)
    is_so_named = column in COUNTER_NAMES or bool(SAVED_INDEX.fullmatch(column))
    return is_so_named and cells.is_unique and bool(cells.str.fullmatch(r"\d+(\.0)?").all())


def counts_up(cells: pd.Series) -> bool:
    numbers = pd.to_numeric(cells, errors="coerce").tolist()
    return any(numbers == list(range(start, start + len(cells))) for start in (0, 1))


def find_id_column(dataset: Dataset, tables: Sequence[Table], *usual: Preference) -> str:
    """Finds the id among the columns that the tables share. `usual` accepts further names."""
    first = tables[0]
    if given := dataset.given_column(
        "id_column", first, obvious_width=1 if first.has_header else 2
    ):
        return given
    shared = [column for column in first.header if all(column in one.header for one in tables)]
    cells = pd.concat([table.cells[shared] for table in tables], ignore_index=True)

    def is_named_id(column: str) -> bool:
        name = first.header[column]
        return is_named(name, ID_WORDS) or any(fits(column) for fits in usual)

    def is_countlike(column: str) -> bool:
        if not cells[column].str.fullmatch(r"\d+([.,]0+)?").all():
            return is_number(cells[column]).mean() <= 0.5
        # Distinct whole numbers may as well be budgets, unless they nearly follow each other.
        numbers = cells[column].str.replace(",", ".").astype(float)
        is_dense = numbers.max() - numbers.min() < 3 * len(numbers)
        return is_dense or column in NUMBER_NAMES or len(first.header) <= 2

    # Nearly distinct is enough, so that a repeated id gets its own message later.
    distinct = [column for column in shared if _distinct_share(first, column) > 0.9]
    named = [column for column in shared if is_named_id(column)]
    return dataset.choose(
        "id_column",
        f"the id column of {' and '.join(table.file for table in tables)}",
        [c for c in distinct if c in named] or list(filter(is_countlike, distinct)) or named,
        lambda column: not SAVED_INDEX.fullmatch(column),
        *usual,
        lambda column: not is_named(first.header[column], LABEL_WORDS),
        lambda column: cells[column].str.contains(r"\d").all() or not first.has_header,
        lambda column: first.has_header and not names_pictures(first, column),
        lambda column: not is_counter(first, column),
        lambda column: not first.has_header and column == shared[0],
    )


def find_picture_column(dataset: Dataset, table: Table, id_column: str, role: str) -> str:
    """Returns the column of file names, or the id column if there is none."""
    columns = [column for column in table.header if names_pictures(table, column)]
    return dataset.given_column(role, table, obvious_width=1) or dataset.choose(
        role,
        f"the column of picture names in {table.file}",
        columns or [id_column],
        lambda column: _has_suffixes(table, column),
        id_column.__eq__,
    )


def label_candidates(table: Table, taken: Collection[str], usual: str | None = None) -> list[str]:
    """Returns the columns that may hold the labels; only `usual` if the table has it."""
    coordinates = {column for point in pairs_by_name(table.header) for column in point}
    return prefer(
        [column for column in own_columns(table) if column not in taken],
        lambda column: column == usual,
        lambda column: column not in coordinates and not names_pictures(table, column),
        lambda column: is_named(table.header[column], LABEL_WORDS),
        lambda column: not table.has_header and not is_number(table.cells[column]).any(),
        lambda column: not table.has_header and _distinct_share(table, column) < 1,
    )


def names_pictures(table: Table, column: str) -> bool:
    """Tells whether the column holds picture names, by any two of three signs.

    The signs are picture suffixes, a header such as image_id, and mostly distinct values.
    """
    name_words = set(words(table.header[column])) - {"id", "name", "nom"}
    is_so_named = bool(name_words) and name_words <= FILE_WORDS
    has_suffixes = _has_suffixes(table, column)
    if has_suffixes == is_so_named:
        return has_suffixes
    is_measure = table.cells[column].str.fullmatch(r"-?\d*[.,]0*[1-9]\d*").any()
    return _distinct_share(table, column) > 0.5 and not is_measure


def _has_suffixes(table: Table, column: str) -> bool:
    return bool(table.cells[column].str.lower().str.endswith(PICTURE_SUFFIXES).mean() > 0.5)


def _distinct_share(table: Table, column: str) -> float:
    return table.cells[column].nunique() / len(table.cells)

"""Joins the rows of two tables by their ids, however each spells them."""

from collections.abc import Sequence

import pandas as pd

from hideseek.datasets.columns import counts_up, is_counter
from hideseek.datasets.roles import FILE_WORDS, ID_WORDS, is_named, prefer
from hideseek.errors import UserError
from hideseek.io.names import id_keys, split_id, unique_id_keys
from hideseek.io.tables import Table

# The same items in the same order, once for each way to name them: by id, or by file name.
Namings = Sequence[Sequence[str]]


def keys_of(table: Table, column: str) -> list[str]:
    cells = table.cells[column]
    if cells.nunique() < len(cells) / 2 and not is_named(table.header[column], ID_WORDS):
        raise UserError(f"{table.file} has no column with an id for each row. Add one.")
    return unique_id_keys(cells.tolist(), table.file)


def find_items(table: Table, namings: Namings) -> tuple[str, Sequence[str], list[int | None]]:
    """Finds the column that lists the items, the naming that it uses, and each row's item."""

    def fit(option: tuple[str, Sequence[str], list[int | None]]) -> tuple[int, ...]:
        column, names, items = option
        cells, is_own = table.cells[column].tolist(), not is_counter(table, column)
        count = len(set(items) - {None})
        alike = len(set(map(split_id, cells)) & set(map(split_id, names)))
        overlap = (is_own, count, len(set(cells) & set(names)), alike)
        is_listing = count > min(len(cells), len(names)) / 2
        is_id = is_named(table.header[column], ID_WORDS | FILE_WORDS)
        return *(overlap if is_listing else (0, 0, 0, 0)), is_id, is_own

    return max(
        ((c, names, _items(cells, names)) for c, cells in table.cells.items() for names in namings),
        key=fit,
    )


def join_labels(labels: Table, label_column: str, train: Table, id_column: str) -> pd.Series:
    """Gives each training row its label from a table of labels, or '' where that has none."""
    cells, ids = labels.cells[label_column], train.cells[id_column].tolist()
    others = [column for column in labels.header if column != label_column]
    if not others:
        if len(cells) != len(ids):
            raise UserError(
                f"{labels.file} has no ids, and {len(cells)} labels for the {len(ids)} rows of "
                f"{train.file}. Add an id column."
            )
        return cells

    # A file of labels may have its own name for the id.
    others = prefer(others, id_column.__eq__, lambda column: not is_counter(labels, column))
    column, _, items = find_items(Table(labels.file, labels.cells[others], labels.header), [ids])
    keys = keys_of(labels, column)
    is_number = labels.cells[column].str.isdigit().all()
    if column != id_column and (
        is_counter(labels, column) or (is_number and not labels.has_header)
    ):
        items = _items_by_counter(labels, column, train, id_keys(ids), keys) or items
    by_item = dict(zip(items, cells, strict=True))
    return pd.Series([by_item.get(item, "") for item in range(len(ids))], dtype=str)


def _items_by_counter(
    labels: Table, column: str, train: Table, ids: list[str], keys: list[str]
) -> list[int | None] | None:
    """Unnamed numbers may be ids, row numbers or a saved index. Returns None if they are ids."""
    numbers = pd.Series(map(int, keys))
    if len(keys) == len(ids) and all(map(str.isdigit, ids)):
        offsets = numbers - pd.Series(map(int, ids))
        if offsets.nunique() == 1:  # Ids or row numbers, the order is the same.
            return list(range(len(ids)))
    for own in train.header:
        if is_counter(train, own) and set(keys_of(train, own)) == set(keys):
            return _items(labels.cells[column], train.cells[own].tolist())

    may_be_ids = set(ids) <= set(keys)
    # Shuffled numbers beside shuffled ids may be an old index, which the training table has lost.
    is_in_order = counts_up(numbers) or sorted(ids, key=lambda key: (len(key), key)) == ids
    may_be_rows = len(keys) == len(ids) and counts_up(numbers.sort_values()) and is_in_order
    if may_be_ids == may_be_rows:
        raise UserError(
            f"{labels.file}: cannot tell whether the numbers beside the labels are ids or count "
            f"the rows of {train.file}. If they are ids, name their column as in that table. "
            "If the two tables have their rows in the same order, remove the column."
        )
    return (numbers - numbers.min()).tolist() if may_be_rows else None


def _items(cells: pd.Series, names: Sequence[str]) -> list[int | None]:
    """Returns each cell's position in `names`, by prefix and number, or else by key."""
    by_parts = {split_id(name): item for item, name in enumerate(names)}
    by_key = {key: item for item, key in enumerate(id_keys(names))}
    return [
        by_parts.get(split_id(cell), by_key.get(key))
        for cell, key in zip(cells, id_keys(cells), strict=True)
    ]

"""Matches ids with the rows of other tables and with picture files, however each spells them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

import pandas as pd

from hideseek.datasets.columns import counts_up, is_counter
from hideseek.datasets.dataset import FILE_WORDS, ID_WORDS, is_named, prefer
from hideseek.errors import UserError, listing
from hideseek.io.names import fold, id_keys, key_order, split_id, unique_id_keys
from hideseek.io.tables import Table

# The same items in the same order, once for each way to name them: by id, or by file name.
Namings = Sequence[Sequence[str]]


def keys_of(table: Table, column: str) -> list[str]:
    """Returns each id's key, and refuses missing or repeated ids."""
    cells = table.cells[column]
    if cells.nunique() < len(cells) / 2 and not is_named(table.header[column], ID_WORDS):
        raise UserError(f"{table.file} has no column with an id for each row. Add one.")
    return unique_id_keys(cells.tolist(), table.file)


def find_items(table: Table, namings: Namings) -> tuple[str, Sequence[str], list[int | None]]:
    """Finds the column of ids or file names that best matches one of the `namings`.

    Returns the column, that naming, and each row's index in the naming, or None for an unknown row.
    """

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


def in_folder(files: Sequence[str], folder: str, setting: str) -> list[str]:
    """Keeps the files under a configured folder. Wrapping folders may be left out of its name."""
    wanted = fold(f"/{PurePosixPath(folder)}/")
    inside = [file for file in files if wanted in fold(f"/{file}") or wanted == "/./"]
    if not inside:
        raise UserError(f"{setting}: the data has no folder '{folder}' with pictures. Correct it.")
    return inside


def match_pictures(names: Sequence[str], files: Sequence[str], setting: str) -> list[str | None]:
    """Finds each name's file, or None. 16, test_16 and test_0016.png all name the same one."""
    by_number = defaultdict(list)
    for file in files:
        by_number[id_of(file)[1]].append(file)
    # Prefixes count only if the ids and the files have one in common.
    is_shared = {id_of(name)[0] for name in names} & {id_of(file)[0] for file in files} - {""}
    options = [
        [f for f in by_number[number] if not (is_shared and prefix) or id_of(f)[0] in (prefix, "")]
        for prefix, number in map(id_of, names)
    ]
    spelled = [
        [f for f in own if _ends_in(f, name)] for name, own in zip(names, options, strict=True)
    ]
    # Prefer the exact spelling only if most ids have one. Otherwise 16.png may be a stray file.
    if sum(map(bool, spelled)) > len(names) / 2:
        options = [exact or own for exact, own in zip(spelled, options, strict=True)]
    for name, own in zip(names, options, strict=True):
        if len(own) > 1:
            raise UserError(
                f"The id {name} has more than one image: {listing(own)}. "
                f"Remove the extra ones, or name the right folder with --config {setting}=…"
            )
    return [own[0] if own else None for own in options]


def id_of(path: str) -> tuple[str, str]:
    """Returns the prefix and the number in a file's name."""
    return split_id(path.replace("\\", "/").rpartition("/")[2])


def folders_of(files: Sequence[str]) -> str:
    return listing(sorted({f"{PurePosixPath(file).parent}/" for file in files}))


def _ends_in(file: str, name: str) -> bool:
    """Returns True if the path's last components are `name`, with or without the suffix."""
    path = "/" + name.replace("\\", "/")
    return any(f"/{one}".endswith(path) for one in (file, file.rpartition(".")[0]))


def _items_by_counter(
    labels: Table, column: str, train: Table, ids: list[str], keys: list[str]
) -> list[int | None] | None:
    """Returns each label's training row if `column` holds row numbers, or None if it holds ids."""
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
    is_in_order = counts_up(numbers) or sorted(ids, key=key_order) == ids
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

"""Derives a submission's header, ids and order, which a sample submission sets.

`fields` are what is answered for each item, the label first: ('label',) or ('agent', 'x', 'y').
"""

import logging
import re
from collections.abc import Collection, Sequence
from typing import TypedDict

import pandas as pd

from hideseek.datasets.columns import label_candidates, own_columns
from hideseek.datasets.dataset import ANSWER_WORDS, EXAMPLE_WORDS, SAMPLE_WORDS, Dataset, is_named
from hideseek.datasets.ids import Namings, find_items, keys_of
from hideseek.errors import UserError, listing
from hideseek.io.names import id_keys, pairs_by_name, split_id
from hideseek.io.tables import Table, refuse_formulas

log = logging.getLogger(__name__)

MAX_EXAMPLE_ROWS = 20  # A sample of up to so many rows may have made-up ids.


class Form(TypedDict):
    """A blank submission: its header, and a row for each test item."""

    file: str | None  # The sample submission, if there is one.
    header: list[str]
    places: dict[str, int]  # The column index of the id and of each field.
    rows: list[list[str]]
    ids: list[str]  # Each row's id, as the submission spells it.
    keys: list[str]  # The key of each row's id in the test table.


def find_sample(dataset: Dataset, namings: Namings, taken: Collection[str]) -> Table | None:
    """Finds the table named like a sample, or else the narrow one that lists just the test ids."""
    if sample := dataset.given_table("sample"):
        return sample
    tables = dataset.tables(lambda file: is_named(file, SAMPLE_WORDS), taken)
    wanted = set(id_keys(namings[0]))
    candidates = [file for file in tables if is_named(file, SAMPLE_WORDS)] or [
        file
        for file, table in tables.items()
        if not is_named(file, ANSWER_WORDS)
        and len(own_columns(table)) <= 4
        and any(set(id_keys(table.cells[column])) == wanted for column in own_columns(table))
    ]
    if not candidates:
        return None
    what = "the sample submission"
    return tables[dataset.choose("sample", what, candidates, lambda f: is_named(f, EXAMPLE_WORDS))]


def read_form(
    dataset: Dataset, sample: Table | None, namings: Namings, fields: Sequence[str]
) -> Form:
    """Makes the blank form for the test items. The first of `namings` has their ids."""
    keys, named = id_keys(namings[0]), dataset.given("sample_columns")
    header, places = named or ["id", *fields], list(range(1 + len(fields)))
    items, rows = list(range(len(keys))), [[text] + [""] * len(fields) for text in namings[0]]
    if sample is not None:
        id_column, items, ids = _sample_rows(dataset, sample, namings)
        rows = [[text] + [""] * len(fields) for text in ids]
        # Without a header, or with only the ids, a sample sets no columns.
        if sample.has_header and set(own_columns(sample)) - {id_column}:
            answered = [id_column, *_sample_fields(dataset, sample, id_column, fields)]
            columns = [c for c in sample.header if c in {*answered, *own_columns(sample)}]
            header, places = [sample.header[c] for c in columns], [*map(columns.index, answered)]
            cells = sample.cells[columns]
            if len(cells) != len(ids):
                constant = cells.iloc[0].where(cells.nunique() == 1, "")
                cells = pd.DataFrame([constant] * len(ids))
            rows = cells.assign(**{id_column: ids}).to_numpy().tolist()
    file = sample.file if sample else None
    texts = [*header, *(cell for row in rows for cell in row)]
    refuse_formulas(texts, file or f"The test ids in {dataset.source.location}")
    return Form(
        file=file,
        header=header,
        places=dict(zip(["id", *fields], places, strict=True)),
        rows=rows,
        ids=[row[places[0]] for row in rows],
        keys=[keys[item] for item in items],
    )


def fill_form(form: Form, answers: pd.DataFrame) -> pd.DataFrame:
    """Returns the submission. `answers` has a column for each field, for some or all keys."""
    filled = pd.DataFrame(form["rows"], form["keys"])
    filled = filled[filled.index.isin(answers.index)]
    for field, place in form["places"].items():
        if field != "id":
            filled[place] = answers[field]
    return filled.set_axis(form["header"], axis="columns")


def field_columns(table: Table, id_column: str, fields: Sequence[str]) -> list[str] | None:
    """Returns the columns that hold `fields`, in that order, or None if they are ambiguous."""
    label, *axes = fields
    if set(fields) <= table.header.keys():
        return list(fields)
    labels = label_candidates(table, [id_column], usual=label)
    rest = tuple(column for column in table.header if column not in (id_column, *labels[:1]))
    if not table.has_header:
        return [labels[0], *rest[: len(axes)]] if labels and len(rest) >= len(axes) else None
    points = pairs_by_name(table.header) if axes else [()]
    is_clear = len(labels) == len(points) == 1 and labels[0] not in points[0]
    return [*labels, *points[0]] if is_clear else None


def _sample_fields(
    dataset: Dataset, sample: Table, id_column: str, fields: Sequence[str]
) -> list[str]:
    role = "sample_columns" if len(fields) > 1 else "label_column"
    if names := dataset.given("sample_columns"):
        return [sample.column_named(name, dataset.setting(role)) for name in names[1:]]
    if len(fields) == 1 and (label := dataset.given_column(role, sample, obvious_width=2)):
        return [label]
    if columns := field_columns(sample, id_column, fields):
        return columns
    asked = ["id", *fields] if len(fields) > 1 else fields
    raise UserError(
        f"Cannot tell the {listing(asked)} among the columns of {sample.file}: "
        f"{listing(sample.header.values())}. "
        f"Name them with --config {dataset.setting(role)}={','.join(asked).upper()}"
    )


def _sample_rows(
    dataset: Dataset, sample: Table, namings: Namings
) -> tuple[str, list[int], list[str]]:
    """Returns the sample's id column, and the item and the id of each row to answer."""
    searched = sample
    if sample.has_header and (named := dataset.given("sample_columns")):
        column = sample.column_named(named[0], dataset.setting("sample_columns"))
        searched = Table(sample.file, sample.cells[[column]], sample.header)
    column, names, items = find_items(searched, namings)
    ids = sample.cells[column].tolist()
    keys_of(sample, column)
    listed = {item: text for item, text in zip(items, ids, strict=True) if item is not None}
    foreign = [text for item, text in zip(items, ids, strict=True) if item is None]
    if foreign and len(ids) > min(MAX_EXAMPLE_ROWS, len(names) - 1):
        raise UserError(
            f"{sample.file} and the test set do not list the same ids. Only the sample has: "
            f"{listing(foreign)}. Use files from the same data set, or remove the sample."
        )
    if len(listed) == len(names):
        return column, list(listed), ids
    log.warning(
        "%s lists %d of the %d test ids. The submission has them all, in the test set's order.",
        *(sample.file, len(listed), len(names)),
    )
    return column, list(range(len(names))), _spelled_like(listed, names, sample.file)


def _spelled_like(examples: dict[int, str], names: Sequence[str], file: str) -> list[str]:
    """Formats every id like those of a partial sample, such as test_0016.png for 16."""
    options = [list(names)]
    for example in list(examples.values())[:1]:
        number = re.escape(split_id(example)[1])
        if parts := re.fullmatch(rf"(.*?)(0*{number})(\.\w+)?", example):
            before, digits, after = parts.groups("")
            options += [
                [before + split_id(name)[1].zfill(width) + after for name in names]
                for width in (0, len(digits))
            ]
            options.append([name + after for name in names])
    for ids in options:
        if len(set(ids)) == len(ids) and all(ids[item] == text for item, text in examples.items()):
            return ids
    raise UserError(
        f"{file} lists only some of the test ids, and spells them in a way of its own. "
        "List them all, or spell them as the test table does."
    )

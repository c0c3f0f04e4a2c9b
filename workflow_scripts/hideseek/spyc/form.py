"""The blank form of a Spy-C submission, and filling it in."""

from collections.abc import Collection, Mapping
from typing import Any, TypedDict

import pandas as pd

from hideseek.datasets.roles import prefer
from hideseek.datasets.sample import find_sample, sample_id_column, sample_keys
from hideseek.errors import UserError, listing
from hideseek.io.names import pairs_by_name, words
from hideseek.io.sources import Source
from hideseek.io.tables import Table
from hideseek.spyc.columns import LABEL_WORDS

FIELDS = ("id", "agent", "x", "y")


class Form(TypedDict):
    file: str | None  # The sample submission, if there is one.
    header: list[str]
    places: list[int]  # Where in a row each of FIELDS stands.
    rows: dict[str, list[str]]  # The sample's rows, in its order, by mission key.


def read_form(
    source: Source, ids: pd.Series, taken: Collection[str], given: Mapping[str, Any]
) -> Form:
    test_keys = ids.index.tolist()
    sample = find_sample(source, test_keys, taken, given["spyc_sample"], "spyc_sample")
    if sample is None:
        rows = {key: [text, "", "", ""] for key, text in ids.items()}
        header = given["spyc_sample_columns"] or list(FIELDS)
        return Form(file=None, header=header, places=[0, 1, 2, 3], rows=rows)

    columns = _field_columns(sample, test_keys, given["spyc_sample_columns"])
    keys = sample_keys(sample, columns[0], test_keys)
    return Form(
        file=sample.file,
        header=list(sample.header.values()),
        places=[list(sample.header).index(column) for column in columns],
        rows=dict(zip(keys, sample.cells.to_numpy().tolist(), strict=True)),
    )


def fill_form(form: Form, answers: pd.DataFrame) -> pd.DataFrame:
    """`answers` has agent, x and y by mission key. A trial's covers only some missions."""
    rows = {key: row for key, row in form["rows"].items() if key in answers.index}
    filled = pd.DataFrame.from_dict(rows, orient="index")
    for field, place in zip(FIELDS[1:], form["places"][1:], strict=True):
        filled[place] = answers[field]
    return filled.set_axis(form["header"], axis="columns")


def _field_columns(sample: Table, test_keys: list[str], names: list[str] | None) -> list[str]:
    if names is not None:
        return [sample.column_named(name, "spyc_sample_columns") for name in names]
    id_column = sample_id_column(sample, test_keys)
    points = pairs_by_name(sample.header)
    placed = [id_column, *(column for point in points for column in point)]
    rest = [column for column in sample.header if column not in placed]
    rest = prefer(rest, lambda column: not LABEL_WORDS.isdisjoint(words(column)))
    if len(points) != 1 or len(rest) != 1:
        raise UserError(
            f"Cannot tell the id, agent, x and y among the columns of {sample.file}: "
            f"{listing(sample.header.values())}. "
            "Name them in that order with --config spyc_sample_columns=ID,AGENT,X,Y"
        )
    return [id_column, rest[0], *points[0]]

"""Validates a submission strictly, and reads an invalid one leniently so that it can be scored."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from hideseek.checking.tasks import Spyc, Task
from hideseek.datasets.form import field_columns
from hideseek.datasets.ids import find_items
from hideseek.datasets.values import match_labels
from hideseek.errors import UserError, listing
from hideseek.io.names import id_keys
from hideseek.io.sources import read_file
from hideseek.io.tables import MAX_TABLE_BYTES, read_table, table_of

MAX_EXAMPLES = 5


class Submission(NamedTuple):
    faults: list[str]  # Each with its remedy. A valid file has none.
    # A row for each test item's key. An unusable label is "", and an unusable point is NaN.
    # None if the file cannot be read as a table of answers.
    answers: pd.DataFrame | None


def read_submission(file: Path, task: Task) -> Submission:
    """Returns the file's faults, and the answers that can be read from it."""
    cells: pd.DataFrame | None
    try:
        cells, faults = _read_strictly(file, task)
    except UserError as fault:
        cells, faults = _read_leniently(file, task), [str(fault)]
    if cells is None:
        return Submission(faults, None)

    ids, form = cells.pop("id"), task.form
    faults += _id_faults(ids.tolist(), form["ids"])
    keys = _keys(ids, task)
    label, *axes = task.fields
    is_empty = cells.apply(lambda column: column.str.strip()) == ""
    if len(gaps := ids[is_empty.any(axis="columns")]):
        faults.append(f"Empty cells for {_some(gaps)}. Fill them in, if only with a guess.")
    if unknown := sorted(set(cells[label][~is_empty[label]]) - set(task.labels)):
        faults.append(f"Unknown labels: {_some(unknown)}. Use these: {listing(task.labels, 30)}.")
    spellings = match_labels(unknown, task.labels) | {known: known for known in task.labels}
    answers = pd.DataFrame({label: [spellings.get(one, "") for one in cells[label]]})

    if isinstance(task, Spyc):
        # A decimal comma is a fault, but the point is scored.
        texts = cells[axes].apply(lambda column: column.str.replace(",", "."))
        points = texts.apply(pd.to_numeric, errors="coerce").astype(float)
        is_number = np.isfinite(points)
        is_well_formed = (is_number & (texts == cells[axes])) | is_empty[axes]
        if len(odd := ids[~is_well_formed.all(axis="columns")]):
            faults.append(f"x or y is no number for {_some(odd)}. Write them like 512 or 512.5.")
        checked = points[is_number.all(axis="columns") & keys.notna()]
        outside = [row for row, x, y in checked.itertuples() if not task.is_inside(keys[row], x, y)]
        if outside:
            faults.append(
                f"The point lies outside the picture for {_some(ids[outside])}. Count pixels from "
                "the top left corner, in the picture's own size."
            )
        answers[axes] = checked.drop(index=outside)

    # An id with two different answers has none, or listing every answer would earn full marks.
    answers = answers.assign(key=keys).dropna(subset="key").drop_duplicates()
    answers = answers.drop_duplicates("key", keep=False).set_index("key").reindex(form["keys"])
    return Submission(faults, answers.fillna({label: ""}))


def _read_strictly(file: Path, task: Task) -> tuple[pd.DataFrame, list[str]]:
    """Returns the id and the fields as text, and a fault if ragged lines had to be skipped."""
    try:
        text = read_file(file, MAX_TABLE_BYTES).decode("utf-8-sig")
        separator = max(_separators(task), key=text.partition("\n")[0].count)
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
        lines = [(reader.line_num, row) for row in reader if row]
    except (UnicodeError, csv.Error) as error:
        raise UserError(f"It is not a CSV file in UTF-8 ({error}). Save it as one.") from error
    if len(lines) < 2:
        raise UserError("It has no rows of answers. Write it again.")
    header, *rows = (row for _, row in lines if len(row) == len(lines[0][1]))
    faults = []
    if ragged := [number for number, row in lines if len(row) != len(header)]:
        faults = [
            f"The header has {len(header)} cells, unlike line {_some(ragged)}. Correct those."
        ]
    if not rows:
        raise UserError(*faults)
    places = _places(header, rows, task)
    cells = {name: [row[place] for row in rows] for name, place in places.items()}
    return pd.DataFrame(cells), faults


def _read_leniently(file: Path, task: Task) -> pd.DataFrame | None:
    """Reads the file as data is read: any encoding, separator, column order or extra columns."""
    with suppress(UserError):
        table = read_table(read_file(file, MAX_TABLE_BYTES), str(file), needs_header=False)
        ids, _, items = find_items(table, [task.form["ids"]])
        for fields in (task.fields, task.fields[:1]):  # Names count even without points.
            if set(items) - {None} and (columns := field_columns(table, ids, fields)):
                cells = table.cells[[ids, *columns]].set_axis(["id", *fields], axis="columns")
                return cells.reindex(columns=["id", *task.fields], fill_value="")
    return None


def _keys(ids: pd.Series, task: Task) -> pd.Series:
    """Returns each row's key in the form, also for a misspelled id. An unknown id gives NaN."""
    form = task.form
    exact = dict(zip(form["ids"], form["keys"], strict=True))
    missing = sorted(exact.keys() - set(ids))
    foreign = [one for one in ids if one not in exact]
    meant = dict(zip(id_keys(missing), map(exact.get, missing), strict=True))
    respelled = dict(zip(foreign, map(meant.get, id_keys(foreign)), strict=True))
    return ids.map(exact | respelled)


def _separators(task: Task) -> list[str]:
    """Returns the allowed separators: the comma, and any that the sample submission uses."""
    sample = task.form["file"]
    first_line = task.source.read(sample).partition(b"\n")[0] if sample else b""
    return [",", *(separator for separator in ";\t|" if separator.encode() in first_line)]


def _places(header: list[str], rows: list[list[str]], task: Task) -> dict[str, int]:
    """Returns the column index of the id and of each field.

    The header must be the sample submission's. Without a sample, any unambiguous one is accepted.
    """
    form = task.form
    if header == form["header"]:
        return form["places"]
    if not form["file"] and len(set(header)) == len(header) == len(form["header"]) and all(header):
        table = table_of(pd.DataFrame(rows, columns=header), "The header")
        ids = find_items(table, [form["ids"]])[0]
        if (fields := field_columns(table, ids, task.fields)) and header[0] not in form["ids"]:
            places = map(list(table.header).index, [ids, *fields])
            return dict(zip(["id", *task.fields], places, strict=True))
    source = f", as in {form['file']}" if form["file"] else ""
    raise UserError(
        f"The header is {','.join(header)[:200]!r}. Make it {','.join(form['header'])!r}{source}."
    )


def _id_faults(given: list[str], wanted: list[str]) -> Iterator[str]:
    counts, known = Counter(given), set(wanted)
    missing = [one for one in wanted if one not in counts]
    foreign = [one for one in counts if one not in known]
    if repeated := [one for one, count in counts.items() if count > 1]:
        yield f"More than one row for {_some(repeated)}. Keep one for each."
    spellings = dict(zip(id_keys(missing), missing, strict=True))
    if foreign and set(id_keys(foreign)) == set(spellings):
        meant = spellings[id_keys(foreign)[0]]
        yield f"Misspelled ids: {_some(foreign)}. Write {meant!r} for {foreign[0]!r}, and so on."
        return
    if missing:
        yield f"No row for {_some(missing)}. Answer all {len(wanted)} ids."
    if foreign:
        yield f"Ids that the test set lacks: {_some(foreign)}. Remove those rows."


def _some(items: Collection[object]) -> str:
    """Lists a few items as quoted text, which shows stray spaces and escapes control characters."""
    return listing(map(repr, items), MAX_EXAMPLES)

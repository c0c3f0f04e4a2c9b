"""A submission is read as strictly as a grader would read it, unlike the data."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from hideseek.checking.tasks import Spyc, Task
from hideseek.datasets.form import field_columns
from hideseek.datasets.rows import find_items
from hideseek.errors import UserError, listing
from hideseek.io.names import id_keys
from hideseek.io.sources import read_file
from hideseek.io.tables import MAX_TABLE_BYTES, table_of

MAX_EXAMPLES = 5


class InvalidError(UserError):
    """Its arguments are the submission's faults, each with its remedy."""


def read_submission(file: Path, task: Task) -> pd.DataFrame:
    """Returns the answers by key, in the form's order, or raises with every fault."""
    header, rows = _read_rows(file, task)
    places = _places(header, rows, task)
    cells = pd.DataFrame({name: [row[place] for row in rows] for name, place in places.items()})
    cells = cells.set_index("id")
    label, *axes = task.fields
    answers = cells.assign(**{axis: pd.to_numeric(cells[axis], errors="coerce") for axis in axes})
    keys = dict(zip(task.form["ids"], task.form["keys"], strict=True))

    faults = list(_id_faults(cells.index.tolist(), task.form["ids"]))
    is_gap = cells.apply(lambda column: column.str.strip()) == ""
    if len(gaps := cells.index[is_gap.any(axis="columns")]):
        faults.append(f"Empty cells for {_some(gaps)}. Fill them in, if only with a guess.")
    if unknown := sorted(set(cells[label][~is_gap[label]]) - set(task.labels)):
        faults.append(f"Unknown labels: {_some(unknown)}. Use these: {listing(task.labels, 30)}.")
    if isinstance(task, Spyc):
        is_number = np.isfinite(answers[axes])
        if len(odd := cells.index[~(is_number | is_gap[axes]).all(axis="columns")]):
            faults.append(f"x or y is no number for {_some(odd)}. Write them like 512 or 512.5.")
        points = answers[axes][is_number.all(axis="columns") & answers.index.isin(keys)]
        if outside := [
            one for one, x, y in points.itertuples() if not task.is_inside(keys[one], x, y)
        ]:
            faults.append(
                f"The point lies outside the picture for {_some(outside)}. Count pixels from the "
                "top left corner, in the picture's own size."
            )
    if faults:
        raise InvalidError(*faults)
    return answers.loc[list(keys)].rename(keys)


def _read_rows(file: Path, task: Task) -> tuple[list[str], list[list[str]]]:
    try:
        text = read_file(file, MAX_TABLE_BYTES).decode("utf-8-sig")
        separator = max(_separators(task), key=text.partition("\n")[0].count)
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
        lines = [(reader.line_num, row) for row in reader if row]
    except UserError as error:
        raise InvalidError(str(error)) from error
    except (UnicodeError, csv.Error) as error:
        raise InvalidError(f"It is not a CSV file in UTF-8 ({error}). Save it as one.") from error
    if len(lines) < 2:
        raise InvalidError("It has no rows of answers. Write it again.")
    header, *rows = (row for _, row in lines)
    if len(header) > 1 and (ragged := [number for number, row in lines if len(row) != len(header)]):
        raise InvalidError(
            f"The header has {len(header)} cells, unlike line {_some(ragged)}. Mend those lines."
        )
    return header, rows


def _separators(task: Task) -> list[str]:
    """Allows commas, and whatever the sample submission uses."""
    sample = task.form["file"]
    first_line = task.source.read(sample).partition(b"\n")[0] if sample else b""
    return [",", *(separator for separator in ";\t|" if separator.encode() in first_line)]


def _places(header: list[str], rows: list[list[str]], task: Task) -> dict[str, int]:
    """Finds the id and the fields. Without a sample, any header that makes them clear will do."""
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
    raise InvalidError(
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
    """Quotes text, so that stray spaces show and control characters do nothing to the terminal."""
    return listing(map(repr, items), MAX_EXAMPLES)

"""What both reviews share: reading the rows of a verdicts file, and writing a page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hideseek.errors import UserError, listing
from hideseek.io.digests import digest
from hideseek.io.numbers import read_numbers
from hideseek.io.sources import read_file
from hideseek.io.tables import FORMULA, MAX_TABLE_BYTES, read_table, refuse_formulas
from hideseek.pages.review.previews import file_names
from hideseek.pages.writing import write_page

MAX_NUMBER = 10**9
THOUSANDS = r"^([1-9]\d?)[.,](\d{3})$"

Row = dict[str, Any]  # By column, with None in an empty cell.


def picture_mark(picture_digest: str) -> str:
    """Returns a short digest with a letter first, so that no spreadsheet takes it for a number."""
    return f"p{picture_digest[:12]}"


def read_verdict_rows(
    path: str,
    columns: Sequence[str],
    required: Sequence[str],
    numbers: Sequence[str],
    prefilled: Sequence[str],
) -> tuple[list[str], list[Row]]:
    """Returns `columns` with any that the user added, and the rows that the user filled in.

    The file is as a page exports it or a spreadsheet saves it. A page lists every item, judged or
    not, and fills its `prefilled` columns.
    """
    table = read_table(read_file(Path(path), MAX_TABLE_BYTES), path)
    if not set(required) <= table.header.keys():
        raise UserError(
            f"{path} needs the columns {listing(required)}. Export it from the page again."
        )
    added = {key: name or key for key, name in table.header.items() if key not in columns}
    cells = table.cells.reindex(columns=[*columns, *added], fill_value="").rename(columns=added)
    # The page exports these texts again. A note such as "- hat (maybe)" is marked as text.
    for column in added.values():
        cells[column] = [f"'{note}" if FORMULA.match(note) else note for note in cells[column]]
    refuse_formulas([*added.values(), *cells.drop(columns=numbers).stack()], path)
    cells = cells.where(cells != "")
    for column in table.header.keys() & numbers:
        # The pages write whole numbers, so 1.201 is a spreadsheet's way to write 1201.
        plain = table.cells.replace({column: {THOUSANDS: r"\1\2"}}, regex=True)
        values = read_numbers(replace(table, cells=plain), column).round()
        if values.abs().max() > MAX_NUMBER:
            raise UserError(f"{path}: a number in the column {column} is too large. Correct it.")
        cells[column] = values
    cells = cells.astype(dict.fromkeys(numbers, "Int64"))
    cells = cells.dropna(how="all", subset=cells.columns.difference(prefilled))
    rows = cells.astype(object).where(cells.notna(), None).to_dict("records")
    return cells.columns.tolist(), rows


def write_review_page(
    template: str,
    path: Path,
    items: Sequence[Mapping[str, Any]],
    previews: Path,
    run: dict[str, Any],
    verdicts_file: str,
) -> None:
    """Writes a page whose script gets `run`, with the `items` and their pictures' addresses."""
    shown = [
        {
            **item,
            "mark": picture_mark(item["digest"]),
            **{kind: f"{previews.name}/{name}" for kind, name in file_names(item).items()},
        }
        for item in items
    ]
    # The digest tells an open tab that the page has been written again.
    run = run | {"items": shown, "digest": digest(run, shown)}
    write_page(template, path, run=run, previews=previews.name, verdicts_file=verdicts_file)

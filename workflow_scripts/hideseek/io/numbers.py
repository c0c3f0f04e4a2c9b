"""Numbers in a table's cells, with decimal points or decimal commas."""

import re

import pandas as pd

from hideseek.errors import UserError
from hideseek.io.tables import Table

BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
# Units, and spaces or apostrophes: between digits only those that set off thousands.
DECORATION = re.compile(r"[€$£%]|(?<!\d)[\s'’]|[\s'’](?=\d{3}(?!\d)|\D|$)")
SMALL = 100  # Among fractions below this, 1.234 has no thousands, whatever their decimal mark.


def is_blank(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(BLANKS)


def is_numeric(cells: pd.Series) -> bool:
    """Mostly numbers, so that a typing slip is reported and does not make the column text."""
    filled = cells[~is_blank(cells)]
    return bool((_parse(filled, ".").notna() | _parse(filled, ",").notna()).mean() > 0.5)


def read_numbers(table: Table, column: str) -> pd.Series:
    """Blank cells become NaN."""
    cells = table.cells[column]
    mark = _decimal_mark(cells)
    if mark is None and not _parse(cells, ".").equals(_parse(cells, ",")):
        # 1,234 reads both ways, so the table's other columns have to tell.
        mark = _decimal_mark(table.cells.stack())
        with_comma = cells[cells.str.contains(",")]
        if mark is None and len(with_comma):
            raise UserError(
                f"{table.file}, column '{table.header[column]}': the comma in "
                f"'{with_comma.iloc[0]}' may mark decimals or thousands. Use decimal points."
            )
    numbers = _parse(cells, mark or ".")
    is_grouped = numbers.abs() > _parse(cells, "." if mark == "," else ",").abs()
    others = numbers[~is_grouped].dropna()
    is_out_of_scale = is_grouped & (others.abs().max() < SMALL and (others % 1).any())
    slips = cells[(numbers.isna() & ~is_blank(cells)) | is_out_of_scale]
    if len(slips):
        row = slips.index[0]
        place = f"id {row}" if isinstance(row, str) else f"data row {row + 1}"
        raise UserError(
            f"{table.file}, column '{table.header[column]}', {place}: "
            f"'{slips.iloc[0]}' is not a number like the others. Correct it or leave it empty."
        )
    return numbers


def _decimal_mark(cells: pd.Series) -> str | None:
    points, commas = _parse(cells, ".").count(), _parse(cells, ",").count()
    return None if points == commas else "." if points > commas else ","


def _parse(cells: pd.Series, mark: str) -> pd.Series:
    group = "," if mark == "." else "."
    bare = cells.str.replace(DECORATION, "", regex=True).str.replace("−", "-")
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)"
    number = rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d{{1,2}})?"
    valid = bare.where(bare.str.fullmatch(number))
    return valid.str.replace(group, "").str.replace(mark, ".").astype(float)

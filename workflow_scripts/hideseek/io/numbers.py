"""Parses cells as numbers, with a decimal point or comma, and with or without a unit."""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from hideseek.errors import UserError, listing
from hideseek.io.names import BLANKS
from hideseek.io.tables import Table

SIGNS = "%‰$¢£¥€₹₽₩₺₴₪"
QUANTITY = re.compile(
    rf"(?P<sign>[+-]?)\s*(?P<before>[A-Z]{{0,2}}[{SIGNS}]|[A-Z]{{3}}(?=\s)|EUR|USD|GBP)?\s*"
    r"(?P<number>[+-]?[\d.,](?:[\d.,]|[\s'’](?=\d{3}(?!\d)))*(?:[eE][+-]?\d{1,3})?)"
    rf"(?P<after>\s*(?:[{SIGNS}°]|[^\W\d_])(?:[{SIGNS}/]|[^\W\d_]|\s(?=[{SIGNS}]))*(?:(?<=m)[23])?\.?)?"
)
NUMBER = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[G]\d{3})+)(?:[M]\d*)?|[M]\d+)(?:[eE][+-]?\d+)?"
WITH_MARK = {
    mark: (re.compile(NUMBER.replace("M", mark).replace("G", group)), group)
    for mark, group in (".,", ",.")
}
# A cell's value when read with a decimal point and with a decimal comma (NaN if invalid), its unit,
# and whether the unit is letters that follow without a space, as in 12kg or 3rd.
READING = np.dtype([("point", float), ("comma", float), ("unit", object), ("is_attached", bool)])
NO_NUMBER = (math.nan, math.nan, "", False)
# The typographic minus, and the full-width digits and signs of East Asian keyboards.
AS_ASCII = {ord("−"): ord("-")} | {code + 0xFEE0: code for code in range(0x21, 0x7F)}
MAX_SMALL = 100  # Among fractions below this, 1.234 is not read as 1234.
MAX_DECADES = 1  # Bare numbers take the others' unit if their sizes are within a factor of 10.


class NumberError(UserError):
    """A column cannot be read as numbers. The caller may add other remedies."""

    def __init__(self, file: str, column: str, problem: str) -> None:
        self.column = column
        super().__init__(f"{file}, column '{column}'{problem}")


@dataclass(frozen=True)
class Scale:
    """The unit and the magnitude of a training column, which other tables must match."""

    unit: str
    size: float  # The median absolute value of the numbers other than 0; NaN if there are none.


def is_blank(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(BLANKS)


def is_number(cells: pd.Series, max_units: int = 1) -> pd.Series:
    """Marks numbers with no unit or one of the `max_units` commonest. 3b and 2nd are codes."""
    readings = _readings(cells)
    is_valid = _is_valid(readings)
    return is_valid & readings["unit"].isin(
        ["", *_by_count(readings["unit"][is_valid])[:max_units]]
    )


def read_numbers(table: Table, column: str, like: Scale | None = None) -> pd.Series:
    """Reads a column that has at most one unit, the same as `like`. Blank cells become NaN."""
    numbers, units = _as_written(table, column)
    return match_scale(numbers, units, like, table.file, table.header[column])


def scale_of(table: Table, column: str) -> Scale:
    numbers, units = _as_written(table, column)
    numbers = match_scale(numbers, units, None, table.file, table.header[column])
    return Scale(max(units), size_of(numbers))  # Only one unit is left, besides "".


def match_scale(
    numbers: pd.Series, units: pd.Series, like: Scale | None, file: str, column: str
) -> pd.Series:
    """Refuses mixed units, and converts between fractions and percentages where both occur.

    Numbers without a unit must be of about the same size as those with one, or be fractions beside
    percentages. `like` is the training column's scale.
    """
    found = list(dict.fromkeys([*([like.unit] if like and like.unit else []), *_by_count(units)]))
    where = ", here and in training," if like else ""
    if len(found) > 1:
        problem = f": its numbers{where} have the units {listing(map(repr, found))}."
        raise NumberError(file, column, f"{problem} Convert them all to one, spelled one way.")
    if not found:
        return numbers

    is_bare = units == ""
    size = like.size if like and like.unit else size_of(numbers[~is_bare])
    bare_size = like.size if like and not like.unit else size_of(numbers[is_bare])
    if math.isnan(size * bare_size):
        return numbers
    decades = math.log10(size / bare_size)
    factor = 100 if found == ["%"] and decades > 1 else 1
    if abs(decades - math.log10(factor)) > MAX_DECADES:
        problem = f": some numbers{where} are in {found[0]!r}, and the others' unit is unclear."
        raise NumberError(file, column, f"{problem} Write the unit beside all of them, or none.")
    if factor == 1:
        return numbers
    if like and not like.unit:
        return numbers.where(is_bare, (numbers / factor).round(12))
    return numbers.where(~is_bare, (numbers * factor).round(12))


def size_of(numbers: pd.Series) -> float:
    sizes = numbers[numbers.abs() > 0].abs()
    return float(sizes.median()) if len(sizes) else math.nan


def _as_written(table: Table, column: str) -> tuple[pd.Series, pd.Series]:
    """Reads each cell's number and its unit, and refuses a cell that has neither."""
    cells, name = table.cells[column], table.header[column]
    readings = _readings(cells)
    mark = _decimal_mark(readings)
    if mark is None and not readings["point"].equals(readings["comma"]):
        # 1,234 reads both ways, so the table's other columns decide.
        mark = _decimal_mark_of(table)
        # A point counts as decimal, unless the column's other numbers are large and whole.
        is_whole = readings["point"] == readings["comma"]
        marks = "[.,]" if readings["point"][is_whole].abs().median() >= 10 else ","
        unclear = cells[~is_whole & cells.str.contains(marks) & ~is_blank(cells)]
        if mark is None and len(unclear):
            problem = f"'{unclear.iloc[0]}' may mark decimals or thousands"
            raise NumberError(table.file, name, f": {problem}. Write it as 1234 or as 1.2340.")
    own, other = ("comma", "point") if mark == "," else ("point", "comma")
    numbers = readings[own].where(_is_valid(readings)).rename(column)
    is_grouped = numbers.abs() > readings[other].abs()
    alike = readings["unit"].isin(readings["unit"][is_grouped])
    others = numbers[alike & ~is_grouped].dropna()
    is_out_of_scale = is_grouped & (others.abs().max() < MAX_SMALL and (others % 1).any())
    typos = cells[(numbers.isna() & ~is_blank(cells)) | is_out_of_scale]
    if len(typos):
        row = typos.index[0]
        place = f"id {row}" if isinstance(row, str) else f"data row {row + 1}"
        problem = f"'{typos.iloc[0]}' is not a number like the others"
        raise NumberError(table.file, name, f", {place}: {problem}. Correct it or leave it empty.")
    return numbers, readings["unit"]


def _is_valid(readings: pd.DataFrame) -> pd.Series:
    """Marks the numbers. If most have no unit, one trailing letter is a typo or a code."""
    has_value = readings["point"].notna() | readings["comma"].notna()
    if not readings["is_attached"].any():
        return has_value
    is_mostly_bare = (readings["unit"][has_value] == "").mean() >= 0.5
    has_letter = readings["is_attached"] & (readings["unit"].str.len() == 1)
    return has_value & ~(has_letter & is_mostly_bare)


def _by_count(units: pd.Series) -> list[str]:
    """Lists the units, the commonest first."""
    counts = Counter(units[units != ""].tolist())
    return sorted(counts, key=lambda unit: (-counts[unit], unit))


def _decimal_mark(readings: pd.DataFrame) -> str | None:
    points, commas = readings["point"].count(), readings["comma"].count()
    return None if points == commas else "." if points > commas else ","


@lru_cache(maxsize=2)  # It may be needed for every column.
def _decimal_mark_of(table: Table) -> str | None:
    return _decimal_mark(_readings(table.cells.stack()))


def _readings(cells: pd.Series) -> pd.DataFrame:
    rows = np.array([_read(cell) for cell in cells.tolist()], READING)
    return pd.DataFrame(rows, cells.index)


@lru_cache(maxsize=2**16)  # A column is read several times in a row.
def _read(cell: str) -> tuple[float, float, str, bool]:
    found = QUANTITY.fullmatch(cell.translate(AS_ASCII).lstrip("'"))
    if not found:
        return NO_NUMBER
    number = found["sign"] + re.sub(r"[\s'’]", "", found["number"])
    point, comma = (
        float(number.replace(group, "").replace(mark, "."))
        if pattern.fullmatch(number)
        else math.nan
        for mark, (pattern, group) in WITH_MARK.items()
    )
    if math.isinf(point) or math.isinf(comma):
        return NO_NUMBER
    after = found["after"] or ""
    unit = unicodedata.normalize("NFKC", (found["before"] or "") + after.strip().rstrip("."))
    # Only a whole word loses its plural: mW is not MW, and ms is not m.
    return point, comma, re.sub(r"(?<=[a-z]{3})s$", "", unit), after[:1].isalpha()

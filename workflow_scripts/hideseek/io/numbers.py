"""Cells are read as numbers, with decimal points or decimal commas, and with or without a unit."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from hideseek.errors import UserError, listing
from hideseek.io.names import BLANKS
from hideseek.io.tables import Table
from hideseek.io.units import SIGNS, convert, plain_unit

QUANTITY = re.compile(
    rf"(?P<sign>[+-]?)\s*(?P<before>[A-Z]{{0,2}}[{SIGNS}]|[A-Z]{{3}}(?=\s)|EUR|USD|GBP)?\s*"
    r"(?P<number>[+-]?[\d.,](?:[\d.,]|[\s'’](?=\d{3}(?!\d)))*(?:[eE][+-]?\d{1,3})?)"
    rf"(?P<thousand>\s*k(?=\s*[{SIGNS}]|$))?"
    rf"(?P<after>\s*(?:[{SIGNS}°]|[^\W\d_])(?:[{SIGNS}/]|[^\W\d_])*(?:(?<=m)[23])?\.?)?"
)
NUMBER = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[G]\d{3})+)(?:[M]\d*)?|[M]\d+)(?:[eE][+-]?\d+)?"
WITH_MARK = {
    mark: (re.compile(NUMBER.replace("M", mark).replace("G", group)), group)
    for mark, group in (".,", ",.")
}
# A cell's value with a decimal point and with a decimal comma (NaN if it has none), its unit, and
# whether that is letters which follow without a space, as in 12kg or 3rd.
READING = np.dtype([("point", float), ("comma", float), ("unit", object), ("is_attached", bool)])
NO_NUMBER = (math.nan, math.nan, "", False)
# The typographic minus, and the full-width digits and signs of East Asian keyboards.
AS_ASCII = {ord("−"): ord("-")} | {code + 0xFEE0: code for code in range(0x21, 0x7F)}
SMALL = 100  # Among fractions below this, 1.234 has no thousands, whatever their decimal mark.
MIN_TO_COMPARE = 5  # Fewer numbers tell too little of their usual size.


class NumberError(UserError):
    """A column cannot be read as numbers. The caller may know of other things to do with it."""

    def __init__(self, table: Table, column: str, problem: str) -> None:
        self.column = table.header[column]
        super().__init__(f"{table.file}, column '{self.column}'{problem}")


@dataclass(frozen=True)
class Scale:
    """Describes how one table writes a column, so that another can be read to match."""

    unit: str
    size: float  # The median size of its numbers; NaN if all are zero.


def is_blank(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(BLANKS)


def is_number(cells: pd.Series) -> pd.Series:
    """Tells which cells read as numbers, unlike words and codes such as 3b or 2nd."""
    readings = _readings(cells)
    is_valid = _is_valid(readings)
    units = readings["unit"][is_valid]
    usual = _usual_unit(units)
    # Another currency is still a number, which `read_numbers` will report.
    codes = [
        unit
        for unit in units.unique()
        if unit and plain_unit(unit) not in SIGNS and convert(np.ones(1), unit, usual) is None
    ]
    return is_valid & ~readings["unit"].isin(codes)


def read_numbers(table: Table, column: str, like: Scale | None = None) -> pd.Series:
    """Reads a column in its commonest unit, or on the scale given. Blank cells become NaN."""
    numbers, units = _as_written(table, column)
    unit = (like and like.unit) or _usual_unit(units)
    for own in units[units != ""].unique():
        converted = convert(numbers[units == own].to_numpy(), own, unit)
        if converted is None:
            problem = f": '{own}' cannot be converted to '{unit}'. Use one unit in every table."
            raise NumberError(table, column, problem)
        numbers[units == own] = converted
    if not unit:
        return numbers

    # Numbers without a unit may be in any that the others have, or be the fractions that % marks.
    is_bare = units == ""
    marked_size = like.size if like and like.unit else _size(numbers[~is_bare])
    bare_size = like.size if like and not like.unit else _size(numbers[is_bare])
    factors = {1.0, *([100.0] if plain_unit(unit) == "%" else [])}
    factors |= {one[0] for own in set(units) - {""} if (one := convert(np.ones(1), own, unit))}
    misses = sorted((abs(math.log10(bare_size * one / marked_size)), one) for one in factors)
    miss, factor = (0, 1) if math.isnan(bare_size * marked_size) else misses[0]
    compared = [numbers] if like else [numbers[is_bare], numbers[~is_bare]]
    is_far = miss > 1 and min(group.count() for group in compared) >= MIN_TO_COMPARE
    if is_far or (len(misses) > 1 and misses[1][0] - miss < 0.5):
        problem = (
            f": some numbers, here or in training, are in {listing(sorted({unit, *units} - {''}))} "
            "and the others' unit is unclear. Write the unit beside all of them, or none."
        )
        raise NumberError(table, column, problem)
    if like and not like.unit:
        return numbers.where(is_bare, (numbers / factor).round(12))
    return numbers.where(~is_bare, (numbers * factor).round(12))


def scale_of(table: Table, column: str) -> Scale:
    numbers, units = _as_written(table, column)
    unit = _usual_unit(units)
    return Scale(unit, _size(read_numbers(table, column) if unit else numbers))


def _as_written(table: Table, column: str) -> tuple[pd.Series, pd.Series]:
    """Reads each cell's number and its unit, and refuses a cell that has neither."""
    cells = table.cells[column]
    readings = _readings(cells)
    mark = _decimal_mark(readings)
    if mark is None and not readings["point"].equals(readings["comma"]):
        # 1,234 reads both ways, so the table's other columns have to tell.
        mark = _decimal_mark_of(table)
        # A point counts as decimal, unless the column's other numbers are large and whole.
        is_whole = readings["point"] == readings["comma"]
        marks = "[.,]" if readings["point"][is_whole].abs().median() >= 10 else ","
        unclear = cells[~is_whole & cells.str.contains(marks) & ~is_blank(cells)]
        if mark is None and len(unclear):
            problem = f"'{unclear.iloc[0]}' may mark decimals or thousands"
            raise NumberError(table, column, f": {problem}. Write it as 1234 or as 1.2340.")
    own, other = ("comma", "point") if mark == "," else ("point", "comma")
    numbers = readings[own].where(_is_valid(readings)).rename(column)
    is_grouped = numbers.abs() > readings[other].abs()
    alike = readings["unit"].isin(readings["unit"][is_grouped])
    others = numbers[alike & ~is_grouped].dropna()
    is_out_of_scale = is_grouped & (others.abs().max() < SMALL and (others % 1).any())
    slips = cells[(numbers.isna() & ~is_blank(cells)) | is_out_of_scale]
    if len(slips):
        row = slips.index[0]
        place = f"id {row}" if isinstance(row, str) else f"data row {row + 1}"
        problem = f"'{slips.iloc[0]}' is not a number like the others"
        raise NumberError(table, column, f", {place}: {problem}. Correct it or leave it empty.")
    return numbers, readings["unit"]


def _is_valid(readings: pd.DataFrame) -> pd.Series:
    """Among mostly bare numbers, one trailing letter is a slip or a code rather than a unit."""
    has_value = readings["point"].notna() | readings["comma"].notna()
    if not readings["is_attached"].any():
        return has_value
    is_mostly_bare = (readings["unit"][has_value] == "").mean() >= 0.5
    has_letter = readings["is_attached"] & (readings["unit"].str.len() == 1)
    return has_value & ~(has_letter & is_mostly_bare)


def _usual_unit(units: pd.Series) -> str:
    return str(min(units[units != ""].mode(), default=""))


def _size(numbers: pd.Series) -> float:
    sizes = numbers[numbers.abs() > 0].abs()
    return float(sizes.median()) if len(sizes) else math.nan


def _decimal_mark(readings: pd.DataFrame) -> str | None:
    points, commas = readings["point"].count(), readings["comma"].count()
    return None if points == commas else "." if points > commas else ","


@lru_cache(maxsize=2)  # Every column of a table may ask.
def _decimal_mark_of(table: Table) -> str | None:
    return _decimal_mark(_readings(table.cells.stack()))


def _readings(cells: pd.Series) -> pd.DataFrame:
    rows = np.array([_read(cell) for cell in cells.tolist()], READING)
    return pd.DataFrame(rows, cells.index)


@lru_cache(maxsize=2**16)  # A column is read several times in a row.
def _read(cell: str) -> tuple[float, float, str, bool]:
    found = QUANTITY.fullmatch(cell.translate(AS_ASCII).lstrip("'"))
    if not found or (found["before"] and found["after"]):
        return NO_NUMBER
    number = found["sign"] + re.sub(r"[\s'’]", "", found["number"])
    point, comma = (
        float(number.replace(group, "").replace(mark, ".")) * (1000 if found["thousand"] else 1)
        if pattern.fullmatch(number)
        else math.nan
        for mark, (pattern, group) in WITH_MARK.items()
    )
    if math.isinf(point) or math.isinf(comma):
        return NO_NUMBER
    after = found["after"] or ""
    return point, comma, found["before"] or after.strip().rstrip("."), after[:1].isalpha()

"""Reads and writes tables. Cells stay text until a column's meaning is known.

The separator and the header are detected. Titles may precede the header, or it may be missing.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pandas as pd

from hideseek.errors import UserError, listing
from hideseek.io.files import replacing
from hideseek.io.names import BLANKS, PICTURE_SUFFIXES, fold
from hideseek.io.text import INVISIBLE, decode_text

MAX_TABLE_BYTES = 64 * 2**20
MAX_CELLS = 5_000_000
# Spreadsheets skip blanks and control characters before a formula, and take full-width signs.
SKIPPED = r"[\s\x00-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]*"
FORMULA = re.compile(SKIPPED + r"(?:[=@\uff1d\uff20].|[+\-\uff0b\uff0d].*[(|!+*])", re.DOTALL)
HEADER_SAMPLE = 1000  # The rows from which we decide whether the first is a header.
# The usual headers of a table with one column.
LIST_NAMES = {"id", "file", "filename", "file_name", "image", "image_id"}
MAX_PATTERNS = 3  # A column with more patterns of digits and letters has no regular form.

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class Table:
    """A table of text cells, with the name of its file for messages."""

    file: str
    cells: pd.DataFrame  # Text, under column names normalised by `fold`.
    header: dict[str, str]  # From each folded name to the file's own spelling.
    has_header: bool = True  # If not, the columns are called column 1, column 2 and so on.

    def column_named(self, name: str, setting: str) -> str:
        if fold(name) not in self.header:
            raise UserError(
                f"{self.file} has no column '{name}'. "
                f"Set {setting} from its columns: {listing(self.header.values(), most=30)}."
            )
        return fold(name)


def read_table(content: bytes, file: str, needs_header: bool = True) -> Table:
    """Parses parquet or delimited text. `file` gives the format, and names it in messages."""
    try:
        if file.lower().endswith(".parquet"):
            frame = _parquet_frame(content, file)
            return table_of(frame.reset_index(drop=frame.index.name is None), file)
        rows = _text_rows(content, file)
    except (csv.Error, ValueError, OSError) as error:
        raise UserError(f"{file} is not a readable table ({error}). Save it as CSV.") from error
    if not _starts_with_data(rows[:HEADER_SAMPLE]):
        return _table(rows[0], rows[1:], file)
    names = [f"column {place + 1}" for place in range(len(rows[0]))]
    table = replace(_table(names, rows, file), has_header=False)
    return with_header(table) if needs_header else table


def table_of(frame: pd.DataFrame, name: str) -> Table:
    """Converts a DataFrame to text cells, without its index."""
    columns = [as_text(column).tolist() for _, column in frame.items()]
    rows = [list(row) for row in zip(*columns, strict=True)]
    return _table([_tidy(str(column)) for column in frame.columns], rows, name)


def as_text(column: pd.Series) -> pd.Series:
    """Returns the cells that a file would hold, with '' for missing values."""
    texts = column.astype(str).where(column.notna(), "")
    return pd.Series([_tidy(INVISIBLE.sub("", text)) for text in texts.tolist()], dtype=str)


def with_header(table: Table) -> Table:
    if not table.has_header:
        raise UserError(
            f"{table.file} has no header: it starts with {table.cells.iloc[0, 0]}. "
            "Add a first line of column names."
        )
    return table


def write_table(frame: pd.DataFrame, path: Path | str) -> None:
    with replacing(Path(path)) as draft:
        frame.to_csv(draft, index=False, encoding="utf-8", lineterminator="\n")


def refuse_formulas(texts: Iterable[str], file: str) -> None:
    """Refuses text that a spreadsheet would run as a formula. Escaping would change an answer."""
    formulas = {repr(text): None for text in texts if FORMULA.match(text)}
    if formulas:
        raise UserError(
            f"{file}: a spreadsheet would run {listing(formulas)} as a formula if it were "
            "copied to the results. Remove the leading sign."
        )


def _table(header: list[str], rows: list[list[str]], file: str) -> Table:
    if not rows:
        raise UserError(f"{file} has a header but no rows. Copy it again.")
    columns, spellings = {}, {}
    for position, (name, *values) in enumerate(zip(header, *rows, strict=True), start=1):
        if not name and not any(values):
            continue
        key = fold(name) or f"unnamed_{position}"
        if key in columns:
            raise UserError(f"{file} has two columns named '{name}'. Rename or remove one.")
        columns[key], spellings[key] = values, name
    return Table(file, pd.DataFrame(columns, dtype=str), spellings)


def _tidy(cell: str) -> str:
    """Strips a cell and unifies line ends: a lone carriage return would be written unquoted."""
    return cell.strip().replace("\r\n", "\n").replace("\r", "\n")


def _refuse_past_limit(cells: int, file: str) -> None:
    if cells > MAX_CELLS:
        raise UserError(f"{file} is over the limit of {MAX_CELLS:,} cells. Shrink it.")


def _parquet_frame(content: bytes, file: str) -> pd.DataFrame:
    from pyarrow.parquet import read_metadata  # Slow to import, and seldom needed.

    shape = read_metadata(io.BytesIO(content))
    _refuse_past_limit(shape.num_rows * shape.num_columns, file)
    return pd.read_parquet(io.BytesIO(content))


def _text_rows(content: bytes, file: str) -> list[list[str]]:
    text = decode_text(content, file)
    if not text.strip():
        raise UserError(f"{file} is empty or is not text. Save it as CSV.")

    separator = max(",;\t|", key=lambda separator: _regularity(text, separator))
    _refuse_past_limit(text.count(separator) + text.count("\n"), file)
    stream = io.StringIO(f"{text}\n\n", newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    lines = [(reader.line_num, [_tidy(cell) for cell in row]) for row in reader]
    if lines[-1][1]:  # The empty line that was added ended up inside a cell.
        opened = lines[-2][0] + 1 if len(lines) > 1 else 1
        raise UserError(f"{file}, line {opened}: a quotation mark is never closed. Remove it.")
    lines = [(number, row) for number, row in lines if any(row)]
    if not lines:
        raise UserError(f"{file} has only empty cells. Copy it again.")

    (_, header), *body = lines[_count_titles([row for _, row in lines[:50]]) :]
    # Unquoted, and with commas, the extra cell could as well come from a decimal comma.
    is_from_r = separator != "," or text.startswith('"')
    if is_from_r and _lacks_row_names(header, [row for _, row in body]):
        header = ["", *header]
    width = max(position for position, name in enumerate(header, start=1) if name)
    for number, row in body:
        if len(row) < width or any(row[len(header) :]):
            raise UserError(
                f"{file}, line {number}: {len(row)} cells under a header of {width}. "
                "Correct or remove that line."
            )
    return [header, *((row + [""] * len(header))[: len(header)] for _, row in body)]


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """Returns how many of the first lines have the commonest number of cells, and that number."""
    rows = islice(csv.reader(io.StringIO(text[:50_000], newline=""), delimiter=separator), 50)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _count_titles(rows: Rows) -> int:
    """Counts the rows above the header, which fill at most half of the cells."""
    filled = [1 + sum(map(bool, row[1:])) for row in rows]  # An index may be unnamed.
    if max(filled) > 1:
        return next(i for i, count in enumerate(filled) if count > max(filled) / 2)
    # In a single column, only its name distinguishes the header from a title.
    return next((i for i, row in enumerate(rows) if fold(row[0]) in LIST_NAMES), 0)


def _lacks_row_names(header: Sequence[str], body: Rows) -> bool:
    """Detects R's write.table, which numbers the rows and gives that column no header cell."""
    is_longer = all(len(row) == len(header) + 1 and row[0].isdigit() for row in body)
    return is_longer and any(row[-1] for row in body) and len({r[0] for r in body}) == len(body)


def _starts_with_data(rows: Rows) -> bool:
    """Returns True if some cell of the first row looks like data, and none like a column name."""
    columns = [(first, [cell for cell in rest if cell]) for first, *rest in zip(*rows, strict=True)]
    if _has_numbered_names(columns) or (not rows[0][0] and all(row[0] for row in rows[1:])):
        return False
    votes = {_is_like_data(first, rest) for first, rest in columns}
    return True in votes and False not in votes


def _has_numbered_names(columns: Sequence[tuple[str, list[str]]]) -> bool:
    """Detects pandas' default header of 0, 1 and so on. In a narrow table it may be data."""
    if [first for first, _ in columns] != [str(place) for place in range(len(columns))]:
        return False
    has_text = any(rest and not _pattern(rest[0]).startswith("0") for _, rest in columns)
    return len(columns) > 2 or has_text or (len(columns) == 2 and "0" in columns[0][1])


def _is_like_data(first: str, rest: list[str]) -> bool | None:
    """Returns True if `first` looks like the other cells, False if like a name, or else None."""
    if first.lower().endswith(PICTURE_SUFFIXES):
        return True
    if fold(first) in LIST_NAMES:
        return False
    patterns = [_pattern(cell) for cell in rest if cell.lower() not in BLANKS]
    if first.lower() in BLANKS or not patterns:
        return None
    if _pattern(first) in patterns:
        return True
    has_numbers = sum("0" in pattern for pattern in patterns) > 0.9 * len(patterns)
    is_as_long = {len(cell) for cell in rest} == {len(first)}
    if has_numbers and is_as_long and len(set(patterns)) > MAX_PATTERNS:  # As with hashes.
        return "0" in _pattern(first) or None
    is_unlike = "0" not in _pattern(first) or len(set(patterns)) <= min(
        MAX_PATTERNS, 1 + len(patterns) // 4
    )
    return False if has_numbers and is_unlike else None


def _pattern(cell: str) -> str:
    """Writes every number as 0, so that test_16 and test_17 have one pattern."""
    return re.sub(r"[+-]?\d[\d.,]*(?:e[+-]?\d+)?", "0", cell.lower())

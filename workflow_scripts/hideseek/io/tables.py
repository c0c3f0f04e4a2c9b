"""Tables are read as people save them. Cells stay text until a column's meaning is known."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pandas as pd

from hideseek.errors import UserError, listing
from hideseek.io.files import replacing
from hideseek.io.headers import count_titles, lacks_row_names, starts_with_data
from hideseek.io.names import fold
from hideseek.io.text import INVISIBLE, decode_text

MAX_TABLE_BYTES = 64 * 2**20
MAX_CELLS = 5_000_000
# Spreadsheets skip blanks and control characters before a formula, and take full-width signs.
UNSEEN = r"[\s\x00-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]*"
FORMULA = re.compile(UNSEEN + r"(?:[=@\uff1d\uff20].|[+\-\uff0b\uff0d].*[(|!+*])", re.DOTALL)
HEADER_EVIDENCE = 1000  # So many rows tell whether the first is a header.


@dataclass(frozen=True, eq=False)
class Table:
    file: str
    cells: pd.DataFrame  # Under folded column names.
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
    try:
        if file.lower().endswith(".parquet"):
            frame = _parquet_frame(content, file)
            return table_of(frame.reset_index(drop=frame.index.name is None), file)
        rows = _text_rows(content, file)
    except (csv.Error, ValueError, OSError) as error:
        raise UserError(f"{file} is not a readable table ({error}). Save it as CSV.") from error
    if not starts_with_data(rows[:HEADER_EVIDENCE]):
        return _table(rows[0], rows[1:], file)
    names = [f"column {place + 1}" for place in range(len(rows[0]))]
    table = replace(_table(names, rows, file), has_header=False)
    return with_header(table) if needs_header else table


def table_of(frame: pd.DataFrame, name: str) -> Table:
    """Reads a DataFrame like the file that it would be saved as, without its index."""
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
    """Checks text that is copied to a submission, where escaping it would change the answer."""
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
    """A lone carriage return would be written unquoted, and start a new row."""
    return cell.strip().replace("\r\n", "\n").replace("\r", "\n")


def _refuse_past_limit(cells: int, file: str) -> None:
    if cells > MAX_CELLS:
        raise UserError(f"{file} is over the limit of {MAX_CELLS:,} cells. Shrink it.")


def _parquet_frame(content: bytes, file: str) -> pd.DataFrame:
    from pyarrow.parquet import read_metadata  # Here, since most runs have no use for it.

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

    (_, header), *body = lines[count_titles([row for _, row in lines[:50]]) :]
    # Unquoted, and with commas, the extra cell could as well come from a decimal comma.
    is_from_r = separator != "," or text.startswith('"')
    if is_from_r and lacks_row_names(header, [row for _, row in body]):
        header = ["", *header]
    width = max(position for position, name in enumerate(header, start=1) if name)
    for number, row in body:
        if len(row) < width or any(row[len(header) :]):
            raise UserError(
                f"{file}, line {number}: {len(row)} cells under a header of {width}. "
                "Mend or remove that line."
            )
    return [header, *((row + [""] * len(header))[: len(header)] for _, row in body)]


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """Counts the first lines that the separator cuts into equally many cells, and those cells."""
    rows = islice(csv.reader(io.StringIO(text[:50_000], newline=""), delimiter=separator), 50)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))

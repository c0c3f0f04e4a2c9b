"""Tables as people save them. Cells stay text until a column's meaning is known."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from hideseek.errors import UserError, listing
from hideseek.io.files import replacing
from hideseek.io.names import PICTURE_SUFFIXES, fold
from hideseek.io.text import decode_text

MAX_TABLE_BYTES = 64 * 2**20
MAX_CELLS = 5_000_000
LIST_NAMES = {"id", "file", "filename", "file_name", "image", "image_id"}
FORMULA = re.compile(r"[=@].|[+-].*[(|!+*]", re.DOTALL)


@dataclass(frozen=True)
class Table:
    file: str
    cells: pd.DataFrame  # Under folded column names.
    header: dict[str, str]  # From each folded name to the file's own spelling.

    def column_named(self, name: str, setting: str) -> str:
        if fold(name) not in self.header:
            raise UserError(
                f"{self.file} has no column '{name}'. "
                f"Set {setting} from its columns: {listing(self.header.values(), most=30)}."
            )
        return fold(name)


def read_table(content: bytes, file: str) -> Table:
    is_parquet = file.lower().endswith(".parquet")
    try:
        header, *rows = (_parquet_rows if is_parquet else _text_rows)(content, file)
    except (csv.Error, ValueError, OSError) as error:
        raise UserError(f"{file} is not a readable table ({error}). Save it as CSV.") from error
    if pictures := [name for name in header if name.lower().endswith(PICTURE_SUFFIXES)]:
        raise UserError(f"{file} starts with {pictures[0]}. Add a first line of column names.")
    if not rows:
        raise UserError(f"{file} has a header but no rows. Copy it again.")

    columns = {}
    spellings = {}
    for position, (name, *values) in enumerate(zip(header, *rows, strict=True), start=1):
        if not name and not any(values):
            continue
        key = fold(name) or f"unnamed_{position}"
        if key in columns:
            raise UserError(f"{file} has two columns named '{name}'. Rename or remove one.")
        columns[key], spellings[key] = values, name
    return Table(file, pd.DataFrame(columns, dtype=str), spellings)


def write_table(frame: pd.DataFrame, path: Path | str) -> None:
    with replacing(Path(path)) as draft:
        frame.to_csv(draft, index=False, encoding="utf-8", lineterminator="\n")


def refuse_formulas(texts: Iterable[str], file: str) -> None:
    """For text that is copied to a submission, where escaping it would change the answer."""
    formulas = {text: None for text in texts if FORMULA.match(text)}
    if formulas:
        raise UserError(
            f"{file}: a spreadsheet would run {listing(formulas)} as a formula if it were "
            "copied to the results. Remove the leading sign."
        )


def _refuse_past_limit(cells: int, file: str) -> None:
    if cells > MAX_CELLS:
        raise UserError(f"{file} is over the limit of {MAX_CELLS:,} cells. Shrink it.")


def _parquet_rows(content: bytes, file: str) -> list[list[str]]:
    from pyarrow.parquet import read_metadata  # Here, since most runs have no use for it.

    shape = read_metadata(io.BytesIO(content))
    _refuse_past_limit(shape.num_rows * shape.num_columns, file)
    frame = pd.read_parquet(io.BytesIO(content))
    frame = frame.reset_index(drop=frame.index.name is None)
    return [list(map(str, frame.columns)), *frame.astype(str).fillna("").to_numpy().tolist()]


def _text_rows(content: bytes, file: str) -> list[list[str]]:
    text = decode_text(content)
    if not text.strip():
        raise UserError(f"{file} is empty or is not text. Save it as CSV.")

    separator = max(",;\t|", key=lambda separator: _regularity(text, separator))
    _refuse_past_limit(text.count(separator) + text.count("\n"), file)
    stream = io.StringIO(f"{text}\n\n", newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    if lines[-1][1]:  # The empty line that was added ended up inside a cell.
        opened = lines[-2][0] + 1 if len(lines) > 1 else 1
        raise UserError(f"{file}, line {opened}: a quotation mark is never closed. Remove it.")
    lines = [(number, row) for number, row in lines if any(row)]
    if not lines:
        raise UserError(f"{file} has only empty cells. Copy it again.")

    start = _header_place([row for _, row in lines[:50]])
    (_, header), *body = lines[start:]
    width = max(position for position, name in enumerate(header, start=1) if name)
    for number, row in body:
        if len(row) < width or any(row[len(header) :]):
            raise UserError(
                f"{file}, line {number}: {len(row)} cells under a header of {width}. "
                "Mend or remove that line."
            )
    return [(row + [""] * len(header))[: len(header)] for _, row in lines[start:]]


def _header_place(rows: list[list[str]]) -> int:
    """Titles above the header fill few cells. A header may leave the first, an index, unnamed."""
    filled = [1 + sum(map(bool, row[1:])) for row in rows]
    if max(filled) > 1:
        return next(i for i, count in enumerate(filled) if count > max(filled) / 2)
    # In a single column, only the usual name tells the header from a title.
    return next((i for i, row in enumerate(rows) if fold(row[0]) in LIST_NAMES), 0)


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many of the first lines the separator cuts into the same number of cells, and which."""
    rows = islice(csv.reader(io.StringIO(text[:50_000], newline=""), delimiter=separator), 50)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))

"""Tables as people save them. Cells stay text until a column's meaning is known."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd

from hideseek.errors import UserError, listing
from hideseek.files import replacing
from hideseek.names import fold

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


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
        header, *rows = _parquet_rows(content) if is_parquet else _text_rows(content, file)
    except (csv.Error, ValueError, OSError) as error:
        raise UserError(f"{file} is not a readable table ({error}). Save it as CSV.") from error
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
    formulas = {text: None for text in texts if re.match(r"[=@].|[+-].*[(|!+*]", text, re.S)}
    if formulas:
        raise UserError(
            f"{file}: a spreadsheet would run {listing(formulas)} as a formula if it were "
            "copied to the results. Remove the leading sign."
        )


def _parquet_rows(content: bytes) -> list[list[str]]:
    frame = pd.read_parquet(io.BytesIO(content))
    frame = frame.reset_index(drop=frame.index.name is None)
    return [list(map(str, frame.columns)), *frame.astype(str).fillna("").to_numpy().tolist()]


def _text_rows(content: bytes, file: str) -> list[list[str]]:
    readings = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0)
    # On short files the library's ranking can put a garbled reading above valid UTF-8.
    text = str(min(readings, key=lambda one: "utf_8" not in one.could_be_from_charset, default=""))
    if not text.strip():
        raise UserError(f"{file} is empty or is not text. Save it as CSV.")

    separator = max(",;\t|", key=lambda separator: _regularity(text, separator))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    lines = [(number, row) for number, row in lines if any(row)]

    # Titles above the header fill few cells. A header may leave the first, an index, unnamed.
    filled = [1 + sum(map(bool, row[1:])) for _, row in lines[:50]]
    start = next((i for i, count in enumerate(filled) if count > max(filled) / 2), 0)
    (_, header), *body = lines[start:]
    width = max(position for position, name in enumerate(header, start=1) if name)
    for number, row in body:
        if len(row) < width or any(row[len(header) :]):
            raise UserError(
                f"{file}, line {number}: {len(row)} cells under a header of {width}. "
                "Mend or remove that line."
            )
    return [(row + [""] * len(header))[: len(header)] for _, row in lines[start:]]


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many of the first lines the separator cuts into the same number of cells, and which."""
    rows = islice(csv.reader(io.StringIO(text[:50_000], newline=""), delimiter=separator), 50)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))

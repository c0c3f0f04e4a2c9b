"""The header is found among a table's first lines. Titles may precede it, or it may be missing."""

import re
from collections.abc import Sequence

from hideseek.io.names import BLANKS, PICTURE_SUFFIXES, fold

LIST_NAMES = {"id", "file", "filename", "file_name", "image", "image_id"}
FEW_SHAPES = 3

Rows = Sequence[Sequence[str]]


def count_titles(rows: Rows) -> int:
    """Titles above the header fill few cells. A header may leave the first, an index, unnamed."""
    filled = [1 + sum(map(bool, row[1:])) for row in rows]
    if max(filled) > 1:
        return next(i for i, count in enumerate(filled) if count > max(filled) / 2)
    # In a single column, only the usual name tells the header from a title.
    return next((i for i, row in enumerate(rows) if fold(row[0]) in LIST_NAMES), 0)


def lacks_row_names(header: Sequence[str], body: Rows) -> bool:
    """R's write.table starts each row with its number, and gives that column no header cell."""
    is_longer = all(len(row) == len(header) + 1 and row[0].isdigit() for row in body)
    return is_longer and any(row[-1] for row in body) and len({r[0] for r in body}) == len(body)


def starts_with_data(rows: Rows) -> bool:
    """Tells whether some cell of the first row is like its column, and none is like a name."""
    columns = [(first, [cell for cell in rest if cell]) for first, *rest in zip(*rows, strict=True)]
    if _has_numbered_names(columns) or (not rows[0][0] and all(row[0] for row in rows[1:])):
        return False
    votes = {_is_like_data(first, rest) for first, rest in columns}
    return True in votes and False not in votes


def _has_numbered_names(columns: Sequence[tuple[str, list[str]]]) -> bool:
    """pandas calls unnamed columns 0, 1 and so on. In a narrow table those may be values."""
    if [first for first, _ in columns] != [str(place) for place in range(len(columns))]:
        return False
    has_text = any(rest and not _shape(rest[0]).startswith("0") for _, rest in columns)
    return len(columns) > 2 or has_text or (len(columns) == 2 and "0" in columns[0][1])


def _is_like_data(first: str, rest: list[str]) -> bool | None:
    """Returns None where the column does not tell."""
    if first.lower().endswith(PICTURE_SUFFIXES):
        return True
    if fold(first) in LIST_NAMES:
        return False
    shapes = [_shape(cell) for cell in rest if cell.lower() not in BLANKS]
    if first.lower() in BLANKS or not shapes:
        return None
    if _shape(first) in shapes:
        return True
    has_numbers = sum("0" in shape for shape in shapes) > 0.9 * len(shapes)
    is_as_long = {len(cell) for cell in rest} == {len(first)}
    if has_numbers and is_as_long and len(set(shapes)) > FEW_SHAPES:  # Hashes share just that.
        return "0" in _shape(first) or None
    is_unlike = "0" not in _shape(first) or len(set(shapes)) <= min(
        FEW_SHAPES, 1 + len(shapes) // 4
    )
    return False if has_numbers and is_unlike else None


def _shape(cell: str) -> str:
    """Writes every number as 0, so that test_16 and test_17 have one shape."""
    return re.sub(r"[+-]?\d[\d.,]*(?:e[+-]?\d+)?", "0", cell.lower())

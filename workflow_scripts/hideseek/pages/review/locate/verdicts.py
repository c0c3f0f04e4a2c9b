"""Reads the verdicts on sightings.

A verdict is about a place in a picture, not about a row of one run, so it outlives any rerun.
"""

from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

from hideseek.errors import UserError, listing
from hideseek.io.names import fold
from hideseek.pages.review.previews import Shown
from hideseek.pages.review.rows import Row, picture_mark, read_rows
from hideseek.search.cast import Cast
from hideseek.search.geometry import BOX

JUDGED = [f"judged_{edge}" for edge in BOX]
COLUMNS = ["picture", "character", "verdict", *BOX, "sprite", *JUDGED, "fingerprint"]
VERDICTS = ["accepted", "rejected"]
YES, NO = ("yes", "true", "1", "x"), ("no", "false", "0", "")


class Verdict(TypedDict):
    character: str
    verdict: str
    box: list[int]
    judged: list[int] | None  # The automatic box that was shown. None if the user added this one.
    sprite: bool
    notes: Row  # The cells of any columns that the user added.


class Verdicts(TypedDict):
    columns: list[str]
    by_picture: dict[str, list[Verdict]]  # Those on characters that left the cast too.
    others: list[Row]  # For other pictures, or outside a trial. The page exports them again.


def read_verdicts(path: str, pictures: Sequence[Shown], cast: Cast) -> Verdicts:
    required = ["picture", "character", "verdict", *BOX]
    columns, rows = read_rows(path, COLUMNS, required, BOX + JUDGED, ["picture", "fingerprint"])
    pictured = _pictures_of(rows, pictures)

    verdicts = Verdicts(columns=columns, by_picture={}, others=[])
    for row, picture in zip(rows, pictured, strict=True):
        is_only_a_note = all(row[column] is None for column in ("verdict", *BOX))
        if picture is None or is_only_a_note:
            verdicts["others"].append(row)
            continue
        place = f"{path}, the row for '{row['character'] or ''}' in '{row['picture'] or ''}'"
        verdict = _verdict(row, picture, cast, place)
        own = verdicts["by_picture"].setdefault(picture["file"], [])
        if _place(verdict) in map(_place, own):
            raise UserError(f"{place}: the box {verdict['box']} has two rows. Keep one.")
        own.append(verdict)
    return verdicts


def _pictures_of(rows: Sequence[Row], pictures: Sequence[Shown]) -> list[Shown | None]:
    """Finds each row's picture by its name and fingerprint, or by the latter if it was renamed."""
    known: dict[tuple[str, str], Shown] = {}
    for spell in (fold, str):  # The exact name comes last, and wins.
        for one in pictures:
            marks = "", picture_mark(one["digest"])
            known |= {(spell(one["file"]), mark): one for mark in marks}
    wanted = [(row["picture"] or "", fold(row["fingerprint"] or "")) for row in rows]
    # Copies of a picture share its fingerprint. Where several have verdicts, none is followed.
    names = Counter(mark for _, mark in set(wanted))
    renamed = {mark: one for (_, mark), one in known.items() if mark and names[mark] == 1}
    return [
        known.get((file, mark)) or known.get((fold(file), mark)) or renamed.get(mark)
        for file, mark in wanted
    ]


def _place(verdict: Verdict) -> tuple[str, list[int]]:
    return verdict["character"], verdict["box"]


def _verdict(row: Row, picture: Shown, cast: Cast, place: str) -> Verdict:
    word, sprite = (fold(row[column] or "") for column in ("verdict", "sprite"))
    if not row["character"]:
        raise UserError(f"{place}: the character is missing. Use {listing(cast.characters)}.")
    if word not in VERDICTS:
        raise UserError(f"{place}: '{word}' is no verdict. Use {listing(VERDICTS)}.")
    if sprite not in YES + NO:
        raise UserError(f"{place}: sprite is '{sprite}'. Write yes, or leave it empty.")
    is_added = all(row[edge] is None for edge in JUDGED)
    return Verdict(
        character=cast.character_called(row["character"]) or row["character"],
        verdict=word,
        box=_box(row, BOX, picture, place),
        judged=None if is_added else _box(row, JUDGED, picture, place),
        sprite=word == "accepted" and sprite in YES,
        notes={column: cell for column, cell in row.items() if column not in COLUMNS},
    )


def _box(row: Row, edges: list[str], picture: Shown, place: str) -> list[int]:
    left, top, right, bottom = box = [row[edge] for edge in edges]
    width, height = picture["width"], picture["height"]
    if None in box or not (0 <= left < right <= width and 0 <= top < bottom <= height):
        raise UserError(
            f"{place}: {listing(edges)} are not a box inside the {width}×{height} picture. "
            "Correct them."
        )
    return box

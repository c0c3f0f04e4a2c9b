"""The review of `locate`: reads the verdicts, applies them to the sightings, and writes the page.

A verdict refers to a box in a picture, not to a row of one run, so it applies after a rerun too.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from PIL import Image

from hideseek.errors import UserError, listing
from hideseek.io.digests import digest
from hideseek.io.names import fold
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source
from hideseek.locate.index import PictureIndex
from hideseek.locate.outputs import as_coco, sightings_table
from hideseek.pages.review.previews import Shown
from hideseek.pages.review.shared import Row, picture_mark, read_verdict_rows, write_review_page
from hideseek.search.cast import Cast
from hideseek.search.geometry import BOX, cut, ios, iou
from hideseek.search.sprites import file_stem

JUDGED = [f"judged_{edge}" for edge in BOX]
COLUMNS = ["picture", "character", "verdict", *BOX, "sprite", *JUDGED, "fingerprint"]
VERDICTS = ["accepted", "rejected"]
YES, NO = ("yes", "true", "1", "x"), ("no", "false", "0", "")
PLACE = ["picture", "character", *BOX]
MIN_OVERLAP = 0.5  # From this overlap on, a verdict covers a sighting.


class Verdict(TypedDict):
    character: str
    verdict: str
    box: list[int]
    judged: list[int] | None  # The automatic box that was shown. None if the user added this one.
    sprite: bool
    notes: Row  # The cells of any columns that the user added.


class BoxVerdicts(TypedDict):
    columns: list[str]
    by_picture: dict[str, list[Verdict]]  # Including characters that are not in the cast.
    others: list[Row]  # For other pictures, or outside a trial. The page exports them again.


ByPicture = Mapping[str, Sequence[Verdict]]

# --- Reading ---


def searched_pictures(index: PictureIndex, every: int) -> list[Shown]:
    return [
        Shown(file=file, digest=str(index["digests"][file]), width=width, height=height)
        for file in index["scenes"][::every]
        for width, height in [index["sizes"][file]]
    ]


def read_sightings(path: str) -> pd.DataFrame:
    """Reads `sightings.csv`, and keeps names such as 007 and NA as text."""
    return pd.read_csv(path, dtype={"picture": str, "character": str}, keep_default_na=False)


def read_verdicts(path: str, pictures: Sequence[Shown], cast: Cast) -> BoxVerdicts:
    """Reads and validates a verdicts file, and groups its rows by picture."""
    required, prefilled = ["picture", "character", "verdict", *BOX], ["picture", "fingerprint"]
    columns, rows = read_verdict_rows(path, COLUMNS, required, BOX + JUDGED, prefilled)
    pictured = _pictures_of(rows, pictures)

    verdicts = BoxVerdicts(columns=columns, by_picture={}, others=[])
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


# --- Correcting ---


def correct(
    sightings: pd.DataFrame,
    verdicts: ByPicture,
    pictures: Sequence[Shown],
    cast: Cast,
    threshold: float,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Returns the table and the COCO data set of the accepted boxes and the unjudged sightings."""
    rows_of = sightings.groupby(["picture", "character"]).indices
    boxes, is_judged = sightings[BOX].to_numpy(), np.zeros(len(sightings), bool)
    rows = []
    for file, verdict in _on_the_cast(verdicts, cast):
        if (own := rows_of.get((file, verdict["character"]))) is not None:
            is_judged[own] |= _covered(verdict, boxes[own])
        if verdict["verdict"] == "accepted":
            rows.append([file, verdict["character"], *verdict["box"], 1.0, _outcome(verdict)])
    accepted = pd.DataFrame(sorted(rows), columns=[*PLACE, "confidence", "verdict"])
    accepted = accepted.astype(dict.fromkeys(BOX, int) | {"confidence": float})

    order = {character: place for place, character in enumerate(cast.characters)}
    kept = pd.concat([accepted, sightings[~is_judged]])[[*PLACE, "confidence"]]
    kept = kept.sort_values("character", key=lambda names: names.map(order), kind="stable")
    sizes = {picture["file"]: [picture["width"], picture["height"]] for picture in pictures}
    table = sightings_table(kept, list(sizes), threshold)
    coco = as_coco(table, sizes, order, threshold)
    return table.merge(accepted[[*PLACE, "verdict"]], how="left"), coco


def write_sprites(
    verdicts: ByPicture, pictures: Sequence[Shown], cast: Cast, source: Source, folder: Path
) -> int:
    """Writes the boxes marked as sprites, named after their characters. Returns their count."""
    folder.mkdir(parents=True, exist_ok=True)
    digests = {picture["file"]: picture["digest"] for picture in pictures}
    chosen = [(file, own) for file, own in _on_the_cast(verdicts, cast) if own["sprite"]]
    for file, verdict in chosen:
        figure = cut(Picture(source, file, digests[file]).pixels, np.array(verdict["box"]))
        number = int(digest(digests[file], verdict["box"])[:8], 16)  # The same in every run.
        Image.fromarray(figure).save(folder / f"{file_stem(verdict['character'])}_{number}.png")
    return len(chosen)


def summary(verdicts: BoxVerdicts, corrected: pd.DataFrame, cast: Cast, threshold: float) -> str:
    counts = Counter(_outcome(own) for _, own in _on_the_cast(verdicts["by_picture"], cast))
    outcomes = (f"{counts[word]} {word}" for word in ("accepted", "moved", "added", "rejected"))
    unjudged = corrected.loc[corrected["verdict"].isna(), "confidence"]
    lines = [
        f"Sightings: {listing(outcomes)}.",
        f"Unjudged, and kept as the model found them: {len(unjudged)}, "
        f"of which {(unjudged >= threshold).sum()} are confident enough for the COCO file.",
    ]
    named = {verdict["character"] for own in verdicts["by_picture"].values() for verdict in own}
    if strangers := sorted(named - set(cast.characters)):
        lines.append(f"Left aside, as not in the cast: the verdicts on {listing(strangers)}.")
    if files := {row["picture"]: None for row in verdicts["others"] if row["verdict"]}:
        lines.append(f"Left aside, as changed or not in this run: those on {listing(files, 5)}.")
    return "\n".join(lines)


def _on_the_cast(verdicts: ByPicture, cast: Cast) -> Iterator[tuple[str, Verdict]]:
    for file, own in verdicts.items():
        yield from ((file, one) for one in own if one["character"] in cast.characters)


def _covered(verdict: Verdict, boxes: np.ndarray) -> np.ndarray:
    """Tells which of a character's `boxes`, of shape (N, 4), a verdict covers, as locate.js does.

    An accepted box also covers a part of its figure, or a looser box around it. A rejected one
    does not, since it may have been rejected for being such a box.
    """
    overlap = ios if verdict["verdict"] == "accepted" else iou
    box, judged = np.array(verdict["box"]), np.array(verdict["judged"] or verdict["box"])
    return np.maximum(overlap(box, boxes), iou(judged, boxes)) >= MIN_OVERLAP


def _outcome(verdict: Verdict) -> str:
    if verdict["verdict"] == "rejected" or verdict["box"] == verdict["judged"]:
        return verdict["verdict"]
    return "moved" if verdict["judged"] else "added"


# --- The page ---


def write_review(
    path: Path,
    pictures: Sequence[Shown],
    sightings: pd.DataFrame,
    previews: Path,
    cast: Cast,
    every: int,
    threshold: float,
    verdicts: BoxVerdicts | None,
    verdicts_file: str,
) -> None:
    """Writes the page to `path`. The folder `previews` must lie beside it."""
    found = defaultdict(list)
    for row in sightings.to_dict("records"):
        sighting = {name: row[name] for name in ("character", "confidence", "rank")}
        found[row["picture"]].append(sighting | {"box": [row[edge] for edge in BOX]})
    items = [
        {**picture, "id": file, "key": file, "sightings": found[file]}
        for picture in pictures
        for file in [picture["file"]]
    ]
    run = {
        "characters": [
            {"name": name, "looks": own.dressed} for name, own in cast.characters.items()
        ],
        "threshold": threshold,
        "minOverlap": MIN_OVERLAP,
        "every": every,
        "columns": verdicts["columns"] if verdicts else COLUMNS,
        "saved": verdicts,
    }
    write_review_page("review/locate.html", path, items, previews, run, verdicts_file)

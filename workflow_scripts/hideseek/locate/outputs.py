"""Turns detections into sightings, and sightings into tables and COCO."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, get_type_hints

import numpy as np

from hideseek.errors import UserError, listing
from hideseek.io.digests import digest
from hideseek.search.detections import Detections
from hideseek.search.geometry import BOX
from hideseek.search.sprites import MAX_STEM_BYTES

if TYPE_CHECKING:  # Importing pandas takes half a second, and `hideseek find` needs none.
    import pandas as pd


class Sighting(NamedTuple):
    """A row of `sightings.csv`."""

    picture: str
    character: str
    x: int
    y: int
    left: int
    top: int
    right: int
    bottom: int
    confidence: float
    rank: int
    seems_absent: bool

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.right, self.bottom


def sightings_of(picture: str, found: Mapping[str, Detections], threshold: float) -> list[Sighting]:
    """Converts each character's detections, which are best first, to ranked rows."""
    return [
        sighting
        for character, own in found.items()
        for sighting in _ranked(picture, character, own.boxes, own.confidence, threshold)
    ]


def as_table(sightings: Iterable[Sighting]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(list(sightings), columns=Sighting._fields).astype(get_type_hints(Sighting))


def from_table(table: "pd.DataFrame") -> list[Sighting]:
    return [Sighting(*row) for row in table[list(Sighting._fields)].itertuples(index=False)]


def sightings_table(
    found: "pd.DataFrame", pictures: Sequence[str], threshold: float
) -> "pd.DataFrame":
    """Sorts rows in the order of `pictures`, and ranks each character's in their given order.

    `found` needs the columns picture, character, left, top, right, bottom and confidence.
    """
    boxes, confidence = found[BOX].to_numpy(), found["confidence"].to_numpy()
    rows: dict[str, dict[str, list[int]]] = {picture: {} for picture in pictures}
    for row, (picture, character) in enumerate(found[["picture", "character"]].to_numpy()):
        rows[picture].setdefault(character, []).append(row)
    return as_table(
        sighting
        for picture, by_character in rows.items()
        for character, own in by_character.items()
        for sighting in _ranked(picture, character, boxes[own], confidence[own], threshold)
    )


def as_coco(
    table: "pd.DataFrame",
    sizes: Mapping[str, Sequence[int]],
    characters: Iterable[str],
    threshold: float,
) -> dict[str, Any]:
    """Returns the confident sightings as a COCO data set, with a `score` as COCO's results have."""
    images, categories = (
        {name: number for number, name in enumerate(names, start=1)}
        for names in (sizes, characters)
    )
    confident = table[table["confidence"] >= threshold]
    return {
        "info": {"description": "Sightings by hideseek"},
        "licenses": [],
        "images": [
            {"id": number, "file_name": file, "width": sizes[file][0], "height": sizes[file][1]}
            for file, number in images.items()
        ],
        "categories": [{"id": number, "name": name} for name, number in categories.items()],
        "annotations": [
            {
                "id": number,
                "image_id": images[row.picture],
                "category_id": categories[row.character],
                "bbox": [row.left, row.top, row.right - row.left, row.bottom - row.top],
                "area": (row.right - row.left) * (row.bottom - row.top),
                "iscrowd": 0,
                "score": row.confidence,
            }
            for number, row in enumerate(confident.itertuples(), start=1)
        ],
    }


def refuse_odd_names(names: Collection[str], where: str) -> None:
    """Refuses the names that a CSV file cannot hold as plain text."""
    from hideseek.io.tables import refuse_formulas

    if odd := [ascii(name) for name in names if re.search("[\r\ud800-\udfff]", name)]:
        raise UserError(
            f"{where}: a name with a carriage return, or that is not UTF-8, cannot be written to "
            f"the results. Rename {listing(odd)}."
        )
    refuse_formulas(names, where)


def shortened(name: str) -> str:
    """Cuts a long file name, to leave room for a suffix. Distinct names stay distinct."""
    if len(name.encode()) <= MAX_STEM_BYTES:
        return name
    return name.encode()[: MAX_STEM_BYTES - 20].decode(errors="ignore") + "_" + digest(name)[:16]


def _ranked(
    picture: str, character: str, boxes: np.ndarray, confidence: np.ndarray, threshold: float
) -> list[Sighting]:
    """Takes `boxes` of shape (N, 4) and `confidence` of shape (N,), best first."""
    # Significant digits, so that the unlikely ones keep their order.
    rounded = [float(f"{value:.6g}") for value in confidence]
    seems_absent = max(rounded, default=0) < threshold
    sightings = []
    for rank, (box, value) in enumerate(zip(boxes, rounded, strict=True), start=1):
        left, top, right, bottom = *map(math.floor, box[:2]), *map(math.ceil, box[2:])
        place = (left + right) // 2, (top + bottom) // 2, left, top, right, bottom
        sightings.append(Sighting(picture, character, *place, value, rank, seems_absent))
    return sightings

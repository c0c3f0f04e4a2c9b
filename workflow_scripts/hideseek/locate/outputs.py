"""The sightings as a table, as COCO and in words."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hideseek.errors import listing
from hideseek.search.geometry import BOX

PRESENT = 0.5  # The confidence below which a sighting is only a guess.
COLUMNS = ["picture", "character", "x", "y", *BOX, "confidence", "rank", "seems_absent"]


def sightings_table(shards: Sequence[pd.DataFrame], pictures: list[str]) -> pd.DataFrame:
    """Returns the sightings in whole pixels, by picture and character, and best first."""
    table = pd.concat(shards).set_index("picture").loc[pictures].reset_index()
    table[BOX[:2]] = np.floor(table[BOX[:2]])
    table[BOX[2:]] = np.ceil(table[BOX[2:]])
    table = table.astype(dict.fromkeys(BOX, int))
    groups = table.groupby(["picture", "character"])["confidence"]
    return table.assign(
        x=(table["left"] + table["right"]) // 2,
        y=(table["top"] + table["bottom"]) // 2,
        # Significant digits, so that the unlikely ones keep their order.
        confidence=table["confidence"].map("{:.6g}".format).astype(float),
        rank=groups.cumcount() + 1,
        seems_absent=groups.transform("max") < PRESENT,
    )[COLUMNS]


def as_coco(table: pd.DataFrame, sizes: Mapping[str, Sequence[int]]) -> dict[str, Any]:
    """Returns the confident sightings as a COCO data set, with a `score` as COCO's results have."""
    images, categories = (
        {name: number for number, name in enumerate(table[column].unique(), start=1)}
        for column in ("picture", "character")
    )
    confident = table[table["confidence"] >= PRESENT]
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


def summary(table: pd.DataFrame) -> str:
    lines = []
    for character, best in table[table["rank"] == 1].groupby("character", sort=False):
        absent = best.loc[best["seems_absent"], "picture"]
        line = f"{character} is seen in {len(best) - len(absent)} of {len(best)} pictures"
        lines.append(
            line + (f", and seems absent from {listing(absent, 5)}." if len(absent) else ".")
        )
    return "\n".join(lines)

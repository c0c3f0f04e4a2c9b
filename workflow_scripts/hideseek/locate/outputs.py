"""The sightings as a table, as COCO and in words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hideseek.errors import listing
from hideseek.search.geometry import BOX

PRESENT = 0.5  # The confidence below which a sighting is only a guess.
COLUMNS = ["picture", "character", "x", "y", *BOX, "confidence", "rank", "seems_absent"]


def sightings_table(shards: Sequence[pd.DataFrame], pictures: list[str]) -> pd.DataFrame:
    """Returns the sightings in whole pixels, by picture and character, and best first."""
    order = {picture: place for place, picture in enumerate(pictures)}
    table = pd.concat(shards).sort_values(
        "picture", key=lambda names: names.map(order), kind="stable", ignore_index=True
    )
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


def count_table(table: pd.DataFrame, pictures: list[str], characters: list[str]) -> pd.DataFrame:
    """Returns how many confident sightings each picture has of each character."""
    pairs = pd.MultiIndex.from_product([pictures, characters], names=COLUMNS[:2])
    counts = table[table["confidence"] >= PRESENT].value_counts(COLUMNS[:2])
    return counts.reindex(pairs, fill_value=0).reset_index()


def as_coco(
    table: pd.DataFrame, sizes: Mapping[str, Sequence[int]], characters: Iterable[str]
) -> dict[str, Any]:
    """Returns the confident sightings as a COCO data set, with a `score` as COCO's results have."""
    images, categories = (
        {name: number for number, name in enumerate(names, start=1)}
        for names in (sizes, characters)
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


def summary(counts: pd.DataFrame) -> str:
    lines = []
    for character, own in counts.groupby("character", sort=False):
        absent = own.loc[own["count"] == 0, "picture"]
        line = f"{character} is seen in {len(own) - len(absent)} of {len(own)} pictures"
        if own["count"].max() > 1:
            line += f", {own['count'].sum()} times in all"
        lines.append(
            line + (f", and seems absent from {listing(absent, 5)}." if len(absent) else ".")
        )
    return "\n".join(lines)

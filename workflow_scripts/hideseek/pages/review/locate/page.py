"""Writes the review page for `locate`, with all that its script needs to know."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hideseek.locate.outputs import PRESENT
from hideseek.pages.review.locate.corrections import MATCH_IOU
from hideseek.pages.review.locate.verdicts import COLUMNS, Verdicts
from hideseek.pages.review.previews import Shown, for_the_page
from hideseek.pages.writing import write_page
from hideseek.search.cast import Cast
from hideseek.search.geometry import BOX


def write_review(
    path: Path,
    pictures: Sequence[Shown],
    sightings: pd.DataFrame,
    previews: Path,
    cast: Cast,
    every: int,
    verdicts: Verdicts | None,
    verdicts_file: str,
) -> None:
    """Writes the page to `path`. The folder `previews` must lie beside it."""
    found = defaultdict(list)
    for row in sightings.to_dict("records"):
        sighting = {name: row[name] for name in ("character", "confidence", "rank")}
        found[row["picture"]].append(sighting | {"box": [row[edge] for edge in BOX]})
    run = {
        "pictures": [
            for_the_page(picture, previews) | {"id": file, "key": file, "sightings": found[file]}
            for picture in pictures
            for file in [picture["file"]]
        ],
        "characters": [
            {"name": name, "looks": own.dressed} for name, own in cast.characters.items()
        ],
        "present": PRESENT,
        "matchIou": MATCH_IOU,
        "every": every,
        "columns": verdicts["columns"] if verdicts else COLUMNS,
        "saved": verdicts,
    }
    write_page("review/locate/review.html", path, run=run, verdicts_file=verdicts_file)

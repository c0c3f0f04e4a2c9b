"""Writes the review page, with all that its script needs to know."""

from collections.abc import Mapping
from pathlib import Path

from hideseek.pages.review.previews import crops_name, for_the_page
from hideseek.pages.review.spyc.estimate import CAVEAT
from hideseek.pages.review.spyc.missions import Mission
from hideseek.pages.review.spyc.verdicts import COLUMNS, Verdicts
from hideseek.pages.writing import write_page
from hideseek.search.cast import Cast
from hideseek.spyc.tolerance import TOLERANCE

SAMPLE_SIZE = 60  # About this many, until the user chooses another N.
# The classifier's opinion of a crop, worded so that nobody takes it for a verdict.
OPINIONS = {
    "confirmed": "The model thinks it likely",
    "uncertain": "The model cannot tell",
    "rejected": "The model thinks it unlikely",
    "unchecked": "The model only glanced at it",
}


def write_review(
    path: Path,
    missions: list[Mission],
    previews: Path,
    characters: Mapping[str, str],
    cast: Cast,
    every: int,
    verdicts: Verdicts | None,
    verdicts_file: str,
) -> None:
    """Writes the page to `path`. The folder `previews` must lie beside it."""
    run = {
        "missions": [
            for_the_page(mission, previews)
            | {
                "crops": [crop | {"note": _in_words(crop["note"])} for crop in mission["crops"]],
                "cropsFile": f"{previews.name}/{crops_name(mission)}",
            }
            for mission in missions
        ],
        "agents": [
            {"label": label, "looks": cast.characters[character].dressed}
            for label, character in characters.items()
        ],
        "tolerance": TOLERANCE,
        "every": every,
        "step": every * max(1, len(missions) // SAMPLE_SIZE),
        "columns": verdicts["columns"] if verdicts else COLUMNS,
        "saved": verdicts,
    }
    write_page("review/spyc/review.html", path, run=run, caveat=CAVEAT, verdicts_file=verdicts_file)


def _in_words(note: str) -> str:
    return OPINIONS.get(note, f"The model gives it {note}")  # The editorial's is a probability.

"""Applies the verdicts to a run's sightings, and cuts out those that are to serve as sprites."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from hideseek.errors import listing
from hideseek.io.digests import digest
from hideseek.io.names import words
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source
from hideseek.locate.outputs import as_coco, sightings_table
from hideseek.pages.review.locate.verdicts import Verdict, Verdicts
from hideseek.pages.review.previews import Shown
from hideseek.search.cast import Cast
from hideseek.search.geometry import BOX, cut, iou

MATCH_IOU = 0.5  # From this overlap on, a sighting is the figure that a verdict is about.
PLACE = ["picture", "character", *BOX]

ByPicture = Mapping[str, Sequence[Verdict]]


def correct(
    sightings: pd.DataFrame, verdicts: ByPicture, pictures: Sequence[Shown], cast: Cast
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Returns the table and the COCO data set of the accepted boxes and the unjudged sightings."""
    rows_of = sightings.groupby(["picture", "character"]).indices
    boxes, is_judged = sightings[BOX].to_numpy(), np.zeros(len(sightings), bool)
    rows = []
    for file, verdict in _on_the_cast(verdicts, cast):
        if (own := rows_of.get((file, verdict["character"]))) is not None:
            is_judged[own[_matches(verdict, boxes[own])]] = True
        if verdict["verdict"] == "accepted":
            rows.append([file, verdict["character"], *verdict["box"], 1.0, _outcome(verdict)])
    accepted = pd.DataFrame(sorted(rows), columns=[*PLACE, "confidence", "verdict"])
    accepted = accepted.astype(dict.fromkeys(BOX, int) | {"confidence": float})

    order = {character: place for place, character in enumerate(cast.characters)}
    kept = pd.concat([accepted, sightings[~is_judged]])[[*PLACE, "confidence"]]
    kept = kept.sort_values("character", key=lambda names: names.map(order), kind="stable")
    sizes = {picture["file"]: [picture["width"], picture["height"]] for picture in pictures}
    table = sightings_table([kept], list(sizes))
    coco = as_coco(table, sizes, order)
    return table.merge(accepted[[*PLACE, "verdict"]], how="left"), coco


def write_sprites(
    verdicts: ByPicture, pictures: Sequence[Shown], cast: Cast, source: Source, folder: Path
) -> int:
    """Names each file after its character, as the next run expects. Returns how many there are."""
    folder.mkdir(parents=True, exist_ok=True)
    digests = {picture["file"]: picture["digest"] for picture in pictures}
    chosen = [(file, own) for file, own in _on_the_cast(verdicts, cast) if own["sprite"]]
    for file, verdict in chosen:
        figure = cut(Picture(source, file, digests[file]).pixels, np.array(verdict["box"]))
        # Letters might spell another character's name. The number stays the same in every run.
        number = int(digest(digests[file], verdict["box"])[:8], 16)
        name = "_".join([*words(verdict["character"]), str(number)])
        Image.fromarray(figure).save(folder / f"{name}.png")
    return len(chosen)


def summary(verdicts: Verdicts, cast: Cast) -> str:
    counts = Counter(_outcome(own) for _, own in _on_the_cast(verdicts["by_picture"], cast))
    outcomes = (f"{counts[word]} {word}" for word in ("accepted", "moved", "added", "rejected"))
    lines = [f"Sightings: {listing(outcomes)}."]
    named = {verdict["character"] for own in verdicts["by_picture"].values() for verdict in own}
    if strangers := sorted(named - set(cast.characters)):
        lines.append(f"Left aside, as not in the cast: the verdicts on {listing(strangers)}.")
    if files := {row["picture"]: None for row in verdicts["others"] if row["verdict"]}:
        lines.append(f"Left aside, as changed or not in this run: those on {listing(files, 5)}.")
    return "\n".join(lines)


def _on_the_cast(verdicts: ByPicture, cast: Cast) -> Iterator[tuple[str, Verdict]]:
    for file, own in verdicts.items():
        yield from ((file, one) for one in own if one["character"] in cast.characters)


def _matches(verdict: Verdict, boxes: np.ndarray) -> Sequence[int]:
    """Returns the best match for the judged box and for the verdict's own, as verdicts.js does."""
    own = filter(None, [verdict["judged"], verdict["box"]])
    overlaps = (iou(np.array(box), boxes) for box in own)
    return [int(each.argmax()) for each in overlaps if each.max() >= MATCH_IOU]


def _outcome(verdict: Verdict) -> str:
    if verdict["verdict"] == "rejected" or verdict["box"] == verdict["judged"]:
        return verdict["verdict"]
    return "moved" if verdict["judged"] else "added"

"""One shard's share of the search: where each character might be in each mission's picture."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from hideseek.errors import UserError
from hideseek.pictures import Picture
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import Lesson
from hideseek.scout.sightings import sightings
from hideseek.shards import Progress
from hideseek.sources import Source
from hideseek.spyc.scenes import Scene
from hideseek.vision.geometry import BOX
from hideseek.vision.search import Search
from hideseek.vision.toolkit import Toolkit

LIKELY = 0.25  # An agent that the table makes this likely is worth a closer look.

# A shard's rows, and a message for each picture that could not be read.
Searched = tuple[pd.DataFrame, list[str]]


def search_with_detector(
    source: Source, scenes: list[Scene], shard: slice, toolkit: Toolkit, search: Search
) -> Searched:
    """A row for each box and character."""

    def rows(_: str, picture: Picture) -> tuple[pd.DataFrame, np.ndarray]:
        found = search.look_at(picture)
        boxes = pd.DataFrame(found["boxes"], columns=BOX)
        chances = zip(toolkit.characters, toolkit.chances(found["embeddings"]).T, strict=True)
        each = [boxes.assign(character=character, chance=chance) for character, chance in chances]
        return pd.concat(each), found["size"]

    return _search(source, scenes, shard, rows, search.is_done)


def search_with_scout(
    source: Source,
    scenes: list[Scene],
    shard: slice,
    finder: Finder,
    lesson: Lesson,
    table: pd.DataFrame,
) -> Searched:
    """A row for each sighting. `table` has each character's probability by mission."""
    is_likely = table.reindex(columns=finder.toolkit.characters) >= LIKELY

    def rows(mission: str, picture: Picture) -> tuple[pd.DataFrame, np.ndarray]:
        found = finder.look_at(picture, lesson, np.flatnonzero(is_likely.loc[mission]).tolist())
        return sightings(found, lesson, finder.toolkit), found["size"]

    return _search(source, scenes, shard, rows, partial(finder.is_done, lesson=lesson))


def _search(
    source: Source,
    scenes: list[Scene],
    shard: slice,
    rows_and_size: Callable[[str, Picture], tuple[pd.DataFrame, np.ndarray]],
    is_done: Callable[[str], bool],
) -> Searched:
    digests = [scene.digest for scene in scenes if scene.digest]
    progress = Progress(len(scenes), lambda: sum(map(is_done, digests)))
    candidates, problems = [], []
    for scene in scenes[shard]:
        if scene.file is None:
            problems.append(f"{source.location} has no picture for {scene.id}. Add it.")
            continue
        try:
            rows, size = rows_and_size(scene.mission, Picture(source, scene.file, scene.digest))
        except UserError as error:
            problems.append(str(error))
            continue
        candidates.append(rows.assign(mission=scene.mission, width=size[0], height=size[1]))
        progress.report()
    return pd.concat(candidates or [pd.DataFrame()], ignore_index=True), problems

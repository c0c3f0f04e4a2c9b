"""One shard's share of the search: where each character might be in each mission's picture."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from hideseek.io.cache import Cache
from hideseek.io.parallel import Progress, in_parallel
from hideseek.io.pictures import Picture, UnreadableError
from hideseek.io.sources import Source
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import Lesson
from hideseek.scout.sightings import sightings
from hideseek.search.geometry import BOX
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.fusion.cascade import Cascade
from hideseek.spyc.scenes import Scene

log = logging.getLogger(__name__)

# The vote is calibrated on scenes where the table had no say in which animals were classified:
# some to start with, and a steady share of all.
FIRST_SURVEYED, THEN_EVERY = 44, 12

# A shard's rows, and a message for each picture that could not be read.
Searched = tuple[pd.DataFrame, list[str]]


def search_with_detector(
    source: Source, scenes: list[Scene], shard: slice, models: ZeroShotModels, cache: Path
) -> Searched:
    """A row for each box and character."""

    pipeline = models.pipeline(cache)

    def rows(_: str, picture: Picture) -> tuple[pd.DataFrame, np.ndarray]:
        found = pipeline.run(picture, models.boxes)
        boxes = pd.DataFrame(found.boxes, columns=BOX)
        chances = zip(models.scorer.characters, expit(found.scores).T, strict=True)
        each = [boxes.assign(character=character, chance=chance) for character, chance in chances]
        return pd.concat(each), found.picture_size

    return _search(
        source,
        scenes,
        shard,
        rows,
        Cache(cache, "crops", pipeline.embedder.key),
        models.detector.threads,
    )


def search_with_scout(
    source: Source,
    scenes: list[Scene],
    shard: slice,
    finder: Finder,
    lesson: Lesson,
    table: pd.DataFrame,
) -> Searched:
    """A row for each sighting and each glimpse. `table` has each character's chance by mission."""
    table = table.reindex(columns=finder.models.scorer.characters, fill_value=0)
    chances = dict(zip(table.index, table.to_numpy(), strict=True))
    # Teaching has already classified most animals in its scenes.
    cheapest = sorted(scenes, key=lambda scene: scene.digest not in lesson.checked)
    surveyed = {scene.mission for scene in cheapest[:FIRST_SURVEYED] + scenes[::THEN_EVERY]}

    def rows(mission: str, picture: Picture) -> tuple[pd.DataFrame, np.ndarray]:
        if not lesson.is_trusted:
            found = finder.look_at(picture, lesson)
            return sightings(found, lesson, finder.models.scorer).assign(
                is_surveyed=True
            ), found.picture_size
        cascade = Cascade(finder, lesson, picture, chances[mission])
        is_surveyed = mission in surveyed
        return cascade.run(is_surveyed).assign(is_surveyed=is_surveyed), cascade.size

    done = Cache(finder.cache, "crops", finder.teachers.embedder.key)
    return _search(source, scenes, shard, rows, done, finder.backbone.threads)


def _search(
    source: Source,
    scenes: list[Scene],
    shard: slice,
    rows_and_size: Callable[[str, Picture], tuple[pd.DataFrame, np.ndarray]],
    done: Cache,
    threads: int,
) -> Searched:
    def search(scene: Scene) -> pd.DataFrame | str:
        if scene.file is None:
            return f"{source.location} has no picture for {scene.id}. Add it."
        started = time.monotonic()
        try:
            rows, size = rows_and_size(scene.mission, Picture(source, scene.file, scene.digest))
        except UnreadableError as error:
            return str(error)
        log.debug("%.3f s for %s", time.monotonic() - started, scene.file)
        return rows.assign(mission=scene.mission, width=size[0], height=size[1])

    digests = [scene.digest for scene in scenes if scene.digest]
    progress = Progress(len(scenes), lambda: sum(digest in done for digest in digests))
    candidates, problems = [], []
    for result in in_parallel(search, scenes[shard], threads):
        if isinstance(result, str):
            problems.append(result)
        else:
            candidates.append(result)
        progress.report()
    return pd.concat(candidates or [pd.DataFrame()], ignore_index=True), problems

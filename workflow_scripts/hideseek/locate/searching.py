"""One shard's pictures: searched by the scout if it is good enough, else by the close search."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from hideseek.io.files import read_json
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source
from hideseek.locate.close_search import CloseSearch
from hideseek.locate.descriptions import describe
from hideseek.locate.judging import Judge, Judged, best_sightings
from hideseek.locate.survey import Surveyor
from hideseek.models.prompts import read_prompts
from hideseek.models.runtime import Runtime
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import Lesson
from hideseek.search.cast import Cast
from hideseek.search.sample import sample_sprites
from hideseek.search.zero_shot import ZeroShotModels

log = logging.getLogger(__name__)


def search_shard(
    source: Source,
    files: Mapping[str, str],
    threads: int,
    settings: Mapping[str, Any],
    shard: slice,
) -> pd.DataFrame:
    index = read_json(files["picture_index"])
    cast, prompts = Cast(**settings["cast"]), read_prompts(files["prompts"])
    described = describe(cast, settings["prompt"], settings["distractors"])
    judges = {name: Judge(description, prompts) for name, description in described.items()}
    lesson = Lesson.read(files["scout"]) if "scout" in files else None
    detector: Runtime
    look_at: Callable[[Picture], dict[str, Judged]]
    # With no table to call for closer looks, the scout must do well by itself.
    if lesson and lesson.passes_clearly:
        finder = Finder.load(files, threads, settings)
        detector, classifier = finder.models.detector, finder.models.classifier
        look_at = partial(look_with_scout, finder, lesson, judges)
    else:
        models, cache = ZeroShotModels.load(files, threads, settings), Path(settings["cache"])
        like, classifier = models.detector, models.classifier
        detector = Surveyor(like.card, like.precision, like.threads, like.device)
        sprites = sample_sprites(source, index["sprites"], list(cast.characters), cache)
        queries = read_prompts(files["queries"])
        search = CloseSearch(detector, classifier, cast, queries, judges, sprites, cache)
        look_at = search.look_at

    rows = []
    for number, file in list(enumerate(index["scenes"], start=1))[shard]:
        log.info("Searching %s (%d of %d)", file, number, len(index["scenes"]))
        for name, judged in look_at(Picture(source, file, index["digests"][file])).items():
            rows.append(best_sightings(judged).assign(picture=file, character=name))
    log.debug("Model passes: %d tiles, %d crops", detector.passes, classifier.passes)
    return pd.concat(rows or [pd.DataFrame()], ignore_index=True)


def look_with_scout(
    finder: Finder, lesson: Lesson, judges: Mapping[str, Judge], picture: Picture
) -> dict[str, Judged]:
    found = finder.look_at(picture, lesson)
    boxes, views = found.boxes, found.embeddings[None]
    return {name: judge.judge(boxes, views) for name, judge in judges.items()}

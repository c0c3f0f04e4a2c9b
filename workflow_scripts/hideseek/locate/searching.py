"""Searching one shard of the workflow's pictures."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from hideseek.io.files import read_json
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source
from hideseek.locate.locator import Locator
from hideseek.models.prompts import read_prompts
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import Lesson
from hideseek.search.cast import Cast
from hideseek.search.detections import Detections
from hideseek.search.pipeline import Proposer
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
    models = ZeroShotModels.load(files, threads, settings)
    locator = Locator(
        models.detector,
        models.classifier,
        Cast(**settings["cast"]),
        read_prompts(files["queries"]),
        read_prompts(files["prompts"]),
        settings["prompt"],
        Path(settings["cache"]),
    )
    scouts = trusted_scouts(files, threads, settings)
    tables = []
    for number, file in list(enumerate(index["scenes"], start=1))[shard]:
        log.info("Searching %s (%d of %d)", file, number, len(index["scenes"]))
        picture = Picture(source, file, index["digests"][file])
        tables.append(locator.find(picture, proposers=scouts).assign(picture=file))
    models.log_passes()
    return pd.concat(tables or [pd.DataFrame()], ignore_index=True)


def trusted_scouts(
    files: Mapping[str, str], threads: int, settings: Mapping[str, Any]
) -> list[Proposer]:
    """Returns the scout as a proposer, if one was taught and does well by itself."""
    if "scout" not in files or not (lesson := Lesson.read(files["scout"])).passes_clearly:
        return []
    return [_ScoutProposer(Finder.load(files, threads, settings), lesson)]


@dataclass
class _ScoutProposer:
    finder: Finder
    lesson: Lesson
    key: str = "scout"  # Its scans are cached already.

    def propose(self, picture: Any) -> Detections:
        return self.finder.survey(picture, self.lesson)

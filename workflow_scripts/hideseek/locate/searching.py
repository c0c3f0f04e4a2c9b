"""Searching one shard of the workflow's pictures."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from hideseek.io.files import read_json
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source
from hideseek.locate.locator import Locator
from hideseek.models.prompts import read_prompts
from hideseek.scout.backbone import load_backbone
from hideseek.scout.detector import Scout
from hideseek.scout.teaching import Taught
from hideseek.search.caching import CachedProposer
from hideseek.search.cast import Cast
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
    scouts = _scouts(files, models, Path(settings["cache"]))
    tables = []
    for number, file in list(enumerate(index["scenes"], start=1))[shard]:
        log.info("Searching %s (%d of %d)", file, number, len(index["scenes"]))
        picture = Picture(source, file, index["digests"][file])
        tables.append(locator.find(picture, proposers=scouts).assign(picture=file))
    models.log_passes()
    return pd.concat(tables or [pd.DataFrame()], ignore_index=True)


def _scouts(files: Mapping[str, str], models: ZeroShotModels, cache: Path) -> list[Proposer]:
    """Returns the scout as a proposer, if one was taught."""
    if "scout" not in files:
        return []
    scout = Scout(
        load_backbone(files["backbone"], models.detector), Taught.read(files["scout"]).weights
    )
    return [CachedProposer(scout, cache, "scans")]

"""Searching one shard of the workflow's pictures."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from hideseek.io.files import read_json
from hideseek.io.pictures import Picture
from hideseek.io.pixels import decode_with_alpha
from hideseek.io.progress import with_progress
from hideseek.io.sources import Source
from hideseek.locate.descriptions import Encoder, describe
from hideseek.locate.features import Features
from hideseek.locate.locator import Locator
from hideseek.locate.sprites import figure_in, template_proposers
from hideseek.models.cards import read_card
from hideseek.models.prompts import read_prompts
from hideseek.search.cast import Cast
from hideseek.search.zero_shot import load_pair


def search_shard(
    source: Source,
    files: Mapping[str, str],
    threads: int,
    settings: Mapping[str, Any],
    shard: slice,
) -> pd.DataFrame:
    index = read_json(files["picture_index"])
    features = Features(load_pair(files, threads, queries=[]), Path(settings["cache"]))
    encoders = _encoder(files["queries"]), _encoder(files["prompts"])
    descriptions = {
        name: describe(character, settings["prompt"], *encoders)
        for name, character in Cast(**settings["cast"]).characters.items()
    }
    figures, templates = defaultdict(list), {}
    for file, name in index["sprites"].items():
        sprite = Picture(source, file, index["digests"][file])
        figures[name].append(figure_in(*sprite.open_with(decode_with_alpha), file))
    if figures:
        maps = features.maps(read_card(files["backbone"]))
        templates = template_proposers(figures, maps, features.cache)
    locator = Locator(features, descriptions, templates)

    def search(file: str) -> pd.DataFrame:
        picture = Picture(source, file, index["digests"][file])
        return locator.find(picture, settings["sightings"]).assign(picture=file)

    own = index["scenes"][shard]
    tables = list(with_progress(map(search, own), len(own)))
    features.models.log_passes()
    return pd.concat(tables or [pd.DataFrame()], ignore_index=True)


def _encoder(file: str) -> Encoder:
    prompts = read_prompts(file)
    return lambda texts: prompts.only(texts).embeddings

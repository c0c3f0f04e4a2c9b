"""Searching one shard of the workflow's pictures."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from hideseek.io.files import read_json
from hideseek.io.pictures import Picture
from hideseek.io.pixels import decode_with_alpha
from hideseek.io.progress import with_progress
from hideseek.io.sources import Source
from hideseek.locate.deciding import best_sightings
from hideseek.locate.descriptions import Description, describe
from hideseek.locate.feature_maps import FeatureMaps
from hideseek.locate.features import Features
from hideseek.locate.locator import Locator
from hideseek.locate.scouting import ZOOM, Scouting
from hideseek.locate.sprites import figure_in, template_proposers
from hideseek.models.runtime import Backbone
from hideseek.scout.detector import Scout
from hideseek.scout.teaching import Taught
from hideseek.search.caching import CachedEmbedder, CachedProposer
from hideseek.search.cast import Cast
from hideseek.search.crops import CropEmbedder
from hideseek.search.zero_shot import load_pair

log = logging.getLogger(__name__)


def search_shard(
    source: Source,
    files: Mapping[str, str],
    threads: int,
    settings: Mapping[str, Any],
    shard: slice,
) -> pd.DataFrame:
    index = read_json(files["picture_index"])
    features = Features(load_pair(files, threads), Path(settings["cache"]))
    encoders = features.models.detector.encode, features.models.classifier.encode
    cast, count = Cast(**settings["cast"]), settings["sightings"]
    descriptions = describe(cast, settings["prompt"], settings["distractors"], *encoders)
    pictures = {file: Picture(source, file, digest) for file, digest in index["digests"].items()}
    figures, templates = defaultdict(list), {}
    for file, name in index["sprites"].items():
        figures[name].append(figure_in(*pictures[file].open_with(decode_with_alpha), file))
    if figures:
        maps = FeatureMaps(Backbone.read(files["backbone"], threads), features.cache)
        templates = template_proposers(figures, maps, features.cache)
    locator = Locator(features, descriptions, templates)
    scouting = _scouting(files, features, descriptions, pictures.values())

    def search(file: str) -> pd.DataFrame:
        picture = pictures[file]
        scouted = scouting.candidates(picture) if scouting else None
        candidates = scouted or locator.candidates(picture, count)
        picture.release()
        return best_sightings(candidates, count).assign(picture=file)

    own = index["scenes"][shard]
    tables = list(with_progress(map(search, own), len(own)))
    features.models.log_passes()
    return pd.concat(tables or [pd.DataFrame()], ignore_index=True)


def _scouting(
    files: Mapping[str, str],
    features: Features,
    descriptions: Mapping[str, Description],
    pictures: Iterable[Picture],
) -> Scouting | None:
    """Returns the scout's search, if one was taught and has seen all of the cast."""
    if not files["scout"] or features.cache is None:
        return None
    taught, models = Taught.read(files["scout"]), features.models
    scout = Scout(Backbone.read(files["backbone"], models.detector.threads), taught.weights, ZOOM)
    scouting = Scouting(
        CachedProposer(scout, features.cache, "scans"),
        CachedEmbedder(CropEmbedder(models.classifier), features.cache),  # As its teachers crop.
        descriptions,
    )
    if scouting.knows_the_cast({one.key: one for one in pictures}, taught.judged):
        return scouting
    log.debug("The scout has seen too little of some character, so it is not used.")
    return None

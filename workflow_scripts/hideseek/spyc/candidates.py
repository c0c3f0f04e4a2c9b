"""One shard's share of the search: where each character might be in each mission's picture."""

import logging

import numpy as np
import pandas as pd

from hideseek.errors import UserError
from hideseek.shards import Progress
from hideseek.sources import Source
from hideseek.spyc.scenes import Scene
from hideseek.vision.geometry import BOX
from hideseek.vision.pictures import Picture
from hideseek.vision.precision import Precisions
from hideseek.vision.toolkit import Toolkit

log = logging.getLogger(__name__)


def search_shard(
    source: Source,
    scenes: list[Scene],
    shard: slice,
    toolkit: Toolkit,
    precisions: Precisions,
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each box and character, and a message for each picture that could not be read."""
    search = toolkit.search(precisions)
    digests = [scene.digest for scene in scenes if scene.digest]
    progress = Progress(len(scenes), lambda: sum(map(search.is_done, digests)))
    candidates, problems = [], []
    for scene in scenes[shard]:
        if scene.file is None:
            problems.append(f"{source.location} has no picture for {scene.id}. Add it.")
            continue
        try:
            found = search.look_at(Picture(source, scene.file, scene.digest))
        except UserError as error:
            problems.append(str(error))
            continue
        boxes = pd.DataFrame(found["boxes"], columns=BOX)
        boxes[["mission", "width", "height"]] = scene.mission, *found["size"]
        chances = np.transpose(toolkit.chances(found["embeddings"]))
        for character, chance in zip(toolkit.characters, chances, strict=True):
            candidates.append(boxes.assign(character=character, chance=chance))
        progress.report()
    log.debug("Model passes: %d tiles, %d crops", search.detector.passes, search.classifier.passes)
    return pd.concat(candidates or [pd.DataFrame()], ignore_index=True), problems

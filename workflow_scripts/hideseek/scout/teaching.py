"""From a sample of scenes to a taught scout, and the file in which it is kept."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from hideseek.errors import UserError, listing
from hideseek.io.arrays import flatten, nest, read_arrays
from hideseek.io.cache import Arrays, Cache
from hideseek.io.digests import code_digest
from hideseek.io.pictures import Picture, UnreadableError, sizes_in_turn
from hideseek.io.pixels import decode_with_alpha
from hideseek.models.runtime import Backbone
from hideseek.scout.backbone import Projection
from hideseek.scout.calibration import Calibration
from hideseek.scout.detector import Weights
from hideseek.scout.sizes import SizeLaw
from hideseek.scout.teachers import Teachers, search_for_seeds
from hideseek.search.cutouts import Cutout, cut_figure
from hideseek.search.sample import Sprites
from hideseek.search.zero_shot import ZeroShotModels

log = logging.getLogger(__name__)

MAX_SEED_SCENES = 12
SEEDS_WITH_SPRITES, SEEDS_WITHOUT = 12, 25  # Figures.


class Taught(NamedTuple):
    calibration: Calibration
    weights: Weights
    judged: Arrays  # By each picture's key, the boxes whose crops are embedded and cached already.

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        sizes, projection, head = (stored["weights"][name] for name in Weights._fields)
        weights = Weights(SizeLaw(**sizes), Projection(**projection), head)
        return cls(Calibration(**stored["calibration"]), weights, stored.get("judged", {}))

    @classmethod
    def read(cls, path: str) -> Self:
        return cls.of(read_arrays(path))


def teach(
    models: ZeroShotModels,
    backbone: Backbone,
    scenes: Sequence[Picture],
    sprites: Sprites,
    cache: Path,
) -> Taught:
    steps = Cache(
        cache,
        "teaching",
        code_digest(__file__),
        [models.proposer(cache).key, models.embedder(cache).key, backbone.key],
        models.scorer.classes.texts,
        [picture.digest for picture in scenes],
        [(picture.digest, character) for picture, character in sprites],
    )

    def distil() -> Arrays:
        # Imported late, so that a scout that is already taught does not wait for torch.
        from hideseek.scout.distillation import Distillation

        pictures, cutouts = sizes_in_turn(scenes), _cut_sprites(sprites)
        enough = SEEDS_WITH_SPRITES if cutouts else SEEDS_WITHOUT
        calibration, figures = search_for_seeds(models, pictures[:MAX_SEED_SCENES], enough, cache)
        if calibration is None:
            raise UserError(
                f"The first pictures cannot be read, such as {scenes[0].file}. Replace them."
            )
        distillation = Distillation(Teachers(models, calibration, cache), backbone, steps)
        seeds = [picture for picture in pictures if picture.key in figures]
        others = [picture for picture in pictures if picture.key not in figures]
        weights = distillation.run(seeds, others, cutouts)
        found = distillation.characters_found()
        if unseen := [name for i, name in enumerate(models.scorer.characters) if i not in found]:
            log.warning(
                "The scout found no %s to learn from, so the search will be slower and less sure. "
                "Add sprites, or change `prompt` or the cast's descriptions.",
                listing(unseen),
            )
        judged = {key: found.boxes for key, found in distillation.judged.items()}
        return flatten(Taught(calibration, weights, judged))

    return Taught.of(nest(steps.get("taught", distil)))


def _cut_sprites(sprites: Sprites) -> list[Cutout]:
    cutouts = []
    for picture, character in sprites:
        try:
            figure = cut_figure(*picture.open_with(decode_with_alpha))
        except UnreadableError as error:
            log.info("Going on without a sprite: %s", error)
            continue
        if figure is not None:
            cutouts.append(Cutout(figure, np.array([0, 0, *figure.shape[1::-1]]), character))
    return cutouts

"""Training the scout: on sprites and the detector's boxes, then in rounds on its own checked boxes.

The models' outputs and each round's head are cached, and everything random is seeded. So an
interrupted teaching is replayed quickly up to where it stopped.
"""

import logging
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from hideseek.errors import UserError, listing
from hideseek.io.arrays import flatten, nest, read_arrays
from hideseek.io.cache import Arrays, Cache
from hideseek.io.digests import code_digest, digest
from hideseek.io.pictures import Picture, UnreadableError, pictures_of, readable, sizes_in_turn
from hideseek.io.pixels import read_picture
from hideseek.io.sources import Source
from hideseek.models.runtime import Backbone
from hideseek.scout import labelling
from hideseek.scout.calibration import Calibration
from hideseek.scout.detector import Projection, Scout, ScoutWeights, SizePrior
from hideseek.scout.examples import Canvas, make_canvases
from hideseek.scout.head import BACKGROUND, Examples, random_head, train_head
from hideseek.scout.labelling import Labelled
from hideseek.search.cutouts import Cutout, cut_figure, cut_out
from hideseek.search.detections import Detections
from hideseek.search.zero_shot import ZeroShotModels

log = logging.getLogger(__name__)

MAX_SPRITES = 20  # Of each character.
# The detector searches until it has confirmed this many figures, or has seen this many scenes.
MIN_SEEDS, MAX_SEED_SCENES = 25, 12
MIN_SEEDS_WITH_SPRITES, MAX_SEED_SCENES_WITH_SPRITES = 8, 8
SCENES_IN_A_ROUND = 12
ZOOM = 1.4  # Rounds scan closer than the search, to find figures below the sizes known so far.
# Teaching ends below this many errors for each figure, and this many in all scenes to search: a
# round costs about as much as the crops and closer looks that they would need.
MAX_ERROR_RATE, MAX_ERRORS = 0.2, 60
FIRST_SPRITES, LATER_SPRITES = 360, 72  # Copies in all. Their boxes are exact.
COPIES_OF_A_SEED, COPIES_IF_HARD, COPIES_IF_EASY, COPIES_OF_A_MISTAKE = 24, 20, 4, 3
STEPS, LATER_STEPS = 300, 600  # Up to the first round, and afterwards.
SCENE_WINDOW_COPIES = 2  # Windows from the scenes themselves count more than pasted ones.
KEPT_EXAMPLES = 3000

Sprites = Sequence[tuple[Picture, int]]  # Each with its character's number.


class Checkpoint(NamedTuple):
    calibration: Calibration
    weights: ScoutWeights
    classified: Arrays  # By each picture's key, the (N, 4) boxes whose embeddings are cached.
    examples: Examples  # A sample, so that `teach_again` does not forget them.

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        return cls(
            Calibration(**stored["calibration"]),
            ScoutWeights.of(stored["weights"]),
            stored["classified"],
            Examples(**stored["examples"]),
        )

    @classmethod
    def read(cls, path: Path | str) -> Self:
        return cls.of(read_arrays(path))


def sample_sprites(
    source: Source, characters: Mapping[str, str], cast: list[str], cache: Path
) -> Sprites:
    """Returns up to `MAX_SPRITES` of each character. `characters` has each file's."""
    pictures = pictures_of(source, characters, cache)
    # By content, so that renaming the sprites changes nothing.
    pictures.sort(key=lambda one: (one.digest or "", characters[one.file], one.file))
    counts: Counter[str] = Counter()
    sprites = []
    for picture in pictures:
        name = characters[picture.file]
        counts[name] += 1
        if counts[name] <= MAX_SPRITES:
            sprites.append((picture, cast.index(name)))
    return sprites


def teach(
    models: ZeroShotModels,
    backbone: Backbone,
    scenes: Sequence[Picture],
    sprites: Sprites,
    searched: int,
) -> Checkpoint:
    """Teaches on as many of `scenes` as is worth it for a search of `searched` scenes."""
    steps = Cache(
        models.cache,
        "teaching",
        code_digest(__file__),
        [models.proposer().key, models.embedder().key, backbone.key],
        [(name, own.texts) for name, own in models.scorer.garments.items()],
        [picture.digest for picture in scenes],
        [(picture.digest, character) for picture, character in sprites],
    )
    teaching = _Teaching(models, backbone, steps)
    stored = steps.get(f"for {searched}", lambda: flatten(teaching.run(scenes, sprites, searched)))
    return Checkpoint.of(nest(stored))


def teach_again(
    checkpoint: Checkpoint, backbone: Backbone, scenes: Sequence[tuple[Picture, Detections]]
) -> ScoutWeights:
    """Trains on boxes that the scout got wrong.

    Each box's `character` in `data` is its true one, or BACKGROUND.
    """
    boxes = {picture.file: found for picture, found in scenes}
    weights, random = checkpoint.weights, np.random.default_rng(0)
    first = list(boxes)[:SCENES_IN_A_ROUND]  # Only these give backgrounds, to bound the memory.

    def cut(picture: Picture) -> tuple[list[Cutout], list[np.ndarray]]:
        found, pixels = boxes[picture.file], picture.pixels
        pairs = zip(found.boxes, found.data["character"], strict=True)
        backgrounds = [weights.sizes.finest_level(pixels)] if picture.file in first else []
        return [cut_out(pixels, *pair) for pair in pairs], backgrounds

    parts = list(readable([picture for picture, _ in scenes], cut, backbone.threads))
    if not (backgrounds := [one for _, own in parts for one in own]):
        return weights
    cutouts = [
        copy
        for own, _ in parts
        for one in own
        for copy in [one] * (COPIES_OF_A_MISTAKE if one.character == BACKGROUND else COPIES_IF_HARD)
    ]
    canvases = make_canvases(cutouts, backgrounds, backbone, random)
    new = [canvas.examples(weights.projection, random) for canvas in canvases]
    examples = Examples.merge([checkpoint.examples, *new])
    return weights._replace(head=train_head(weights.head, examples, STEPS))


class _Teaching:
    def __init__(self, models: ZeroShotModels, backbone: Backbone, steps: Cache) -> None:
        self._models, self._backbone, self._steps = models, backbone, steps
        # By each picture's key.
        self._classified: Arrays = {}
        self._figures: dict[str, Detections] = {}
        self._examples: list[Examples] = []
        self._random = np.random.default_rng(0)

    def run(self, scenes: Sequence[Picture], sprites: Sprites, searched: int) -> Checkpoint:
        pictures, cutouts = sizes_in_turn(scenes), _cut_sprites(sprites)
        min_seeds = MIN_SEEDS_WITH_SPRITES if cutouts else MIN_SEEDS
        max_scenes = MAX_SEED_SCENES_WITH_SPRITES if cutouts else MAX_SEED_SCENES
        calibration, seeds = labelling.find_seeds(self._models, pictures[:max_scenes], min_seeds)
        if calibration is None:
            raise UserError(
                f"The first pictures cannot be read, such as {scenes[0].file}. Replace them."
            )
        weights = self._start([one for one in pictures if one.key in seeds], seeds, cutouts)
        # The seeds' pictures come again last, for the figures that the detector missed.
        pictures.sort(key=lambda picture: picture.key in seeds)
        for number, start in enumerate(range(0, len(pictures), SCENES_IN_A_ROUND), start=1):
            own = pictures[start : start + SCENES_IN_A_ROUND]
            weights, error_rate = self._round(number, own, cutouts, weights, calibration)
            if number > 1 and error_rate < min(MAX_ERROR_RATE, MAX_ERRORS / searched):
                break

        found = {each for one in self._figures.values() for each in one.data["character"]}
        names = self._models.scorer.characters
        if unseen := [name for number, name in enumerate(names) if number not in found]:
            log.warning(
                "The scout found no %s to learn from, so the search will be slower and less sure. "
                "Add sprites, or change `prompt` or the cast's descriptions.",
                listing(unseen),
            )
        kept = Examples.merge(self._examples).sample(KEPT_EXAMPLES, self._random)
        return Checkpoint(calibration, weights, self._classified, kept)

    def _start(
        self, pictures: list[Picture], seeds: dict[str, Detections], sprites: list[Cutout]
    ) -> ScoutWeights:
        sizes = SizePrior.fit([labelling.confirmed(one) for one in seeds.values()])
        scenes = self._label(pictures, lambda one: labelling.label_seed(one, seeds[one.key], sizes))
        canvases = self._paste(scenes, _repeated(sprites, FIRST_SPRITES), COPIES_OF_A_SEED)
        projection = Projection.fit(
            np.vstack([np.concatenate(one.features) for one in canvases[:4]])
        )
        self._examples += [canvas.examples(projection, self._random) for canvas in canvases]
        start = random_head(projection.axes.shape[1], len(self._models.scorer.characters))
        scout = Scout(self._backbone, self._train("seeds", projection, start, STEPS))
        mined = readable(
            pictures,
            lambda one: labelling.mine_seed(one, seeds[one.key], scout),
            self._backbone.threads,
        )
        # These are used only once, since some are figures and the head would memorise them.
        return self._train("mined", projection, scout.weights.head, STEPS, list(mined))

    def _round(
        self,
        number: int,
        pictures: list[Picture],
        sprites: list[Cutout],
        weights: ScoutWeights,
        calibration: Calibration,
    ) -> tuple[ScoutWeights, float]:
        """Returns the new weights, and the old weights' errors for each figure in the pictures."""
        name, is_first = f"round {number}", number == 1
        label = partial(
            labelling.label_proposals,
            scout=Scout(self._backbone, weights, ZOOM),
            embedder=self._models.embedder(),
            calibration=calibration,
            skips_confident=not is_first,
        )
        if not (scenes := self._label(pictures, label)):
            return weights, np.inf
        canvases = self._paste(scenes, _repeated(sprites, LATER_SPRITES), COPIES_IF_HARD)
        self._examples += [canvas.examples(weights.projection, self._random) for canvas in canvases]
        errors = sum(scene.errors(weights.sizes) for scene in scenes)
        figures = sum(len(scene.figures) for scene in scenes)
        log.debug("Teaching the scout: %d errors on %d figures", errors, figures)
        steps = STEPS if is_first else LATER_STEPS
        return self._train(name, weights.projection, weights.head, steps), errors / max(1, figures)

    def _label(
        self, pictures: list[Picture], label: Callable[[Picture], Labelled]
    ) -> list[Labelled]:
        scenes = dict(readable(pictures, lambda one: (one.key, label(one)), self._backbone.threads))
        for key, scene in scenes.items():
            self._classified[key], self._figures[key] = scene.classified.boxes, scene.figures
            self._examples += scene.windows * SCENE_WINDOW_COPIES
        return list(scenes.values())

    def _paste(
        self, scenes: list[Labelled], sprites: list[Cutout], hard_copies: int
    ) -> list[Canvas]:
        cutouts = list(sprites)
        for scene in scenes:
            cutouts += scene.hard * hard_copies + scene.easy * COPIES_IF_EASY
            cutouts += scene.mistakes * COPIES_OF_A_MISTAKE
        backgrounds = [scene.background for scene in scenes]
        return make_canvases(cutouts, backgrounds, self._backbone, self._random)

    def _train(
        self,
        name: str,
        projection: Projection,
        start: Arrays,
        steps: int,
        extra: Sequence[Examples] = (),
    ) -> ScoutWeights:
        examples = [*self._examples, *extra]
        # By the pictures read so far, since one may be unreadable only for a while.
        key = digest(name, list(self._classified))
        head = self._steps.get(key, lambda: train_head(start, Examples.merge(examples), steps))
        return ScoutWeights(SizePrior.fit([*self._figures.values()]), projection, head)


def _repeated(sprites: list[Cutout], count: int) -> list[Cutout]:
    return sprites * math.ceil(count / max(1, len(sprites)))


def _cut_sprites(sprites: Sprites) -> list[Cutout]:
    cutouts = []
    for picture, character in sprites:
        try:
            figure = cut_figure(*picture.open_with(read_picture))
        except UnreadableError as error:
            log.info("Going on without a sprite: %s", error)
            continue
        if figure is not None:
            cutouts.append(Cutout(figure, np.array([0, 0, *figure.shape[1::-1]]), character))
    return cutouts

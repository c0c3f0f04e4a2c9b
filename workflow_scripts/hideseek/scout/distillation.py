"""Teaching the scout: from sprites and the detector's finds, and then from its own checked guesses.

The teachers' answers and each round's head are cached, and everything random is seeded. So an
interrupted distillation is replayed quickly up to where it stopped.
"""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from hideseek.io.cache import Arrays, Cache
from hideseek.io.parallel import in_parallel
from hideseek.io.pictures import Picture, readable
from hideseek.scout.augmentation import BACKGROUND, PER_CANVAS, Cutout, cut_out, paste_all
from hideseek.scout.backbone import Backbone, Projection
from hideseek.scout.calibration import REJECTED, confirmed
from hideseek.scout.detector import Scout, Weights
from hideseek.scout.examples import MINED, Examples, examples_on_canvas, negatives
from hideseek.scout.sizes import SizeLaw
from hideseek.scout.teachers import Teachers
from hideseek.scout.training import train_head
from hideseek.search import geometry
from hideseek.search.cutouts import scaled
from hideseek.search.detections import Detections

log = logging.getLogger(__name__)

SCENES_IN_A_ROUND = 12
MIN_ROUNDS = 3
FEW_ERRORS = 0.3  # For each figure confirmed.
ZOOM = 1.25  # Scanning closer than usual shows whether there are smaller figures.
MIN_ASKED, MAX_ASKED = 4, 8  # Of the scout's guesses in a scene.
WORTH_ASKING = logit(0.1)
PASTED_SPRITES = 500
COPIES_OF_A_FIGURE, COPIES_OF_A_MISTAKE = 14, 3
COPIES_OF_A_SEED = 30
GROUND_SIDE = 1024
FIRST_STEPS, LATER_STEPS = 400, 400


class Labelled(NamedTuple):
    """Holds what one scene teaches."""

    judged: Detections  # With the classifier's normalised scores.
    figures: list[Cutout]
    mistakes: list[Cutout]
    ground: np.ndarray
    hard_negatives: list[Examples]
    errors: int  # Figures that the scout doubted, and mistakes that it believed in.


class Distillation:
    def __init__(self, teachers: Teachers, backbone: Backbone, cache: Cache) -> None:
        self._teachers, self._backbone, self._cache = teachers, backbone, cache
        self.judged: dict[str, Detections] = {}  # The latest for each picture, by its key.
        self._examples: list[Examples] = []
        self._random = np.random.default_rng(0)

    def run(
        self, seeds: Sequence[Picture], others: Sequence[Picture], sprites: list[Cutout]
    ) -> Weights:
        """The detector has searched the `seeds`. They come again last, to find what it missed."""
        weights = self._start(seeds, sprites)
        pictures, error_rates = [*others, *seeds], []
        for start in range(0, len(pictures), SCENES_IN_A_ROUND):
            label = partial(self._label_guesses, Scout(self._backbone, weights, ZOOM))
            scenes = self._label(label, pictures[start : start + SCENES_IN_A_ROUND])
            if not scenes:
                continue
            self._add(
                self._canvases(scenes, [], COPIES_OF_A_FIGURE, f"round {start}"), weights.projection
            )
            weights = self._train(f"round {start}", weights.projection, weights.head)

            errors, figures = (
                sum(one.errors for one in scenes),
                sum(len(one.figures) for one in scenes),
            )
            log.info("Teaching the scout: %d errors on %d figures", errors, figures)
            error_rates.append(errors / max(1, figures))
            # It is good enough, or the last two rounds have not helped.
            if (
                len(error_rates) >= MIN_ROUNDS
                and not FEW_ERRORS <= error_rates[-1] < error_rates[-3]
            ):
                break
        return weights

    def _start(self, seeds: Sequence[Picture], sprites: list[Cutout]) -> Weights:
        scenes = self._label(lambda one: _labelled(one, self._teachers.seed(one)), seeds)
        copies = sprites * (PASTED_SPRITES // max(1, len(sprites)))
        canvases = self._canvases(scenes, copies, COPIES_OF_A_SEED, "seeds")
        cells = [features.reshape(-1, features.shape[-1]) for features, _, _ in canvases[:4]]
        projection = Projection.fit(np.vstack(cells))
        self._add(canvases, projection)
        weights = self._train("seeds", projection, None)

        # The first head believes in much that it has never seen. Mining that costs no crops.
        scout = Scout(self._backbone, weights, ZOOM)

        def mine(picture: Picture) -> Examples:
            peaks, judged = scout.scan(picture.pixels), self.judged[picture.key]
            doubtful = np.vstack([peaks.boxes[:MIN_ASKED], judged[~_is_rejected(judged)].boxes])
            return _outside(peaks, doubtful, MINED)

        self._examples += readable(seeds, mine, self._backbone.threads)
        return self._train("mined", projection, weights.head)

    def _label(
        self, label: Callable[[Picture], Labelled], pictures: Sequence[Picture]
    ) -> list[Labelled]:
        scenes = dict(readable(pictures, lambda one: (one.key, label(one)), self._backbone.threads))
        for key, scene in scenes.items():
            self.judged[key] = scene.judged
            self._examples += scene.hard_negatives
        return list(scenes.values())

    def _label_guesses(self, scout: Scout, picture: Picture) -> Labelled:
        peaks = scout.scan(picture.pixels)
        guesses = scout.refine_best(picture.pixels, peaks)
        count = np.clip(np.sum(guesses.confidence > WORTH_ASKING), MIN_ASKED, MAX_ASKED)
        judged = self._teachers.judge(picture, guesses[:count])
        is_rejected = _is_rejected(judged)
        # A scene has few figures, so the peaks that are none of the guesses are mistakes.
        doubtful = np.vstack([judged[~is_rejected].boxes, guesses[count:].boxes])
        mined = [
            _outside(peaks, doubtful, MINED),
            _outside(guesses[:count][is_rejected], doubtful, BACKGROUND),
        ]
        errors = np.sum(confirmed(judged).confidence < 0) + np.sum(
            judged[is_rejected].confidence > 0
        )
        return _labelled(picture, judged)._replace(hard_negatives=mined, errors=int(errors))

    def _canvases(
        self, scenes: list[Labelled], sprites: list[Cutout], copies: int, name: str
    ) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Pastes copies of all cutouts, and returns each canvas's features, boxes and labels."""
        figures = [figure for scene in scenes for figure in scene.figures]
        if figures:
            boxes = self._cache.get(
                f"{name} boxes", lambda: {"boxes": self._teachers.whole_boxes(figures)}
            )
            figures = [
                one._replace(box=box) for one, box in zip(figures, boxes["boxes"], strict=True)
            ]
        mistakes = [mistake for scene in scenes for mistake in scene.mistakes]
        cutouts = sprites + figures * copies + mistakes * COPIES_OF_A_MISTAKE
        order = self._random.permutation(len(cutouts))
        groups = [
            order[start : start + PER_CANVAS] for start in range(0, len(order) or 1, PER_CANVAS)
        ]
        randoms = self._random.spawn(len(groups))

        def paste(number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            own = [cutouts[i] for i in groups[number]]
            canvas, boxes = paste_all(own, scenes[number % len(scenes)].ground, randoms[number])
            return (
                self._backbone.features(canvas),
                boxes,
                np.array([one.character for one in own], int),
            )

        return list(in_parallel(paste, range(len(groups)), self._backbone.threads))

    def _add(
        self, canvases: list[tuple[np.ndarray, np.ndarray, np.ndarray]], projection: Projection
    ) -> None:
        for features, boxes, labels in canvases:
            self._examples.append(
                examples_on_canvas(projection(features), boxes, labels, self._random)
            )

    def _train(self, name: str, projection: Projection, start: Arrays | None) -> Weights:
        characters = len(self._teachers.characters)
        steps = LATER_STEPS if start else FIRST_STEPS
        head = self._cache.get(name, lambda: train_head(self._examples, characters, start, steps))
        return Weights(SizeLaw.fit([*map(confirmed, self.judged.values())]), projection, head)


def _labelled(picture: Picture, judged: Detections) -> Labelled:
    pixels, figures, is_rejected = picture.pixels, confirmed(judged), _is_rejected(judged)
    wrong = judged[is_rejected]
    wrong = wrong[_is_outside(wrong, judged[~is_rejected].boxes)][:MAX_ASKED]
    characters = figures.scores.argmax(axis=1)
    return Labelled(
        judged,
        figures=[cut_out(pixels, *pair) for pair in zip(figures.boxes, characters, strict=True)],
        mistakes=[cut_out(pixels, box, BACKGROUND) for box in wrong.boxes],
        ground=scaled(pixels, GROUND_SIDE / max(pixels.shape[:2])),
        hard_negatives=[],
        errors=0,
    )


def _is_rejected(judged: Detections) -> np.ndarray:
    return judged.scores.max(axis=1) < REJECTED


def _is_outside(found: Detections, boxes: np.ndarray) -> np.ndarray:
    return geometry.contains(boxes[:, None], found.centres).sum(axis=0) == 0


def _outside(found: Detections, boxes: np.ndarray, label: int) -> Examples:
    return negatives(found[_is_outside(found, boxes)].embeddings, label)

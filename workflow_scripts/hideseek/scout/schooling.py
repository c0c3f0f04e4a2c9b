"""From a sample of scenes to a lesson: ask the teachers, teach the scout, then test it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from hideseek.io.cache import Cache
from hideseek.io.digests import digest_with_imports
from hideseek.io.pictures import Picture, readable, sizes_in_turn
from hideseek.scout import MIN_FOR_A_TEST
from hideseek.scout.confirming import Thresholds, confirmed, fit_thresholds
from hideseek.scout.examining import put_to_the_test
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import Lesson
from hideseek.scout.outfits import fit_scales
from hideseek.scout.sightings import sightings, sprite_outfits
from hideseek.scout.sizes import SizeLaw
from hideseek.scout.sprites import cut_sprites
from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.search.sample import Sprites

log = logging.getLogger(__name__)

# The detector starts the scout off on the sample's first scenes.
# The next ones are held out to test the scout, which practises on all the others.
FIRST = 12
HELD_OUT = 20
MIN_SEARCHED = 5
ENOUGH_WITH_SPRITES, ENOUGH_WITHOUT = 15, 30  # Animals.
MIN_TO_TEACH_WITH = 5

Finds = list[tuple[Picture, Detections]]


def learn(finder: Finder, sample: Sequence[Picture], sprites: Sprites) -> Lesson:
    lessons = Cache(
        finder.cache,
        "lessons",
        digest_with_imports(__file__),
        finder.key,
        finder.models.scorer.classes.texts,
        [(name, prompts.texts) for name, prompts in finder.models.scorer.garments.items()],
        [picture.digest for picture in sample],
        [(picture.digest, character) for picture, character in sprites],
    )

    def remembered(name: str, step: Callable[[], Lesson]) -> Lesson:
        return Lesson.from_arrays(lessons.get(name, lambda: step().to_arrays()))

    def teach_and_test() -> Lesson:
        first = sizes_in_turn(sample[:FIRST])
        finds = _ask_the_teachers(finder, first, ENOUGH_WITH_SPRITES if sprites else ENOUGH_WITHOUT)
        thresholds, animals = _confirm(finds)
        lesson = Lesson(thresholds, SizeLaw.fit(animals))
        if len(animals) < MIN_TO_TEACH_WITH:
            return lesson
        searched = [picture for picture, _ in finds]
        others = [picture for picture in [*first, *sample[FIRST:]] if picture not in searched]
        held_out = others[:HELD_OUT] if len(sample) >= MIN_FOR_A_TEST else []
        teach = partial(_teach, finder, lesson, lessons, searched, others[len(held_out) :], sprites)
        return put_to_the_test(finder, remembered("taught", teach), sizes_in_turn(held_out))

    return remembered("tested", teach_and_test)


def _teach(
    finder: Finder,
    lesson: Lesson,
    heads: Cache,
    searched: Sequence[Picture],
    others: Sequence[Picture],
    sprites: Sprites,
) -> Lesson:
    # Imported late, so that a lesson that is already learned does not wait for torch.
    from hideseek.scout.teaching import Teacher

    teacher = Teacher(finder, lesson, heads)
    head = teacher.teach(searched, others, cut_sprites(sprites))
    seen = pd.concat(
        sightings(found, lesson, finder.models.scorer) for found in teacher.judged.values()
    )
    outfits = fit_scales(seen, sprite_outfits(finder, sprites))
    checked = {digest: found.boxes for digest, found in teacher.judged.items()}
    return replace(lesson, head=head, outfits=outfits, checked=checked)


def _ask_the_teachers(finder: Finder, pictures: Sequence[Picture], enough: int) -> Finds:
    finds: Finds = []
    for picture, found in readable(pictures, lambda one: (one, finder.ask_teachers(one))):
        finds.append((picture, found))
        animals = len(_confirm(finds)[1])
        log.info("Asking the detector: %d animals in %d scenes", animals, len(finds))
        if len(finds) >= MIN_SEARCHED and animals >= enough:
            break
    return finds


def _confirm(finds: Finds) -> tuple[Thresholds, list[tuple[np.ndarray, float]]]:
    """The thresholds, and for each animal that they confirm, its picture's size and its own."""
    thresholds = fit_thresholds((found.boxes, found.scores) for _, found in finds)
    return thresholds, [
        (found.picture_size, max(1, geometry.sizes(found.boxes[best]).max()))
        for _, found in finds
        for _, best in confirmed(found.boxes, found.scores, thresholds.confirm)
    ]

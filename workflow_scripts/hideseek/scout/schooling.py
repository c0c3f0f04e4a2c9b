"""From a sample of scenes to a lesson: ask the teachers, teach the scout, then test it."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hideseek.cache import Arrays, Cache
from hideseek.digests import library_digest
from hideseek.errors import UserError
from hideseek.scout.confirming import confirmed, fit_thresholds
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import BY_CLOSER_LOOK, BY_SCOUT, MISSED, Lesson
from hideseek.scout.sizes import SizeLaw
from hideseek.scout.sprites import cut_sprites
from hideseek.shards import Progress
from hideseek.vision import geometry
from hideseek.vision.pictures import Picture

log = logging.getLogger(__name__)

SAMPLE = 80  # Scenes, however many the data has. Of these:
SEARCHED = 16  # the detector searches the first ones, to start the scout off,
HELD_OUT = 16  # and the next ones, to test it. The scout practises on the rest.
FEWEST_FOR_A_TEST = 40
FEWEST_ANIMALS = 5

Sprites = Sequence[tuple[Picture, int]]


def learn(finder: Finder, sample: Sequence[Picture], sprites: Sprites) -> Lesson:
    lessons = Cache(
        finder.toolkit.cache,
        "lessons",
        library_digest("scout"),
        finder.key,
        finder.toolkit.prompts.texts,
        [picture.digest for picture in sample],
        [(picture.digest, character) for picture, character in sprites],
    )
    return Lesson.from_arrays(
        lessons.get("lesson", lambda: _learn(finder, sample, sprites, lessons).to_arrays())
    )


def put_to_the_test(finder: Finder, lesson: Lesson, pictures: Sequence[Picture]) -> Lesson:
    """The lesson, with how the scout fares on the animals that the teachers confirm."""
    odds, threshold = finder.toolkit.odds, lesson.thresholds.confirm
    trials = []
    for picture, taught in _searched(finder, pictures, "Testing the scout"):
        scanned = finder.scan(picture, lesson)
        scout_odds = odds(scanned["embeddings"])
        for character, best in confirmed(taught["boxes"], odds(taught["embeddings"]), threshold):
            box, own = (
                taught["boxes"][best],
                scanned["boxes"][scout_odds[:, character] >= threshold],
            )
            # Either may hold only a part of the animal.
            same = geometry.contains(box, geometry.centres(own))
            same |= geometry.contains(own, geometry.centres(box))
            # A closer look repeats the teachers' search, but only where the scout confirms nothing.
            outcome = BY_SCOUT if same.any() else MISSED if len(own) else BY_CLOSER_LOOK
            trials.append((character, taught["size"].max(), outcome))
    return replace(lesson, trials=np.array(trials, dtype=int).reshape(-1, 3))


def _learn(finder: Finder, sample: Sequence[Picture], sprites: Sprites, heads: Cache) -> Lesson:
    sample = [picture for picture in sample if _is_readable(picture)]
    held_out = sample[SEARCHED : SEARCHED + HELD_OUT] if len(sample) >= FEWEST_FOR_A_TEST else []
    others = sample[SEARCHED + len(held_out) :]

    searched, picture_sizes, animal_sizes = [], [], []
    finds = list(_searched(finder, sample[:SEARCHED], "Asking the detector"))
    for picture, found in finds:
        searched.append((picture, found["boxes"], finder.toolkit.odds(found["embeddings"])))
    thresholds = fit_thresholds((boxes, odds) for _, boxes, odds in searched)
    for (_, boxes, odds), (_, found) in zip(searched, finds, strict=True):
        for _, best in confirmed(boxes, odds, thresholds.confirm):
            picture_sizes.append(found["size"])
            animal_sizes.append(max(1, geometry.sizes(boxes[best]).max()))
    sizes = SizeLaw.fit(picture_sizes, animal_sizes)
    lesson = Lesson(thresholds, sizes, head={}, trials=np.empty((0, 3), int))
    if len(animal_sizes) < FEWEST_ANIMALS:
        return lesson

    # Imported late, so that a lesson that is already learned does not wait for torch.
    from hideseek.scout.teaching import Teacher

    characters = len(finder.toolkit.characters)
    teacher = Teacher(finder.backbone, finder.judge, thresholds, sizes, characters, heads)
    head = teacher.teach(searched, others, cut_sprites(sprites))
    return put_to_the_test(finder, replace(lesson, head=head), held_out)


def _searched(
    finder: Finder, pictures: Sequence[Picture], task: str
) -> Iterator[tuple[Picture, Arrays]]:
    if pictures:
        log.info("%s, on %d scenes", task, len(pictures))
    progress = Progress(
        len(pictures), lambda: sum(finder.teachers.is_done(p.key) for p in pictures)
    )
    for picture in pictures:
        yield picture, finder.teachers.look_at(picture)
        picture.release()
        progress.report()


def _is_readable(picture: Picture) -> bool:
    """The search proper names those that are not."""
    try:
        return picture.pixels.size > 0
    except UserError:
        return False
    finally:
        picture.release()

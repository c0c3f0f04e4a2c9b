"""From a sample of scenes to a lesson: ask the teachers, teach the scout, then test it."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hideseek.cache import Arrays, Cache
from hideseek.digests import library_digest
from hideseek.errors import UserError
from hideseek.pictures import Picture
from hideseek.scout.confirming import Thresholds, confirmed, fit_thresholds
from hideseek.scout.finding import Finder
from hideseek.scout.lesson import BY_CLOSER_LOOK, BY_SCOUT, LOOK_ALIKE, MISSED, Lesson
from hideseek.scout.sizes import SizeLaw
from hideseek.scout.sprites import cut_sprites
from hideseek.shards import Progress
from hideseek.vision import geometry

log = logging.getLogger(__name__)

SEARCHED = 16  # The detector searches the sample's first scenes, to start the scout off,
HELD_OUT = 16  # and the next ones, to test it. The scout practises on all but those.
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
    trials = []
    for picture, taught in _searched(finder, pictures, "Testing the scout"):
        scanned = finder.scan(picture, lesson)
        odds, scout_odds = (finder.toolkit.odds(one["embeddings"]) for one in (taught, scanned))
        for character, best in confirmed(taught["boxes"], odds, lesson.thresholds.confirm):
            animal = taught["boxes"][best], odds[best, character]
            outcome = _outcome(
                *animal, scanned["boxes"], scout_odds[:, character], lesson.thresholds
            )
            trials.append((character, taught["size"].max(), outcome))
    return replace(lesson, trials=np.array(trials, dtype=int).reshape(-1, 3))


def _outcome(
    box: np.ndarray, odds: float, own_boxes: np.ndarray, own_odds: np.ndarray, limits: Thresholds
) -> int:
    own = own_boxes[own_odds >= limits.confirm]
    if not len(own):
        return BY_CLOSER_LOOK  # Which repeats the teachers' search.
    # Either box may hold only a part of the animal.
    holds = geometry.contains(own, geometry.centres(box))
    if (holds | geometry.contains(box, geometry.centres(own))).any():
        return BY_SCOUT
    # Teachers that miss the animal confirm a look-alike in its place. Where the classifier is far
    # surer of the scout's find, theirs is no test of the scout.
    return LOOK_ALIKE if own_odds.max() > odds + 2 * (limits.confirm - limits.reject) else MISSED


def _learn(finder: Finder, sample: Sequence[Picture], sprites: Sprites, heads: Cache) -> Lesson:
    sample = [picture for picture in sample if _is_readable(picture)]
    held_out = sample[SEARCHED : SEARCHED + HELD_OUT] if len(sample) >= FEWEST_FOR_A_TEST else []
    others = sample[SEARCHED + len(held_out) :]

    finds = list(_searched(finder, sample[:SEARCHED], "Asking the detector"))
    searched = [
        (one, found["boxes"], finder.toolkit.odds(found["embeddings"])) for one, found in finds
    ]
    thresholds = fit_thresholds((boxes, odds) for _, boxes, odds in searched)
    picture_sizes, animal_sizes = [], []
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

"""The recipes on small seeded sets. benchmarks/creatures.py measures them at full size."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hideseek.creatures import best, editorial
from hideseek.creatures.comparison import damaged_like
from hideseek.creatures.matching.cover import find_cover
from hideseek.creatures.matching.discovery import name_discoveries
from hideseek.creatures.matching.evidence import box_score
from hideseek.generate.creatures import USUAL, VARIATIONS, damaged_images, training_images


def numbered(pairs, settings=USUAL):
    images, names = zip(*pairs, strict=True)
    return list(images), np.array([settings.classes.index(name) for name in names])


def accuracy(recipe, train, labels, test, truth, learn_from_test=True):
    features = [recipe.describe(pixels) for pixels in test]
    model = recipe.fit(train, labels, features if learn_from_test else [])
    return np.mean(recipe.predict(model, features).argmax(axis=1) == truth)


def generated(settings, count):
    train = numbered(training_images(settings), settings)
    return *train, *numbered(damaged_images(settings, count), settings)


@pytest.fixture(scope="module")
def models():
    train, labels = numbered(training_images(replace(USUAL, examples=1)))
    return {recipe: recipe.fit(train, labels, []) for recipe in (best, editorial)}


@pytest.mark.parametrize("name", [name for name in VARIATIONS if not name.startswith("unseen")])
def test_best_holds_in_each_variation(name):
    assert accuracy(best, *generated(VARIATIONS[name], 80)) >= 0.96


def test_the_editorial_works_and_best_is_better():
    data = generated(VARIATIONS["hard"], 100)
    assert 0.75 < accuracy(editorial, *data) < accuracy(best, *data)


def test_drawings_missing_from_training_are_learned_from_the_test_images():
    data = generated(replace(USUAL, drawings=6, examples=3), 400)
    assert accuracy(best, *data) > accuracy(best, *data, learn_from_test=False) + 0.03


def test_classes_may_be_mirror_images_of_each_other():
    train, _, test, _ = generated(replace(USUAL, classes=("duck",), examples=3), 40)
    train, test = ([*images, *map(np.fliplr, images)] for images in (train, test))
    assert accuracy(best, train, np.repeat([0, 1], 3), test, np.repeat([0, 1], 40)) >= 0.95


def black_corners(pixels):
    turn = cv2.getRotationMatrix2D((15.5, 15.5), 40, 1)
    return cv2.warpAffine(pixels, turn, (32, 32), flags=cv2.INTER_NEAREST)


@pytest.mark.parametrize(
    ("change", "settings"),
    [
        (black_corners, replace(USUAL, noise=(0, 0), rectangles=0, white_lines=0)),
        (lambda pixels: pixels[..., [1, 1, 1]], USUAL),
        (lambda pixels: pixels[2:-2], USUAL),
        (lambda pixels: pixels.repeat(2, axis=0).repeat(2, axis=1), USUAL),
        (np.copy, replace(USUAL, smooth=True, noise=(0, 0))),
        (np.copy, replace(USUAL, brightness=(255, 255), noise=(0, 0))),
    ],
    ids=["black corners", "grey", "oblong", "enlarged", "smooth without noise", "white shape"],
)
def test_best_reads_other_kinds_of_image(change, settings):
    train, labels, test, truth = generated(settings, 50)
    assert accuracy(best, train, labels, [change(pixels) for pixels in test], truth) >= 0.96


@pytest.mark.parametrize("recipe", [best, editorial])
def test_an_answer_does_not_depend_on_its_batch(models, recipe):
    features = [recipe.describe(pixels) for pixels, _ in damaged_images(USUAL, 12)]
    alone = [recipe.predict(models[recipe], [row])[0] for row in features]
    assert np.array_equal(recipe.predict(models[recipe], features), alone)


@pytest.mark.parametrize("level", [0, 90, 255])
def test_a_blank_image_gets_no_confident_answer(models, level):
    blank = np.full((32, 32, 3), level, np.uint8)
    assert not editorial.describe(blank).any()
    assert best.predict(models[best], [best.describe(blank)]).max() < 0.4


def test_rectangles_or_noise_alone_get_no_confident_answer(models):
    noise = np.random.default_rng(0).normal(60, 15, (32, 32, 3)).clip(0).astype(np.uint8)
    covered = np.full_like(noise, 30)
    covered[6:20, 8:24], covered[16:28, 4:14] = (200, 40, 90), (20, 180, 220)
    features = [best.describe(pixels) for pixels in (noise, covered)]
    assert best.predict(models[best], features).max() < 0.4


def test_discoveries_far_from_all_known_drawings_are_still_named(models):
    prototypes = models[best]["prototypes"][:2].repeat(8, axis=0)
    named = name_discoveries(prototypes, np.eye(2).repeat(4, axis=0))
    assert named.sum(axis=1) == pytest.approx(1)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(arrays(np.uint8, st.tuples(st.integers(8, 40), st.integers(8, 40), st.just(3))))
def test_any_image_can_be_learned_from_and_answered(pixels):
    for recipe in (best, editorial):
        features = [recipe.describe(pixels)]
        model = recipe.fit([pixels, 255 - pixels], np.arange(2), features)
        assert recipe.predict(model, features).sum() == pytest.approx(1)


def test_the_editorial_peels_overlapping_rectangles_and_nothing_else():
    pixels = np.random.default_rng(0).integers(255, size=(32, 32, 3), dtype=np.uint8)
    before = pixels.copy()
    pixels[20] = 255
    pixels[2:12, 2:12] = 10
    pixels[8:16, 8:16] = 200
    assert np.array_equal(editorial.find_occlusion(pixels), (pixels != before).any(axis=2))


@given(arrays(np.float32, (5, 5), elements=st.integers(-9, 9)))
def test_the_box_score_is_that_of_the_best_box(values):
    spans = [slice(start, end) for start in range(5) for end in range(start, 6)]
    assert box_score(values) == max(
        values[rows, columns].sum() for rows in spans for columns in spans
    )


def test_a_damaged_copy_takes_the_donors_noise_and_rectangle():
    clean, _ = next(training_images(USUAL))
    donor, _ = next(damaged_images(replace(USUAL, noise=(20, 20)), 1))
    donor[3:9, 4:12] = (200, 30, 90)
    copy = damaged_like(clean, donor, np.random.default_rng(0))
    assert (copy[3:9, 4:12] == (200, 30, 90)).all()
    assert find_cover(copy)[1] == pytest.approx(20, rel=0.2)

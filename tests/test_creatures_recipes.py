"""The recipes on small seeded sets. benchmarks/creatures.py measures them at full size."""

import pickle
from dataclasses import replace

import cv2
import hypothesis
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

from hideseek import CreatureClassifier
from hideseek.creatures import best, editorial
from hideseek.creatures.learning.augmentation import estimate_augmentation
from hideseek.creatures.learning.kernels import fit_ridge, kernel
from hideseek.creatures.learning.model import chance_warning
from hideseek.creatures.matching.evidence import box_score
from hideseek.creatures.matching.prototypes import label_discoveries
from hideseek.generate.creatures import (
    UNDAMAGED,
    USUAL,
    VARIATIONS,
    damaged_images,
    digit_images,
    training_images,
)

QUICK = ("mirrored",)  # `make test-slow` has the other variations.
ONLY_BENCHMARKED = ("usual", "hard", "smooth", "unseen-drawings", "unseen-species", "side-64")


def numbered(pairs, settings=USUAL):
    images, names = zip(*pairs, strict=True)
    return list(images), np.array([settings.classes.index(name) for name in names])


def accuracy(recipe, train, labels, test, truth):
    features = [recipe.describe(pixels) for pixels in test]
    model = recipe.fit(train, labels, features)
    return np.mean(recipe.predict(model, features).argmax(axis=1) == truth)


def generated(settings, count):
    train = numbered(training_images(settings), settings)
    return *train, *numbered(damaged_images(settings, count), settings)


@pytest.fixture(scope="module")
def models():
    train, labels = numbered(training_images(replace(USUAL, examples=2)))
    return {recipe: recipe.fit(train, labels, []) for recipe in (best, editorial)}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name in QUICK else pytest.mark.slow)
        for name in VARIATIONS
        if name not in ONLY_BENCHMARKED
    ],
)
def test_best_holds_in_each_variation(name):
    assert accuracy(best, *generated(VARIATIONS[name], 80)) >= 0.96


@pytest.mark.slow
def test_the_editorial_works_and_best_is_better():
    data = generated(VARIATIONS["hard"], 100)
    assert 0.75 < accuracy(editorial, *data) < accuracy(best, *data)


@pytest.mark.slow
def test_drawings_missing_from_training_are_learned_from_the_test_images():
    train, labels, test, truth = generated(replace(USUAL, drawings=6, examples=3), 400)
    model = CreatureClassifier().fit(train, labels, unlabelled=test)
    assert len(model.model_["prototypes"]) > len(train) + 5
    assert model.score(test, truth) > 0.96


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
@pytest.mark.slow
def test_best_reads_other_kinds_of_image(change, settings):
    train, labels, test, truth = generated(replace(settings, examples=2), 30)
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
    named = label_discoveries(prototypes, np.eye(2).repeat(4, axis=0))
    assert (named.max(axis=1) >= 0.5).all()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@hypothesis.settings(max_examples=3)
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


def digits(settings, count, turned=False, examples=4, classes="0123456789", **options):
    splits = digit_images(replace(settings, examples=examples), turned=turned, **options)
    train, test = ([pair for pair in split if pair[1] in classes] for split in splits)
    settings = replace(settings, classes=tuple(classes))
    return *numbered(train, settings), *numbered(test[:count], settings)


@pytest.mark.parametrize(
    ("settings", "turned", "mirrored", "expected"),
    [
        (UNDAMAGED, False, True, "upright, mirrored, not damaged"),
        (USUAL, False, False, "upright, not mirrored, damaged"),
        (UNDAMAGED, True, False, "turned over 360°, not mirrored, not damaged"),
    ],
)
def test_the_changes_are_learned_from_the_test_images(settings, turned, mirrored, expected):
    train, labels, test, _ = digits(settings, 100, turned)
    if mirrored:
        test[::2] = map(np.fliplr, test[::2])
    assert str(estimate_augmentation(train, labels, test)) == expected


def test_copies_of_clean_upright_images_are_neither_turned_nor_damaged():
    train, labels, _, _ = digits(UNDAMAGED, 1)
    copy = estimate_augmentation(train, labels, train).copy_of(train[0], np.random.default_rng(0))
    assert np.array_equal(copy, train[0])


def test_printed_digits_among_handwritten_ones_do_not_select_the_prototypes():
    train, labels, test, truth = digits(UNDAMAGED, 100, examples=10, classes="3589", printed=0.7)
    model = CreatureClassifier().fit(train, labels, unlabelled=test)
    assert "prototypes" not in model.model_
    assert model.score(test, truth) >= 0.95


def test_the_ridges_held_out_scores_equal_those_of_a_fit_without_the_image():
    labels = np.array([0, 1, 2, 0, 1, 2])
    rows = np.random.default_rng(0).integers(600, size=(3, len(labels), 8))
    everything, others = rows.reshape(-1, 8), rows[:, 1:].reshape(-1, 8)
    held_out = fit_ridge(kernel(everything, everything), labels, rounds=3).held_out_scores
    refitted = fit_ridge(kernel(others, others), labels[1:], rounds=3)
    expected = kernel(rows[:, 0], others) @ refitted.coefficients
    assert held_out[:: len(labels)] == pytest.approx(expected, abs=1e-3)


def test_damaged_handwriting_is_named_with_calibrated_probabilities():
    train, labels, test, truth = digits(USUAL, 150, classes="0247")
    model = CreatureClassifier().fit(train, labels, unlabelled=test)
    probabilities = model.predict_proba(test)
    right = np.mean(probabilities.argmax(axis=1) == truth)
    assert right > 0.9
    assert probabilities.max(axis=1).mean() == pytest.approx(right, abs=0.05)
    assert np.array_equal(model.predict_proba(test[5:6]), probabilities[5:6])
    removed, *_ = best.stages(model.model_, cv2.rectangle(test[0], (3, 3), (9, 9), (9, 99, 9), -1))
    assert removed[3:10, 3:10].all()


@pytest.mark.parametrize(
    ("change", "handwritten"), [(np.fliplr, True), (lambda pixels: np.rot90(pixels, 2), False)]
)
def test_upright_classes_may_be_each_other_mirrored_or_upside_down(change, handwritten):
    if handwritten:
        train, _, test, _ = digits(UNDAMAGED, 30, classes="7")
    else:
        ducks = replace(USUAL, classes=("duck",), examples=24)
        train, test = np.split(np.array([pixels for pixels, _ in training_images(ducks)]), [4])
    labels, truth = (np.repeat([0, 1], len(images)) for images in (train, test))
    train, test = (np.array([*images, *map(change, images)]) for images in (train, test))
    assert accuracy(best, train, labels, test, truth) >= 0.95


def test_random_labels_raise_a_warning():
    train, labels, _, _ = digits(UNDAMAGED, 1)
    assert chance_warning(train, labels) is None
    with pytest.warns(UserWarning, match="no better than chance"):
        CreatureClassifier("editorial").fit(train, np.random.default_rng(0).permutation(labels))


def test_the_type_and_scale_of_images_may_differ_between_fit_and_predict(tmp_path):
    images, labels = numbered(training_images(replace(USUAL, examples=2)))
    masks = np.array(images).max(axis=3) > 90
    model = CreatureClassifier().fit(masks * 255, labels)
    levels, black = masks.astype(np.uint8) * 255, np.zeros((*masks.shape, 3), np.uint8)
    transparent = np.concatenate([black, levels[..., None]], axis=3)
    paths = [tmp_path / f"{number}.png" for number in range(len(masks))]
    for path, pixels in zip(paths, levels, strict=True):
        Image.fromarray(pixels).save(path)
    forms = [
        *(masks, masks.astype(float), masks.astype(np.uint8), masks * 255.0, masks.tolist()),
        np.array([str(path) for path in paths]),
        *(paths, transparent, [Image.fromarray(pixels) for pixels in transparent]),
        [Image.fromarray(pixels.astype(np.uint16) * 150 + 10_000) for pixels in levels],
    ]
    for form in forms:
        assert model.predict(form).tolist() == labels.tolist()
    with pytest.raises(ValueError, match="from 0 to 1"):
        model.predict(masks * 1.1)
    with pytest.raises(ValueError, match="NoneType"):
        model.predict([None])
    with pytest.raises(TypeError, match="X is of type str"):
        model.predict("images")


def test_the_estimator_works_in_scikit_learn():
    images, names = zip(
        *training_images(replace(USUAL, classes=("duck", "crab"), examples=4)), strict=True
    )
    images, names = np.array(images), np.array(names)
    pipeline = make_pipeline(FunctionTransformer(lambda x: x / 255), CreatureClassifier())
    assert cross_val_score(pipeline, images, names, cv=2).min() == 1

    model = clone(CreatureClassifier())
    with pytest.raises(NotFittedError):
        model.predict(images)
    model = pickle.loads(pickle.dumps(model.fit(images, names)))
    assert model.predict(images[..., 1]).tolist() == names.tolist()
    with pytest.raises(ValueError, match="Reshape"):
        model.predict(images.reshape(len(images), -1))
    with pytest.raises(ValueError, match="from 0 to 255"):
        model.predict(images - 300.0)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_mixin_order,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_set_params,
        estimator_checks.check_valid_tag_types,
    ],
)
def test_the_estimator_checks_that_need_no_table(check):
    check("CreatureClassifier", CreatureClassifier())

"""Compares the editorial's classifiers with ours, on augmented copies of held-out images."""

import logging
from collections.abc import Sequence

import cv2
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from hideseek.creatures import best, editorial
from hideseek.creatures.features import read_rows
from hideseek.creatures.images import read_all
from hideseek.creatures.index import ImageIndex
from hideseek.creatures.learning.augmentation import MAX_COMPARED, estimate_augmentation
from hideseek.creatures.matching.evidence import SIDE, unenlarged
from hideseek.creatures.predictions import BATCH
from hideseek.errors import UserError, listing
from hideseek.io.cache import Arrays

log = logging.getLogger(__name__)

FOLDS = 5
MAX_COPIES = 1000
BASELINE = "raw pixels"
PUBLISHED = {
    BASELINE: 0.319,
    "logistic regression": 0.891,
    "SVM": 0.917,
    "nearest neighbours": 0.978,
}


def cross_validate(index: ImageIndex) -> pd.DataFrame:
    """Returns `cv.csv`: each model's accuracy, its standard error and its published score."""
    labels = np.array(index["labels"])
    counts = np.bincount(labels)
    if counts.min() < 2:
        single = [index["classes"][number] for number in np.flatnonzero(counts < 2)]
        raise UserError(
            f"Cross-validation needs two training images of each class, and these have one: "
            f"{listing(single)}. Add more."
        )
    images = read_all(index["data"], **index["train"])
    originals, copies = _augmented_copies(images, labels, index)

    results = []
    folds = StratifiedKFold(min(FOLDS, counts.min()), shuffle=True, random_state=0)
    for kept, held_out in folds.split(labels, labels):
        clean = [images[i] for i in kept]
        tested = np.flatnonzero(np.isin(originals, held_out))
        damaged = [copies[i] for i in tested]
        crops = [editorial.describe(pixels) for pixels in damaged]
        evidence = [best.describe(pixels) for pixels in damaged]
        answers = {
            BASELINE: fit_baseline(clean, labels[kept]).predict(raw_pixels(damaged)),
            **editorial_answers(editorial.fit(clean, labels[kept], []), crops),
            "best": best.predict(best.fit(clean, labels[kept], evidence), evidence).argmax(axis=1),
        }
        right = pd.DataFrame(answers, originals[tested]).eq(labels[originals[tested]], axis="index")
        results.append(right)

    # Copies of one image are correlated, so the standard error is taken between images.
    by_image = pd.concat(results).groupby(level=0).mean()
    table = {"accuracy": by_image.mean(), "standard_error": by_image.sem(), "published": PUBLISHED}
    return pd.DataFrame(table, by_image.columns).round(3).reset_index(names="model")


def answer_test_images(
    index: ImageIndex, model: Arrays, shards: Sequence[str]
) -> dict[str, np.ndarray]:
    """Returns the (images,) predicted classes of each model but `best`.

    `model` and `shards` are the editorial's model and files of features.
    """
    baseline = fit_baseline(read_all(index["data"], **index["train"]), np.array(index["labels"]))
    images = read_all(index["data"], **index["test"])
    batches = (images[start : start + BATCH] for start in range(0, len(images), BATCH))
    crops = dict(row for shard in shards for row in read_rows(shard))
    return {
        BASELINE: np.concatenate([baseline.predict(raw_pixels(batch)) for batch in batches]),
        **editorial_answers(model, [crops[digest] for digest in index["test"]["digests"]]),
    }


def fit_baseline(images: Sequence[np.ndarray], labels: np.ndarray) -> LogisticRegression:
    return LogisticRegression(max_iter=1000).fit(raw_pixels(images), labels)


def raw_pixels(images: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([cv2.resize(pixels, (SIDE, SIDE)).ravel() for pixels in images]) / 255


def editorial_answers(model: Arrays, crops: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    known, asked = model["crops"].astype(float) / 255, np.array(crops, float) / 255
    linear = LogisticRegression(max_iter=1000).fit(known, model["labels"])
    return {
        "logistic regression": linear.predict(asked),
        "SVM": SVC().fit(known, model["labels"]).predict(asked),
        "nearest neighbours": editorial.predict(model, crops).argmax(axis=1),
    }


def _augmented_copies(
    images: list[np.ndarray], labels: np.ndarray, index: ImageIndex
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Returns each copy's source index (copies,), and copies augmented like the test images."""
    files = dict(zip(index["test"]["digests"], index["test"]["files"], strict=True))
    digests = sorted(files)[:MAX_COMPARED]
    tested = read_all(index["data"], [files[digest] for digest in digests], digests)
    augmentation = estimate_augmentation(images, labels, [unenlarged(pixels) for pixels in tested])
    log.info("The test images are %s. So are the copies.", augmentation)
    # Copies that are neither rotated nor damaged would all be much the same.
    wanted = 0 if augmentation.is_slight else min(len(files), MAX_COPIES)
    originals = np.arange(max(wanted, len(images))) % len(images)
    random = np.random.default_rng(0)
    return originals, [augmentation.copy_of(images[original], random) for original in originals]

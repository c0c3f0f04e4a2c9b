"""Our recipe: prototype matching or a pool of kernel classifiers, chosen by cross-validation.

Both are validated on copies of the training images, augmented to look like the test images.
"""

import logging
from collections.abc import Sequence

import cv2
import numpy as np

from hideseek.creatures.learning import model as learning
from hideseek.creatures.learning.augmentation import Augmentation, estimate_augmentation
from hideseek.creatures.learning.damage import HEAVY_NOISE, find_damage, inpainted
from hideseek.creatures.matching import model as matching
from hideseek.creatures.matching.evidence import SIDE, PixelEvidence, read_evidence, unenlarged
from hideseek.io.cache import Arrays
from hideseek.io.digests import digest_bytes

log = logging.getLogger(__name__)

MAX_KEPT_SIDE = 64  # Larger images are shrunk, which bounds the size of the features.
VALIDATION_COPIES = 300
# Prototypes must beat the pool by this, because its held-out accuracy lacks self-training's gain.
MIN_LEAD = 0.02
MIN_ACCURACY_TO_SKIP_POOL = 0.97  # On rotated or damaged images.


def describe(pixels: np.ndarray) -> np.ndarray:
    """Returns one flat row: the shrunk image's shape and pixels, then its evidence maps."""
    small = _shrunk(pixels)
    parts = (small.shape, small, read_evidence(pixels))
    return np.concatenate([np.ravel(part) for part in parts], dtype=np.float16)


def fit(
    images: Sequence[np.ndarray], labels: np.ndarray, unlabelled: Sequence[np.ndarray]
) -> Arrays:
    """Returns the prototypes or the pool, whichever validates better. See `recipes.Recipe`."""
    # Sorted by content, so that the order of the rows does not decide which copies are made.
    order = np.argsort([_digest(pixels) for pixels in images], kind="stable")
    small = [_shrunk(images[i]) for i in order]
    tested = sorted(map(_pixels, unlabelled), key=_digest)
    augmentation = estimate_augmentation(small, labels[order], tested)
    if tested:
        log.debug("The test images are %s.", augmentation)
    validation = _validation_copies(small, augmentation)

    readings = [_readings(row) for row in unlabelled]
    prototypes = matching.fit(images, labels, readings, augmentation.upright)
    originals = np.resize(order, len(validation))
    accuracy = matching.cross_validate(prototypes, validation, originals, labels, readings)
    log.debug("Prototypes: held-out accuracy %.3f.", accuracy)
    if accuracy >= MIN_ACCURACY_TO_SKIP_POOL and not augmentation.is_slight:
        return prototypes
    pool = learning.fit(small, labels[order], tested, augmentation, validation)
    return prototypes if accuracy > pool["accuracy"] + MIN_LEAD else pool


def predict(model: Arrays, features: Sequence[np.ndarray]) -> np.ndarray:
    if "prototypes" in model:
        return matching.predict(model, map(_readings, features))
    return learning.predict(model, [_pixels(row) for row in features])


def stages(model: Arrays, pixels: np.ndarray) -> list[np.ndarray]:
    if "prototypes" in model:
        return matching.stages(model, _readings(describe(pixels)))
    return learning.stages(model, _shrunk(pixels))


def _shrunk(pixels: np.ndarray) -> np.ndarray:
    """Returns the image with no side above MAX_KEPT_SIDE."""
    pixels = unenlarged(pixels)
    height, width = pixels.shape[:2]
    if (zoom := MAX_KEPT_SIDE / max(height, width)) >= 1:
        return pixels
    if find_damage(pixels).noise > HEAVY_NOISE:  # Shrinking would blur the damage into the drawing.
        pixels = inpainted(pixels)
    size = round(width * zoom), round(height * zoom)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _validation_copies(
    images: Sequence[np.ndarray], augmentation: Augmentation
) -> list[np.ndarray]:
    """Returns whole rounds of copies, each round with one copy of every image."""
    rounds = min(max(1, VALIDATION_COPIES // len(images)), learning.MAX_ROUNDS // 2)
    if augmentation.is_slight:  # More copies would all be much the same.
        rounds = 1
    random = np.random.default_rng(0)
    return [augmentation.copy_of(pixels, random) for _ in range(rounds) for pixels in images]


def _digest(pixels: np.ndarray) -> str:
    return digest_bytes(pixels.tobytes())


def _pixels(features: np.ndarray) -> np.ndarray:
    shape = features[:3].astype(int)
    return features[3 : 3 + shape.prod()].astype(np.uint8).reshape(shape)


def _readings(features: np.ndarray) -> list[PixelEvidence]:
    maps = features[3 + features[:3].astype(int).prod() :].astype(np.float32)
    return [PixelEvidence(*reading) for reading in maps.reshape(-1, 2, SIDE, SIDE)]

"""Our recipe: learn how the test images are changed, then use the model that fits the drawings.

Where the same few drawings recur, matching them as prototypes sees through the heaviest damage.
Where no two are the same, as in handwriting, a classifier learns from changed copies.
"""

import logging
from collections.abc import Sequence

import cv2
import numpy as np

from hideseek.creatures.learning import model as learning
from hideseek.creatures.learning.changes import learn_changes
from hideseek.creatures.learning.damage import HEAVY_NOISE, find_damage, mended
from hideseek.creatures.matching import model as matching
from hideseek.creatures.matching.evidence import SIDE, Evidence, read_evidence, unenlarged
from hideseek.io.cache import Arrays
from hideseek.io.digests import digest_bytes

log = logging.getLogger(__name__)

MAX_KEPT_SIDE = 64  # Larger images are shrunk, which bounds the size of the features.


def describe(pixels: np.ndarray) -> np.ndarray:
    """Returns what either model needs: the image's shape and pixels, then its evidence."""
    small = shrunk(pixels)
    parts = (small.shape, small, read_evidence(pixels))
    return np.concatenate([np.ravel(part) for part in parts], dtype=np.float16)


def fit(
    images: Sequence[np.ndarray], labels: np.ndarray, unlabelled: Sequence[np.ndarray]
) -> Arrays:
    # Sorted by content, so that the order of the rows does not decide which copies are made.
    order = np.argsort([_digest(pixels) for pixels in images], kind="stable")
    small = [shrunk(images[i]) for i in order]
    tested = sorted(map(_pixels, unlabelled), key=_digest)
    changes = learn_changes(small, labels[order], tested)
    if tested:
        log.debug("The test images are %s.", changes)
    readings = [_readings(row) for row in unlabelled]
    prototypes = matching.fit(images, labels, readings, changes.upright)
    return prototypes or learning.fit(small, labels[order], tested, changes)


def predict(model: Arrays, features: Sequence[np.ndarray]) -> np.ndarray:
    if "prototypes" in model:
        return matching.predict(model, map(_readings, features))
    return learning.predict(model, [_pixels(row) for row in features])


def stages(model: Arrays, pixels: np.ndarray) -> list[np.ndarray]:
    if "prototypes" in model:
        return matching.stages(model, _readings(describe(pixels)))
    return learning.stages(model, shrunk(pixels))


def shrunk(pixels: np.ndarray) -> np.ndarray:
    """Returns the image at a size that the classifier works with."""
    pixels = unenlarged(pixels)
    height, width = pixels.shape[:2]
    if (zoom := MAX_KEPT_SIDE / max(height, width)) >= 1:
        return pixels
    if find_damage(pixels).noise > HEAVY_NOISE:  # Shrinking would blur the damage into the drawing.
        pixels = mended(pixels)
    size = round(width * zoom), round(height * zoom)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _digest(pixels: np.ndarray) -> str:
    return digest_bytes(pixels.tobytes())


def _pixels(features: np.ndarray) -> np.ndarray:
    shape = features[:3].astype(int)
    return features[3 : 3 + shape.prod()].astype(np.uint8).reshape(shape)


def _readings(features: np.ndarray) -> list[Evidence]:
    maps = features[3 + features[:3].astype(int).prod() :].astype(np.float32)
    return [Evidence(*reading) for reading in maps.reshape(-1, 2, SIDE, SIDE)]

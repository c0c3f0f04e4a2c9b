"""Choosing the fastest precision whose outputs match fp32's, on the user's own pictures."""

import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from hideseek.io.cache import Arrays, Cache
from hideseek.io.digests import code_digest, digest
from hideseek.io.pictures import PictureInMemory, PictureLike, UnreadableError
from hideseek.models.cards import Device, Precision, Precisions
from hideseek.search import geometry
from hideseek.search.crops import CropEmbedder
from hideseek.search.tiling import MERGE_IOU
from hideseek.search.zero_shot import ModelPair

log = logging.getLogger(__name__)

PICTURES = 3  # Are compared at most. A blank one tells nothing, and so fails.
MAX_PICTURES = 12  # To find that many readable ones among.
MIN_TILE_SIDE = 1024  # The middle of each picture is compared: half its side, or this much.
CROPS = 6  # Of each picture.
# Rounding may move the outputs by this share of what tells patches, or crops, apart. OWL-ViT and
# SigLIP move by about a third as much. Without our remedies they move by more, and lose figures.
MAX_ERROR = 0.25


def choose_precisions(
    models: ModelPair, pictures: Sequence[PictureLike], device: Device, cache: Path
) -> Precisions:
    """Takes int8, or fp16 on a GPU, for each model that passes on one of the first pictures."""
    low: Precision = "int8" if device == "cpu" else "fp16"
    fast, full = (models.at(Precisions(one, one, device)) for one in (low, "fp32"))
    code = code_digest(__file__)
    memory = Cache(
        cache, "precision", code, fast.detector.key, fast.classifier.key, models.queries.texts
    )

    def errors_in(picture: PictureLike) -> list[float]:
        try:
            errors = memory.get(digest(picture.key), lambda: _compare(fast, full, picture))
        except UnreadableError:  # The search names it.
            return []
        return errors["errors"].tolist()

    errors = np.full(2, np.inf)
    for measured in islice(filter(None, map(errors_in, pictures)), PICTURES):
        errors = np.minimum(errors, measured)
        if errors.max() <= MAX_ERROR:
            break
    detector, classifier = errors
    log.info(
        "In %s, the detector is off by %.2f and the classifier by %.2f.", low, detector, classifier
    )
    fast.log_passes()
    full.log_passes()
    return Precisions(
        low if detector <= MAX_ERROR else "fp32", low if classifier <= MAX_ERROR else "fp32", device
    )


def relative_error(rounded: np.ndarray, exact: np.ndarray) -> float:
    """Compares with the spread between rows, since their large common part would flatter."""
    spread = float(np.linalg.norm(exact - exact.mean(axis=0)))
    return float(np.linalg.norm(rounded - exact) / max(spread, 1e-9))


def _compare(fast: ModelPair, full: ModelPair, picture: PictureLike) -> Arrays:
    size = np.array(picture.pixels.shape[1::-1])
    side = max(MIN_TILE_SIDE, size.max() // 2)
    middle = np.hstack([size - side, size + side])[None] // 2
    tile = geometry.clip(middle, *size)
    part = geometry.cut(picture.pixels, tile[0])
    [(_, rough)], [(boxes, exact)] = (
        one.detector.detect([part], one.queries.embeddings) for one in (fast, full)
    )
    boxes = geometry.clip(boxes, *part.shape[1::-1])
    boxes = boxes[geometry.nms(boxes, exact.max(axis=1), MERGE_IOU, CROPS)]
    embeddings = [
        CropEmbedder(one.classifier).embed(PictureInMemory(part), boxes) for one in (fast, full)
    ]
    return {"errors": np.array([relative_error(rough, exact), relative_error(*embeddings)])}

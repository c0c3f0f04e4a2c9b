"""Turns each box's features into its probability, and merges the boxes on one object.

The weights in ranker.json are logistic regressions, which benchmarks/find_fit.py fits. Each
proposer has one for its boxes, and some have another for classified boxes. They predict a high IoU
with the object, so that tight boxes rank first. An offset then turns that into the probability that
the box shows the object at all.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from hideseek.io.files import read_json
from hideseek.numeric import sigmoid
from hideseek.search import geometry
from hideseek.search.detections import Detections

Weights = Mapping[str, Mapping[str, float]]  # By regression and feature.

WEIGHTS_FILE = Path(__file__).with_suffix(".json")
ORIGINS = ("words", "box", "picture", "template")  # Earlier ones give better boxes.
CLASSIFIED = ("words", "picture")  # The classifier adds nothing to the others' scores.
ATTRIBUTES = ("colour", "garment")
UNSEEN = 0.15  # The probability that an attribute is true although the crop does not show it.
UNCHECKED = 0.15  # Takes the place of the attribute's score for an unclassified box.
MAX_IOU = 0.4  # Between two objects.
MIN_PART_IOS, MAX_PARTS = 0.6, 12  # A whole has less than MAX_PARTS times a part's area.
MIN_WHOLE = 0.3  # The probability from which a box absorbs another proposer's box inside it.
ABSENT_ODDS = 0.2  # The prior odds that none of a character's boxes shows it.


def read_weights() -> Weights:
    return read_json(WEIGHTS_FILE)["weights"]


def feature(found: Detections, name: str) -> np.ndarray:
    """Returns the (N,) values of a feature, or of a product of features such as 'z*crowding'."""
    if name == "intercept":
        return np.ones(len(found))
    missing = np.zeros(len(found))
    return np.prod([np.nan_to_num(found.data.get(one, missing)) for one in name.split("*")], axis=0)


def linear(found: Detections, weights: Mapping[str, float]) -> np.ndarray:
    return np.sum([weight * feature(found, name) for name, weight in weights.items()], axis=0)


def rank(found: Detections, weights: Weights) -> Detections:
    """Sets the confidence: the probability of the kind, times that of the attributes.

    `data` gets the probability of the `kind`.
    """
    logits = np.zeros(len(found))
    for origin in dict.fromkeys(found.origins):
        rows = found.origins == origin
        logits[rows] = _kind_logits(found[rows], origin, weights)
    kind = confidence = sigmoid(logits)
    for name in filter(found.data.__contains__, ATTRIBUTES):
        is_true = np.where(found.is_classified, sigmoid(linear(found, weights[name])), UNCHECKED)
        is_true = np.minimum(UNSEEN + is_true, 1)
        # A template may match a bare head, which shows no garment.
        confidence = confidence * np.where(found.origins == "template", 1, is_true)
    return replace(found.with_data(kind=kind), confidence=confidence)


def _kind_logits(own: Detections, origin: str, weights: Weights) -> np.ndarray:
    logits = linear(own, weights[origin])
    if own.is_classified.any():
        with_crop = linear(own.with_data(box_logit=logits), weights[f"{origin}, classified"])
        logits = np.where(own.is_classified, with_crop, logits)
    return logits + linear(own, weights[f"{origin}, offset"])


def merge_objects(found: Detections) -> Detections:
    """Returns one box for each object, best first.

    The probabilities of proposers that agree on an object are combined by noisy-OR. The box is that
    of the earliest in ORIGINS, so a box found by words never shrinks or loses confidence.
    """
    parts = [found[found.origins == origin] for origin in ORIGINS]
    merged, *others = [own.with_nms(MAX_IOU, len(own)) for own in parts if len(own)]
    for own in others:
        confidence = merged.confidence.copy()
        is_new, is_free = np.ones(len(own), bool), np.ones(len(merged), bool)
        for row, is_same in enumerate(_same_object(own, merged)):
            if (is_match := is_same & is_free).any():
                best = np.argmax(merged.confidence + is_match)
                confidence[best] += (1 - confidence[best]) * own.confidence[row]
                is_free[best] = is_new[row] = False
        merged = Detections.merge([replace(merged, confidence=confidence), own[is_new]])
    return merged.best_first()


def _same_object(later: Detections, earlier: Detections) -> np.ndarray:
    """Returns (later, earlier) flags: the boxes overlap, or the later is a part of the earlier."""
    boxes = later.boxes[:, None]
    growth = geometry.areas(earlier.boxes) / geometry.areas(boxes)
    is_part = geometry.ios(boxes, earlier.boxes) >= MIN_PART_IOS
    is_part &= (growth > 1) & (growth < MAX_PARTS)
    is_part &= earlier.confidence >= np.minimum(MIN_WHOLE, later.confidence[:, None])
    return is_part | (geometry.iou(boxes, earlier.boxes) > MAX_IOU)


def assign(found: Mapping[str, Detections]) -> dict[str, Detections]:
    """Lowers a box's probability where its object more probably belongs to another character.

    This is one step of belief propagation for an assignment. A character's `claim` to a box is the
    box's odds, divided by the summed odds of its other boxes and of its absence. `found` has each
    character's output of `merge_objects`.
    """
    odds = {name: own.confidence / (1 - own.confidence + 1e-6) for name, own in found.items()}
    claims = {name: own / (ABSENT_ODDS + own.sum() - own) for name, own in odds.items()}
    assigned = {}
    for name, own in found.items():
        claimed = np.zeros(len(own))
        for rival, other in found.items():
            if rival != name:
                is_same = geometry.iou(own.boxes[:, None], other.boxes) > MAX_IOU / 2
                claimed += (is_same & (claims[rival] > claims[name][:, None])) @ claims[rival]
        confidence = own.confidence / (1 + claimed * (1 - own.confidence))
        assigned[name] = replace(own, confidence=confidence).best_first()
    return assigned

"""Picks the detector's boxes that fit some words or an example, and computes their features.

Logits are divided by their spread over the vocabulary, so that no feature has a model's scale.
"""

from collections.abc import Sequence

import numpy as np

from hideseek.locate.description import Description
from hideseek.locate.ranker import sigmoid
from hideseek.models.runtime import query_logits
from hideseek.search import geometry
from hideseek.search.detections import Detections

CANDIDATES = 600  # Patches, before non-maximum suppression.
PROPOSALS, MAX_IOU = 100, 0.5
# The median side of the whole picture's boxes, as a share of the picture's, is above the first in
# most photographs and below the second in crowded drawings.
SPARSE_SIDE, CROWDED_SIDE = 0.1, 0.07


def from_words(levels: Sequence[Detections], description: Description) -> Detections:
    """Takes the output of `Patches.at` for each zoom so far, the whole picture first.

    Besides the `logit`, a box gets its `z` score against the vocabulary, and `detail`: what the
    attributes add to the logit of the kind. `length` grows with the number of words, since a long
    description also fits wrong boxes in part.
    """
    patches, unit = Detections.merge(levels), levels[0].data["spread"].mean()
    kind, whole = query_logits(patches.data["patches"], description.queries).T
    logits = np.maximum(kind, whole)
    # The detector favours clear objects whatever it is asked, so part of that is taken off.
    # Garments tell figures of one kind apart, whereas a true colour can lower the logit.
    fit = (kind + whole) / 2 if description.garments else logits
    priority = (1.5 * fit - 0.5 * patches.confidence) / unit
    found = _best_boxes(
        "words",
        levels,
        patches.with_data(
            logit=logits / unit,
            length=np.full(len(patches), np.log(description.word_count / 2)),
            z=(logits - patches.data["mean"]) / patches.data["spread"],
            detail=(whole - kind) / unit,
        ),
        priority,
    )
    return found.with_data(detail=(found.data["detail"] - found.data["detail"].mean()).clip(min=0))


def from_examples(
    origin: str, levels: Sequence[Detections], examples: np.ndarray, given: np.ndarray
) -> Detections:
    """Takes (examples, D) outputs of `embed_box` as the queries, and avoids the `given` boxes."""
    patches, unit = Detections.merge(levels), levels[0].data["spread"].mean()
    directions, centre = _directions(patches), _directions(levels[0]).mean(axis=0)
    centred = (_normalised(directions - centre) @ _normalised(examples - centre).T).max(axis=1)
    features = {
        "cosine": (directions @ examples.T).max(axis=1),
        "centred_cosine": centred,
        "objectness": patches.confidence / unit,
        "on_given": geometry.ios(patches.boxes[:, None], given).max(axis=1, initial=0),
    }
    priority = 8 * centred + features["objectness"]
    is_given = (geometry.iou(patches.boxes[:, None], given) > MAX_IOU).any(axis=1)
    priority[is_given] = priority.min()
    return _best_boxes(origin, levels, patches.with_data(**features), priority)


def embed_box(levels: Sequence[Detections], box: np.ndarray) -> np.ndarray:
    """Returns the (D,) mean direction of the clearest patches whose boxes are like `box`."""
    patches, unit = Detections.merge(levels), levels[0].data["spread"].mean()
    fit = 10 * geometry.iou(box, patches.boxes) + 1.5 * patches.confidence / unit
    return _normalised(np.exp(fit - fit.max()) @ _directions(patches))


def crowding(whole: Detections) -> float:
    """Returns 0 for a picture with a few large objects, up to 1 for one full of small ones."""
    side = np.sqrt(np.median(geometry.areas(whole.boxes)) / whole.picture_size.prod())
    return float(np.clip((SPARSE_SIDE - side) / (SPARSE_SIDE - CROWDED_SIDE), 0, 1))


def _best_boxes(
    origin: str, levels: Sequence[Detections], patches: Detections, priority: np.ndarray
) -> Detections:
    """Suppresses repeats, and adds the features that compare each box with the others."""
    top = np.argsort(-priority, kind="stable")[:CANDIDATES]
    kept = top[geometry.nms(patches.boxes[top], priority[top], MAX_IOU, PROPOSALS)]
    best, boxes, gap = patches[kept], patches.boxes[kept], priority[kept] - priority.max()
    overlaps = geometry.iou(boxes[:, None], patches.boxes[top])
    weights = np.exp(np.minimum(priority[top] - priority[kept, None], 0))

    areas = geometry.areas(boxes)
    shared = geometry.ios(boxes[:, None], boxes) * ~np.eye(len(boxes), dtype=bool)
    inner = shared**2 * (areas < areas[:, None]) * sigmoid(gap - gap[:, None])
    centred = _normalised(_directions(best) - _directions(levels[0]).mean(axis=0))
    likeness = centred @ centred[0]
    likeness[0] = likeness[1:].max(initial=0)
    features = {
        "gap": gap,
        "rank": np.log1p(np.arange(len(boxes))),
        "support": np.log1p((weights * (overlaps > MAX_IOU)).sum(axis=1)),
        "covered": np.tril(shared).max(axis=1),  # By a better box, as a part or a repeat is.
        "holds": np.log1p(inner.sum(axis=1)),  # Other good boxes, as a group's box does.
        "like_best": likeness,
        "size_gap": abs(np.log(areas / areas[0])) / 2,
        "size": np.log(areas / patches.picture_size.prod()) / 2,
        "crowding": np.full(len(boxes), crowding(levels[0])),
    }
    own = {name: array for name, array in best.data.items() if name not in levels[0].data}
    return Detections.proposed(origin, patches.picture_size, boxes, gap, **own, **features)


def _directions(patches: Detections) -> np.ndarray:
    return _normalised(patches.data["patches"][:, :-1])


def _normalised(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None] + 1e-9)

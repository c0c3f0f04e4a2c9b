"""Fits the weights of `find`'s ranker to searches whose answers are known."""

from collections.abc import Collection, Sequence

import numpy as np
from find_questions import Question
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from hideseek.locate.ranker import MAX_IOU, ORIGINS, Weights, feature, linear, rank
from hideseek.numeric import sigmoid
from hideseek.search.detections import Detections

Searches = Sequence[tuple[Question, Detections]]

RELATIVE = ["gap", "rank", "support", "covered", "like_best", "size_gap"]
BY_EXAMPLE = [*RELATIVE, "cosine", "centred_cosine", "objectness"]
FEATURES = {
    "words": [*RELATIVE, "logit", "z", "detail"],
    "words, classified": [
        *("box_logit", "crop_z", "crop_z_gap", "crowding"),
        *("box_logit*crowding", "crop_z*crowding", "crop_z*length", "crop_like_best*crowding"),
    ],
    "box": [*BY_EXAMPLE, "on_given"],
    "picture": BY_EXAMPLE,
    "picture, classified": ["box_logit", "likeness", "likeness_gap"],
    "template": ["height", "close_up", "crowding", "close_up*crowding"],
}
# From these overlaps on, a box fits an object tightly, or shows it. Crops have a margin.
TIGHT_IOU, SHOWN_IOU = 0.5, 0.3


def fit_weights(searches: Searches, attributes: Searches, without: Collection[str] = ()) -> Weights:
    """`attributes` are true boxes with true or wrong attributes. `without` names features."""
    weights: dict[str, dict[str, float]] = {}
    for name in ("colour", "garment"):
        own = [(one, found) for one, found in attributes if name in found.data]
        labels = [np.array([one.group.startswith("true")]) for one, _ in own]
        weights[name] = _regression([found for _, found in own], labels, [name])
    for origin in ORIGINS:
        own = [(one, found[found.origins == origin]) for one, found in searches]
        own = [(one, found) for one, found in own if len(found)]
        for name in filter(FEATURES.__contains__, (origin, f"{origin}, classified")):
            if name != origin:
                own = [(one, f.with_data(box_logit=linear(f, weights[origin]))) for one, f in own]
            rows = [(one, f if name == origin else f[f.is_classified]) for one, f in own]
            labels = [
                _labels(one, found, TIGHT_IOU if name == origin else SHOWN_IOU)
                for one, found in rows
            ]
            names = [one for one in FEATURES[name] if set(one.split("*")).isdisjoint(without)]
            weights[name] = _regression([found for _, found in rows], labels, names)
        weights[f"{origin}, offset"] = _offset(
            own, weights | {f"{origin}, offset": {"intercept": 0}}
        )
    return weights


def _labels(question: Question, found: Detections, min_iou: float) -> np.ndarray:
    """A template's box may be only a head, so for a round answer its centre decides."""
    is_head = question.is_round & (found.origins == "template") & question.has_centre(found.boxes)
    return is_head | question.matches(found.boxes, min_iou)


def _regression(
    parts: Sequence[Detections], labels: Sequence[np.ndarray], names: Sequence[str]
) -> dict[str, float]:
    table = np.vstack([np.column_stack([feature(one, name) for name in names]) for one in parts])
    spread = table.std(axis=0) + 1e-9
    model = LogisticRegression(C=10, max_iter=1000).fit(table / spread, np.concatenate(labels))
    values = [*model.intercept_, *model.coef_[0] / spread]
    return {name: round(float(x), 3) for name, x in zip(["intercept", *names], values, strict=True)}


def _offset(searches: Searches, weights: Weights) -> dict[str, float]:
    """Returns the shift of the logits that calibrates the merged boxes.

    Where only one object is labelled, a second box may be right too, so only the best one counts.
    """
    kept = [
        (one, rank(found, weights).with_nms(MAX_IOU, 30 if one.count == "all" else 1))
        for one, found in searches
    ]
    confidence = np.concatenate([found.confidence for _, found in kept]).clip(1e-6, 1 - 1e-6)
    names = ["intercept", "crowding", "length"]
    table = np.vstack([np.column_stack([feature(f, name) for name in names]) for _, f in kept])
    labels = np.concatenate([_labels(one, found, SHOWN_IOU) for one, found in kept])
    logits, signs = np.log(confidence / (1 - confidence)), np.where(labels, 1, -1)

    def loss(shift: np.ndarray) -> float:
        return shift @ shift - np.log(sigmoid(signs * (logits + table @ shift))).sum()

    return dict(zip(names, minimize(loss, np.zeros(len(names))).x.round(3).tolist(), strict=True))

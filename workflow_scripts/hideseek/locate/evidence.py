"""The evidence for a box, and the two logistic models that weigh it.

Each measure compares a box with the rest of its picture, so that the weights suit other models too.
`benchmarks/locate.py --fit` fits them.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hideseek.locate.descriptions import Description
from hideseek.locate.features import Regions
from hideseek.search import geometry
from hideseek.search.detections import Detections

# Before the classifier has seen a box, and after.
PRIOR = {"constant": -8.0, "detector": 1.0, "region": 0.5, "template": 1.3}
POSTERIOR = {
    "constant": -7.0,
    "detector": 0.4,
    "template": 1.0,
    "fit": 1.0,
    "margin": 0.2,
    "outfit": 1.0,
}
SAME_PLACE_IOU = 0.2  # From this overlap on, a proposer's score speaks for another's box too.
ORDINARY_MATCH = 3  # A template's peaks reach this height anywhere.


def logits(evidence: pd.DataFrame, weights: Mapping[str, float]) -> pd.Series:
    return evidence.assign(constant=1)[list(weights)] @ pd.Series(weights)


def score_at(boxes: np.ndarray, found: Detections) -> np.ndarray:
    """Returns for each box the highest confidence that a proposer has there, or else zero."""
    scores = np.zeros(len(boxes))
    for box, confidence in zip(found.boxes, found.confidence, strict=True):
        is_there = geometry.iou(box, boxes) > SAME_PLACE_IOU
        scores[is_there] = scores[is_there].clip(min=confidence)
    return scores


def region_scores(boxes: np.ndarray, regions: Regions, description: Description) -> np.ndarray:
    """Returns for each box how far the best region around its centre stands out."""
    scores = _standard_fit(regions.embeddings, regions, description.whole)
    is_inside = geometry.contains(regions.boxes[:, None], geometry.centres(boxes))
    return np.where(is_inside, scores[:, None], scores.min()).max(axis=0)


def of_crops(embeddings: np.ndarray, regions: Regions, description: Description) -> pd.DataFrame:
    """Returns what the classifier adds. `outfit` is at most zero: a garment can only be missed."""
    worn = embeddings @ description.garments.T
    return pd.DataFrame(
        {
            "fit": _standard_fit(embeddings, regions, description.whole),
            "margin": embeddings @ (description.whole - description.anything),
            "outfit": -np.logaddexp(0, -worn).sum(axis=1),
        }
    )


def _standard_fit(embeddings: np.ndarray, regions: Regions, text: np.ndarray) -> np.ndarray:
    ordinary = regions.embeddings @ text
    return (embeddings @ text - ordinary.mean()) / (ordinary.std() + 1e-3)

"""The evidence for a box, and the logistic model that turns it into a confidence.

Each measure compares a box with the rest of its picture, or a description with its rivals, so that
no model's own scale matters much.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp

from hideseek.locate.descriptions import Description
from hideseek.locate.features import Regions
from hideseek.locate.merging import SAME_FIGURE, overlap
from hideseek.search import geometry
from hideseek.search.detections import Detections

# The order in which the classifier sees the proposals.
PRIORITY = {"detector": 1, "region": 0.45, "match": 1}
# Fitted on the tuning half of benchmarks/locate_real.py. Its --fit fits them anew.
WEIGHTS = {
    "constant": -3.37,
    "margin": 0.31,
    "region": 0.75,
    "detector": 0.06,
    "prominence": 1.45,
    "rival": -1.06,
}
SAME_PLACE_IOU = 0.2  # From this overlap on, a proposer's score speaks for another's box too.
ORDINARY_MATCH = 3  # A template's peaks reach this height anywhere.
MAX_RIVAL = 3
CLEAR_KIND, WORN = 2, 0.7  # The logits from which a kind is plain to see, and a garment is seen.
MISSING_COST = 0.8  # The share of its confidence that a figure loses with a garment missing.


def weighted(evidence: pd.DataFrame, weights: Mapping[str, float]) -> pd.Series:
    return evidence.assign(constant=1)[list(weights)] @ pd.Series(weights)


def confidence(evidence: pd.DataFrame, weights: Mapping[str, float]) -> pd.Series:
    """Returns the probability that a box shows such a figure, times that of its whole outfit."""
    return expit(weighted(evidence, weights)) * (1 - MISSING_COST * evidence["missing"])


def score_at(boxes: np.ndarray, found: Detections) -> np.ndarray:
    """Returns for each box the highest confidence that a proposer has there, or else zero."""
    if len(boxes) <= len(found):
        overlaps = np.array([geometry.iou(box, found.boxes) for box in boxes])
    else:
        overlaps = np.array([geometry.iou(box, boxes) for box in found.boxes]).T
    is_there = overlaps.reshape(len(boxes), len(found)) > SAME_PLACE_IOU
    return np.where(is_there, found.confidence, 0).max(axis=1, initial=0)


def of_regions(boxes: np.ndarray, regions: Regions, description: Description) -> np.ndarray:
    """Returns how far the best region around each box stands out, in standard deviations."""
    fits = regions.embeddings @ description.whole
    scores = (fits - fits.mean()) / (fits.std() + 1e-3)
    is_inside = geometry.contains(regions.boxes[:, None], geometry.centres(boxes))
    return np.where(is_inside, scores[:, None], scores.min()).max(axis=0)


def of_sprites(
    boxes: np.ndarray, heights: np.ndarray, own: Detections, others: Sequence[Detections]
) -> dict[str, np.ndarray]:
    """Weighs the templates' `heights` at the boxes against their other peaks, and other templates.

    `prominence` is a height's lead over the 15th peak, in units of the fall from the 5th to the
    30th. `rival` is how much better another character's sprites match there.
    """
    if not len(own):
        return dict.fromkeys(["match", "prominence", "rival"], np.zeros(len(boxes)))
    heights, peaks = heights.clip(min=ORDINARY_MATCH), own.with_nms(SAME_PLACE_IOU, 30).confidence
    high, middle, low = peaks.take([4, 14, 29], mode="clip")
    rivals = np.max([heights, *(score_at(boxes, other) for other in others)], axis=0)
    return {
        "match": heights - ORDINARY_MATCH,
        "prominence": np.arcsinh(((heights - middle) / max(high - low, 0.1)).clip(min=-1)),
        "rival": (rivals - heights).clip(max=MAX_RIVAL),
    }


def margins(embeddings: np.ndarray, text: np.ndarray, description: Description) -> np.ndarray:
    """Returns the classifier's logit for a text against all else that the crops may show."""
    return embeddings @ text - logsumexp(embeddings @ description.rivals.T, axis=1)


def missing(boxes: np.ndarray, embeddings: np.ndarray, description: Description) -> np.ndarray:
    """Returns the probability that each box's figure lacks a garment, from all crops of it.

    That counts only as far as the kind is plain to see. A tiny head shows neither kind nor shirt.
    """
    if not len(description.garments):
        return np.zeros(len(boxes))
    is_same = np.array([overlap(box, boxes) for box in boxes]) >= SAME_FIGURE
    kind = margins(embeddings, description.kind, description)
    logits = np.column_stack([kind, embeddings @ description.garments.T])
    best = np.where(is_same[..., None], logits, -np.inf).max(axis=1)
    return expit(best[:, 0] - CLEAR_KIND) * expit(1.5 * (WORN - best[:, 1:].min(axis=1)))

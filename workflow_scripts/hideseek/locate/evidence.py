"""The evidence for a box, and the logistic model that turns it into a confidence.

Each measure compares a box with the rest of its picture, or a description with its rivals, so that
no model's own scale matters much.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp

from hideseek.locate.descriptions import Description
from hideseek.locate.features import Regions
from hideseek.locate.merging import SAME_FIGURE, overlap
from hideseek.search import geometry
from hideseek.search.detections import Detections

# Set from fits to the tuning half of benchmarks/locate_real.py, which has --fit for that.
# The clear margin is the margin where that is positive.
WEIGHTS = {
    "constant": -5.1,
    "margin": 0.1,
    "clear_margin": 0.37,
    "region": 0.68,
    "detector": 0.12,
    "prominence": 0.2,
}
# For a box that only the sprites can speak for. A tiny head does not show in its region.
SPRITE_WEIGHTS = {"constant": -3.4, "margin": 0.33, "prominence": 2.2}
SAME_PLACE_IOU = 0.2  # From this overlap on, a proposer's score speaks for another's box too.
ORDINARY_MATCH = 3  # A template's peaks reach this height anywhere.
CLEAR_KIND, WORN = 2, 0.6  # The logits from which a kind is plain to see, and a garment is seen.
MISSING_COST = 0.8  # The share of its confidence that a figure loses with a garment missing.


def weighted(evidence: pd.DataFrame, weights: Mapping[str, float]) -> pd.Series:
    return evidence.assign(constant=1)[list(weights)] @ pd.Series(weights)


def logits(evidence: pd.DataFrame) -> pd.Series:
    """Returns the logit that each box shows such a figure, whatever it lacks of the outfit."""
    return weighted(evidence, SPRITE_WEIGHTS).where(
        evidence["by_sprite"], weighted(evidence, WEIGHTS)
    )


def confidence(logits: pd.Series, missing: pd.Series) -> pd.Series:
    return expit(logits) * (1 - MISSING_COST * missing)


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
    fits = regions.embeddings @ (description.whole - description.rivals.mean(axis=0))
    scores = (fits - fits.mean()) / (fits.std() + 1e-3)
    is_inside = geometry.contains(regions.boxes[:, None], geometry.centres(boxes))
    return np.where(is_inside, scores[:, None], scores.min()).max(axis=0)


def of_sprites(heights: np.ndarray, matches: Detections) -> dict[str, np.ndarray]:
    """Weighs the templates' `heights` at some boxes against their other peaks.

    `prominence` is a height's lead over the 15th peak, in units of the fall from the 5th to the
    30th.
    """
    if not len(matches):
        return dict.fromkeys(["match", "prominence"], np.zeros(len(heights)))
    heights = heights.clip(min=ORDINARY_MATCH)
    peaks = matches.with_nms(SAME_PLACE_IOU, 30).confidence
    high, middle, low = peaks.take([4, 14, 29], mode="clip")
    return {
        "match": heights - ORDINARY_MATCH,
        "prominence": np.arcsinh(((heights - middle) / max(high - low, 0.1)).clip(min=-1)),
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

"""The boxes that may show a character, in the order in which the classifier should see them."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from hideseek.locate import evidence
from hideseek.locate.descriptions import Description
from hideseek.locate.features import Regions
from hideseek.locate.merging import spread_out
from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.search.geometry import BOX

DETECTOR_BOXES = 2000
PROPOSALS, PROPOSAL_IOU = 300, 0.45
PRIORITY = {"detector": 1, "region": 0.75, "match": 0.6}
COUNT_PRIORITY = PRIORITY | {"region": 0.35}  # A count must not stay in the best regions.
# A head of up to this share of the picture's side is about two of the detector's finest patches.
TINY = 0.027
# So many of the templates' best peaks are seen even if the detector and the regions disagree.
# Each takes turns with two other proposals.
OWN_TURNS = 6


def from_sprites(matches: Detections) -> pd.DataFrame:
    """Returns the templates' peaks, best first."""
    of_sprites = evidence.of_sprites(matches.confidence, matches)
    table = pd.DataFrame(matches.boxes, columns=BOX)
    return table.assign(is_match=True, by_sprite=True, detector=0, region=0, **of_sprites)


def from_all(
    detected: Detections,
    matches: Detections,
    regions: Regions,
    description: Description,
    weights: Mapping[str, float],
) -> pd.DataFrame:
    """Returns the detector's and the templates' best boxes, each with the evidence of all."""
    region = evidence.of_regions(detected.boxes, regions, description)
    likeliest = np.argsort(-detected.confidence - weights["region"] * region, kind="stable")
    detected = detected[likeliest[:DETECTOR_BOXES]]
    boxes = np.vstack([matches.boxes, detected.boxes])
    heights = np.hstack([matches.confidence, evidence.score_at(detected.boxes, matches)])
    table = pd.DataFrame(boxes, columns=BOX).assign(
        is_match=np.arange(len(boxes)) < len(matches),
        by_sprite=np.hstack([is_tiny(matches), np.zeros(len(detected), bool)]),
        detector=np.hstack([evidence.score_at(matches.boxes, detected), detected.confidence]),
        region=evidence.of_regions(boxes, regions, description),
        **evidence.of_sprites(heights, matches),
    )
    priority = evidence.weighted(table, weights).to_numpy()
    best = geometry.nms(boxes, priority, PROPOSAL_IOU, PROPOSALS)
    order = best[spread_out(boxes[best], priority[best])].tolist()
    for peak in range(min(OWN_TURNS, len(matches))):
        order.insert(3 * peak + 2, peak)
    return table.iloc[list(dict.fromkeys(order))].reset_index(drop=True)


def is_tiny(found: Detections) -> np.ndarray:
    return geometry.sizes(found.boxes).max(axis=1) < TINY * math.sqrt(found.picture_size.prod())

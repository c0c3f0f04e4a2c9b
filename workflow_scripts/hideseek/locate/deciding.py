"""The last word on each box's confidence, once all the others in the picture are known."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from hideseek.locate import evidence
from hideseek.locate.merging import is_repeat, merge_pieces
from hideseek.locate.outputs import PRESENT
from hideseek.search.geometry import BOX

Count = int | Literal["all"]

USUAL_COUNT = 3  # Up to this many sightings are one figure and its runners-up.
ABSENT_ODDS = 0.2  # That a character is none of its figures, on the scale of their own odds.
# What is added to the logit of the best figure, and to that of each other one.
BEST, LEAD_WEIGHT, MAX_LEAD = -0.3, 0.6, 3
RUNNER_UP = -1.2
# Among many of a kind no region stands out, so a count's other figures go by their crops alone.
COUNTED = {"constant": -2.0, "margin": 0.75}
PROOF = 1.2  # Many alike give no lead, so a crop with this much to spare also starts a count.


def is_counting(count: Count) -> bool:
    return count == "all" or count > USUAL_COUNT


def shared_out(candidates: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Lowers each box as far as other characters need its figure, which can be only one of them.

    A character needs a figure the more, the better it fits and the worse its other figures do.
    This is a step of belief propagation for an assignment.
    """
    claims, tables = {name: _claims(own) for name, own in candidates.items()}, {}
    for name, own in candidates.items():
        boxes, claimed = own[BOX].to_numpy(), np.zeros(len(own))
        for other in claims:
            for box, claim in claims[other] if other != name else []:
                claimed += claim * is_repeat(box, boxes)
        tables[name] = _with_logits(own, own["logit"] - np.log1p(claimed))
    return tables


def calibrated(candidates: pd.DataFrame, count: Count) -> pd.DataFrame:
    """Trusts the best figure by its lead over the third, and the others only if it is there."""
    figures, logits = merge_pieces(candidates)["logit"], candidates["logit"]
    lead = np.clip(figures.iloc[0] - figures.iloc[:USUAL_COUNT].iloc[-1], 0, MAX_LEAD)
    best, rest = figures.iloc[0] + BEST + LEAD_WEIGHT * lead, logits + RUNNER_UP
    if is_counting(count):
        counted = logits.where(candidates["by_sprite"], evidence.weighted(candidates, COUNTED))
        rest = np.maximum(rest, counted.clip(upper=max(best, counted.max() - PROOF) - 0.01))
        best = max(best, rest[figures.index[0]])
    return _with_logits(candidates, rest.mask(candidates.index == figures.index[0], best))


def best_sightings(candidates: Mapping[str, pd.DataFrame], count: Count) -> pd.DataFrame:
    """Returns each character's sightings, best first."""
    tables = []
    for name, own in candidates.items():
        figures = merge_pieces(own)
        figures = figures[figures["confidence"] >= PRESENT] if count == "all" else figures[:count]
        tables.append(figures[[*BOX, "confidence"]].assign(character=name))
    return pd.concat(tables, ignore_index=True)


def _claims(candidates: pd.DataFrame) -> list[tuple[np.ndarray, float]]:
    figures = merge_pieces(candidates)
    odds = figures["confidence"] / (1 - figures["confidence"] + 1e-6)
    return list(zip(figures[BOX].to_numpy(), odds / (ABSENT_ODDS + odds.sum() - odds), strict=True))


def _with_logits(candidates: pd.DataFrame, logits: pd.Series) -> pd.DataFrame:
    return candidates.assign(
        logit=logits, confidence=evidence.confidence(logits, candidates["missing"])
    )

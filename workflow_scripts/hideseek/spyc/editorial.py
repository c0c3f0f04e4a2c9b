"""The editorial's answer: the table names the agent, and its likeliest crop gives the point."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy.special import expit

from hideseek.search.detections import Detections
from hideseek.search.geometry import BOX, centres


def candidate_rows(
    mission: str, found: Detections, logits: np.ndarray, characters: list[str]
) -> pd.DataFrame:
    """Returns a row for each box and character, with the probability that its score stands for."""
    width, height = found.picture_size
    return pd.DataFrame(np.tile(found.boxes, (len(characters), 1)), columns=BOX).assign(
        character=np.repeat(characters, len(found)),
        probability=expit(logits.T.ravel()),
        mission=mission,
        width=width,
        height=height,
    )


def choose_answers(
    shards: Iterable[pd.DataFrame], agents: pd.Series, characters: Mapping[str, str]
) -> pd.DataFrame:
    """Returns by mission key the agent, character, x, y, probability and picture's side."""
    wanted = agents.map(characters)
    best = pd.concat(_best_of(candidates, wanted) for candidates in shards if len(candidates))
    points = centres(best[BOX].to_numpy()).astype(int)
    return best[["character", "probability"]].assign(
        agent=agents, x=points[:, 0], y=points[:, 1], side=best[["width", "height"]].max(axis=1)
    )


def _best_of(candidates: pd.DataFrame, wanted: pd.Series) -> pd.DataFrame:
    named = candidates[candidates["character"] == candidates["mission"].map(wanted)]
    return named.loc[named.groupby("mission")["probability"].idxmax()].set_index("mission")

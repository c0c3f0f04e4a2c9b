"""A second opinion on each garment, learned from the run's own crops.

A prompt's score is noisy, but a garment shows plainly in a crop's embedding. So a linear head
learns each one, from the prompt's verdicts and from the agents, who wear everything. A crop is
scored by a head that did not learn from it.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from hideseek.scout.outfits import Scales, standardise
from hideseek.spyc.fusion.vote import GUESS, looks_dressed

RIDGE = 1.0
EVEN_WITH_THE_PROMPT = 12  # With this many animals to learn from, a head counts as much.


def relearn_worn(sightings: pd.DataFrame, is_agent: np.ndarray, scales: Scales) -> pd.Series:
    """A better `worn`, on the same scale. `is_agent` is each sighting's chance in a first vote."""
    better = sightings["worn"].to_dict()
    for character, own in sightings[sightings["glimpse"] == 0].groupby("character"):
        mean, spread = scales[character]
        worn = standardise(np.stack(own["worn"].tolist()), scales[character])
        agents = is_agent[own.index, None]
        labels = agents + (1 - agents) * looks_dressed(worn[..., None], GUESS)
        seen = expit(4 * (own["sureness"].to_numpy() - 1)) + 1e-3
        learned = _left_out(np.stack(own["embedding"].tolist()).astype(float), labels, seen)

        fair = seen * own["is_surveyed"].to_numpy()
        learned -= np.average(learned, axis=0, weights=fair)
        learned /= np.sqrt(np.average(learned**2, axis=0, weights=fair) + 1e-9)
        learned += np.average(worn, axis=0, weights=fair)
        trust = seen.sum() / (seen.sum() + EVEN_WITH_THE_PROMPT)
        better.update(
            zip(own.index, mean + spread * (worn + trust * (learned - worn)), strict=True)
        )
    return pd.Series(better)


def _left_out(inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted ridge regression's prediction for each row, as if fitted without that row."""
    inputs = inputs - np.average(inputs, axis=0, weights=weights)
    inputs /= np.sqrt(np.average((inputs**2).sum(axis=1), weights=weights) + 1e-12)
    labels = labels - np.average(labels, axis=0, weights=weights)
    weighted = inputs.T * weights
    solved = np.linalg.solve(weighted @ inputs + RIDGE * np.eye(len(weighted)), weighted)
    own_share = (inputs * solved.T).sum(axis=1, keepdims=True)
    return (inputs @ (solved @ labels) - own_share * labels) / (1 - own_share)

"""A common scale for how well each garment's prompt fits, so that no model's own is assumed."""

import numpy as np
import pandas as pd
from scipy.special import expit

# The share of a character's examples that its sprites make up. They mark the undressed end of the
# scale even where every animal in the scenes is dressed.
SPRITE_SHARE = 0.15

Scales = dict[str, np.ndarray]  # By character: a row of its garments' means, and one of spreads.


def fit_scales(sightings: pd.DataFrame, sprites: pd.DataFrame) -> Scales:
    """From each character's confirmed sightings and its sprites."""
    scales = {}
    for character, own in sightings.groupby("character"):
        undressed = sprites.loc[sprites["character"] == character, "worn"]
        worn = np.stack([*own["worn"], *undressed])
        seen = expit(4 * (own["sureness"] - 1)) + 1e-9
        each_sprite = SPRITE_SHARE / (1 - SPRITE_SHARE) * seen.sum() / max(1, len(undressed))
        weight = np.append(seen, [each_sprite] * len(undressed))
        mean = np.average(worn, axis=0, weights=weight)
        spread = np.sqrt(np.average((worn - mean) ** 2, axis=0, weights=weight) + 1e-9)
        scales[character] = np.array([mean, spread])
    return scales


def standardise(worn: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return (worn - scale[0]) / scale[1]

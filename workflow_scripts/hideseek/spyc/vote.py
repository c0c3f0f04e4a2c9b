"""The picture's vote on who the agent is, calibrated without answers.

The agent is always fully dressed, so a character gains weight by each sighting that looks real and
wears its whole outfit. A dressed decoy gains as much, and the table has to settle between them. A
character keeps a little weight when it is not seen dressed: the search or the classifier may err.

The table and the picture are two independent looks at the same agent. So the numbers in this model
are fitted to make the two agree as often as they can, which needs no answers.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit


class Weights(NamedTuple):
    sightings: np.ndarray
    unseen: float  # For the chance that the agent is none of the sightings.


# What is assumed before the missions have their say, and how loosely: the logarithms of the slope
# from "not worn" to "worn" and of the two small weights, and where that slope is halfway.
GUESSES = {
    "slope": (np.log(4), 0.7),
    "unseen": (np.log(0.02), 1.5),
    "undressed": (np.log(0.01), 1.0),
    "halfway": (-0.3, 0.7),
}
OWN_HALFWAY_SPREAD = 0.25  # How far each garment's halfway point may lie from the common one.
# Sprites are known to be undressed, but their art may be unlike the scenes'.
SPRITE_WEIGHT = 0.2


class Vote:
    """`table` has a row for each mission and a column for each character, like `prior`."""

    def __init__(
        self, table: pd.DataFrame, prior: pd.Series, sightings: pd.DataFrame, sprites: pd.DataFrame
    ) -> None:
        self.table = table.to_numpy()
        self._likelihood = (table / prior).to_numpy()
        self._prior = prior[table.columns].to_numpy()
        self.missions = table.index.get_indexer(sightings["mission"])
        self.characters = table.columns.get_indexer(sightings["character"])
        self._real = sightings["real"].to_numpy()
        self._worn, self._sprites_worn = _standardised(sightings, sprites)

        garments = [(0.0, OWN_HALFWAY_SPREAD)] * self._worn.shape[1]
        self._guess, self._spread = np.transpose([*GUESSES.values(), *garments])
        self.fitted = minimize(self._misfit, self._guess, method="L-BFGS-B").x

    def chances(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """That each character is its mission's agent, and that each sighting is."""
        weights = self._weights(numbers)
        totals = self._totals(weights)
        characters = self.table * totals
        characters /= characters.sum(axis=1, keepdims=True)
        return characters, (characters / totals)[self.missions, self.characters] * weights.sightings

    def other_fits(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Numbers that the missions leave about as plausible as the fitted ones."""
        slopes = approx_fprime(self.fitted, self._agreement).reshape(len(self.table), -1)
        information = slopes.T @ slopes + np.diag(self._spread**-2.0)
        return random.multivariate_normal(self.fitted, np.linalg.inv(information), count)

    def _weights(self, numbers: np.ndarray) -> Weights:
        unseen, undressed = np.exp(numbers[1:3])
        return Weights(self._real * (_dressed(self._worn, numbers) + undressed), unseen)

    def _totals(self, weights: Weights) -> np.ndarray:
        totals = np.full(self.table.shape, weights.unseen)
        np.add.at(totals, (self.missions, self.characters), weights.sightings)
        return totals

    def _agreement(self, numbers: np.ndarray) -> np.ndarray:
        """Each mission's log-likelihood of its table row, given its picture."""
        by_picture = self._prior * self._totals(self._weights(numbers))
        return np.log((self._likelihood * by_picture).sum(axis=1) / by_picture.sum(axis=1))

    def _misfit(self, numbers: np.ndarray) -> float:
        surprise = (((numbers - self._guess) / self._spread) ** 2).sum() / 2
        sprites = np.log(1.01 - _dressed(self._sprites_worn, numbers)).sum()
        return float(surprise - self._agreement(numbers).sum() - SPRITE_WEIGHT * sprites)


def _dressed(worn: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    halfway = numbers[3] + numbers[len(GUESSES) :]
    return np.nanprod(expit(np.exp(numbers[0]) * (worn - halfway)), axis=1)


def _standardised(sightings: pd.DataFrame, sprites: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """A column for each garment of each character, on the scale of its real sightings.

    Rows of other characters hold NaN. So no model's own scale of scores is assumed.
    """
    both = pd.concat([sightings, sprites.assign(real=0.0)], ignore_index=True)
    columns = [np.empty((len(both), 0))]
    for _, own in both[both["character"].isin(sightings["character"])].groupby("character"):
        worn, weight = np.stack(own["worn"]), own["real"] + 1e-9
        centred = worn - np.average(worn, axis=0, weights=weight)
        column = np.full((len(both), worn.shape[1]), np.nan)
        column[own.index] = centred / np.sqrt(np.average(centred**2, axis=0, weights=weight) + 1e-9)
        columns.append(column)
    garments = np.hstack(columns)
    return garments[: len(sightings)], garments[len(sightings) :]

"""The picture's vote on who the agent is, calibrated without answers.

The agent is always fully dressed, so a character gains weight by each sighting that looks real and
wears its whole outfit. A dressed decoy gains as much, and the table has to settle between them. A
character keeps a little weight when it is not seen dressed: the search or the classifier may err.

The table and the picture are two independent looks at the same agent. So the numbers in this model
are fitted to make the two agree as often as they can, which needs no answers.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit


class Weights(NamedTuple):
    sightings: np.ndarray
    unseen: float  # For the chance that the agent is none of the sightings.


class Numbers(NamedTuple):
    """The model's numbers, but for each garment's own shift of `worn_from`."""

    real_from: float  # The sureness at which a sighting is as likely real as not,
    log_real_slope: float  # and how sharply that changes.
    worn_from: float  # The same for a garment's standardised score.
    log_worn_slope: float
    log_undressed: float  # The weight of a sighting that does not look dressed,
    log_unseen: float  # and of no sighting at all.


# What is assumed before the missions have their say, and how loosely.
GUESS = Numbers(1.3, np.log(1.5), 0.0, np.log(5), np.log(0.01), np.log(0.01))
SPREAD = Numbers(0.6, 0.4, 0.7, 1.0, 1.2, 1.8)
GARMENT_SPREAD = 0.25
# The share of a character's examples that its sprites make up. They mark the undressed end of the
# scale even where every animal in the scenes is dressed.
SPRITE_SHARE = 0.15
STEPS_BETWEEN_DRAWS = 10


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
        self._sureness = sightings["sureness"].to_numpy()
        self._worn = _standardised(sightings, sprites)

        garments = self._worn.shape[1]
        self._guess = np.append(GUESS, [0] * garments)
        self._spread = np.append(SPREAD, [GARMENT_SPREAD] * garments)
        self.fitted = minimize(self._misfit, self._guess, method="L-BFGS-B").x

    def chances(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """That each character is its mission's agent, and that each sighting is."""
        weights = self._weights(numbers)
        totals = self._totals(weights)
        characters = self.table * totals
        characters /= characters.sum(axis=1, keepdims=True)
        return characters, (characters / totals)[self.missions, self.characters] * weights.sightings

    def other_fits(self, count: int, random: np.random.Generator) -> Iterator[np.ndarray]:
        """Numbers as plausible as the missions leave them, by a Metropolis walk from the fit."""
        slopes = approx_fprime(self.fitted, self._agreement).reshape(len(self.table), -1)
        width = np.linalg.inv(slopes.T @ slopes + np.diag(self._spread**-2.0))
        numbers, misfit = self.fitted, self._misfit(self.fitted)
        for _ in range(count):
            for step in random.multivariate_normal(0 * numbers, width / 4, STEPS_BETWEEN_DRAWS):
                proposed = self._misfit(numbers + step)
                if proposed - misfit < random.exponential():
                    numbers, misfit = numbers + step, proposed
            yield numbers

    def _weights(self, numbers: np.ndarray) -> Weights:
        common, own_shifts = Numbers(*numbers[: len(GUESS)]), numbers[len(GUESS) :]
        real = expit(np.exp(common.log_real_slope) * (self._sureness - common.real_from))
        worn = expit(np.exp(common.log_worn_slope) * (self._worn - common.worn_from - own_shifts))
        dressed = np.nanprod(worn, axis=1)
        return Weights(real * (dressed + np.exp(common.log_undressed)), np.exp(common.log_unseen))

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
        return float(surprise - self._agreement(numbers).sum())


def _standardised(sightings: pd.DataFrame, sprites: pd.DataFrame) -> np.ndarray:
    """A column for each garment of each character, with NaN in other characters' rows.

    Each is centred and scaled by the character's confirmed sightings and its sprites, so no
    model's own scale of scores is assumed.
    """
    columns = [np.empty((len(sightings), 0))]
    for character, own in sightings.groupby("character"):
        undressed = sprites.loc[sprites["character"] == character, "worn"]
        worn = np.stack([*own["worn"], *undressed])
        seen = expit(4 * (own["sureness"] - 1)) + 1e-9
        each_sprite = SPRITE_SHARE / (1 - SPRITE_SHARE) * seen.sum() / max(1, len(undressed))
        weight = np.append(seen, [each_sprite] * len(undressed))
        centred = worn - np.average(worn, axis=0, weights=weight)
        scaled = centred / np.sqrt(np.average(centred**2, axis=0, weights=weight) + 1e-9)
        column = np.full((len(sightings), worn.shape[1]), np.nan)
        column[own.index] = scaled[: len(own)]
        columns.append(column)
    return np.hstack(columns)

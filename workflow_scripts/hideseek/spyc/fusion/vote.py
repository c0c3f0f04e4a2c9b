"""The picture's vote on who the agent is, calibrated without answers.

The agent is always fully dressed, so a character gains weight by each sighting that looks real and
wears its whole outfit. A dressed decoy gains as much, and the table has to settle between them. A
character keeps a little weight when it is not seen dressed: the search or the classifier may err.

The table and the picture are two independent looks at the same agent. So the numbers in this model
are fitted to make the two agree as often as they can, which needs no answers. That takes
the surveyed scenes alone: in the others, the table has chosen which animals were looked at.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit

from hideseek.scout.outfits import Scales, fit_scales, standardise


class Numbers(NamedTuple):
    """The model's numbers, but for each garment's own shift of `worn_from`."""

    real_from: float  # The sureness at which a sighting is as likely real as not,
    log_real_slope: float  # and how sharply that changes.
    worn_from: float  # The same for a garment's standardised score.
    log_worn_slope: float
    log_undressed: float  # The weight of a sighting that does not look dressed,
    log_unseen: float  # and of no sighting at all.


# What is assumed before the missions have their say, and how loosely.
GUESS = Numbers(1.3, np.log(1.5), 0.1, np.log(3), np.log(0.01), np.log(0.01))
SPREAD = Numbers(0.6, 0.4, 0.7, 0.4, 1.2, 1.8)
GARMENT_SPREAD = 0.25
STEPS_BETWEEN_DRAWS = 10


def looks_real(sureness: np.ndarray, numbers: Numbers) -> np.ndarray:
    return expit(np.exp(numbers.log_real_slope) * (sureness - numbers.real_from))


def looks_dressed(worn: np.ndarray, numbers: Numbers) -> np.ndarray:
    """From the standardised score of each garment, along the last axis. NaN stands for none."""
    return np.nanprod(expit(np.exp(numbers.log_worn_slope) * (worn - numbers.worn_from)), axis=-1)


class Evidence:
    """Some missions' rows of the table model's probabilities, and their sightings."""

    def __init__(self, table: pd.DataFrame, sightings: pd.DataFrame, scales: Scales) -> None:
        self.table = table.to_numpy()
        self.missions = table.index.get_indexer(sightings["mission"])
        self.characters = table.columns.get_indexer(sightings["character"])
        self.sureness = sightings["sureness"].to_numpy()
        self.glimpses = sightings["glimpse"].to_numpy()
        self.worn = _standardised(sightings, scales)

    def weights(self, numbers: np.ndarray, of_a_glimpse: float = 0) -> np.ndarray:
        common, own_shifts = Numbers(*numbers[: len(GUESS)]), numbers[len(GUESS) :]
        dressed = looks_dressed(self.worn - own_shifts, common) + np.exp(common.log_undressed)
        weights = looks_real(self.sureness, common) * dressed
        return np.where(self.glimpses > 0, self.glimpses * of_a_glimpse, weights)

    def totals(self, numbers: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each mission and character, with the chance that it is none of the sightings."""
        totals = np.full(self.table.shape, np.exp(Numbers(*numbers[: len(GUESS)]).log_unseen))
        np.add.at(totals, (self.missions, self.characters), weights)
        return totals


class Vote:
    """`table` has a row for each mission and a column for each character, like `prior`."""

    def __init__(
        self, table: pd.DataFrame, prior: pd.Series, sightings: pd.DataFrame, sprites: pd.DataFrame
    ) -> None:
        surveyed = sightings[sightings["is_surveyed"] & (sightings["glimpse"] == 0)]
        self.scales = scales = fit_scales(surveyed, sprites)
        self._all = Evidence(table, sightings, scales)
        self._surveyed = Evidence(table.loc[surveyed["mission"].unique()], surveyed, scales)
        self._prior = prior[table.columns].to_numpy()
        self.missions = self._all.missions

        garments = self._all.worn.shape[1]
        self._guess = np.append(GUESS, [0] * garments)
        self._spread = np.append(SPREAD, [GARMENT_SPREAD] * garments)
        self.fitted = minimize(self._misfit, self._guess, method="L-BFGS-B").x

    def chances(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """That each character is its mission's agent, and that each sighting is."""
        weights = self._all.weights(numbers, of_a_glimpse=self._usual_decoy(numbers))
        totals = self._all.totals(numbers, weights)
        characters = self._all.table * totals
        characters /= characters.sum(axis=1, keepdims=True)
        return characters, (characters / totals)[self.missions, self._all.characters] * weights

    def other_fits(self, count: int, random: np.random.Generator) -> Iterator[np.ndarray]:
        """Numbers as plausible as the missions leave them, by a Metropolis walk from the fit."""
        slopes = approx_fprime(self.fitted, self._agreement).reshape(-1, len(self.fitted))
        width = np.linalg.inv(slopes.T @ slopes + np.diag(self._spread**-2.0))
        numbers, misfit = self.fitted, self._misfit(self.fitted)
        for _ in range(count):
            for step in random.multivariate_normal(0 * numbers, width / 4, STEPS_BETWEEN_DRAWS):
                proposed = self._misfit(numbers + step)
                if proposed - misfit < random.exponential():
                    numbers, misfit = numbers + step, proposed
            yield numbers

    def _usual_decoy(self, numbers: np.ndarray) -> float:
        """The weight to expect of an animal that was not classified."""
        seen = self._surveyed
        is_decoy = (seen.sureness >= 1) * (1 - seen.table[seen.missions, seen.characters])
        return float(np.average(seen.weights(numbers), weights=is_decoy + 1e-9))

    def _agreement(self, numbers: np.ndarray) -> np.ndarray:
        """Each surveyed mission's log-likelihood of its table row, given its picture."""
        totals = self._surveyed.totals(numbers, self._surveyed.weights(numbers))
        return np.log((self._surveyed.table * totals).sum(axis=1) / (totals @ self._prior))

    def _misfit(self, numbers: np.ndarray) -> float:
        surprise = (((numbers - self._guess) / self._spread) ** 2).sum() / 2
        return float(surprise - self._agreement(numbers).sum())


def _standardised(sightings: pd.DataFrame, scales: Scales) -> np.ndarray:
    """A column for each garment of each character, with NaN in other characters' rows."""
    columns = [np.empty((len(sightings), 0))]
    for character, scale in scales.items():
        own = (sightings["character"] == character) & (sightings["glimpse"] == 0)
        column = np.full((len(sightings), scale.shape[1]), np.nan)
        column[own] = standardise(np.stack(sightings.loc[own, "worn"].tolist()), scale)
        columns.append(column)
    return np.hstack(columns)

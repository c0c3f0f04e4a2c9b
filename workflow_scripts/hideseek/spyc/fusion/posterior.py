"""Who the agent is and where, by Bayes' rule, given the table's probabilities and the guesses.

The agent is fully dressed, and is either one of the guesses or has been missed. So a guess counts
for a character by its probability of being that character fully dressed, divided by how many such
decoys a scene has anyway.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

STILL_MISSED = 0.4  # This share of the missed agents stays so after each closer look.


class Beliefs(NamedTuple):
    """Holds two kinds of logit for each guess."""

    species: np.ndarray  # (N, characters) that it is an animal of this character's kind.
    garments: np.ndarray  # (N, garments) that it wears this garment, if it is of the wearer's kind.

    def dressed(self, wearers: np.ndarray) -> np.ndarray:
        """Returns the (N, characters) probabilities of being each character, fully dressed."""
        probabilities = expit(self.species)
        for garment, wearer in enumerate(wearers):
            probabilities[:, wearer] *= expit(self.garments[:, garment])
        return probabilities


class Rates(NamedTuple):
    miss: np.ndarray  # The share of agents that the scout's first scan misses.
    decoys: np.ndarray  # (characters,) fully dressed decoys in a scene, on average.


class Posterior(NamedTuple):
    """Holds the probability of each way in which one mission may be. They sum to 1."""

    guesses: np.ndarray  # (N, characters) that this guess is the agent, who is this character.
    missed: np.ndarray  # (characters,) that the agent is this character, and none of the guesses.
    if_dressed: np.ndarray  # (characters,) what a surely dressed guess would have, on this scale.

    @property
    def characters(self) -> np.ndarray:
        return self.guesses.sum(axis=0) + self.missed


def posterior(table: np.ndarray, dressed: np.ndarray, rates: Rates, depth: int) -> Posterior:
    miss = rates.miss * STILL_MISSED**depth
    if_dressed, missed = table * (1 - miss) / rates.decoys, table * miss
    total = (dressed * if_dressed).sum() + missed.sum()
    return Posterior(dressed * if_dressed / total, missed / total, if_dressed / total)

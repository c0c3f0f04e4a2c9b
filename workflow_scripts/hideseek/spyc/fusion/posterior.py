"""Who the agent is and where, by Bayes' rule, given the table's probabilities and the guesses.

The agent is fully dressed, and is either one of the guesses or has been missed. So a guess counts
for a character by its probability of being that character fully dressed, divided by how many such
decoys a scene has anyway. Other animals of the kind count too, as far as the run has found that
agents have more or fewer twins than chance would give them.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

STILL_MISSED = 0.2  # This share of the missed agents stays so after the closer looks.


class Probabilities(NamedTuple):
    real: np.ndarray  # (N, characters) that each guess is an animal of this character's kind.
    dressed: np.ndarray  # (N, characters) that it is so, and fully dressed.


class Beliefs(NamedTuple):
    """Holds two kinds of logit for each guess."""

    species: np.ndarray  # (N, characters) that it is an animal of this character's kind.
    garments: np.ndarray  # (N, garments) that it wears this garment, if it is of the wearer's kind.

    def probabilities(self, wearers: np.ndarray) -> Probabilities:
        real, dressed = expit(self.species), expit(self.species)
        for garment, wearer in enumerate(wearers):
            dressed[:, wearer] *= expit(self.garments[:, garment])
        return Probabilities(real, dressed)


class Rates(NamedTuple):
    miss: np.ndarray  # The share of agents that the scout's first scan misses.
    decoys: np.ndarray  # (characters,) fully dressed decoys in a scene, on average.
    # How often a scene shows no decoy of a kind, one, or more.
    counts: np.ndarray  # (2, 3) for the agent's kind, and for another.
    by_chance: np.ndarray  # (3,) if decoys fell into scenes independently.


class Posterior(NamedTuple):
    """Holds the probability of each way in which one mission may be. They sum to 1."""

    guesses: np.ndarray  # (N, characters) that this guess is the agent, who is this character.
    missed: np.ndarray  # (characters,) that the agent is this character, and none of the guesses.
    if_dressed: np.ndarray  # (N, characters) what each guess would have if it were surely dressed.
    counts: np.ndarray  # (2, 3) as in `Rates`, for this scene.

    @property
    def characters(self) -> np.ndarray:
        return self.guesses.sum(axis=0) + self.missed


def posterior(table: np.ndarray, seen: Probabilities, rates: Rates, depth: int) -> Posterior:
    miss, decoys = rates.miss * (STILL_MISSED if depth else 1), _count_decoys(seen.real)
    as_agent = decoys * rates.counts[0] / rates.by_chance
    as_other = decoys[-1] * rates.counts[1] / rates.by_chance
    weights = table * as_agent.sum(axis=-1) / as_other.sum(axis=-1)
    if_dressed = weights[:-1] * (1 - miss) / rates.decoys
    ways = np.vstack([seen.dressed * if_dressed, weights[-1] * miss])
    ways, if_dressed = ways / ways.sum(), if_dressed / ways.sum()

    is_other = (1 - ways.sum(axis=0)) / max(1, len(table) - 1)
    counts = [np.tensordot(ways, _shares(as_agent)), is_other @ _shares(as_other)]
    return Posterior(ways[:-1], ways[-1], if_dressed, np.array(counts))


def _count_decoys(real: np.ndarray) -> np.ndarray:
    """Returns the (N + 1, characters, 3) probabilities of no other animal of a kind, one, or more.

    Each row leaves out one guess, as the agent. The last leaves out none.
    """
    odds = np.vstack([real / (1 - real).clip(min=1e-6), np.zeros_like(real[0])])
    none = (1 + odds) / (1 + odds).prod(axis=0)
    one = none * (odds.sum(axis=0) - odds)
    return np.stack([none, one, 1 - none - one], axis=-1).clip(min=0)


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=-1, keepdims=True)

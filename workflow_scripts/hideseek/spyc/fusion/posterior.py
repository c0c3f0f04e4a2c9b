"""Who the agent is and where, by Bayes' rule, given the table's probabilities and the guesses.

The agent is fully dressed, and is either one of the guesses or has been missed. So a guess counts
for a character by its probability of being that character fully dressed, divided by how many such
decoys a scene has anyway. Other animals of the kind count too, as far as the run has found that
agents have more or fewer twins than chance would give them.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

STILL_MISSED = 0.4  # This share of the missed agents stays so after each closer look.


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
    # How often a scene shows no decoy of a kind: of the agent's, of another, and by chance alone.
    no_decoy: np.ndarray


class Posterior(NamedTuple):
    """Holds the probability of each way in which one mission may be. They sum to 1."""

    guesses: np.ndarray  # (N, characters) that this guess is the agent, who is this character.
    missed: np.ndarray  # (characters,) that the agent is this character, and none of the guesses.
    if_dressed: np.ndarray  # (N, characters) what each guess would have if it were surely dressed.
    no_decoy: np.ndarray  # (2,) that the agent's kind has no decoy, and another kind on average.

    @property
    def characters(self) -> np.ndarray:
        return self.guesses.sum(axis=0) + self.missed


def posterior(table: np.ndarray, seen: Probabilities, rates: Rates, depth: int) -> Posterior:
    miss, unreal = rates.miss * STILL_MISSED**depth, (1 - seen.real).clip(min=1e-9)
    # The last row stands for a missed agent, beside whom every guess would be a decoy.
    none = unreal.prod(axis=0) / np.vstack([unreal, np.ones_like(table)])
    as_agent, agent_is_alone = _weigh_decoys(none, *rates.no_decoy[[0, 2]])
    as_other, other_is_absent = _weigh_decoys(none[-1], *rates.no_decoy[[1, 2]])
    weights = table * as_agent / as_other
    if_dressed = weights[:-1] * (1 - miss) / rates.decoys
    ways = np.vstack([seen.dressed * if_dressed, weights[-1] * miss])
    ways, if_dressed = ways / ways.sum(), if_dressed / ways.sum()
    absent = np.average(other_is_absent, weights=1 + 1e-9 - ways.sum(axis=0))
    return Posterior(
        ways[:-1], ways[-1], if_dressed, np.array([(ways * agent_is_alone).sum(), absent])
    )


def _weigh_decoys(
    none: np.ndarray, share: float, by_chance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the likelihood ratio against chance, and the probability of no decoy that follows."""
    without, with_some = none * share / by_chance, (1 - none) * (1 - share) / (1 - by_chance)
    return without + with_some, without / (without + with_some)

"""The probability that each box is its mission's agent, by Bayes' rule.

The agent is fully dressed, and is either one of the boxes or has been missed. So a box counts for a
character by its probability of being that character fully dressed, divided by the mean number of
such decoys in a scene. Other animals of the species count too, as far as agents have more or fewer
twins than chance would give them.

Shapes: M missions, N boxes in all of them, C characters.
"""

from typing import NamedTuple, Self

import numpy as np

STILL_MISSED = 0.25  # The share of missed agents that a closer look misses too.
# The priors of the rates, and the number of missions that they count as.
PRIOR_MISS, PRIOR_DECOYS, PRIOR_MISSIONS = 0.1, 0.2, 8


class MissionBatch(NamedTuple):
    table: np.ndarray  # (M, C) the table model's probabilities.
    looks: np.ndarray  # (M,) the number of closer looks that each has had.
    box_counts: np.ndarray  # (M,) each at least 1. Boxes are in the order of their missions.

    def sum(self, by_box: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_box, self.box_counts.cumsum() - self.box_counts)

    def repeat(self, by_mission: np.ndarray) -> np.ndarray:
        return np.repeat(by_mission, self.box_counts, axis=0)


class BoxProbabilities(NamedTuple):
    """From the picture alone."""

    species: np.ndarray  # (N, C) that the box shows an animal of this character's species.
    dressed: np.ndarray  # (N, C) that it does, and that the animal is fully dressed.


class Posterior(NamedTuple):
    """For each mission, `agent` and `missed` together sum to 1."""

    agent: np.ndarray  # (N, C) that this box is the agent, who is this character.
    missed: np.ndarray  # (M, C) that the agent is this character, and is none of the boxes.
    if_dressed: np.ndarray  # (N, C) `agent` divided by the probability of being fully dressed.
    counts: np.ndarray  # (2, 3) as in `Rates`, summed over the missions.


class Rates(NamedTuple):
    miss: np.ndarray  # The share of agents that the scout's first scan misses.
    decoys: np.ndarray  # (C,) the mean number of fully dressed decoys in a scene.
    # How often a scene has no decoy of a species, one, or more.
    counts: np.ndarray  # (2, 3) for the agent's species, and for another.
    by_chance: np.ndarray  # (3,) under a Poisson distribution.

    @classmethod
    def prior(cls, characters: int) -> Self:
        decoys = np.full(characters, PRIOR_DECOYS)
        return cls(np.array(PRIOR_MISS), decoys, np.ones((2, 3)), np.ones(3))

    @classmethod
    def fit(cls, boxes: BoxProbabilities, now: Posterior, is_from_first_scan: np.ndarray) -> Self:
        missions = len(now.missed)

        def with_prior(total: np.ndarray | float, prior: np.ndarray | float) -> np.ndarray:
            return np.asarray((total + prior * PRIOR_MISSIONS) / (missions + PRIOR_MISSIONS))

        mean = with_prior((boxes.species * (1 - now.agent)).sum(axis=0).mean(), 1)
        by_chance = np.array([1, mean, np.expm1(mean) - mean]) / np.exp(mean)
        return cls(
            miss=with_prior(missions - now.agent[is_from_first_scan].sum(), PRIOR_MISS),
            decoys=with_prior((boxes.dressed * (1 - now.agent)).sum(axis=0), PRIOR_DECOYS),
            counts=with_prior(now.counts, by_chance),
            by_chance=by_chance,
        )


def posterior(missions: MissionBatch, boxes: BoxProbabilities, rates: Rates) -> Posterior:
    miss = rates.miss * STILL_MISSED ** missions.looks[:, None]
    odds = boxes.species / (1 - boxes.species).clip(min=1e-6)
    log_product, total = missions.sum(np.log1p(odds)), missions.sum(odds)
    among_all = _count_probabilities(log_product, total)
    among_others = _count_probabilities(
        missions.repeat(log_product) - np.log1p(odds), missions.repeat(total) - odds
    )
    of_agent, of_decoy = rates.counts / rates.by_chance
    weights = missions.table / (among_all @ of_decoy)

    if_dressed = missions.repeat(weights * (1 - miss) / rates.decoys) * (among_others @ of_agent)
    missed = weights * miss * (among_all @ of_agent)
    sums = (missions.sum(boxes.dressed * if_dressed) + missed).sum(axis=1, keepdims=True)
    if_dressed, missed = if_dressed / missions.repeat(sums), missed / sums
    agent = boxes.dressed * if_dressed

    is_decoy = (1 - missions.sum(agent) - missed) / max(1, len(rates.decoys) - 1)
    counts = [
        _expected(agent, among_others * of_agent) + _expected(missed, among_all * of_agent),
        _expected(is_decoy, among_all * of_decoy),
    ]
    return Posterior(agent, missed, if_dressed, np.array(counts))


def _count_probabilities(log_product: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Returns the (..., 3) probabilities that none of some events occurs, one, or more.

    The arguments are the sums over the events of log(1 + odds), and of the odds.
    """
    none = np.exp(-log_product)
    return np.stack([none, none * total, 1 - none - none * total], axis=-1).clip(min=0)


def _expected(probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.tensordot(probabilities, weights / weights.sum(axis=-1, keepdims=True))

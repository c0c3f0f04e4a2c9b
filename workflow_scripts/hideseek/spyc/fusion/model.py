"""What the run has learned about its pictures, and the beliefs that follow for any guess."""

from typing import NamedTuple, Self

import numpy as np

from hideseek.io.arrays import read_arrays
from hideseek.search import geometry
from hideseek.spyc.fusion.inputs import Inputs
from hideseek.spyc.fusion.posterior import Beliefs, Posterior, Probabilities, Rates, posterior
from hideseek.spyc.fusion.probes import Probe, TwoHeaps, platt_scaled

# From a logistic regression on generated scenes. A model's strongest opinions are cut short, so
# that neither rules a guess in or out by itself.
SCOUT_OFFSET, SCOUT_LIMITS = -0.4, (-6, 5)
SCOUT_WHEN_ASKED = 0.6
PROMPT_SLOPE, EVEN_SCORE, PROMPT_LIMITS = 2, 0.9, (-4, 4)
PROBE_SLOPE = 10
# On a figure of few pixels, a garment that is worn often cannot be made out.
MAX_UNSEEN, SMALL_FIGURE = 0.7, 40
SECOND_OPINION = 0.9  # The scout and the classifier see the same crop, and often err together.


class FusionModel(NamedTuple):
    rates: Rates
    wearers: np.ndarray  # (garments,) the number of each garment's character.
    worn_logit: np.ndarray  # Of the share of decoys that wear any one garment of their kind's.
    probe_share: np.ndarray  # (characters,) how much the species probe counts against the prompts.
    species_probe: Probe
    garment_probe: Probe  # With the prompts mixed in.
    garment_heaps: TwoHeaps
    platt: np.ndarray  # The slope and the offset that calibrate the scout's word alone.

    def beliefs(
        self, scout: Beliefs, classifier: Beliefs, is_asked: np.ndarray, boxes: np.ndarray
    ) -> Beliefs:
        """Combines the scout's opinions with the classifier's, where there are any."""
        both = SECOND_OPINION * scout.garments + classifier.garments
        garments = np.where(is_asked[:, None], both, scout.garments)
        sizes = geometry.sizes(boxes).max(axis=1, keepdims=True)
        unseen = MAX_UNSEEN / (1 + (sizes / SMALL_FIGURE) ** 4)
        garments = np.log(unseen + (1 - unseen) * np.exp(garments))
        species = species_logits(scout.species, classifier.species, is_asked)
        return Beliefs(species, garments + self.worn_logit)

    def probabilities(
        self, scout: Beliefs, classifier: Beliefs, is_asked: np.ndarray, boxes: np.ndarray
    ) -> Probabilities:
        real, dressed = self.beliefs(scout, classifier, is_asked, boxes).probabilities(self.wearers)
        return Probabilities(
            real, np.where(is_asked[:, None], dressed, platt_scaled(dressed, self.platt))
        )

    def classifier_opinion(
        self, normalised: np.ndarray, species: np.ndarray, garments: np.ndarray
    ) -> Beliefs:
        """Turns the prompts' normalised scores and the two probes' outputs into log ratios."""
        learned = PROBE_SLOPE * (species.clip(0, 1) - 0.5)
        mixed = prompt_logits(normalised) * (1 - self.probe_share) + learned * self.probe_share
        return Beliefs(mixed, self.garment_heaps.log_ratios(garments))


class Opinions(NamedTuple):
    """Holds what each model thinks of a mission's guesses. No probe learned from its own guess."""

    scout: Beliefs
    classifier: Beliefs


class Fit(NamedTuple):
    model: FusionModel
    opinions: dict[str, Opinions]  # By mission key.

    def posteriors(self, inputs: Inputs) -> list[Posterior]:
        return [
            posterior(
                table,
                self.model.probabilities(
                    *self.opinions[mission], seen.is_asked, seen.guesses.boxes
                ),
                self.model.rates,
                seen.depth,
            )
            for table, (mission, seen) in zip(
                inputs.table.to_numpy(), inputs.evidence.items(), strict=True
            )
        ]

    @classmethod
    def read(cls, path: str) -> Self:
        stored = read_arrays(path)
        kinds = {
            "rates": Rates,
            "species_probe": Probe,
            "garment_probe": Probe,
            "garment_heaps": TwoHeaps,
        }
        parts = {name: kind(**stored["model"][name]) for name, kind in kinds.items()}
        opinions = {
            mission: Opinions(Beliefs(**own["scout"]), Beliefs(**own["classifier"]))
            for mission, own in stored["opinions"].items()
        }
        return cls(FusionModel(**stored["model"] | parts), opinions)


def prompt_logits(normalised: np.ndarray) -> np.ndarray:
    return (PROMPT_SLOPE * (normalised - EVEN_SCORE)).clip(*PROMPT_LIMITS)


def head_logits(scores: np.ndarray) -> np.ndarray:
    return scores.clip(*SCOUT_LIMITS) + SCOUT_OFFSET


def species_logits(scout: np.ndarray, classifier: np.ndarray, is_asked: np.ndarray) -> np.ndarray:
    return np.where(is_asked[:, None], SCOUT_WHEN_ASKED * scout + classifier, scout)

"""What the run has learned about its pictures, and the beliefs that follow for any guess."""

from typing import NamedTuple, Self

import numpy as np

from hideseek.io.arrays import read_arrays
from hideseek.spyc.fusion.inputs import Inputs
from hideseek.spyc.fusion.posterior import Beliefs, Posterior, Rates, posterior
from hideseek.spyc.fusion.probes import Probe, TwoHeaps

# These are in logits. The scout is surer than it should be, and its misses are what the classifier
# is asked about, so its doubts count for little then.
SCOUT_LIMITS = (-5.5, 4.5)
SCOUT_LIMITS_WHEN_ASKED = (-2, 3)
PROMPT_SLOPE, PROMPT_LIMITS = 4, (-7, 5)
PROBE_SLOPE = 10
SECOND_OPINION = 0.5  # The scout and the classifier see the same crop, and often err together.


class FusionModel(NamedTuple):
    rates: Rates
    wearers: np.ndarray  # (garments,) the number of each garment's character.
    worn_logit: np.ndarray  # Of the share of decoys that wear any one garment of their kind's.
    probe_share: np.ndarray  # (characters,) how much the species probe counts against the prompts.
    species_probe: Probe
    garment_probe: Probe  # With the prompts mixed in.
    garment_heaps: TwoHeaps

    def beliefs(self, scout: Beliefs, classifier: Beliefs, is_asked: np.ndarray) -> Beliefs:
        """Combines the scout's opinions with the classifier's, where there are any."""
        asked = is_asked[:, None]
        both = scout.species.clip(*SCOUT_LIMITS_WHEN_ASKED) + classifier.species
        garments = np.where(
            asked, SECOND_OPINION * scout.garments + classifier.garments, scout.garments
        )
        return Beliefs(
            np.where(asked, both, scout.species.clip(*SCOUT_LIMITS)), garments + self.worn_logit
        )

    def dressed(self, scout: Beliefs, classifier: Beliefs, is_asked: np.ndarray) -> np.ndarray:
        return self.beliefs(scout, classifier, is_asked).dressed(self.wearers)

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
                self.model.dressed(*self.opinions[mission], seen.is_asked),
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
    return (PROMPT_SLOPE * (normalised - 0.5)).clip(*PROMPT_LIMITS)

"""The model that scores a box's species and outfit, learned from each run without its answers.

Every scene holds the agent fully dressed, and the table model mostly names it. So its
probabilities serve as weak labels. Expectation-maximisation alternates between the posterior of
each box and the probes and rates that follow from it. A small logistic model then combines the
scout's, the prompts' and the probes' scores.

Shapes: N boxes, C characters, G garments of all characters.
"""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from hideseek.io.cache import Arrays
from hideseek.io.files import read_json
from hideseek.scout.calibration import REJECTED, Calibration
from hideseek.scout.detector import MIN_LOGIT
from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.spyc.fusion.inputs import Inputs
from hideseek.spyc.fusion.posterior import BoxProbabilities, Rates, posterior
from hideseek.spyc.fusion.probes import Probe, bags_of_words, fit_words

# benchmarks/fusion.py fits these. For `species` and for `garments`, each feature has a weight for a
# box that the classifier has not seen, and one for a box that it has.
WEIGHTS_FILE = Path(__file__).with_suffix(".json")
WEIGHTS: dict[str, dict[str, list[float]]] = read_json(WEIGHTS_FILE)
MAX_FEATURE = 4  # Features are clipped to this on either side, so that none decides alone.
VISIBLE_SIZE = 80  # On a figure of fewer pixels, a garment often cannot be made out.

ITERATIONS, RATE_ITERATIONS = 4, 3
FIRST_SLOPE = 3  # In logits, for a standard deviation of a garment prompt's scores.
# The prior share of decoys that wear any one garment, and the number of garments it counts as.
PRIOR_GARMENT_SHARE, PRIOR_GARMENTS = 0.4, 10

# The probes' log ratios, as names in `Detections.data`: (N, C) and (N, G) for each kind of input.
RATIOS = ("close_up_species", "close_up_garments", "crop_species", "crop_garments")


class CharacterProbes(NamedTuple):
    words: np.ndarray
    close_up_species: Probe
    close_up_garments: Probe
    crop_garments: Probe


class FusionModel(NamedTuple):
    calibration: Calibration
    rates: Rates
    garment_bias: np.ndarray  # The logit of the share of decoys that wear any one garment.
    crop_species: Probe
    probes: dict[str, CharacterProbes]  # By the character's number.

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        probes = {
            number: CharacterProbes(own.pop("words"), **{k: Probe(**v) for k, v in own.items()})
            for number, own in stored["probes"].items()
        }
        calibration, rates = Calibration(**stored["calibration"]), Rates(**stored["rates"])
        crop_species = Probe(**stored["crop_species"])
        return cls(calibration, rates, stored["garment_bias"], crop_species, probes)

    def rescored(self, found: Detections) -> Detections:
        """Fills in the `RATIOS` that are NaN in `data`: those of new boxes and new crops."""
        found, wearers = _with_prompt_scores(found, self.calibration), self.calibration.wearers
        ratios = {name: found.data[name].copy() for name in RATIOS}
        is_new = np.isnan(ratios["crop_species"][:, 0]) & found.is_classified
        ratios["crop_species"][is_new] = self.crop_species.log_ratios(found.embeddings[is_new])
        is_plausible = _is_plausible(found)
        for character in range(len(self.probes)):
            probes, outfit = self.probes[str(character)], wearers == character
            crops = found.embeddings[is_new]
            ratios["crop_garments"][np.ix_(is_new, outfit)] = probes.crop_garments.log_ratios(crops)
            rows = is_plausible[:, character] & found.data["close_ups"].any(axis=(1, 2))
            rows &= np.isnan(ratios["close_up_species"][:, character])
            bags = bags_of_words(found.data["close_ups"][rows], probes.words)
            species, garments = probes.close_up_species, probes.close_up_garments
            ratios["close_up_species"][rows, character] = species.log_ratios(bags)[:, 0]
            ratios["close_up_garments"][np.ix_(rows, outfit)] = garments.log_ratios(bags)
        return found.with_data(**ratios)

    def probabilities(self, found: Detections) -> BoxProbabilities:
        wearers = self.calibration.wearers
        return box_probabilities(*logits(found, self.garment_bias), wearers)


def species_features(found: Detections) -> Arrays:
    """Returns an (N, C) array for each feature."""
    data = found.data
    return {
        "constant": np.ones_like(data["scout_logits"]),
        "scout": _clipped(data["scout_logits"]),
        "close_up": _clipped(data["close_up_species"]),
        "prompt": _clipped(data["scores"]),
        "crop": _clipped(data["crop_species"]),
    }


def garment_features(found: Detections) -> Arrays:
    """Returns an (N, G) array for each feature. The constant is learned from each run."""
    sizes = geometry.sizes(found.boxes).max(axis=1, keepdims=True)
    visibility = (sizes / VISIBLE_SIZE).clip(max=1) ** 2
    return {
        kind: visibility * _clipped(found.data[f"{kind}_garments"]) for kind in ("close_up", "crop")
    }


def _clipped(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values).clip(-MAX_FEATURE, MAX_FEATURE)


def logits(found: Detections, garment_bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the (N, C) logits of each species, and the (N, G) ones of each garment given it."""
    columns = found.is_classified.astype(int)[:, None]
    species, garments = (
        np.sum([np.take(weights[name], columns) * features[name] for name in weights], axis=0)
        for weights, features in (
            (WEIGHTS["species"], species_features(found)),
            (WEIGHTS["garments"], garment_features(found)),
        )
    )
    return species, garments + garment_bias


def box_probabilities(
    species: np.ndarray, garments: np.ndarray, wearers: np.ndarray
) -> BoxProbabilities:
    dressed = expit(species)
    for garment, wearer in enumerate(wearers):
        dressed[:, wearer] *= expit(garments[:, garment])
    return BoxProbabilities(expit(species), dressed)


def fit_fusion(inputs: Inputs) -> tuple[FusionModel, Detections]:
    """Learns from the boxes of all missions.

    Returns them too, with their `RATIOS`. No probe has seen the label of the box that it scores.
    """
    missions, calibration = inputs.missions, inputs.calibration
    learner, wearers = _Learner(inputs.merged(), calibration), calibration.wearers
    found, rates = learner.found, Rates.prior(missions.table.shape[1])
    garment_bias = np.array(logit(PRIOR_GARMENT_SHARE))
    species, garments = logits(found.with_data(**learner.first_ratios()), garment_bias)
    now = posterior(missions, box_probabilities(species, garments, wearers), rates)
    for _ in range(ITERATIONS):
        # Soft labels. The agent is surely of its species, and wears all its garments.
        has_species = now.agent + (1 - now.agent) * expit(species)
        is_agent = (now.agent / has_species.clip(min=1e-9))[:, wearers]
        has_garment = is_agent + (1 - is_agent) * expit(garments)
        decoys = (has_species - now.agent)[found.is_classified][:, wearers]
        count = np.sum(decoys * expit(garments[found.is_classified]))
        count += PRIOR_GARMENT_SHARE * PRIOR_GARMENTS
        garment_bias = np.array(logit(count / (decoys.sum() + PRIOR_GARMENTS)))

        crop_species, probes, ratios = learner.fit_probes(has_species, has_garment, now.agent)
        found = found.with_data(**ratios)
        species, garments = logits(found, garment_bias)
        boxes = box_probabilities(species, garments, wearers)
        for _ in range(RATE_ITERATIONS):  # These are cheap, and slow to converge.
            rates = Rates.fit(boxes, posterior(missions, boxes, rates), found.origins == "scout")
        now = posterior(missions, boxes, rates)
    return FusionModel(calibration, rates, garment_bias, crop_species, probes), found


class _Learner:
    """Holds the probes' inputs, which stay the same while their labels change."""

    def __init__(self, found: Detections, calibration: Calibration) -> None:
        self.found, self._calibration = _with_prompt_scores(found, calibration), calibration
        self._is_classified, self._is_plausible = found.is_classified, _is_plausible(self.found)
        self._crops = found.embeddings[found.is_classified].astype(float)
        close_ups = found.data["close_ups"]
        self._has_bag = self._is_plausible & close_ups.any(axis=(1, 2)).reshape(-1, 1)
        self._words = [fit_words(close_ups[rows]) for rows in self._has_bag.T]
        pairs = zip(self._has_bag.T, self._words, strict=True)
        self._bags = [bags_of_words(close_ups[rows], words) for rows, words in pairs]

    def first_ratios(self) -> Arrays:
        """Initialises the garments' ratios from the zero-shot scores. The others are NaN."""
        ratios, wearers = self._no_ratios(), self._calibration.wearers
        if len(self._crops):
            weights = expit(self.found.data["scout_logits"][self._is_classified][:, wearers]) + 1e-9
            scores = self._crops @ self._calibration.garments.T
            scores -= np.average(scores, axis=0, weights=weights)
            spread = np.sqrt(np.average(scores**2, axis=0, weights=weights) + 1e-9)
            ratios["crop_garments"][self._is_classified] = FIRST_SLOPE * scores / spread
        return ratios

    def fit_probes(
        self, has_species: np.ndarray, has_garment: np.ndarray, agent: np.ndarray
    ) -> tuple[Probe, dict[str, CharacterProbes], Arrays]:
        """`has_species` and `agent` are (N, C) probabilities, and `has_garment` is (N, G)."""
        ratios, is_classified = self._no_ratios(), self._is_classified
        # Every classified box is an example, so the run's bystanders are the negatives.
        crop_species, ratios["crop_species"][is_classified] = Probe.fit(
            self._crops, has_species[is_classified], np.ones(len(self._crops))
        )
        probes = {}
        for character, (words, bags) in enumerate(zip(self._words, self._bags, strict=True)):
            outfit, own = self._calibration.wearers == character, has_species[:, character]

            rows = is_classified & self._is_plausible[:, character]
            prompts = self._calibration.garments[outfit].T
            crop_garments, left_out = Probe.fit(
                self._crops[rows[is_classified]],
                has_garment[rows][:, outfit],
                own[rows],
                prompts=prompts,
            )
            ratios["crop_garments"][np.ix_(is_classified, outfit)] = crop_garments.log_ratios(
                self._crops
            )
            ratios["crop_garments"][np.ix_(rows, outfit)] = left_out

            rows = self._has_bag[:, character]
            species, left_out = Probe.fit(bags, own[rows, None], np.ones(len(bags)))
            ratios["close_up_species"][rows, character] = left_out[:, 0]

            # Without the classifier, a box's outfit is known only if it is the agent.
            weights = np.where(is_classified, own, agent[:, character])[rows]
            garments, ratios["close_up_garments"][np.ix_(rows, outfit)] = Probe.fit(
                bags, has_garment[rows][:, outfit], weights
            )
            probes[str(character)] = CharacterProbes(words, species, garments, crop_garments)
        return crop_species, probes, ratios

    def _no_ratios(self) -> Arrays:
        widths = 2 * [len(self._words), len(self._calibration.wearers)]
        pairs = zip(RATIOS, widths, strict=True)
        return {name: np.full((len(self.found), width), np.nan) for name, width in pairs}


def _with_prompt_scores(found: Detections, calibration: Calibration) -> Detections:
    scores = np.full(found.data["scout_logits"].shape, np.nan)
    scores[found.is_classified] = calibration.scores(found.embeddings[found.is_classified])
    return found.with_data(scores=scores)


def _is_plausible(found: Detections) -> np.ndarray:
    """Returns (N, C): whether a box is an example for a character's probes."""
    return (found.data["scout_logits"] > MIN_LOGIT) | (found.data["scores"] > REJECTED)

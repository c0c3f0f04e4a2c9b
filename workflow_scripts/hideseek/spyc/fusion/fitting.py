"""Learning the fusion model by expectation-maximisation, with the table as a weak label.

Every scene holds the agent fully dressed, and the table mostly says which character that is. So
the likely agents are sure examples of their species and of each of their garments. They show which
prompts work, teach probes where the prompts are poor, and tell how often the scout misses.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from hideseek.scout.calibration import REJECTED, Calibration
from hideseek.search.prompts import CastScorer
from hideseek.spyc.fusion.close_ups import CloseUps
from hideseek.spyc.fusion.evidence import Evidence
from hideseek.spyc.fusion.inputs import Inputs
from hideseek.spyc.fusion.model import (
    Fit,
    FusionModel,
    Opinions,
    head_logits,
    prompt_logits,
    species_logits,
)
from hideseek.spyc.fusion.posterior import Beliefs, Probabilities, Rates, posterior
from hideseek.spyc.fusion.probes import (
    NO_SCALING,
    Probe,
    TwoHeaps,
    fit_platt,
    fit_ridge,
    standardiser,
)

ITERATIONS, RATE_ITERATIONS = 7, 2
MIN_SPECIES_LOGIT = logit(0.03)  # A guess below it is no example for that species' probes.
# What is assumed before the missions have their say, and for how many missions that counts.
PRIOR_MISS, PRIOR_DECOYS, PRIOR_WORN, PRIOR_MISSIONS = 0.1, 0.2, 0.4, 8
PROMPT_GAP = 1.8  # Between worn and bare, in standard deviations.
FIRST_SLOPE = 3  # In logits, for a standard deviation of a prompt's scores.
EVEN_WITH_THE_PROMPT = 50  # With this many figures to learn from, a probe counts as much.
MAX_PROBE_SHARE = 0.8
HEAD_WEIGHT = 0.5  # Of the scout's head, beside what its close-ups say of the species.


def fit_fusion(inputs: Inputs) -> Fit:
    scenes, table = list(inputs.evidence.values()), inputs.table.to_numpy()
    guesses = _Guesses(scenes, inputs.scorer, inputs.calibration)
    ends = np.cumsum([len(scene.guesses) for scene in scenes])[:-1]
    first, nowhere = guesses.is_from_first_scan, np.zeros_like(guesses.is_asked)

    def expect(seen: Probabilities, rates: Rates) -> tuple[np.ndarray, Rates]:
        """Returns each guess's probability of being the agent, and the rates that follow."""
        by_scene = map(Probabilities, *(np.split(part, ends) for part in seen))
        missions = zip(table, by_scene, scenes, strict=True)
        posteriors = [posterior(row, own, rates, scene.depth) for row, own, scene in missions]
        agent = np.vstack([one.guesses for one in posteriors])
        counts = np.array([one.counts for one in posteriors])
        return agent, _rates(seen, agent, counts, missed=len(scenes) - agent[first].sum())

    beliefs, platt = guesses.first_beliefs(), NO_SCALING
    decoys = np.full(table.shape[1], PRIOR_DECOYS)
    rates = Rates(np.array(PRIOR_MISS), decoys, counts=np.ones((2, 3)), by_chance=np.ones(3))
    agent, _ = expect(beliefs.probabilities(guesses.wearers), rates)
    for _ in range(ITERATIONS):
        model, scout, classifier = guesses.learn(beliefs, agent, rates, platt)
        beliefs = model.beliefs(scout, classifier, guesses.is_asked, guesses.boxes)
        by_scout = model.beliefs(scout, classifier, nowhere, guesses.boxes)
        dressed = by_scout.probabilities(model.wearers).dressed[first]
        for _ in range(RATE_ITERATIONS):  # These are quick, and slow to settle.
            seen = model.probabilities(scout, classifier, guesses.is_asked, guesses.boxes)
            agent, rates = expect(seen, rates)
            odds_if_dressed = table.mean(axis=0) * (1 - rates.miss) / rates.decoys
            platt = fit_platt(dressed, agent[first], odds_if_dressed)
            model = model._replace(rates=rates, platt=platt)

    def by_mission(opinion: Beliefs) -> list[Beliefs]:
        return list(map(Beliefs, *(np.split(logits, ends) for logits in opinion)))

    opinions = map(Opinions, by_mission(scout), by_mission(classifier))
    return Fit(model, dict(zip(inputs.evidence, opinions, strict=True)))


def _rates(seen: Probabilities, agent: np.ndarray, counts: np.ndarray, missed: float) -> Rates:
    def with_prior(total: np.ndarray | float, prior: np.ndarray | float) -> np.ndarray:
        return np.asarray((total + prior * PRIOR_MISSIONS) / (len(counts) + PRIOR_MISSIONS))

    mean = with_prior((seen.real * (1 - agent)).sum(axis=0).mean(), 1)
    by_chance = np.array([1, mean, np.expm1(mean) - mean]) / np.exp(mean)  # Poisson's law.
    return Rates(
        miss=with_prior(missed, PRIOR_MISS),
        decoys=with_prior((seen.dressed * (1 - agent)).sum(axis=0), PRIOR_DECOYS),
        counts=with_prior(counts.sum(axis=0), by_chance),
        by_chance=by_chance,
    )


class _Guesses:
    """Holds the guesses of all scenes in one set of arrays, and learns probes from them."""

    def __init__(
        self, scenes: Sequence[Evidence], scorer: CastScorer, calibration: Calibration
    ) -> None:
        self.is_asked = np.hstack([scene.is_asked for scene in scenes])
        self.is_from_first_scan = np.hstack([scene.guesses.origins == "scout" for scene in scenes])
        self.boxes = np.vstack([scene.guesses.boxes for scene in scenes])
        self._head = head_logits(
            np.vstack([scene.guesses.data["scout_logits"] for scene in scenes])
        )
        self._crops = np.nan_to_num(np.vstack([scene.crops for scene in scenes]))
        self._normalised = calibration.scores(scorer, self._crops)
        self._prompts = scorer.garment_directions()
        self.wearers = np.repeat(range(len(self._prompts)), [len(own.T) for own in self._prompts])

        is_seen = self.is_asked[:, None] & (self._normalised > REJECTED)
        self._rows = [np.flatnonzero(own) for own in (is_seen | (self._head > MIN_SPECIES_LOGIT)).T]
        close_ups = [row for scene in scenes for row in scene.guesses.data["close_ups"]]
        has_one = np.array([row.any() for row in close_ups])
        self._close_ups = {
            character: (shown, CloseUps(np.array([close_ups[row] for row in shown])))
            for character, rows in enumerate(self._rows)
            if len(shown := rows[has_one[rows]]) > 1
        }

    def first_beliefs(self) -> Beliefs:
        """Takes the prompts at their word."""
        species = species_logits(self._head, prompt_logits(self._normalised), self.is_asked)
        columns = []
        for character, prompts in enumerate(self._prompts):
            scores, weights = self._crops @ prompts, expit(species[:, character]) * self.is_asked
            columns.append(standardiser(scores, weights + 1e-9)(scores))
        garments = FIRST_SLOPE * np.hstack(columns) * self.is_asked[:, None]
        return Beliefs(species, garments + logit(PRIOR_WORN))

    def learn(
        self, beliefs: Beliefs, agent: np.ndarray, rates: Rates, platt: np.ndarray
    ) -> tuple[FusionModel, Beliefs, Beliefs]:
        """Returns a better model, and the scout's and the classifier's opinions under it."""
        real = agent + (1 - agent) * expit(beliefs.species)
        is_agent = (agent / real.clip(min=1e-9))[:, self.wearers]
        worn = is_agent + (1 - is_agent) * expit(beliefs.garments)
        decoys = ((real - agent) * self.is_asked[:, None])[:, self.wearers]
        share = ((decoys * expit(beliefs.garments)).sum() + PRIOR_WORN * 10) / (decoys.sum() + 10)

        species_probe, species = self._left_out(
            real, np.flatnonzero(self.is_asked), self.is_asked + 1e-9
        )
        figures = (real * self.is_asked[:, None]).sum(axis=0)
        probe_share = (figures / (figures + EVEN_WITH_THE_PROMPT)).clip(max=MAX_PROBE_SHARE)
        parts = [
            self._garment_probe(
                character, worn, real[:, character] * self.is_asked + 1e-9, own_share
            )
            for character, own_share in enumerate(probe_share)
        ]
        probes, garments, heaps = zip(*parts, strict=True)
        model = FusionModel(
            rates=rates,
            wearers=self.wearers,
            worn_logit=np.array(logit(share)),
            probe_share=probe_share / 2,
            species_probe=species_probe,
            garment_probe=Probe(*map(np.hstack, zip(*probes, strict=True))),
            garment_heaps=TwoHeaps(*map(np.hstack, zip(*heaps, strict=True))),
            platt=platt,
        )
        classifier = model.classifier_opinion(self._normalised, species, np.hstack(garments))
        return model, self._scout_opinion(real, worn, agent), classifier

    def _left_out(
        self, labels: np.ndarray, rows: np.ndarray, weights: np.ndarray
    ) -> tuple[Probe, np.ndarray]:
        """Fits a probe on some crops, and predicts all: each without its own label."""
        rows = rows if len(rows) else np.arange(1)
        probe, left_out = fit_ridge(self._crops[rows].astype(float), labels[rows], weights[rows])
        predictions = probe(self._crops)
        predictions[rows] = left_out
        return probe, predictions

    def _garment_probe(
        self, character: int, worn: np.ndarray, weights: np.ndarray, probe_share: float
    ) -> tuple[Probe, np.ndarray, TwoHeaps]:
        """Mixes a character's prompts with a probe. Returns that, its scores and their heaps."""
        labels, prompts = worn[:, self.wearers == character], self._prompts[character]
        rows = self._rows[character][self.is_asked[self._rows[character]]]
        probe, learned = self._left_out(labels, rows, weights)
        both = np.hstack([self._crops @ prompts, learned])
        standard = standardiser(both, weights)
        mixing = np.kron([[1 - probe_share], [probe_share]], np.eye(labels.shape[1]))
        scores = standard(both) @ mixing
        mixed = Probe(
            np.hstack([prompts, probe.weights]) @ standard.weights @ mixing,
            standard(np.hstack([np.zeros_like(probe.bias), probe.bias])) @ mixing,
        )
        return mixed, scores, TwoHeaps.fit(scores, labels, weights, PROMPT_GAP)

    def _scout_opinion(self, real: np.ndarray, worn: np.ndarray, agent: np.ndarray) -> Beliefs:
        species, garments = self._head.copy(), np.zeros_like(worn)
        for character, (rows, close_ups) in self._close_ups.items():
            own, outfit = (rows, character), np.ix_(rows, self.wearers == character)
            species[own] = HEAD_WEIGHT * self._head[own] + close_ups.species_ratios(real[own])
            garments[outfit] = close_ups.garment_ratios(
                worn[outfit], real[own], agent[own], self.is_asked[rows]
            )
        return Beliefs(species, garments)

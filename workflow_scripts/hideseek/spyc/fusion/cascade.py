"""Searching each mission's picture with no more work than its answer needs.

The scout scans every picture. The cascade then runs twice, and the model and the scout learn from
the first round's results in between.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logit

from hideseek.io.arrays import flatten, nest, read_arrays
from hideseek.io.cache import Arrays, Cache
from hideseek.io.digests import code_digest, digest, digest_bytes
from hideseek.io.pictures import Picture, PictureLike
from hideseek.models.runtime import Backbone
from hideseek.scout.detector import MIN_LOGIT, SAME_FIGURE_IOU, Scout, ScoutWeights
from hideseek.scout.head import BACKGROUND
from hideseek.scout.teaching import Checkpoint, teach_again
from hideseek.search import geometry
from hideseek.search.caching import CachedProposer
from hideseek.search.detections import Detections
from hideseek.search.loop import Embedder, Policy, Proposer, search
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.fusion.inputs import Evidence, Inputs
from hideseek.spyc.fusion.model import RATIOS, FusionModel, fit_fusion
from hideseek.spyc.fusion.posterior import (
    STILL_MISSED,
    BoxProbabilities,
    MissionBatch,
    Posterior,
    posterior,
)

SAME_BOX_IOU = 0.65
CLOSER_ZOOMS, CLOSER_BREADTH = (1.5, 2), 2  # In the first round and in the last.
MIN_GAIN = 0.008  # In the probability of a right answer, for which a crop is classified.
MAX_CERTAINTY = 0.98  # About the outfit of a box that the classifier has not seen.
# The probability that the agent has been missed, from which a scene gets a first closer look,
# and each further one.
MIN_FOR_A_SCAN, MIN_FOR_A_FURTHER_LOOK = 0.1, 0.3
MIN_LOGIT_TO_REFINE = logit(0.1)  # From here on, the scout's box is better than the detector's.
# Teaching again.
MIN_MISSED_AGENTS = 1  # Expected in all missions together.
MAX_FIGURES, MAX_BYSTANDERS = 40, 40
MIN_LABEL_PROBABILITY, MAX_HARD_LOGIT = 0.9, 1


def scan(
    picture: PictureLike, scout: Proposer, embedder: Embedder, checkpoint: Checkpoint
) -> Evidence:
    """Runs the scout, and reuses the embeddings of any crops that were classified in teaching."""
    found = scout.propose(picture)
    found = found.with_embeddings([], checkpoint.calibration.species[:0].astype(np.float32))
    known = checkpoint.classified.get(picture.key, np.empty((0, 4)))
    ious = geometry.iou(found.boxes[:, None], known)
    if len(rows := np.flatnonzero((ious >= SAME_BOX_IOU).any(axis=1))):
        embeddings = embedder.embed(picture, known[ious[rows].argmax(axis=1)])
        found = found.with_embeddings(rows, embeddings)
    return Evidence(found)


class Fit(NamedTuple):
    """What a round of the cascade takes from all missions together."""

    model: FusionModel
    scout: ScoutWeights
    ratios: dict[str, Arrays]  # By mission key, the leave-one-out `RATIOS` of its boxes.

    @classmethod
    def learn(cls, inputs: Inputs, checkpoint: Checkpoint) -> tuple[Self, Detections]:
        """Returns the boxes of all missions too."""
        model, found = fit_fusion(inputs)
        ratios = {
            mission: {name: own.data[name] for name in RATIOS}
            for mission, own in inputs.split(found).items()
        }
        return cls(model, checkpoint.weights, ratios), found

    @classmethod
    def read(cls, path: str) -> Self:
        stored = read_arrays(path)
        model, scout = FusionModel.of(stored["model"]), ScoutWeights.of(stored["scout"])
        return cls(model, scout, stored["ratios"])


def learn_again(
    inputs: Inputs,
    checkpoint: Checkpoint,
    backbone: Backbone,
    pictures: Mapping[str, Picture],
    cache: Path,
) -> Fit:
    """Fits the model again. If agents are still missing, it trains the scout on its errors."""
    fit, found = Fit.learn(inputs, checkpoint)
    boxes = fit.model.probabilities(found)
    now = posterior(inputs.missions, boxes, fit.model.rates)
    if now.missed.sum() < MIN_MISSED_AGENTS:
        return fit
    found = found.with_data(**scout_errors(found, now.agent + (1 - now.agent) * boxes.species))
    errors = {mission: own[own.data["is_error"]] for mission, own in inputs.split(found).items()}
    scenes = [(pictures[mission], own) for mission, own in errors.items() if len(own)]
    key = digest(
        digest_bytes(checkpoint.examples.windows.tobytes()),
        Scout(backbone, checkpoint.weights).key,
        [(one.digest, own.boxes.tolist(), own.data["character"].tolist()) for one, own in scenes],
    )
    stored = Cache(cache, "teaching again", code_digest(__file__)).get(
        key, lambda: flatten(teach_again(checkpoint, backbone, scenes))
    )
    return fit._replace(scout=ScoutWeights.of(nest(stored)))


def scout_errors(found: Detections, species: np.ndarray) -> Arrays:
    """Marks the classified figures that the scout scored lowest, and the bystanders highest.

    `species` has the (N, characters) probabilities. Returns `is_error` and `character` by box.
    """
    characters, best = species.argmax(axis=1), species.max(axis=1)
    own = found.data["scout_logits"][np.arange(len(found)), characters]
    # A figure that the first scan missed comes first, whatever its logit in a closer scan.
    own = np.where(found.origins == "scout", own, own.clip(max=MIN_LOGIT))
    is_figure = (best > MIN_LABEL_PROBABILITY) & (own < MAX_HARD_LOGIT)
    is_bystander = (best < 1 - MIN_LABEL_PROBABILITY) & (found.confidence > 0)
    is_error = np.zeros(len(found), bool)
    for is_wanted, ranks, count in (
        (is_figure, own, MAX_FIGURES),
        (is_bystander, -found.confidence, MAX_BYSTANDERS),
    ):
        order = np.argsort(ranks, kind="stable")
        is_error[order[(is_wanted & found.is_classified)[order]][:count]] = True
    return {"is_error": is_error, "character": np.where(is_figure, characters, BACKGROUND)}


class Cascade:
    """One round: the classifier, then a closer scan, and in the last round the detector."""

    def __init__(self, fit: Fit, models: ZeroShotModels, backbone: Backbone, is_last: bool) -> None:
        self._fit, self._models, self._is_last = fit, models, is_last
        self._scout = Scout(backbone, fit.scout, CLOSER_ZOOMS[is_last], CLOSER_BREADTH)
        self._closer_scan = CachedProposer(self._scout, models.cache, "scans")
        self._detector, self._embedder = models.proposer(), models.embedder()

    def run(
        self, mission: str, picture: PictureLike, table: np.ndarray, evidence: Evidence
    ) -> Evidence:
        """`table` has the mission's probability for each character."""
        known = evidence.found.with_data(**self._fit.ratios[mission])
        stages: list[Callable[[PictureLike], Detections]] = [lambda _: known, self._scan_closer]
        if self._is_last:
            stages.append(self._detect)
        policy = PosteriorPolicy(self._fit.model, table, evidence.looks)
        found = search(picture, stages, self._embedder, policy)
        data = {name: found.data[name] for name in evidence.found.data}
        return Evidence(replace(found, data=data), policy.looks)

    def _scan_closer(self, picture: PictureLike) -> Detections:
        found = self._closer_scan.propose(picture)
        return replace(found, origins=np.full(len(found), "closer scan"))

    def _detect(self, picture: PictureLike) -> Detections:
        proposals = self._detector.propose(picture)[: self._models.boxes]
        refined = self._scout.refine(picture.pixels, proposals)
        is_refined = refined.confidence[:, None] > MIN_LOGIT_TO_REFINE
        boxes = np.where(is_refined, refined.boxes, proposals.boxes)
        # A head's box and a torso's may have grown into the same.
        rows = geometry.nms(boxes, proposals.confidence, SAME_FIGURE_IOU, len(boxes))
        return self._scout.with_close_ups(picture.pixels, replace(refined, boxes=boxes)[rows])


@dataclass
class PosteriorPolicy(Policy):
    """Classifies by value of information, and looks closer while the agent may have been missed."""

    model: FusionModel
    table: np.ndarray  # (characters,)
    looks: int

    def posterior(self, found: Detections) -> Posterior:
        missions = MissionBatch(self.table[None], np.array([self.looks]), np.array([len(found)]))
        return posterior(missions, self.model.probabilities(found), self.model.rates)

    def merge(self, found: Detections, proposals: Detections) -> Detections:
        self.looks += 1
        # A box that the scout dismissed may only have been badly placed, so it hides no new one.
        known = found.boxes[found.is_classified | (found.confidence > MIN_LOGIT)]
        is_repeat = (geometry.iou(proposals.boxes[:, None], known) > SAME_FIGURE_IOU).any(axis=1)
        return Detections.merge([found, proposals[~is_repeat]])

    def rescore(self, found: Detections) -> Detections:
        return self.model.rescored(found)

    def next(self, found: Detections) -> Sequence[int] | np.ndarray:
        now, is_open = self.posterior(found), ~found.is_classified
        gains = value_of_information(self.model.probabilities(found), now) * is_open
        if gains.max() > MIN_GAIN:
            return [int(gains.argmax())]
        # The scout has missed the agent, so its logits for the detector's boxes tell little.
        is_open &= (found.origins == "detector") & (now.missed.sum() > MIN_FOR_A_SCAN)
        return np.flatnonzero(is_open)[:1]

    def is_done(self, found: Detections) -> bool:
        limit = MIN_FOR_A_FURTHER_LOOK if self.looks else MIN_FOR_A_SCAN
        return bool(self.posterior(found).missed.sum() < limit)


def value_of_information(boxes: BoxProbabilities, now: Posterior) -> np.ndarray:
    """Returns what knowing each box of one mission would add to the best answer's probability."""
    dressed = boxes.dressed.clip((1 - MAX_CERTAINTY) * boxes.species, MAX_CERTAINTY)
    # If the box is not the agent, the alternative is the best other box, or else a closer look.
    best = now.agent.max(axis=1)
    others = np.where(np.eye(len(best), dtype=bool), 0, best).max(axis=1, keepdims=True)
    rival = others.clip(min=(1 - STILL_MISSED) * now.missed.max())
    knowing = dressed * np.maximum(now.if_dressed, rival) + (1 - dressed) * rival
    return (knowing - np.maximum(dressed * now.if_dressed, rival)).sum(axis=1)

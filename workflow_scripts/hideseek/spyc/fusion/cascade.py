"""One mission's second pass, which asks the slow models only what could change the answer.

Each step is taken if it is expected to gain enough to pay for its time. The miss rate is the one
that the run has learned, so a weaker scout gets closer looks in more scenes.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from hideseek.io.pictures import PictureLike
from hideseek.scout.calibration import Calibration
from hideseek.scout.detector import PLAUSIBLE, SAME_FIGURE_IOU, Scout
from hideseek.search import geometry
from hideseek.search.detections import Detections
from hideseek.search.loop import Embedder, Proposer
from hideseek.search.prompts import CastScorer
from hideseek.spyc.fusion.evidence import Evidence
from hideseek.spyc.fusion.model import FusionModel, head_logits
from hideseek.spyc.fusion.posterior import (
    STILL_MISSED,
    Beliefs,
    Posterior,
    Probabilities,
    posterior,
)

CLOSER_ZOOM, CLOSER_BREADTH = 2.2, 3
MIN_GAIN_OF_A_CROP = 0.005  # In the probability of a right answer.
# The probability that the agent has been missed, from which each closer look is taken.
MIN_FOR_A_CLOSER_SCAN, MIN_FOR_THE_DETECTOR = 0.1, 0.4
MAX_CERTAINTY = 0.98  # Either way, about the outfit of a guess that the classifier has not seen.
RECOGNISED = logit(0.1)  # From here on, the scout's box is better than the detector's.


@dataclass(frozen=True)
class Cascade:
    model: FusionModel
    scout: Scout
    closer_scan: Proposer
    detector: Proposer
    embedder: Embedder
    boxes: int  # Of the detector's, at most.
    scorer: CastScorer
    calibration: Calibration

    def run(
        self,
        picture: PictureLike,
        table: np.ndarray,
        seen: Evidence,
        scout: Beliefs,
        classifier: Beliefs,
    ) -> Evidence:
        """`scout` and `classifier` are their opinions of the guesses in `seen`."""
        mission = _Mission(self, picture, table, seen, scout, classifier)
        mission.ask_while_it_pays()
        if mission.posterior().missed.sum() > MIN_FOR_A_CLOSER_SCAN:
            mission.add(mission.unseen(self.closer_scan.propose(picture), "closer scan"), depth=1)
            mission.ask_while_it_pays()
        if mission.posterior().missed.sum() > MIN_FOR_THE_DETECTOR:
            proposals = self._refined(picture, self.detector.propose(picture)[: self.boxes])
            for row in range(len(proposals)):
                # One at a time, since a head's box and a torso's may have grown into the same.
                if not len(new := mission.unseen(proposals[[row]], "detector")):
                    continue
                mission.add(new, depth=1)
                mission.ask(len(mission.seen.guesses) - 1)
                if mission.posterior().missed.sum() < MIN_FOR_A_CLOSER_SCAN:
                    break
            mission.add(proposals[:0], depth=2)
        return mission.seen

    def _refined(self, picture: PictureLike, proposals: Detections) -> Detections:
        refined = self.scout.refine(picture.pixels, proposals)
        is_recognised = refined.confidence[:, None] > RECOGNISED
        boxes = np.where(is_recognised, refined.boxes, proposals.boxes)
        return self.scout.with_close_ups(picture.pixels, replace(refined, boxes=boxes))


@dataclass
class _Mission:
    """Holds what is known of one mission while the cascade runs."""

    cascade: Cascade
    picture: PictureLike
    table: np.ndarray
    seen: Evidence
    scout: Beliefs
    classifier: Beliefs

    def probabilities(self) -> Probabilities:
        is_asked, boxes = self.seen.is_asked, self.seen.guesses.boxes
        return self.cascade.model.probabilities(self.scout, self.classifier, is_asked, boxes)

    def posterior(self) -> Posterior:
        return posterior(
            self.table, self.probabilities(), self.cascade.model.rates, self.seen.depth
        )

    def ask_while_it_pays(self) -> None:
        while True:
            gains = gains_of_asking(self.probabilities(), self.posterior()) * ~self.seen.is_asked
            if gains.max() <= MIN_GAIN_OF_A_CROP:
                return
            self.ask(int(gains.argmax()))

    def ask(self, row: int) -> None:
        cascade, model = self.cascade, self.cascade.model
        crop = cascade.embedder.embed(self.picture, self.seen.guesses.boxes[[row]])
        normalised = cascade.calibration.scores(cascade.scorer, crop)
        opinion = model.classifier_opinion(
            normalised, model.species_probe(crop), model.garment_probe(crop)
        )
        self.seen = self.seen.with_crops([row], crop)
        self.classifier = Beliefs(*(logits.copy() for logits in self.classifier))
        self.classifier.species[row], self.classifier.garments[row] = opinion

    def unseen(self, proposals: Detections, origin: str) -> Detections:
        guesses = self.seen.guesses
        # A guess that the scout dismissed may only have had a poor box.
        known = guesses.boxes[self.seen.is_asked | (guesses.confidence > PLAUSIBLE)]
        is_new = [
            geometry.iou(box, known).max(initial=0) <= SAME_FIGURE_IOU for box in proposals.boxes
        ]
        return replace(proposals, origins=np.full(len(proposals), origin))[np.array(is_new, bool)]

    def add(self, more: Detections, depth: int) -> None:
        def extended(opinion: Beliefs, species: np.ndarray) -> Beliefs:
            garments = np.pad(opinion.garments, ((0, len(more)), (0, 0)))
            return Beliefs(np.vstack([opinion.species, species]), garments)

        self.seen = replace(self.seen.with_guesses(more), depth=depth)
        self.scout = extended(self.scout, head_logits(more.data["scout_logits"]))
        self.classifier = extended(self.classifier, np.zeros_like(more.data["scout_logits"]))


def gains_of_asking(seen: Probabilities, now: Posterior) -> np.ndarray:
    """Returns each guess's value of information: what knowing it would add to the best answer."""
    dressed = seen.dressed.clip((1 - MAX_CERTAINTY) * seen.real, MAX_CERTAINTY)
    # If the guess is not the agent, the rival is the best other guess, or else a closer look.
    best = now.guesses.max(axis=1)
    others = np.where(np.eye(len(best), dtype=bool), 0, best).max(axis=1, keepdims=True)
    rival = others.clip(min=(1 - STILL_MISSED) * now.missed.max())
    knowing = dressed * np.maximum(now.if_dressed, rival) + (1 - dressed) * rival
    return (knowing - np.maximum(dressed * now.if_dressed, rival)).sum(axis=1)

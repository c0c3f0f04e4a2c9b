"""The pretrained detector and classifier, set up to search for one cast."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from hideseek.models.runtime import Classifier, Detector
from hideseek.search.caching import CachedEmbedder, CachedProposer
from hideseek.search.cast import Cast
from hideseek.search.crops import CropEmbedder
from hideseek.search.loop import Embedder, Proposer
from hideseek.search.prompts import CastScorer, Prompts, classifier_texts, detector_texts
from hideseek.search.tiling import WORKING_SIDE, TiledDetector

log = logging.getLogger(__name__)


def load_scorer(classifier: Classifier, settings: Mapping[str, Any]) -> CastScorer:
    described = Cast(**settings["cast"]), settings["prompt"], settings["distractors"]
    return CastScorer.of(*described, Prompts.of(classifier_texts(*described), classifier.encode))


@dataclass(frozen=True)
class ZeroShotModels:
    detector: Detector
    classifier: Classifier
    queries: Prompts
    scorer: CastScorer
    boxes: int  # How many of the detector's boxes are classified in each picture.
    cache: Path  # The folder that keeps the models' outputs.

    @classmethod
    def load(cls, files: Mapping[str, str], threads: int, settings: Mapping[str, Any]) -> Self:
        """Loads the models among a job's input files."""
        detector = Detector.read(files["detector"], threads)
        classifier = Classifier.read(files["classifier"], threads)
        return cls(
            detector,
            classifier,
            queries=Prompts.of(detector_texts(Cast(**settings["cast"])), detector.encode),
            scorer=load_scorer(classifier, settings),
            boxes=settings["boxes"],
            cache=Path(settings["cache"]),
        )

    def proposer(self, working_side: int = WORKING_SIDE) -> Proposer:
        """Returns the editorial's tiled detector."""
        detector = TiledDetector(self.detector, self.queries, self.boxes, working_side)
        return CachedProposer(detector, self.cache, "boxes")

    def embedder(self) -> Embedder:
        return CachedEmbedder(CropEmbedder(self.classifier), self.cache)

    def log_passes(self) -> None:
        passes = self.detector.passes, self.classifier.passes
        precisions = self.detector.precision, self.classifier.precision
        log.debug("Model passes: %d tiles, %d crops, in %s and %s", *passes, *precisions)

"""The pretrained detector and classifier, set up to search for one cast."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from hideseek.io.files import read_json
from hideseek.io.parallel import MAX_THREADS
from hideseek.models.cards import Precisions, read_card
from hideseek.models.prompts import Prompts, read_prompts
from hideseek.models.runtime import Classifier, Detector
from hideseek.search.caching import CachedEmbedder, CachedProposer
from hideseek.search.cast import Cast
from hideseek.search.crops import CropEmbedder
from hideseek.search.loop import Embedder, Proposer
from hideseek.search.prompts import CastScorer, detector_texts
from hideseek.search.tiling import WORKING_SIDE, TiledDetector

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelPair:
    detector: Detector
    classifier: Classifier
    queries: Prompts

    def at(self, precisions: Precisions) -> Self:
        """Returns the same models in other precisions."""
        threads, device = self.detector.threads, precisions.device
        return replace(
            self,
            detector=Detector(self.detector.card, precisions.detector, threads, device),
            classifier=Classifier(self.classifier.card, precisions.classifier, threads, device),
        )

    def log_passes(self) -> None:
        passes = self.detector.passes, self.classifier.passes
        precisions = self.detector.precision, self.classifier.precision
        log.debug("Model passes: %d tiles, %d crops, in %s and %s", *passes, *precisions)


def load_pair(files: Mapping[str, str], threads: int, queries: list[str]) -> ModelPair:
    """Loads a job's input files. The models are in fp32 unless precisions are among them."""
    threads = min(threads, MAX_THREADS)
    pair = ModelPair(
        Detector(read_card(files["detector"]), "fp32", threads),
        Classifier(read_card(files["classifier"]), "fp32", threads),
        read_prompts(files["queries"]).only(queries),
    )
    chosen = files.get("precisions")
    return pair.at(Precisions(**read_json(chosen))) if chosen else pair


@dataclass(frozen=True)
class ZeroShotModels(ModelPair):
    scorer: CastScorer
    boxes: int  # How many of the detector's boxes are classified in each picture.

    @classmethod
    def load(cls, files: Mapping[str, str], threads: int, settings: Mapping[str, Any]) -> Self:
        cast, encoded = Cast(**settings["cast"]), read_prompts(files["prompts"])
        return cls(
            **vars(load_pair(files, threads, detector_texts(cast))),
            scorer=CastScorer.of(cast, settings["prompt"], settings["distractors"], encoded),
            boxes=settings["boxes"],
        )

    def proposer(self, cache: Path, working_side: int = WORKING_SIDE) -> Proposer:
        """Returns the editorial's tiled detector, which keeps its boxes in the folder `cache`."""
        detector = TiledDetector(self.detector, self.queries, self.boxes, working_side)
        return CachedProposer(detector, cache, "boxes")

    def embedder(self, cache: Path) -> Embedder:
        return CachedEmbedder(CropEmbedder(self.classifier), cache)

"""The converted models with their prompts: all that a job needs to search pictures."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from hideseek.io.cache import Cache
from hideseek.io.digests import digest
from hideseek.io.parallel import MAX_THREADS
from hideseek.io.pictures import pictures_of, sizes_in_turn
from hideseek.io.sources import Source
from hideseek.models.cards import Device, ModelCard, Precision, read_card
from hideseek.models.devices import choose_device
from hideseek.models.runtime import Classifier, Detector
from hideseek.search import precision
from hideseek.search.cast import Cast
from hideseek.search.precision import Precisions
from hideseek.search.prompts import (
    Prompts,
    character_chances,
    character_odds,
    detector_texts,
    garment_texts,
    read_prompts,
    rival_texts,
)
from hideseek.search.search import Search

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Toolkit:
    detector: ModelCard
    classifier: ModelCard
    queries: Prompts
    prompts: Prompts
    garments: dict[str, Prompts]  # By character.
    boxes: int
    cache: Path
    threads: int

    @classmethod
    def load(cls, files: Mapping[str, str], threads: int, settings: Mapping[str, Any]) -> Self:
        cast, template = Cast(**settings["cast"]), settings["prompt"]
        encoded = read_prompts(files["prompts"])
        return cls(
            detector=read_card(files["detector"]),
            classifier=read_card(files["classifier"]),
            queries=read_prompts(files["queries"]).only(detector_texts(cast)),
            prompts=encoded.only(rival_texts(cast, template, settings["distractors"])),
            garments={
                name: encoded.only(garment_texts(character, template))
                for name, character in cast.characters.items()
            },
            boxes=settings["boxes"],
            cache=Path(settings["cache"]),
            threads=min(threads, MAX_THREADS),
        )

    @property
    def characters(self) -> list[str]:
        return list(self.garments)

    def search(self, precisions: Precisions) -> Search:
        detector = Detector(self.detector, precisions.detector, self.threads, precisions.device)
        classifier = Classifier(
            self.classifier, precisions.classifier, self.threads, precisions.device
        )
        return Search(detector, classifier, self.queries, self.boxes, self.cache)

    def chances(self, embeddings: np.ndarray) -> np.ndarray:
        return character_chances(embeddings, self.prompts, len(self.characters))

    def odds(self, embeddings: np.ndarray) -> np.ndarray:
        return character_odds(embeddings, self.prompts, len(self.characters))

    def worn(self, character: str, embedding: np.ndarray) -> np.ndarray:
        """For each thing that the character wears, how much naming it raises the crop's logit."""
        logits = self.garments[character].embeddings.astype(float) @ embedding
        return logits[1:] - logits[0]

    def precisions(
        self,
        wanted: Literal["auto"] | Precision,
        device: str,
        source: Source,
        files: Sequence[str | None],
    ) -> Precisions:
        """From the settings `precision` and `device`."""
        chosen = choose_device(device, wanted)
        precisions = (
            self._faithful_precisions(source, files, chosen)
            if wanted == "auto"
            else Precisions(wanted, wanted, chosen)
        )
        log.info("The detector runs in %s and the classifier in %s, on the device %s.", *precisions)
        return precisions

    def _faithful_precisions(
        self, source: Source, files: Sequence[str | None], device: Device
    ) -> Precisions:
        """Checked once for these models and this data, on its first pictures, then remembered."""
        memory = Cache(self.cache, "precision", self.detector.key, self.classifier.key, device)
        data_key = digest(str(source.location.resolve()))
        if stored := memory.read(data_key):
            return Precisions(*stored["precisions"].tolist())

        sample = [file for file in files if file][: precision.MAX_PICTURES]
        pictures = sizes_in_turn(pictures_of(source, sample, self.cache))
        verdict = precision.choose_precisions(self.search, self.chances, pictures, device)
        # A check that failed only for want of readable pictures is made again once they are there.
        had_its_pictures = verdict.pictures == min(len(files), precision.MAX_PICTURES)
        if had_its_pictures or verdict.confirmed >= precision.MIN_ANIMALS:
            memory.write(data_key, {"precisions": np.array(verdict.precisions)})
        return verdict.precisions

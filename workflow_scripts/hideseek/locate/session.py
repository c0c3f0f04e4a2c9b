"""The models of a search outside the workflow, kept loaded from one question to the next."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from hideseek.config import Settings
from hideseek.locate.descriptions import describe
from hideseek.locate.feature_maps import FeatureMaps
from hideseek.locate.features import Features
from hideseek.locate.locator import Locator
from hideseek.locate.sprites import template_proposers
from hideseek.models.runtime import load_backbone, load_classifier, load_detector
from hideseek.search.cast import Cast
from hideseek.search.zero_shot import ModelPair

MODEL_SETTINGS = ("models", "detector", "classifier", "backbone", "device", "precision")


class Session:
    """Keeps its work in the folder `cache`, or else that on the last few pictures in memory."""

    def __init__(self, settings: Settings, threads: int, cache: Path | None = None) -> None:
        self.settings, self._options = settings, (threads, settings.device, settings.precision)
        models = ModelPair(
            load_detector(settings.model_for("detector", "locate"), *self._options),
            load_classifier(settings.model_for("classifier", "locate"), *self._options),
        )
        self.features = Features(models, cache)

    def suits(self, settings: Settings) -> bool:
        return settings.pick(*MODEL_SETTINGS) == self.settings.pick(*MODEL_SETTINGS)

    def locator(
        self, cast: Cast, settings: Settings, figures: Mapping[str, Sequence[np.ndarray]]
    ) -> Locator:
        encoders = self.features.models.detector.encode, self.features.models.classifier.encode
        descriptions = describe(cast, settings.prompt, settings.distractors, *encoders)
        templates = template_proposers(figures, self._maps, self.features.cache) if figures else {}
        return Locator(self.features, descriptions, templates)

    @cached_property
    def _maps(self) -> FeatureMaps:
        return FeatureMaps(
            load_backbone(self.settings.backbone, *self._options), self.features.cache
        )

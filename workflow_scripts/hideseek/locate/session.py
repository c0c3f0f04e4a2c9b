"""The models of a search outside the workflow, kept loaded from one question to the next."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from hideseek.config import Settings
from hideseek.io.pictures import PictureLike
from hideseek.locate.descriptions import PROBES, describe, rival_texts
from hideseek.locate.feature_maps import FeatureMaps
from hideseek.locate.features import Features
from hideseek.locate.locator import Locator
from hideseek.locate.sprites import template_proposers
from hideseek.models.cards import Precisions
from hideseek.models.devices import choose_device
from hideseek.models.prompts import Prompts
from hideseek.models.runtime import Classifier, Detector
from hideseek.models.text import TextEncoder, prepare_backbone
from hideseek.search.cast import Cast
from hideseek.search.precision import choose_precisions
from hideseek.search.zero_shot import ModelPair

MODEL_SETTINGS = ("models", "detector", "classifier", "backbone", "device", "precision")


class Session:
    """Keeps its work in the folder `cache`, or else that on the last few pictures in memory.

    Under `precision=auto`, the precisions are compared on the picture `sample`.
    """

    def __init__(
        self, settings: Settings, sample: PictureLike, threads: int, cache: Path | None = None
    ) -> None:
        self.settings, precision = settings, settings.precision
        device = choose_device(settings.device, precision)
        self.queries = TextEncoder(settings.model_for("detector"), "detector", PROBES)
        rivals = rival_texts(settings.prompt, settings.distractors)
        self.prompts = TextEncoder(settings.model_for("classifier"), "classifier", rivals)
        models = ModelPair(
            Detector(self.queries.card, "fp32", threads),
            Classifier(self.prompts.card, "fp32", threads),
            Prompts(PROBES, self.queries.encode(PROBES)),
        )
        if precision == "auto":
            precisions = choose_precisions(models, [sample], device, user_cache_path("hideseek"))
        else:
            precisions = Precisions(precision, precision, device)
        self.features = Features(models.at(precisions), cache)

    def suits(self, settings: Settings) -> bool:
        return settings.pick(*MODEL_SETTINGS) == self.settings.pick(*MODEL_SETTINGS)

    def locator(
        self, cast: Cast, settings: Settings, figures: Mapping[str, Sequence[np.ndarray]]
    ) -> Locator:
        encoders = self.queries.encode, self.prompts.encode
        descriptions = describe(cast, settings.prompt, settings.distractors, *encoders)
        templates = template_proposers(figures, self._maps, self.features.cache) if figures else {}
        return Locator(self.features, descriptions, templates)

    @cached_property
    def _maps(self) -> FeatureMaps:
        return self.features.maps(prepare_backbone(self.settings.backbone))

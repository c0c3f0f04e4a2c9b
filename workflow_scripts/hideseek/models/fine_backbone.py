"""Running the backbone's finer graph, on pictures of any size."""

import numpy as np

from hideseek.models.cards import Device, ModelCard, Precision
from hideseek.models.runtime import Runtime
from hideseek.models.strips import features_in_strips

STRIDE = 8


class FineBackbone(Runtime):
    def __init__(
        self, card: ModelCard, precision: Precision, threads: int, device: Device = "cpu"
    ) -> None:
        super().__init__(card.model_copy(update={"is_fine": True}), precision, threads, device)
        self._deep = Runtime(card, precision, threads, device)

    def deep_features(self, pictures: list[np.ndarray]) -> np.ndarray:
        """Returns (pictures, rows, columns, channels) from one more stage, at twice the stride."""
        return np.array([np.dstack(stages) for stages in self._deep._run(pictures)])

    def features(self, pixels: np.ndarray) -> np.ndarray:
        return features_in_strips(self._run, pixels, STRIDE)

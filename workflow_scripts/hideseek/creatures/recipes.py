"""The interface of a recipe, which `best` and `editorial` implement, and its model file."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from hideseek.io.cache import Arrays


class Recipe(Protocol):
    """Images are uint8 arrays of shape (height, width, 3)."""

    def describe(self, pixels: np.ndarray) -> np.ndarray:
        """Returns one image's features as a float16 vector, independently of other images."""

    def fit(
        self, images: Sequence[np.ndarray], labels: np.ndarray, unlabelled: Sequence[np.ndarray]
    ) -> Arrays:
        """Fits to clean images and their class indices. `unlabelled` are test images' features."""

    def predict(self, model: Arrays, features: Sequence[np.ndarray]) -> np.ndarray:
        """Returns class probabilities, of shape (images, classes)."""

    def stages(self, model: Arrays, pixels: np.ndarray) -> list[np.ndarray]:
        """Returns maps from 0 to 1: what was removed, the recovered shape and the best match."""


def load_recipe(name: str) -> Recipe:
    # Only on demand, since importing the editorial's scikit-learn costs each job a second.
    if name == "editorial":
        from hideseek.creatures import editorial

        return editorial
    from hideseek.creatures import best

    return best


def save_model(model: Arrays, path: str) -> None:
    np.savez_compressed(path, **model)  # type: ignore[arg-type]


def load_model(path: str) -> Arrays:
    with np.load(path, allow_pickle=False) as model:
        return dict(model)

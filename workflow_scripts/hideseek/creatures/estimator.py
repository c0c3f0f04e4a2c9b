"""Offers the Creatures recipes as a scikit-learn classifier."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from hideseek.creatures.features import SAMPLED
from hideseek.creatures.images import MAX_SIDE, MIN_SIDE
from hideseek.creatures.learning.model import warn_if_no_better_than_chance
from hideseek.creatures.predictions import BATCH
from hideseek.creatures.recipes import load_recipe

Images = Iterable[np.ndarray | Image.Image]


class CreatureClassifier(ClassifierMixin, BaseEstimator):
    """Names the shape in small images from a few labelled ones, with no pretrained model.

    Images are an array of shape (images, height, width, 3), the same without the last axis for
    grey, or a list of arrays or PIL images. Their values run from 0 to 255. If the training images
    are floats no greater than 1, then floats run from 0 to 1. `recipe` is "best" or "editorial".
    """

    def __init__(self, recipe: str = "best") -> None:
        self.recipe = recipe

    def fit(self, X: Images, y: ArrayLike, unlabelled: Images = ()) -> Self:
        """Learns from the labelled images.

        `unlabelled` may hold the images that will be asked about. As in the workflow, they then
        show how images are turned, mirrored and damaged, which gives better answers.
        """
        if self.recipe not in ("best", "editorial"):
            raise ValueError(f"recipe must be 'best' or 'editorial', not {self.recipe!r}.")
        images, y = _arrays(X), column_or_1d(y, warn=True)
        check_consistent_length(images, y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("Training needs images of at least two classes.")
        fractions = all(each.dtype.kind in "fb" and each.max() <= 1 for each in images)
        self.float_scale_ = 255 if fractions else 1
        images = [self._as_rgb(each) for each in images]
        warn_if_no_better_than_chance(images, labels)
        others = _arrays(unlabelled)
        sample = np.sort(np.random.default_rng(0).permutation(len(others))[:SAMPLED])
        features = self._features([others[i] for i in sample])
        self.model_ = load_recipe(self.recipe).fit(images, labels, features)
        return self

    def predict_proba(self, X: Images) -> np.ndarray:
        """Returns a row for each image, with the probability of each class in `classes_`."""
        check_is_fitted(self)
        recipe, images = load_recipe(self.recipe), _arrays(X)
        batches = [
            recipe.predict(self.model_, self._features(images[start : start + BATCH]))
            for start in range(0, len(images), BATCH)
        ]
        return np.vstack([np.empty((0, len(self.classes_))), *batches])

    def predict(self, X: Images) -> np.ndarray:
        """Returns each image's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def _features(self, images: list[np.ndarray]) -> list[np.ndarray]:
        describe = load_recipe(self.recipe).describe
        return [describe(self._as_rgb(each)) for each in images]

    def _as_rgb(self, image: np.ndarray) -> np.ndarray:
        scale = self.float_scale_ if image.dtype.kind in "fb" else 1
        levels = np.atleast_3d(image.astype(float) * scale).round()
        if not ((levels >= 0) & (levels <= 255)).all():
            raise ValueError(
                f"Pixels must run from 0 to {255 // scale}, and an image has values from "
                f"{image.min()} to {image.max()}. Scale all images alike."
            )
        return np.broadcast_to(levels, (*image.shape[:2], 3)).astype(np.uint8, order="C")


def _arrays(images: Images) -> list[np.ndarray]:
    arrays = [
        np.asarray(each.convert("RGB") if isinstance(each, Image.Image) else each)
        for each in images
    ]
    for array in arrays:
        sides, channels = array.shape[:2], array.shape[2:]
        fits = len(sides) == 2 and min(sides) >= MIN_SIDE and max(sides) <= MAX_SIDE
        if not fits or channels not in ((), (1,), (3,)):
            raise ValueError(
                f"Each image must have the shape (height, width, 3) or (height, width), with sides "
                f"from {MIN_SIDE} to {MAX_SIDE}, and one has {array.shape}. Reshape them."
            )
    return arrays

"""Offers the Creatures recipes as a scikit-learn classifier."""

import os
import warnings
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from hideseek.creatures.features import SAMPLED
from hideseek.creatures.images import MAX_SIDE, MIN_SIDE
from hideseek.creatures.learning.model import chance_warning
from hideseek.creatures.predictions import BATCH
from hideseek.creatures.recipes import load_recipe
from hideseek.errors import UserError
from hideseek.io.pixels import AnyPicture, read_picture

Images = Iterable[AnyPicture]


class CreatureClassifier(ClassifierMixin, BaseEstimator):
    """Names the shape in small images from a few labelled ones, with no pretrained model.

    Images are an array of shape (images, height, width), with or without a last axis of 1, 3 or 4
    channels, or a list of such arrays, PIL images or paths. Arrays are RGB or RGBA, not OpenCV's
    BGR. An array's values run from 0 to 255, or from 0 to 1 if none is greater. PIL images and
    files are read as the workflow reads them. `recipe` is "best" or "editorial".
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
        images, y = _read_images(X, "X"), column_or_1d(y, warn=True)
        check_consistent_length(images, y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("Training needs images of at least two classes.")
        if warning := chance_warning(images, labels):
            warnings.warn(warning, stacklevel=2)
        others = _read_images(unlabelled, "unlabelled")
        sample = np.sort(np.random.default_rng(0).permutation(len(others))[:SAMPLED])
        features = self._features([others[i] for i in sample])
        self.model_ = load_recipe(self.recipe).fit(images, labels, features)
        return self

    def predict_proba(self, X: Images) -> np.ndarray:
        """Returns a row for each image, with the probability of each class in `classes_`."""
        check_is_fitted(self)
        recipe, images = load_recipe(self.recipe), _read_images(X, "X")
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
        return [describe(pixels) for pixels in images]


def _read_images(images: Images, name: str) -> list[np.ndarray]:
    """Returns uint8 arrays of shape (height, width, 3)."""
    if isinstance(images, str | bytes | os.PathLike) or not isinstance(images, Iterable):
        raise TypeError(
            f"{name} is of type {type(images).__name__}. Give a list or an array of images."
        )
    if hasattr(images, "__array__"):  # A DataFrame would yield its column names.
        images = np.asarray(images)
    return [_read_image(image, f"Image {number} of {name}") for number, image in enumerate(images)]


def _read_image(image: AnyPicture, name: str) -> np.ndarray:
    if isinstance(image, str):
        image = str(image)  # numpy's strings would be read as arrays.
    elif isinstance(image, list) or hasattr(image, "__array__"):
        image = _as_uint8(np.asarray(image), name)
    try:
        pixels, _ = read_picture(image, "" if isinstance(image, str | os.PathLike) else name)
    except UserError as error:
        raise ValueError(str(error)) from error
    height, width = pixels.shape[:2]
    if min(height, width) < MIN_SIDE or max(height, width) > MAX_SIDE:
        raise ValueError(
            f"{name} is {width}×{height} pixels, and sides must be from {MIN_SIDE} to {MAX_SIDE}. "
            "Resize it."
        )
    return np.array(pixels, order="C")


def _as_uint8(array: np.ndarray, name: str) -> np.ndarray:
    """Scales each image by itself, so that its scale in `predict` may differ from that in `fit`."""
    if array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)) or not array.size:
        raise ValueError(
            f"{name} has the shape {array.shape}. Reshape each image to (height, width) or "
            "(height, width, 3)."
        )
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} is an array of {array.dtype}. Convert it to numbers.")
    values = array.astype(float)
    # Values a little over 1 are an overshoot on the scale to 1, and must not be read as black.
    levels = (values * 255 if values.max() < 2 else values).round()
    if not ((levels >= 0) & (levels <= 255)).all():
        raise ValueError(
            f"{name} has values from {array.min()} to {array.max()}. Scale or clip them to run "
            "from 0 to 1, or from 0 to 255."
        )
    return levels.astype(np.uint8)

"""The published recipe: remove the occlusion, crop to the shape, and use nearest neighbours."""

import warnings
from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier

from hideseek.io.cache import Arrays

MIN_COLOUR_PIXELS = 4
MIN_PATCH_PIXELS = 4
MIN_SHAPE_PROBABILITY = 0.7
CROP_SIDE = 16
DEGREES_PER_STEP = 15
NEIGHBOURS = 5


def describe(pixels: np.ndarray) -> np.ndarray:
    """Returns the shape's cropped mask, as (CROP_SIDE²,)."""
    return _crop(_segment(_fill(pixels, find_occlusion(pixels))))


def fit(
    images: Sequence[np.ndarray], labels: np.ndarray, unlabelled: Sequence[np.ndarray]
) -> Arrays:
    """Stores each training shape's crop at every rotation. `unlabelled` is not used."""
    steps = range(0, 360, DEGREES_PER_STEP)
    crops = [
        _crop(ndimage.rotate(shape, degrees, order=0))
        for shape in map(_segment, images)
        for degrees in steps
    ]
    return {"crops": np.array(crops), "labels": np.repeat(labels, len(steps))}


def predict(model: Arrays, features: Sequence[np.ndarray]) -> np.ndarray:
    votes = model["labels"][_nearest(model, features)]
    return np.eye(model["labels"].max() + 1)[votes].mean(axis=1)


def stages(model: Arrays, pixels: np.ndarray) -> list[np.ndarray]:
    crop = describe(pixels)
    match = model["crops"][_nearest(model, [crop])[0, 0]]
    squares = (values.reshape(CROP_SIDE, CROP_SIDE) / 255 for values in (crop, match))
    return [find_occlusion(pixels), *squares]


def find_occlusion(pixels: np.ndarray) -> np.ndarray:
    """Returns a (height, width) mask of the solid rectangles, topmost first, and of pure white."""
    codes = pixels.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1])
    colours, counts = np.unique(codes, return_counts=True)
    removed = np.zeros(codes.shape, bool)
    peeled = True
    while peeled:
        peeled = False
        for colour in colours[counts >= MIN_COLOUR_PIXELS]:
            patches, _ = ndimage.label((codes == colour) & ~removed)
            for box in ndimage.find_objects(patches):
                if ((codes[box] == colour) | removed[box]).all():
                    removed[box] = peeled = True
    return removed | (pixels == 255).all(axis=2)


def _fill(pixels: np.ndarray, removed: np.ndarray) -> np.ndarray:
    """Gives each removed pixel the colour of the nearest kept one."""
    if removed.all():
        return np.zeros_like(pixels)
    nearest = ndimage.distance_transform_edt(removed, return_distances=False, return_indices=True)
    return pixels[tuple(nearest)]


def _segment(pixels: np.ndarray) -> np.ndarray:
    """Returns the shape's mask: the smaller of two Gaussian components, without specks."""
    colours = pixels.reshape(-1, 3).astype(float)
    if (colours == colours[0]).all():
        return np.zeros(pixels.shape[:2], bool)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture = GaussianMixture(2, covariance_type="tied", random_state=0).fit(colours)
    likely = mixture.predict_proba(colours)[:, mixture.weights_.argmin()] >= MIN_SHAPE_PROBABILITY
    patches, _ = ndimage.label(likely.reshape(pixels.shape[:2]))
    return (patches > 0) & (np.bincount(patches.ravel())[patches] >= MIN_PATCH_PIXELS)


def _crop(shape: np.ndarray) -> np.ndarray:
    mask = shape.astype(np.uint8) * 255
    left, top, width, height = cv2.boundingRect(mask)
    if width:
        mask = mask[top : top + height, left : left + width]
    return cv2.resize(mask, (CROP_SIDE, CROP_SIDE)).ravel().astype(np.float16)


def _nearest(model: Arrays, features: Sequence[np.ndarray]) -> np.ndarray:
    # Whole numbers make the distances exact, so ties fall the same way in every batch.
    classifier = KNeighborsClassifier(NEIGHBOURS).fit(model["crops"].astype(float), model["labels"])
    return classifier.kneighbors(np.array(features, float), return_distance=False)

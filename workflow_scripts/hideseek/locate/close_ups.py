"""A second, closer comparison of the templates' best peaks with the sprites.

A template mostly finds faces, since they are rare in the picture. Here the peaks are enlarged, and
their features are whitened among themselves. So what counts is what tells them apart.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from hideseek.io.pixels import resize
from hideseek.locate.pasting import HEIGHT, WIDTH, Part, Paster
from hideseek.models.runtime import Backbone
from hideseek.search import geometry
from hideseek.search.cutouts import scaled

SIZE, ZOOM = 53, 2  # The part's size in an example, and how much that is then enlarged.
EXAMPLES = 16  # Of each part and side.
RIDGE = 0.3  # As a share of the mean variance.
COMMON_SHARE = 0.5  # Of the peaks' mean, which is taken off both sides.


def close_up_scores(
    pixels: np.ndarray,
    boxes: np.ndarray,
    parts: Sequence[Part],
    paster: Paster,
    backbone: Backbone,
) -> np.ndarray:
    """Returns each box's mean cosine, cell by cell, with the part and side that fit it best."""
    views = backbone.embed([_view(pixels, box) for box in boxes])
    rows = [paster.examples(part, SIZE, side, EXAMPLES) for part in parts for side in (False, True)]
    examples = backbone.embed([scaled(row, ZOOM) for row in rows])
    examples = examples.reshape(len(rows), views.shape[1], EXAMPLES, *views.shape[2:])

    sample = views.reshape(-1, views.shape[-1])
    variances, axes = np.linalg.eigh(np.cov(sample, rowvar=False, dtype=np.float32))
    projection = axes / np.sqrt(variances + RIDGE * variances.mean() + 1e-6)

    def directions(cells: np.ndarray) -> np.ndarray:
        flat = (cells.reshape(-1, len(axes)) - sample.mean(axis=0)) @ projection
        return (flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-6)).reshape(cells.shape)

    # The outermost cells have seen the padding, or the next example.
    views = directions(views[:, 1:-1, 1:-1])
    means = directions(examples[:, 1:-1, :, 1:-1]).mean(axis=2)
    common = COMMON_SHARE * views.mean(axis=0)
    products = np.einsum("brcd,prcd->bp", views - common, means - common)
    return products.max(axis=1) / views[0, ..., 0].size


def _view(pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Returns a box's surroundings, framed and scaled as an example is."""
    width, height = np.ceil(np.array([WIDTH, HEIGHT]) * geometry.sizes(box).max() / SIZE)
    centre = (geometry.centres(box) - 0.5).tolist()
    return resize(
        cv2.getRectSubPix(pixels, (int(width), int(height)), centre), ZOOM * WIDTH, ZOOM * HEIGHT
    )

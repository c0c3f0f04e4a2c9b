"""Image descriptors: gradient histograms of the ink and of the brightness, and raw colours."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SIDE = 32
MIDDLE = (SIDE - 1) / 2
FULL_INK = 0.03  # At least this share of an image has the strokes' own colour.
FAINT_INK = 0.15  # Less ink than this is mostly noise.
SPREAD = 8.0  # A centred drawing's root mean square distance from its centre.
# How much of a drawing's slant, and of its tallness or flatness, straightening takes away.
SLANT_REMOVED = 0.75
ASPECT_REMOVED = 0.5
DIRECTIONS = 8
CELLS = 8
COLOUR_SIDE = 16
HOG_BINS = 9
HOG_CELL = 8  # In pixels.
HOG_CLIP = 0.2

# Row i weighs the pixels around the i-th cell. The cells overlap, so a stroke may move a little.
_POOLING = np.exp(
    -2 * ((np.arange(SIDE) + 0.5) * CELLS / SIDE - np.arange(0.5, CELLS)[:, None]) ** 2
).astype(np.float32)


def ink(colours: np.ndarray) -> np.ndarray:
    """Returns a (SIDE, SIDE) map: 0 on the background and 1 on the strokes, in any colours."""
    rim = np.concatenate([colours[0], colours[-1], colours[:, 0], colours[:, -1]])
    offsets = colours.astype(np.float32) - np.sort(rim, axis=0)[len(rim) // 2]
    soft = cv2.GaussianBlur(offsets, (0, 0), max(colours.shape[:2]) / 50).reshape(-1, 3)
    strongest = np.argsort(np.einsum("ij,ij->i", soft, soft))[-int(FULL_INK * len(soft) + 1) :]
    colour = soft[strongest].mean(axis=0)
    amount = squared(offsets @ colour / max(colour @ colour, 1))
    near_a_stroke = cv2.GaussianBlur(amount, (0, 0), 0.8) / FAINT_INK - 1
    return amount.clip(0, 1) * near_a_stroke.clip(0, 1)


def squared(values: np.ndarray, side: int = SIDE) -> np.ndarray:
    """Returns a map of any size at the given one, padded to a square with zeros."""
    longest = max(values.shape[:2])
    top, left = ((longest - length) // 2 for length in values.shape[:2])
    square = np.zeros((longest, longest, *values.shape[2:]), np.float32)
    square[top : top + values.shape[0], left : left + values.shape[1]] = values
    method = cv2.INTER_AREA if longest > side else cv2.INTER_LINEAR
    return cv2.resize(square, (side, side), interpolation=method)


def centre_and_covariance(drawing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the ink's centroid (2,) and covariance (2, 2), in x and y. Both are always finite."""
    moments = cv2.moments(drawing + np.float32(1e-6))
    x, y, xx, xy, yy = (
        moments[name] / moments["m00"] for name in ("m10", "m01", "mu20", "mu11", "mu02")
    )
    return np.array([x, y]), np.array([[xx, xy], [xy, yy]]) + np.eye(2)


def centred(drawing: np.ndarray, straighten: bool = False) -> np.ndarray:
    """Returns a map of ink moved to the middle and scaled to the standard spread."""
    centre, ((xx, xy), (_, yy)) = centre_and_covariance(drawing)
    stretch = np.eye(2)
    if straighten:
        width, height = (np.array([xx, yy]) * 2 / (xx + yy)) ** (ASPECT_REMOVED / 2)
        stretch = np.array([[width, SLANT_REMOVED * xy / yy * height], [0, height]])
    stretch *= np.sqrt(xx + yy) / SPREAD
    pose = np.column_stack([stretch, centre - stretch @ [MIDDLE, MIDDLE]])
    return cv2.warpAffine(
        drawing, pose, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )


def gradient_histogram(values: np.ndarray) -> np.ndarray:
    """Returns smooth histograms of signed gradient directions, by cell, as one unit vector."""
    strength, angle = _gradients(cv2.GaussianBlur(values, (0, 0), 0.6))
    # Each pixel is shared between the two nearest directions.
    steps = angle * np.float32(DIRECTIONS / (2 * np.pi))
    gaps = np.abs(steps - np.arange(DIRECTIONS, dtype=np.float32)[:, None, None])
    shares = np.maximum(np.abs(gaps - DIRECTIONS / 2) - (DIRECTIONS / 2 - 1), 0)
    cells = (_POOLING @ (strength * shares) @ _POOLING.T).ravel()
    return np.sqrt(cells / (cells.sum() + 1e-3))


def hog(colours: np.ndarray) -> np.ndarray:
    """Returns the standard histogram of oriented gradients: unsigned, in 2×2 L2-Hys blocks."""
    grey = cv2.resize(_grey(colours), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    strength, angle = _gradients(grey)
    bins = (angle * (HOG_BINS / np.pi) + 0.5).astype(int) % HOG_BINS
    count = SIDE // HOG_CELL
    cell = np.arange(SIDE) // HOG_CELL
    places = (cell[:, None] * count + cell) * HOG_BINS + bins
    cells = np.bincount(places.ravel(), strength.ravel(), count**2 * HOG_BINS)
    windows = sliding_window_view(cells.reshape(count, count, -1), (2, 2), axis=(0, 1))
    blocks = windows.reshape(-1, 4 * HOG_BINS)
    return _unit_rows(np.minimum(_unit_rows(blocks), HOG_CLIP)).ravel()


def compute_descriptors(
    images: Sequence[np.ndarray], names: Sequence[str]
) -> dict[str, np.ndarray]:
    """Returns the named descriptors, each of shape (images, values)."""
    drawings = [ink(colours) for colours in images]
    describe = {
        "strokes": lambda i: gradient_histogram(drawings[i]),
        "centred strokes": lambda i: gradient_histogram(centred(drawings[i], straighten=True)),
        "shading": lambda i: gradient_histogram(squared(_grey(images[i]))),
        "colours": lambda i: squared(images[i], COLOUR_SIDE).ravel() / 255,
        "hog": lambda i: hog(images[i]),
    }
    return {name: np.array([describe[name](i) for i in range(len(images))]) for name in names}


def _grey(colours: np.ndarray) -> np.ndarray:
    return colours @ np.full(3, 1 / 3, np.float32)


def _gradients(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns each pixel's gradient magnitude, and its direction from 0 to 2π."""
    return cv2.cartToPolar(
        cv2.Sobel(values, -1, 1, 0, ksize=1), cv2.Sobel(values, -1, 0, 1, ksize=1)
    )


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt((rows**2).sum(axis=1, keepdims=True) + 1e-4)

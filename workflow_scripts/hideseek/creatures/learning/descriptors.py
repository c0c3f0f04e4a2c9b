"""Image descriptors: gradient histograms of the ink and of the brightness, and raw colours."""

from collections.abc import Sequence

import cv2
import numpy as np

from hideseek.creatures.matching.evidence import SIDE, squared

MIDDLE = (SIDE - 1) / 2
MIN_INK_SHARE = 0.03  # At least this share of an image has the strokes' own colour.
FAINT_INK = 0.15  # Less ink than this is mostly noise.
SPREAD = 8.0  # A centred drawing's root mean square distance from its centre.
# The shares of a drawing's slant and of its elongation that straightening removes.
SLANT_REMOVED = 0.75
ASPECT_REMOVED = 0.5
DIRECTIONS = 8
CELLS = 8
COLOUR_SIDE = 16
GREY_WEIGHTS = np.full(3, 1 / 3, np.float32)

# Row i weighs the pixels around the i-th cell. The cells overlap, so a stroke may move a little.
_POOLING = np.exp(
    -2 * ((np.arange(SIDE) + 0.5) * CELLS / SIDE - np.arange(0.5, CELLS)[:, None]) ** 2
).astype(np.float32)


def ink(colours: np.ndarray) -> np.ndarray:
    """Returns a (SIDE, SIDE) map: 0 on the background and 1 on the strokes, in any colours."""
    rim = np.concatenate([colours[0], colours[-1], colours[:, 0], colours[:, -1]])
    offsets = colours.astype(np.float32) - np.sort(rim, axis=0)[len(rim) // 2]
    soft = cv2.GaussianBlur(offsets, (0, 0), max(colours.shape[:2]) / 50).reshape(-1, 3)
    strongest = np.argsort(np.einsum("ij,ij->i", soft, soft))[-int(MIN_INK_SHARE * len(soft) + 1) :]
    colour = soft[strongest].mean(axis=0)
    amount = squared(offsets @ colour / max(colour @ colour, 1))
    near_a_stroke = cv2.GaussianBlur(amount, (0, 0), 0.8) / FAINT_INK - 1
    return amount.clip(0, 1) * near_a_stroke.clip(0, 1)


def centre_and_covariance(drawing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the ink's centroid (2,) and covariance (2, 2), in x and y. Both are always finite."""
    moments = cv2.moments(drawing + np.float32(1e-6))
    x, y, xx, xy, yy = (
        moments[name] / moments["m00"] for name in ("m10", "m01", "mu20", "mu11", "mu02")
    )
    return np.array([x, y]), np.array([[xx, xy], [xy, yy]]) + np.eye(2)


def centred(drawing: np.ndarray, straighten: bool = False) -> np.ndarray:
    """Returns the ink centred and scaled to SPREAD. `straighten` also reduces its slant."""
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
    """Returns histograms of signed gradient directions, as a unit vector (DIRECTIONS × CELLS²)."""
    soft = cv2.GaussianBlur(values, (0, 0), 0.6)
    strength, angle = cv2.cartToPolar(
        cv2.Sobel(soft, -1, 1, 0, ksize=1), cv2.Sobel(soft, -1, 0, 1, ksize=1)
    )
    # Each pixel is shared between the two nearest directions.
    steps = angle * np.float32(DIRECTIONS / (2 * np.pi))
    gaps = np.abs(steps - np.arange(DIRECTIONS, dtype=np.float32)[:, None, None])
    shares = np.maximum(np.abs(gaps - DIRECTIONS / 2) - (DIRECTIONS / 2 - 1), 0)
    cells = (_POOLING @ (strength * shares) @ _POOLING.T).ravel()
    return np.sqrt(cells / (cells.sum() + 1e-3))


def compute_descriptors(
    images: Sequence[np.ndarray], names: Sequence[str]
) -> dict[str, np.ndarray]:
    """Returns the named descriptors, each of shape (images, values)."""
    drawings = [ink(colours) for colours in images]
    describe = {
        "strokes": lambda i: gradient_histogram(drawings[i]),
        "centred strokes": lambda i: gradient_histogram(centred(drawings[i], straighten=True)),
        "shading": lambda i: gradient_histogram(squared(images[i] @ GREY_WEIGHTS)),
        "colours": lambda i: squared(images[i], COLOUR_SIDE).ravel() / 255,
    }
    return {name: np.array([describe[name](i) for i in range(len(images))]) for name in names}

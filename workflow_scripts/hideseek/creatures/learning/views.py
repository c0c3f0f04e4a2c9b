"""The ways in which the classifier may see an image. Each turns images into rows of features."""

from collections.abc import Sequence

import cv2
import numpy as np

SIDE = 32
MIDDLE = (SIDE - 1) / 2
FULL_INK = 0.03  # At least this share of an image has the strokes' own colour.
FAINT_INK = 0.15  # Less ink than this is mostly noise.
PLAIN = 10  # A plain ground varies by less than this many levels,
PLAIN_SHARE = 0.6  # over this share of the rim.
SPREAD = 8.0  # A centred drawing's root mean square distance from its centre.
# How much of a drawing's slant, and of its tallness or flatness, straightening takes away.
SLANT_REMOVED = 0.75
ASPECT_REMOVED = 0.5
DIRECTIONS = 8
CELLS = 8
COLOUR_SIDE = 16

# Row i weighs the pixels around the i-th cell. The cells overlap, so a stroke may move a little.
_POOLING = np.exp(
    -2 * ((np.arange(SIDE) + 0.5) * CELLS / SIDE - np.arange(0.5, CELLS)[:, None]) ** 2
).astype(np.float32)


def ink(colours: np.ndarray) -> np.ndarray:
    """Returns a map that is 0 on the ground and 1 on the strokes, whatever their colours."""
    offsets = _from_the_ground(colours)
    soft = cv2.GaussianBlur(offsets, (0, 0), max(colours.shape[:2]) / 50).reshape(-1, 3)
    strongest = np.argsort(np.einsum("ij,ij->i", soft, soft))[-int(FULL_INK * len(soft) + 1) :]
    colour = soft[strongest].mean(axis=0)
    amount = squared(offsets @ colour / max(colour @ colour, 1))
    near_a_stroke = cv2.GaussianBlur(amount, (0, 0), 0.8) / FAINT_INK - 1
    return amount.clip(0, 1) * near_a_stroke.clip(0, 1)


def are_drawings(images: Sequence[np.ndarray]) -> bool:
    """Tells whether the images lie on a plain ground, as photographs do not."""
    plain = [np.mean(np.abs(_rim(_from_the_ground(colours))) < PLAIN) for colours in images]
    return bool(np.mean(plain) > PLAIN_SHARE)


def _from_the_ground(colours: np.ndarray) -> np.ndarray:
    rim = _rim(colours)
    return colours.astype(np.float32) - np.sort(rim, axis=0)[len(rim) // 2]


def _rim(colours: np.ndarray) -> np.ndarray:
    return np.concatenate([colours[0], colours[-1], colours[:, 0], colours[:, -1]])


def squared(values: np.ndarray, side: int = SIDE) -> np.ndarray:
    """Returns a map of any size at the given one, padded to a square with zeros."""
    longest = max(values.shape[:2])
    top, left = ((longest - length) // 2 for length in values.shape[:2])
    square = np.zeros((longest, longest, *values.shape[2:]), np.float32)
    square[top : top + values.shape[0], left : left + values.shape[1]] = values
    method = cv2.INTER_AREA if longest > side else cv2.INTER_LINEAR
    return cv2.resize(square, (side, side), interpolation=method)


def centre_and_covariance(drawing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the moments of a map of ink, as x and y. Those of a blank one are harmless."""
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
    """Returns how much edge of each direction lies in each cell of a map, as a unit vector."""
    soft = cv2.GaussianBlur(values, (0, 0), 0.6)
    strength, angle = cv2.cartToPolar(
        *(cv2.Sobel(soft, -1, across, 1 - across, ksize=1) for across in (1, 0))
    )
    # Each pixel is shared between the two nearest directions.
    steps = angle * np.float32(DIRECTIONS / (2 * np.pi))
    gaps = np.abs(steps - np.arange(DIRECTIONS, dtype=np.float32)[:, None, None])
    shares = np.maximum(np.abs(gaps - DIRECTIONS / 2) - (DIRECTIONS / 2 - 1), 0)
    cells = (_POOLING @ (strength * shares) @ _POOLING.T).ravel()
    return np.sqrt(cells / (cells.sum() + 1e-3))


def parts(images: Sequence[np.ndarray], names: Sequence[str]) -> dict[str, np.ndarray]:
    """Returns the named parts of the images' features, each with a row for each image."""
    drawings = [ink(colours) for colours in images]
    describe = {
        "strokes": lambda i: gradient_histogram(drawings[i]),
        "centred strokes": lambda i: gradient_histogram(centred(drawings[i], straighten=True)),
        "shading": lambda i: gradient_histogram(squared(images[i].mean(axis=2))),
        "colours": lambda i: squared(images[i], COLOUR_SIDE).ravel() / 255,
    }
    return {name: np.array([describe[name](i) for i in range(len(images))]) for name in names}


PARTS = ("strokes", "centred strokes", "shading", "colours")
# A view is the parts that are used together. Two suit drawings, and two suit photographs.
VIEWS = (("strokes", "centred strokes"), ("centred strokes",), ("shading", "colours"), ("colours",))

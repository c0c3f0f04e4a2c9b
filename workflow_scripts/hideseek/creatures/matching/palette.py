"""Finds an image's few true colours, and how much each pixel belongs to each.

Colours here are measured in deviations of the image's noise.
"""

import cv2
import numpy as np

MAX_COLOURS = 7
SAMPLES_ALONG_A_SIDE = 22
FLAT_VARIANCE = 1.4 * 3  # Of a window with one true colour, summed over the channels.
COLOUR_TOLERANCE = 1.0
OTHER_COLOUR = 1.6
STRAY_DISTANCE = 3.7  # A pixel this far from every colour belongs to none.
ROUNDS = 3
ONES = np.ones(3, np.float32)


def find_palette(
    colours: np.ndarray, kept: np.ndarray, noisy: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the colours, and a map of membership for each. A last map is for strays."""
    height, width = kept.shape
    palette = _common_colours(*_window_means(colours, kept, window=3 if noisy else 1))
    points, weights = colours.reshape(-1, 3), kept.ravel().astype(np.float32)
    lengths = points**2 @ ONES
    likelihoods = np.full((len(palette) + 1, len(points)), STRAY_DISTANCE**2 / -2, np.float32)
    priors = np.ones_like(likelihoods)
    for _ in range(ROUNDS):
        likelihoods[:-1] = palette @ points.T - (lengths + (palette**2 @ ONES)[:, None]) / 2
        shares = np.exp(np.maximum(likelihoods, -30)) * priors
        shares *= weights / shares.sum(axis=0)
        palette = (shares[:-1] @ points + palette) / (shares[:-1].sum(axis=1, keepdims=True) + 1)
        maps = shares.reshape(-1, height, width)
        # Neighbours tend to share a colour, which tells apart colours that one pixel cannot.
        priors = np.array([cv2.blur(share, (3, 3)).ravel() for share in maps]) ** 2 + 0.01
    return palette, maps


def along_and_across(
    colours: np.ndarray, start: np.ndarray, end: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns where colours lie from `start` (0) to `end` (1), and how far from any blend."""
    step, offsets = end - start, colours - start
    along = offsets @ (step / max(step @ step, 1e-6))
    return along, np.sqrt((offsets - along.clip(0, 1)[..., None] * step) ** 2 @ ONES)


def _common_colours(means: np.ndarray, flat: np.ndarray) -> np.ndarray:
    solid = means[flat] if flat.any() else means
    lengths = solid**2 @ ONES
    distances = lengths[:, None] + lengths - 2 * solid @ solid.T
    alike = (distances < COLOUR_TOLERANCE**2).astype(np.float32)
    unexplained = np.ones(len(solid), np.float32)
    palette: list[np.ndarray] = []
    while len(palette) < MAX_COLOURS:
        support = (alike @ unexplained) * unexplained
        peak = support.argmax()
        if palette and support[peak] < 3:
            break
        colour = alike[peak] @ solid / alike[peak].sum()
        unexplained[(solid - colour) ** 2 @ ONES < OTHER_COLOUR**2] = 0
        if not any(_is_blend(colour, palette[0], other) for other in palette[1:]):
            palette.append(colour)
    if len(palette) == 1:
        # A thin or faint shape has no solid window of its own.
        furthest = np.argsort((means - palette[0]) ** 2 @ ONES)[-4:]
        palette.append(means[furthest].mean(axis=0))
    return np.array(palette)


def _window_means(
    colours: np.ndarray, kept: np.ndarray, window: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the mean colours of small windows, and which of the windows are of one colour."""
    moments = np.dstack([colours, colours**2 @ ONES]) * kept[..., None]
    grid = (SAMPLES_ALONG_A_SIDE, SAMPLES_ALONG_A_SIDE)
    sums, shares = (
        cv2.resize(cv2.blur(values, (window, window)), grid, interpolation=cv2.INTER_NEAREST)
        for values in (moments, kept.astype(np.float32))
    )
    filled = shares >= min(0.5, shares.max())
    moments = sums[filled] / np.maximum(shares[filled, None], 1e-6)
    means = moments[:, :3]
    return means, moments[:, 3] - means**2 @ ONES < FLAT_VARIANCE


def _is_blend(colour: np.ndarray, first: np.ndarray, second: np.ndarray) -> bool:
    return bool(along_and_across(colour, first, second)[1] < COLOUR_TOLERANCE)

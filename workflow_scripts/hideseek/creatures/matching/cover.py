"""Finds the damage that single pixels give away: noise, white specks, lines and rectangles."""

import cv2
import numpy as np

MIN_NOISE = 4.0
NOISY_SHARE = 0.15
MEDIAN_STEP = 2 * 2.366  # Of the squared difference of two colours with unit noise.
MEDIAN_BRIGHTNESS_STEP = 6 * 0.455  # The same, for the sum of their channels.
CLIPPED_OVERSHOOT = 0.7  # How far beyond 0 or 255 a clipped value usually lay, in deviations.


def find_cover(pixels: np.ndarray) -> tuple[np.ndarray, float]:
    """Returns which pixels say nothing of the shape, and the deviation of the others' noise."""
    red, green, blue = cv2.split(pixels)
    codes = red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue
    white = codes == 0xFFFFFF
    repeated = _equals_a_neighbour(codes)
    if _is_noisy(~repeated & ~white):
        covered = repeated | white
        noise = _noise(pixels.astype(np.float32), ~covered)
        noise = _noise(unclipped(pixels, noise), ~covered)
    else:
        # Without noise, the shape and the ground are as solid as any rectangle.
        covered, noise = np.zeros_like(white), 0.0

    # Noise may have come after the white marks. Wide white areas are a shape or the ground.
    whitish = np.minimum(np.minimum(red, green), blue) >= 255 - 2 * noise
    window = max(5, min(codes.shape) // 12 * 2 + 1)
    thin = cv2.blur(whitish.astype(np.float32), (window, window)) < 0.5
    return covered | (whitish & thin), noise


def unclipped(pixels: np.ndarray, noise: float) -> np.ndarray:
    """Returns colours whose noise is about as wide near black and white as it is elsewhere."""
    values = np.arange(256, dtype=np.float32)
    values[0] -= CLIPPED_OVERSHOOT * noise
    values[255] += CLIPPED_OVERSHOOT * noise
    return cv2.LUT(pixels, values)


def _is_noisy(lone: np.ndarray) -> bool:
    """Tells whether lone pixels are common near the border, where smooth edges make few."""
    inner = lone[2:-2, 2:-2]
    near_border = np.count_nonzero(lone) - np.count_nonzero(inner)
    return bool(near_border > NOISY_SHARE * (lone.size - inner.size))


def _equals_a_neighbour(codes: np.ndarray) -> np.ndarray:
    repeated = np.zeros(codes.shape, bool)
    for values, found in ((codes, repeated), (codes.T, repeated.T)):
        same = values[1:] == values[:-1]
        found[1:] |= same
        found[:-1] |= same
    return repeated


def _noise(colours: np.ndarray, kept: np.ndarray) -> float:
    steps = (colours[1:] - colours[:-1])[kept[1:] & kept[:-1]]
    if not len(steps):
        return 0.0
    ones = np.ones(3, np.float32)
    # In grey or JPEG images the channels move together, and brightness varies the most.
    variances = (steps**2 @ ones / MEDIAN_STEP, (steps @ ones) ** 2 / MEDIAN_BRIGHTNESS_STEP)
    overall, brightness = (np.sort(values)[len(values) // 2] for values in variances)
    return float(np.sqrt(brightness if brightness > 1.5 * overall else overall))

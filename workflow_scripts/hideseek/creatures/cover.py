"""The damage that single pixels give away: noise, white specks and lines, and exact rectangles."""

import cv2
import numpy as np

LEAST_NOISE = 4.0
NOISY_SHARE = 0.25  # Of pixels unlike all their neighbours. Smooth edges alone give fewer.
MEDIAN_STEP = 2 * 2.366  # Of the squared difference of two colours with unit noise.
CLIPPED_OVERSHOOT = 0.7  # How far beyond 0 or 255 a clipped value usually lay, in deviations.


def find_cover(pixels: np.ndarray) -> tuple[np.ndarray, float]:
    """Which pixels say nothing of the shape, and the deviation of the others' noise."""
    red, green, blue = cv2.split(pixels)
    codes = red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue
    white = codes == 0xFFFFFF
    repeated = _equals_a_neighbour(codes)
    if np.count_nonzero(~repeated & ~white) > NOISY_SHARE * codes.size:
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
    """Colours whose noise is about as wide near black and white as it is elsewhere."""
    values = np.arange(256, dtype=np.float32)
    values[0] -= CLIPPED_OVERSHOOT * noise
    values[255] += CLIPPED_OVERSHOOT * noise
    return cv2.LUT(pixels, values)


def _equals_a_neighbour(codes: np.ndarray) -> np.ndarray:
    repeated = np.zeros(codes.shape, bool)
    for values, found in ((codes, repeated), (codes.T, repeated.T)):
        same = values[1:] == values[:-1]
        found[1:] |= same
        found[:-1] |= same
    return repeated


def _noise(colours: np.ndarray, kept: np.ndarray) -> float:
    steps = ((colours[1:] - colours[:-1]) ** 2 @ np.ones(3, np.float32))[kept[1:] & kept[:-1]]
    return float(np.sqrt(np.sort(steps)[len(steps) // 2] / MEDIAN_STEP)) if len(steps) else 0.0

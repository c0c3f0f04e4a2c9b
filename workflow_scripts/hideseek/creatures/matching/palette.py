"""Estimates an image's noise, its occluded pixels, and its few true colours.

The palette's colours are in units of the noise's standard deviation.
"""

import cv2
import numpy as np

MIN_NOISE = 4.0
NOISY_SHARE = 0.15
MEDIAN_STEP = 2 * 2.366  # The median squared difference of two colours with unit noise.
MEDIAN_BRIGHTNESS_STEP = 6 * 0.455  # The same, for the sum of their channels.
CLIPPED_OVERSHOOT = 0.7  # How far beyond 0 or 255 a clipped value usually lay, in noise units.
MAX_COLOURS = 7
SAMPLES_ALONG_A_SIDE = 22
FLAT_VARIANCE = 1.4 * 3  # Of a window with one true colour, summed over the channels.
COLOUR_TOLERANCE = 1.0  # Windows that are nearer have the same colour.
MIN_COLOUR_DISTANCE = 1.6  # Between two colours of a palette.
OUTLIER_DISTANCE = 3.7  # A pixel this far from every colour belongs to none.
EM_ROUNDS = 3
ONES = np.ones(3, np.float32)  # A product with it sums the channels faster than `sum`.


def find_occluded(pixels: np.ndarray) -> tuple[np.ndarray, float]:
    """Returns a mask of the occluded pixels, and the standard deviation of the others' noise."""
    red, green, blue = cv2.split(pixels)
    codes = red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue
    white = codes == 0xFFFFFF
    repeated = _equals_a_neighbour(codes)
    if _is_noisy(~repeated & ~white):
        occluded = repeated | white
        noise = _noise(pixels.astype(np.float32), ~occluded)
        noise = _noise(unclipped(pixels, noise), ~occluded)
    else:
        # Without noise, the shape and the background are as solid as any rectangle.
        occluded, noise = np.zeros_like(white), 0.0

    # Noise may have come after the white marks. Wide white areas are a shape or the background.
    whitish = np.minimum(np.minimum(red, green), blue) >= 255 - 2 * noise
    window = max(5, min(codes.shape) // 12 * 2 + 1)
    thin = cv2.blur(whitish.astype(np.float32), (window, window)) < 0.5
    return occluded | (whitish & thin), noise


def unclipped(pixels: np.ndarray, noise: float) -> np.ndarray:
    """Moves values of 0 and 255 outwards, to compensate for the clipping of their noise."""
    values = np.arange(256, dtype=np.float32)
    values[0] -= CLIPPED_OVERSHOOT * noise
    values[255] += CLIPPED_OVERSHOOT * noise
    return cv2.LUT(pixels, values)


def _is_noisy(lone: np.ndarray) -> bool:
    """Tells whether pixels unlike all their neighbours are common near the border."""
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
    """Estimates the noise from the median difference between neighbouring pixels."""
    steps = (colours[1:] - colours[:-1])[kept[1:] & kept[:-1]]
    if not len(steps):
        return 0.0
    # In grey or JPEG images the channels move together, and brightness varies the most.
    variances = (steps**2 @ ONES / MEDIAN_STEP, (steps @ ONES) ** 2 / MEDIAN_BRIGHTNESS_STEP)
    overall, brightness = (np.sort(values)[len(values) // 2] for values in variances)
    return float(np.sqrt(brightness if brightness > 1.5 * overall else overall))


def find_palette(
    colours: np.ndarray, kept: np.ndarray, noisy: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Fits a Gaussian mixture to the kept pixels' colours by EM.

    Returns the means (k, 3) and memberships (k + 1, height, width), the last for outliers.
    """
    height, width = kept.shape
    palette = _common_colours(*_window_means(colours, kept, window=3 if noisy else 1))
    points, weights = colours.reshape(-1, 3), kept.ravel().astype(np.float32)
    lengths = points**2 @ ONES
    likelihoods = np.full((len(palette) + 1, len(points)), OUTLIER_DISTANCE**2 / -2, np.float32)
    priors = np.ones_like(likelihoods)
    for _ in range(EM_ROUNDS):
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
    """Returns colours' positions on the line from `start` (0) to `end` (1), and distances to it."""
    step, offsets = end - start, colours - start
    along = offsets @ (step / max(step @ step, 1e-6))
    return along, np.sqrt((offsets - along.clip(0, 1)[..., None] * step) ** 2 @ ONES)


def _common_colours(means: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """Returns the initial palette (k, 3): modes of the flat windows' colours, but no blends."""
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
        unexplained[(solid - colour) ** 2 @ ONES < MIN_COLOUR_DISTANCE**2] = 0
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
    """Returns the mean colours (windows, 3) of small windows, and which of them are flat."""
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

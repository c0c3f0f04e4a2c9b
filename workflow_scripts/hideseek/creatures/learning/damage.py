"""Finds rectangles, white lines and specks in an image of any kind, and inpaints them."""

from typing import NamedTuple

import cv2
import numpy as np

from hideseek.creatures.matching.palette import find_occluded, find_palette, unclipped

WHITE = 0xFFFFFF
WINDOW = np.ones((3, 3), np.uint8)  # The smallest patch of one colour that may be a rectangle.
BOX_FILL = 0.85  # A rectangle, with those that overlap it, fills this much of its bounding box.
HEAVY_NOISE = 8.0  # A standard deviation above that of paper or a camera.
WHITE_MARGIN = 2.0  # In standard deviations of noise that was added after the white marks.
LINE_FILL = 0.85  # A row or column with this much white is a white line.
MAX_LINED = 0.4  # If white lines take more of an image, they are its background.
SPECK_CONTRAST = 100  # A white pixel is a speck if most of its neighbours are this much darker.
# The sigma and weight of each blur that fills a gap. The wider one matters only in large gaps.
FILLING = ((0.8, 1e-2), (2.5, 1e-5))


class Damage(NamedTuple):
    occluded: np.ndarray  # True under rectangles, white lines and specks.
    noise: float  # The standard deviation of the other pixels' noise.


def find_damage(pixels: np.ndarray) -> Damage:
    """Returns an image's damage. Unlike `find_occluded`, it allows white strokes or paper."""
    noise = find_occluded(pixels)[1]
    codes = pixels @ np.array([1 << 16, 1 << 8, 1], np.float32)
    # With noise, any solid patch is a rectangle. Without, strokes and background are solid too.
    boxes = _solid(codes) if noise else _rectangles(codes)
    marks = _white_marks(pixels.min(axis=2), boxes, noise)
    if noise > HEAVY_NOISE and not boxes.any():  # The noise may have come after the rectangles.
        boxes = _rectangles(_without_noise(pixels, marks, noise))
    return Damage(boxes | marks, noise)


def inpainted(pixels: np.ndarray) -> np.ndarray:
    """Returns the image with its rectangles and white marks inpainted."""
    return inpaint_mask(pixels, find_damage(pixels).occluded)


def inpaint_mask(pixels: np.ndarray, occluded: np.ndarray) -> np.ndarray:
    """Returns the image with the occluded pixels filled in from the nearest visible ones."""
    visible = (~occluded).astype(np.float32)
    weighted = np.dstack([pixels * visible[..., None], visible])
    sums = weighted + np.float32(1e-7) * weighted.mean(axis=(0, 1))
    for reach, weight in FILLING:
        sums += weight * cv2.GaussianBlur(weighted, (0, 0), reach)
    return (sums[..., :3] / np.maximum(sums[..., 3:], 1e-12)).round().astype(np.uint8)


def _solid(codes: np.ndarray) -> np.ndarray:
    """Returns which pixels lie in a window of one colour."""
    inside = cv2.erode(codes, WINDOW) == cv2.dilate(codes, WINDOW)
    return cv2.dilate(inside.astype(np.uint8), WINDOW) > 0


def _rectangles(codes: np.ndarray) -> np.ndarray:
    """Returns a mask of the rectangular patches of one colour, other than the background."""
    solid = _solid(codes)
    boxes = np.zeros_like(solid)
    if not solid.any():
        return boxes
    colours, areas = np.unique(codes[solid], return_counts=True)
    background = colours[areas.argmax()]
    painted = (solid | (codes == WHITE)) & (codes != background)
    for colour in np.setdiff1d(colours, [background, WHITE]):
        patch = codes == colour
        left, top, width, height = cv2.boundingRect((patch & solid).astype(np.uint8))
        box = np.s_[top : top + height, left : left + width]
        # The thick part of a stroke may be a box, but its colour goes on outside it.
        whole = patch[box].sum() > BOX_FILL * patch.sum()
        if whole and painted[box].mean() > BOX_FILL and patch[box].mean() > 0.5:
            boxes[box] = True
    return boxes


def _without_noise(pixels: np.ndarray, marks: np.ndarray, noise: float) -> np.ndarray:
    """Returns (height, width): the index of each pixel's colour in the denoised palette."""
    _, shares = find_palette(unclipped(pixels, noise) / noise, ~marks, noisy=True)
    nearby = np.array([share + cv2.blur(share, (3, 3)) for share in shares[:-1]])
    return nearby.argmax(axis=0).astype(np.float32)


def _white_marks(darkest: np.ndarray, boxes: np.ndarray, noise: float) -> np.ndarray:
    """Returns where white lines and specks are, given each pixel's darkest channel."""
    white = darkest >= 255 - WHITE_MARGIN * noise
    if white.mean() > 0.5:
        white = darkest == 255
    columns, rows = ((white | boxes).mean(axis, keepdims=True) > LINE_FILL for axis in (0, 1))
    lines = (columns | rows) & white
    if lines.mean() > MAX_LINED:
        lines[:] = False
    around = cv2.medianBlur(np.where(lines, cv2.medianBlur(darkest, 5), darkest), 3)
    return lines | (white & (around < 255 - SPECK_CONTRAST))

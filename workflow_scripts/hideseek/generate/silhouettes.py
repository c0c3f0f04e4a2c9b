"""Drawings of creatures: emoji silhouettes, bent so that no two are alike."""

import cv2
import numpy as np

from hideseek.generate.art import STYLES, emoji_picture

CREATURES = {
    "camel": "🐫",
    "crab": "🦀",
    "dolphin": "🐬",
    "duck": "🦆",
    "turtle": "🐢",
    "elephant": "🐘",
    "rooster": "🐓",
    "snail": "🐌",
    "kangaroo": "🦘",
    "octopus": "🐙",
    "squirrel": "🐿",
    "sauropod": "🦕",
}
# Classes of several species, each drawn in both styles and never bent.
FAMILIES = {"bird": "🐦🦆🐓🦢🦃", "hoofed": "🐪🐫🦙🐎🦌", "swimmer": "🐟🐠🦈🐬🐋"}
FAMILIES |= {"crawler": "🦀🦂🕷🦞🐜", "rodent": "🐁🐀🐿🐇🦫"}
SIDE = 128
SPAN = 96  # Of the drawing's longer side. The margin leaves room for bending.
BEND = 6.0  # The usual displacement, in pixels.


def drawing(creature: str, number: int, seed: int) -> np.ndarray:
    """Returns coverage from 0 to 1. The styles take turns, and each one's first is not bent."""
    turn, style = divmod(number, len(STYLES))
    emoji = FAMILIES[creature][(turn + seed) % 5] if creature in FAMILIES else CREATURES[creature]
    picture = emoji_picture(emoji, STYLES[style])
    alpha = np.asarray(picture.getchannel("A"), np.float32) / 255
    zoom = SPAN / max(alpha.shape)
    alpha = cv2.resize(alpha, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    rows, columns = np.indices((SIDE, SIDE), np.float32)
    rows -= (SIDE - alpha.shape[0]) // 2
    columns -= (SIDE - alpha.shape[1]) // 2
    if turn and creature in CREATURES:
        random = np.random.default_rng([seed, list(CREATURES).index(creature), number])
        knots = random.normal(0, BEND, (4, 4, 2)).astype(np.float32)
        bend = cv2.resize(knots, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        rows, columns = rows + bend[..., 0], columns + bend[..., 1]
    return cv2.remap(alpha, columns, rows, cv2.INTER_LINEAR)

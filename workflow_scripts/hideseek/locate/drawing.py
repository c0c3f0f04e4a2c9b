"""Draws sightings on a picture: a box and a label for each, and enlarged insets of tiny ones."""

from collections.abc import Sequence
from itertools import cycle, product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from hideseek.io.pixels import load_font
from hideseek.locate.outputs import Sighting
from hideseek.search.geometry import centres, crop_boxes, intersection, sizes

INKS = ("#ffe600", "#00e5ff", "#ff8ae2", "#39ff14", "#ffa64d", "#c9b0ff")  # Light, for black text.
MIN_BEST = 0.01  # The confidence from which a character's best sighting is drawn,
MIN_RUNNER_UP = 0.1  # and that for the others, unless the threshold is lower.
MAX_NAME_LENGTH = 40
MAX_INSETS = 5
JPEG_QUALITY = 90
# As shares of the picture's longer side:
LINE_WIDTH, FONT_SIZE, TINY_SIDE, INSET_SIDE = 0.004, 0.018, 0.04, 0.17


def draw_sightings(
    pixels: np.ndarray, sightings: Sequence[Sighting], threshold: float
) -> Image.Image:
    """Returns the annotated picture. Sightings below `threshold` get a thin box and a '?'."""
    inks = dict(zip(dict.fromkeys(one.character for one in sightings), cycle(INKS), strict=False))
    least = max(MIN_BEST, min(MIN_RUNNER_UP, threshold))
    shown = [one for one in sightings if one.confidence >= (MIN_BEST if one.rank == 1 else least)]
    shown.sort(key=lambda one: -one.confidence)
    canvas = _Canvas(pixels)

    boxes = {one: canvas.around(one.box) for one in shown}
    for one in reversed(shown):
        canvas.frame(boxes[one], inks[one.character], is_bold=one.confidence >= threshold)
    labels = {one: _label(one, threshold) for one in shown}
    places = {one: canvas.place_label(labels[one], boxes[one]) for one in shown}

    tiny = [
        one
        for one in shown
        if (one.rank == 1 or one.confidence >= threshold)
        and sizes(np.array(one.box)).max() < TINY_SIDE * canvas.side
    ]
    # The best of each character comes first.
    for one in sorted(tiny, key=lambda one: one.rank)[:MAX_INSETS]:
        canvas.inset(one.box, inks[one.character], np.array([*boxes.values()]))
    for one in reversed(shown):
        canvas.label(labels[one], places[one], inks[one.character])
    return canvas.image


def write_drawing(
    path: Path, pixels: np.ndarray, sightings: Sequence[Sighting], threshold: float
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draw_sightings(pixels, sightings, threshold).save(path, quality=JPEG_QUALITY)


def _label(sighting: Sighting, threshold: float) -> str:
    name = " ".join(sighting.character.split())
    name = name if len(name) <= MAX_NAME_LENGTH else name[: MAX_NAME_LENGTH - 1] + "…"
    return f"{name} {sighting.confidence:.2f}{'?' * (sighting.confidence < threshold)}"


class _Canvas:
    """A copy of the picture. It records the areas that are drawn on, to keep labels apart."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels, self.image = pixels, Image.fromarray(pixels)
        self.side = min(max(self.image.size), 2 * min(self.image.size))  # Less for a panorama.
        self.line = max(2, round(LINE_WIDTH * self.side))
        self.font = load_font(max(11, round(FONT_SIZE * self.side)))
        self.pen = ImageDraw.Draw(self.image)
        self.taken = np.empty((0, 4))

    def around(self, box: Sequence[float]) -> np.ndarray:
        """Returns the box grown by the line's width, so that its frame hides no figure."""
        frame = np.add(box, np.multiply([-1, -1, 1, 1], self.line + 1))
        if sizes(frame).max() > 2 * TINY_SIDE * self.side:
            return frame.clip(0, np.tile(self.image.size, 2) - 1)
        self.taken = np.vstack([self.taken, frame])  # A label would hide it.
        return frame

    def frame(self, box: np.ndarray, ink: str, is_bold: bool = True) -> None:
        """Draws a rectangle with a black edge, which is visible on any colour."""
        width = self.line if is_bold else max(1, self.line // 3)
        self.pen.rectangle(np.add(box, [-1, -1, 1, 1]).tolist(), outline="black", width=width + 2)
        self.pen.rectangle(box.tolist(), outline=ink, width=width)

    def place_label(self, text: str, box: np.ndarray) -> np.ndarray:
        """Returns the least covered place along the box's edges, by preference above it."""
        size = np.array([self.font.getlength(text) + 2 * self.line, sum(self.font.getmetrics())])
        left, top, right, bottom = box
        rows = (top - size[1], bottom, top, bottom - size[1])
        corners = [(x, y) for y in rows for x in (left, right - size[0])]
        corners += [(x, y) for y in rows[2:] for x in (right, left - size[0])]
        return self._take(np.array(corners), size, self.taken)

    def label(self, text: str, place: np.ndarray, ink: str) -> None:
        self.pen.rectangle(place.tolist(), fill=ink, outline="black")
        self.pen.text((place[0] + self.line, place[1]), text, "black", self.font)

    def inset(self, box: Sequence[int], ink: str, others: np.ndarray) -> None:
        """Pastes an enlargement of the box at the nearest free place, with a line to the box."""
        side = min(round(INSET_SIDE * self.side), min(self.image.size) // 2)
        [source] = crop_boxes(np.array([box]), 0.3, *self.image.size)
        if side < 2 * sizes(source).max():
            return
        grid = (np.linspace(0, length - side, 25).round() for length in self.image.size)
        corners, centre = np.array(list(product(*grid))), centres(np.array(box))
        corners = corners[np.hypot(*(corners + side / 2 - centre).T).argsort(kind="stable")]
        # With a margin, so that the surroundings stay visible.
        avoided = np.vstack([self.taken, others]) + np.multiply([-1, -1, 1, 1], side / 8)
        place = self._take(corners, np.array([side, side]), avoided).astype(int)

        start, end = centres(place).clip(box[:2], box[2:]), centre.clip(place[:2], place[2:])
        for colour, width in (("black", self.line + 2), (ink, self.line)):
            self.pen.line([*start, *end], colour, width)
        left, top, right, bottom = source
        crop = Image.fromarray(self.pixels[top:bottom, left:right])
        self.image.paste(crop.resize((side, side), Image.Resampling.LANCZOS), tuple(place[:2]))
        self.frame(place, ink)

    def _take(self, corners: np.ndarray, size: np.ndarray, avoided: np.ndarray) -> np.ndarray:
        """Reserves and returns the box of `size` at one of `corners` (N, 2).

        It takes the first that overlaps the boxes `avoided` (M, 4) least.
        """
        corners = corners.clip(max=np.subtract(self.image.size, size)).clip(min=0)
        places = np.hstack([corners, corners + size])
        place = places[intersection(places[:, None], avoided).sum(axis=1).argmin()]
        self.taken = np.vstack([self.taken, place])
        return place

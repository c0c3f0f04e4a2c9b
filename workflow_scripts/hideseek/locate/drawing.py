"""Drawing the sightings on a picture."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from hideseek.io.fonts import load_font

INKS = ("#ff00c8", "#00e5ff", "#ffe600", "#39ff14", "#ff7a00", "#b18cff")
LINES_TO_A_SIDE = 500


def drawing_names(files: Sequence[str]) -> dict[str, str]:
    """Names each picture's drawing as a JPEG file, such that no two share a name in any case."""
    names = {file: file for file in files if file.lower().endswith((".jpg", ".jpeg"))}
    taken = {name.casefold() for name in names}
    taken |= {str(folder).casefold() for file in files for folder in PurePosixPath(file).parents}
    for file in files:
        if file not in names:
            name = f"{file}.jpg"
            while name.casefold() in taken:
                name += ".jpg"
            names[file] = name
            taken.add(name.casefold())
    return names


def draw_sightings(pixels: np.ndarray, sightings: pd.DataFrame) -> Image.Image:
    """Each character's best sighting is labelled, and runners-up have a thin box and their rank."""
    image = Image.fromarray(pixels)
    pen = ImageDraw.Draw(image)
    line = max(2, max(image.size) // LINES_TO_A_SIDE)
    inks = dict(zip(sightings["character"].unique(), cycle(INKS), strict=False))
    for row in sightings.sort_values("rank", ascending=False, kind="stable").itertuples():
        ink, width = inks[row.character], line if row.rank == 1 else line // 2
        # Outside the box, to hide nothing of a small figure, and on black, to show in any crowd.
        for gap, colour, thickness in ((width + 2, "black", width + 2), (width + 1, ink, width)):
            box = row.left - gap, row.top - gap, row.right + gap, row.bottom + gap
            pen.rectangle(box, outline=colour, width=thickness)
        name = " ".join(row.character.split())
        best = f"{name}{'?' * row.seems_absent} {row.confidence:.2f}"
        label = best if row.rank == 1 else str(row.rank)
        font = load_font((7 if row.rank == 1 else 5) * line)
        x = max(0, min(row.left - width, image.width - pen.textlength(label, font) - 2))
        above = row.top - 9 * line
        corner = x, above if above >= 0 else row.bottom + 2 * line
        pen.text(corner, label, ink, font, stroke_width=line // 2 + 1, stroke_fill="black")
    return image

"""Loads the font for text on pictures. Pillow's own lacks accents and other alphabets."""

from pathlib import Path

import matplotlib
from PIL import ImageFont


def load_font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)

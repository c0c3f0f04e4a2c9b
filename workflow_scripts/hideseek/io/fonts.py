"""Loads the font for text on pictures. Pillow's own lacks accents and other alphabets."""

from importlib.metadata import distribution

from PIL import ImageFont


def load_font(size: int) -> ImageFont.FreeTypeFont:
    # Matplotlib ships it, but importing matplotlib would slow down every `hideseek find`.
    file = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(file), size)

"""Decodes and resizes pictures. Pixels are uint8 RGB arrays of shape (height, width, 3)."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path
from typing import BinaryIO

import cv2
import imagecodecs
import numpy as np
import pi_heif
from PIL import Image, ImageFont, PngImagePlugin

from hideseek.errors import UserError
from hideseek.io.names import PICTURE_FORMATS

AnyPicture = str | os.PathLike | bytes | BinaryIO | Image.Image | np.ndarray

MAX_PIXELS = 80_000_000
MAX_SIDE = 32_768
STRIP = 128  # Rows that are converted at a time.
# An editor's history or a colour profile may be longer than Pillow's default of 1 MB.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
pi_heif.register_heif_opener()
# Each of Pillow's decoders has its own way to report a broken file.
DECODING_ERRORS = (
    *(OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError),
    struct.error,
)
EXIF_ORIENTATION = 0x0112
# For each orientation: whether to mirror left and right, and then the quarter turns to the left.
UPRIGHT = {2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1)}
JPEG_END = b"\xff\xd9"
# Arbitrary compressed data, with each of the eight restart markers.
JPEG_FILLER = b"".join(b"\xaa" * 8 + bytes([0xFF, marker]) for marker in range(0xD0, 0xD8))


def read_picture(picture: AnyPicture, name: str = "") -> tuple[np.ndarray, np.ndarray]:
    """Reads a picture as a viewer shows it: the first frame, upright, on white.

    `picture` is a path, a file's bytes, a file opened in binary mode, a PIL image of any mode, or
    a uint8 array in RGB order, of shape (height, width) or (height, width, 1, 3 or 4). Anything
    else, or a damaged file, raises a UserError that calls the picture `name`.

    Returns the pixels (height, width, 3) and the alpha (height, width), both uint8. They may be
    read-only, and may share memory with an array that was given.
    """
    name = name or (str(picture) if isinstance(picture, str | os.PathLike) else "The picture")
    if isinstance(picture, Image.Image):
        with _naming_errors(name):
            channels = _upright(_channels(picture), picture)
    elif hasattr(picture, "__array__"):
        channels = _checked(np.asarray(picture), name)
    else:
        content = _content(picture, name)
        with _naming_errors(name):
            image = _open(content, name)
            channels = _upright(_decompress(image, content), image)
            image.close()  # Frees Pillow's copy of the pixels.
    channels = np.ascontiguousarray(channels)
    return _on_white(channels)


def decode(content: bytes, file: str) -> np.ndarray:
    """Returns the pixels of `read_picture`, without the alpha."""
    return read_picture(content, file)[0]


def measure(content: bytes, file: str) -> tuple[int, int]:
    """Reads the width and the height as stored, without decoding."""
    with _naming_errors(file):
        return _open(content, file).size


def has_more_frames(content: bytes, file: str) -> bool:
    """Returns True for an animation or a file of several pages, but not for a camera's previews."""
    with _naming_errors(file):
        image = _open(content, file)
        return image.format != "MPO" and getattr(image, "is_animated", False)


def resize(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    shrinks = width * height < pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return cv2.resize(pixels, (max(1, width), max(1, height)), interpolation=method)


def load_font(size: int) -> ImageFont.FreeTypeFont:
    """Loads DejaVu Sans, since Pillow's own font lacks accents and other alphabets."""
    # Matplotlib ships it, but importing matplotlib would slow down every `hideseek find`.
    file = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(file), size)


def _content(picture: object, name: str) -> bytes:
    if isinstance(picture, bytes | bytearray | memoryview):
        return bytes(picture)
    try:
        if isinstance(picture, str | os.PathLike):
            return Path(picture).expanduser().read_bytes()
        if hasattr(picture, "read") and not isinstance(picture, io.TextIOBase):
            if isinstance(picture, io.IOBase) and picture.seekable():
                picture.seek(0)  # As Pillow does, so that one open file serves several calls.
            return picture.read()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(f"Cannot read {name}: {cause}. Check the path.") from error
    raise UserError(
        f"{name} is of type {type(picture).__name__}. Give a path, bytes, a file opened with 'rb', "
        "a PIL image or an RGB array."
    )


def _checked(array: np.ndarray, name: str) -> np.ndarray:
    has_channels = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))
    if array.dtype != np.uint8 or not has_channels or not array.size:
        raise UserError(
            f"{name} is an array of {array.dtype} with the shape {array.shape}. Give uint8 from 0 "
            "to 255 in RGB order, as (height, width) or (height, width, 3 or 4)."
        )
    return array


@contextmanager
def _naming_errors(name: str) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise _too_large(name) from error
    except DECODING_ERRORS as error:
        if "MAX_TEXT" in str(error):
            raise UserError(
                f"{name} has metadata over the limit of {PngImagePlugin.MAX_TEXT_MEMORY >> 20} MB. "
                "Save it without the metadata."
            ) from error
        raise UserError(
            f"{name} is not a whole picture in a format that can be read "
            f"({', '.join(PICTURE_FORMATS)}). Copy it again, or save it as PNG."
        ) from error


def _too_large(name: str) -> UserError:
    return UserError(
        f"{name} is over the limit of {MAX_PIXELS // 10**6} million pixels, "
        f"or {MAX_SIDE} along a side. Shrink it."
    )


def _open(content: bytes, name: str) -> Image.Image:
    image = Image.open(io.BytesIO(content), formats=list(PICTURE_FORMATS))
    if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
        raise _too_large(name)
    return image


def _decompress(image: Image.Image, content: bytes) -> np.ndarray:
    """Returns a file's RGB or RGBA values as stored. The metadata is always Pillow's."""
    # Pillow takes two to three times as long as imagecodecs, which would add a tenth to a run.
    is_true_colour = image.mode in ("RGB", "RGBA") and "transparency" not in image.info
    if is_true_colour and not getattr(image, "is_animated", False):
        if image.format == "WEBP":
            return imagecodecs.webp_decode(content)
        if image.format == "PNG" and _is_simple_png(content):
            return imagecodecs.spng_decode(content)
    try:
        return _channels(image)
    except OSError:
        if image.format not in ("JPEG", "MPO"):
            raise
        image.close()
        # Some cameras omit the end marker. No pixel is missing if extra data changes nothing.
        ended, filled = (
            _channels(Image.open(io.BytesIO(content.rstrip(b"\xff") + filler + JPEG_END)))
            for filler in (b"", JPEG_FILLER)
        )
        if not np.array_equal(ended, filled):
            raise
        return ended


def _is_simple_png(content: bytes) -> bool:
    """Returns True if the depth is 8 bits and no chunk follows the pixels.

    Pillow sees the metadata in such a chunk only once it has decoded the pixels itself.
    """
    last = content.rfind(b"IDAT")
    following = last + int.from_bytes(content[last - 4 : last]) + 12
    return content[24] == 8 and content.startswith(b"IEND", following)


def _channels(image: Image.Image) -> np.ndarray:
    """Converts an image of any mode to a uint8 RGB or RGBA array."""
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    if image.mode == "La":  # Pillow converts it to nothing else.
        image = image.convert("LA")
    image.load()
    mode = "RGBA" if image.has_transparency_data else "RGB"
    channels = np.empty((image.height, image.width, len(mode)), np.uint8)
    for top in range(0, image.height, STRIP):  # At once, Pillow would make three more copies.
        strip = image.crop((0, top, image.width, min(top + STRIP, image.height)))
        channels[top : top + STRIP] = np.asarray(strip.convert(mode))
    return channels


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scales 16- and 32-bit grey, which convert() would clip. For 32 bits the range is inferred."""
    values = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0)
    whites = [65_535] if image.mode.startswith("I;16") else [1, 255, 65_535]
    white = next((white for white in whites if values.max() <= white), values.max())
    grey = Image.fromarray(cv2.convertScaleAbs(values.clip(0), alpha=255 / float(white)))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def _upright(channels: np.ndarray, image: Image.Image) -> np.ndarray:
    """Applies the EXIF orientation. Call it after decoding, which already turns a TIFF."""
    # Not the PNG class's own getexif, which would decode the pixels again.
    orientation = Image.Image.getexif(image).get(EXIF_ORIENTATION, 1)
    is_mirrored, turns = UPRIGHT.get(orientation, (0, 0))
    return np.rot90(np.fliplr(channels) if is_mirrored else channels, turns)


def _on_white(channels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    opaque = np.broadcast_to(np.uint8(255), channels.shape[:2])
    if channels.shape[2:] == (3,):
        return channels, opaque
    if channels.shape[2:] != (4,):
        return cv2.cvtColor(channels, cv2.COLOR_GRAY2RGB), opaque
    pixels, alpha = cv2.cvtColor(channels, cv2.COLOR_RGBA2RGB), cv2.extractChannel(channels, 3)
    if alpha.min() < 255:  # 255 - (255 - pixels) * alpha / 255, in place to save memory.
        np.invert(pixels, out=pixels)
        cv2.multiply(pixels, cv2.merge([alpha] * 3), dst=pixels, scale=1 / 255)
        np.invert(pixels, out=pixels)
    return pixels, alpha

"""Pictures are decoded and resized here. Pixels are RGB bytes, row by row."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import cv2
import imagecodecs
import numpy as np
from PIL import Image, PngImagePlugin

from hideseek.errors import UserError
from hideseek.io.names import PICTURE_FORMATS

MAX_PIXELS = 80_000_000
MAX_SIDE = 32_768
# An editor's history or a colour profile may be longer than Pillow's default of 1 MB.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
# Each of Pillow's decoders has its own way to report a broken file.
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error)
# These are two to three times as fast as Pillow, but they heed no metadata.
FAST_DECODERS = {"PNG": imagecodecs.spng_decode, "WEBP": imagecodecs.webp_decode}
# The chunks for an orientation, a transparent colour or an animation. Some may follow the pixels.
METADATA_CHUNKS = (b"eXIf", b"EXIF", b"XMP ", b"profile type exif", b"adobe.xmp", b"tRNS", b"ANMF")
EXIF_ORIENTATION = 0x0112
UPRIGHTING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode(content: bytes, file: str) -> np.ndarray:
    """Decodes the first frame as a viewer shows it: upright, with white behind transparency."""
    with _opened(content, file) as image:
        if _is_plain(image, content):
            with suppress(RuntimeError):  # Pillow may be more lenient, or tells what is wrong.
                pixels = FAST_DECODERS[str(image.format)](content)
                if pixels.dtype == np.uint8 and (pixels[..., 3:] == 255).all():
                    return (
                        cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB) if pixels.shape[2] > 3 else pixels
                    )
        return _on_white(_eight_bit(_upright(image)))


def decode_with_alpha(content: bytes, file: str) -> tuple[np.ndarray, np.ndarray]:
    with _opened(content, file) as image:
        return as_shown(image)


def as_shown(image: Image.Image) -> tuple[np.ndarray, np.ndarray]:
    """Returns the colours as `decode` does, and the alpha."""
    upright = _eight_bit(_upright(image))
    return _on_white(upright), np.asarray(upright.convert("RGBA"))[..., 3]


def measure(content: bytes, file: str) -> tuple[int, int]:
    """Reads the width and the height as stored, without decoding."""
    with _opened(content, file) as image:
        return image.size


def has_more_frames(content: bytes, file: str) -> bool:
    """Tells an animation or a file of several pages. A camera's extra previews do not count."""
    with _opened(content, file) as image:
        return image.format != "MPO" and getattr(image, "is_animated", False)


def resize(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    shrinks = width * height < pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return cv2.resize(pixels, (max(1, width), max(1, height)), interpolation=method)


@contextmanager
def _opened(content: bytes, file: str) -> Iterator[Image.Image]:
    too_large = UserError(
        f"{file} is over the limit of {MAX_PIXELS // 10**6} million pixels, "
        f"or {MAX_SIDE} along a side. Shrink it."
    )
    try:
        image = Image.open(io.BytesIO(content), formats=list(PICTURE_FORMATS))
        if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
            raise too_large
        yield image
    except Image.DecompressionBombError as error:
        raise too_large from error
    except DAMAGE as error:
        if "MAX_TEXT" in str(error):
            raise UserError(
                f"{file} has metadata over the limit of {PngImagePlugin.MAX_TEXT_MEMORY >> 20} MB. "
                "Save it without the metadata."
            ) from error
        raise UserError(
            f"{file} is not a whole picture in a format that can be read "
            f"({', '.join(PICTURE_FORMATS)}). Copy it again, or save it as PNG."
        ) from error


def _is_plain(image: Image.Image, content: bytes) -> bool:
    return (
        image.format in FAST_DECODERS
        and image.mode in ("RGB", "RGBA")
        and not any(chunk in content for chunk in METADATA_CHUNKS)
    )


def _upright(image: Image.Image) -> Image.Image:
    """Pillow's exif_transpose also rewrites the other tags, and fails on one that is mistyped."""
    image.load()  # A TIFF turns itself upright as it loads, and then drops the tag.
    turn = UPRIGHTING.get(image.getexif().get(EXIF_ORIENTATION, 1))
    return image if turn is None else image.transpose(turn)


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scales deep grey, which convert() would clip. With 32 bits, the values tell their range."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)
    whites = [65_535] if image.mode.startswith("I;16") else [1, 255, 65_535]
    white = next((white for white in whites if values.max() <= white), values.max())
    grey = Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def _on_white(image: Image.Image) -> np.ndarray:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))

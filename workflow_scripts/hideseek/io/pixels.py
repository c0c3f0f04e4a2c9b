"""Decoding and resizing. Pixels are RGB bytes, row by row."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from PIL import Image

from hideseek.errors import UserError

MAX_PIXELS = 80_000_000
LONGEST_SIDE = 32_768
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
    """The picture as a viewer shows it: upright, and with white behind any transparency."""
    with _opened(content, file) as image:
        is_plain_webp = image.format == "WEBP" and image.mode == "RGB"
        if is_plain_webp and EXIF_ORIENTATION not in image.getexif():
            # OpenCV is three times as fast here. In other formats it may pass over damage.
            pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB)
            if pixels is not None:
                return pixels
        return _on_white(_upright(image))


def decode_with_alpha(content: bytes, file: str) -> tuple[np.ndarray, np.ndarray]:
    with _opened(content, file) as image:
        upright = _upright(image)
        return _on_white(upright), np.asarray(upright.convert("RGBA"))[..., 3]


def measure(content: bytes, file: str) -> tuple[int, int]:
    """The width and the height as stored, without decoding."""
    with _opened(content, file) as image:
        return image.size


def resize(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    shrinks = width * height < pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return cv2.resize(pixels, (max(1, width), max(1, height)), interpolation=method)


@contextmanager
def _opened(content: bytes, file: str) -> Iterator[Image.Image]:
    too_large = UserError(
        f"{file} is over the limit of {MAX_PIXELS // 10**6} million pixels, "
        f"or {LONGEST_SIDE} along a side. Shrink it."
    )
    try:
        image = Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "WEBP"])
        if image.width * image.height > MAX_PIXELS or max(image.size) > LONGEST_SIDE:
            raise too_large
        yield image
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, ValueError, SyntaxError) as error:
        raise UserError(f"{file} is not a whole PNG, JPEG or WebP picture. Replace it.") from error


def _upright(image: Image.Image) -> Image.Image:
    """Pillow's exif_transpose also rewrites the other tags, and fails on one that is mistyped."""
    turn = UPRIGHTING.get(image.getexif().get(EXIF_ORIENTATION, 1))
    return image if turn is None else image.transpose(turn)


def _on_white(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))

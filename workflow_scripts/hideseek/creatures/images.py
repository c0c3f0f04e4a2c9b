"""Reads the indexed images."""

from collections.abc import Sequence

import numpy as np

from hideseek.errors import UserError, listing
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source

MIN_SIDE = 8
MAX_SIDE = 256
MAX_EXPLAINED = 10  # Further unusable files are only named.


def read_image(source: Source, file: str, digest: str) -> np.ndarray:
    """Returns uint8 RGB, as (height, width, 3), and refuses sizes outside the limits."""
    pixels = Picture(source, file, digest).pixels
    height, width = pixels.shape[:2]
    if min(height, width) < MIN_SIDE or max(height, width) > MAX_SIDE:
        raise UserError(
            f"{source.location / file} is {width}×{height} pixels, and sides must be from "
            f"{MIN_SIDE} to {MAX_SIDE}. Resize it without smoothing."
        )
    return pixels


def read_all(data: str, files: Sequence[str], digests: Sequence[str]) -> list[np.ndarray]:
    source = Source(data, "creatures_data")
    images, problems = [], {}
    for file, digest in zip(files, digests, strict=True):
        try:
            images.append(read_image(source, file, digest))
        except UserError as problem:
            problems[file] = str(problem)
    refuse_unusable(problems)
    return images


def refuse_unusable(problems: dict[str, str]) -> None:
    """Raises one error for all the files, so that they can be corrected in one go."""
    files = sorted(problems)
    lines = [problems[file] for file in files[:MAX_EXPLAINED]]
    if others := files[MAX_EXPLAINED:]:
        lines.append(f"These cannot be used either: {listing(others, most=50)}.")
    if lines:
        raise UserError("\n".join(lines))

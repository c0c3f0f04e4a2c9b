"""Times three libraries on the first pictures of a folder, each saved as PNG and as WebP."""

import argparse
import io
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pandas as pd
from PIL import Image

from hideseek.io.pixels import read_picture

PICTURES = 6


def decoders(kind: str) -> dict[str, Callable[[bytes], object]]:
    return {
        "Pillow": lambda content: np.asarray(Image.open(io.BytesIO(content))),
        "OpenCV": lambda content: cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR),
        "imagecodecs": imagecodecs.spng_decode if kind == "png" else imagecodecs.webp_decode,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    files = sorted(parser.parse_args().folder.iterdir())[:PICTURES]
    pictures = [Image.fromarray(read_picture(file)[0]) for file in files]
    rows = []
    for kind in ("png", "webp"):
        for picture in pictures:
            picture.save(saved := io.BytesIO(), kind)
            for library, decode in decoders(kind).items():
                work = partial(decode, saved.getvalue())
                times = timeit.repeat(work, number=1, repeat=3, timer=time.process_time)
                rows.append({"format": kind, "library": library, "seconds": min(times)})
    seconds = pd.DataFrame(rows).pivot_table("seconds", "format", "library", "sum")
    pixels = sum(picture.width * picture.height for picture in pictures)
    print(f"CPU milliseconds for a million pixels:\n{(1e9 * seconds / pixels).round(1)}")


if __name__ == "__main__":
    main()

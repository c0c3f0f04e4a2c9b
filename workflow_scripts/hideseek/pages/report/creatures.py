"""Picks the Creatures images whose answers are least certain."""

import numpy as np
from PIL import Image

from hideseek.creatures.images import read_all
from hideseek.creatures.index import ImageIndex
from hideseek.pages.writing import embedded

SHOWN = 28


def least_certain(probabilities: np.ndarray, index: ImageIndex) -> list[dict[str, object]]:
    """Returns the least certain images, each with its two likeliest classes.

    `probabilities` is (images, classes). The order is that of `stages.png`.
    """
    files, digests = index["test"]["files"], index["test"]["digests"]
    shown = np.lexsort((digests, probabilities.max(axis=1)))[:SHOWN]
    images = read_all(index["data"], [files[i] for i in shown], [digests[i] for i in shown])
    return [
        {
            "id": index["form"]["ids"][number],
            "picture": embedded(Image.fromarray(pixels)),
            "likeliest": [
                (index["classes"][label], probabilities[number, label])
                for label in np.argsort(-probabilities[number], kind="stable")[:2]
            ],
        }
        for number, pixels in zip(shown, images, strict=True)
    ]

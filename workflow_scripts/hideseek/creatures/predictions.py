"""Class probabilities, stored for each shard by the images' digests."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from hideseek.creatures.features import read_rows
from hideseek.creatures.recipes import Recipe
from hideseek.io.cache import Arrays

BATCH = 2000  # Bounds the memory.


def predict_shard(recipe: Recipe, model: Arrays, features: str, path: str) -> None:
    digests: list[str] = []
    probabilities: list[np.ndarray] = []
    rows = read_rows(features)
    while batch := dict(islice(rows, BATCH)):
        digests += batch
        probabilities += list(recipe.predict(model, list(batch.values())))
    np.savez(path, digests=np.array(digests, str), probabilities=np.array(probabilities))


def gather_probabilities(paths: Sequence[str], digests: Sequence[str]) -> np.ndarray:
    rows: dict[str, np.ndarray] = {}
    for path in paths:
        with np.load(path, allow_pickle=False) as shard:
            rows.update(zip(shard["digests"].tolist(), shard["probabilities"], strict=True))
    return np.array([rows[digest] for digest in digests])

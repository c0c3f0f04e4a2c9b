"""Stores each shard's class probabilities by image digest, and makes the result tables."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd

from hideseek.creatures.features import read_rows
from hideseek.creatures.index import ImageIndex
from hideseek.creatures.recipes import Recipe
from hideseek.datasets.form import fill_form
from hideseek.io.cache import Arrays

BATCH = 2000  # Images that are classified at once, which bounds the memory.


def predict_shard(recipe: Recipe, model: Arrays, features: str, path: str) -> None:
    digests: list[str] = []
    probabilities: list[np.ndarray] = []
    rows = read_rows(features)
    while batch := dict(islice(rows, BATCH)):
        digests += batch
        probabilities += list(recipe.predict(model, list(batch.values())))
    np.savez(path, digests=np.array(digests, str), probabilities=np.array(probabilities))


def gather_probabilities(paths: Sequence[str], digests: Sequence[str]) -> np.ndarray:
    """Returns (images, classes) from all shards' files, in the order of `digests`."""
    rows: dict[str, np.ndarray] = {}
    for path in paths:
        with np.load(path, allow_pickle=False) as shard:
            rows.update(zip(shard["digests"].tolist(), shard["probabilities"], strict=True))
    return np.array([rows[digest] for digest in digests])


def submission(probabilities: np.ndarray, index: ImageIndex) -> pd.DataFrame:
    form = index["form"]
    return fill_form(form, pd.DataFrame({"label": likeliest(probabilities, index)}, form["keys"]))


def probability_table(probabilities: np.ndarray, index: ImageIndex) -> pd.DataFrame:
    """Returns the columns id and label, then each class's probability."""
    named = pd.DataFrame({"id": index["form"]["ids"], "label": likeliest(probabilities, index)})
    by_class = pd.DataFrame(probabilities.round(6), columns=index["classes"])
    return pd.concat([named, by_class], axis="columns")


def likeliest(probabilities: np.ndarray, index: ImageIndex) -> list[str]:
    return [index["classes"][number] for number in probabilities.argmax(axis=1)]

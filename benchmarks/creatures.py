"""Accuracy, calibration error, CPU time and peak memory of both Creatures recipes.

Each run is the workflow's steps from the index to the probabilities, in a fresh process with one
thread and an empty cache. Starting Snakemake and importing the libraries are left out.
"""

import argparse
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from workflow import DEFAULTS

from hideseek.creatures.features import read_sample, write_shard
from hideseek.creatures.images import read_all
from hideseek.creatures.index import build_index
from hideseek.creatures.predictions import gather_probabilities, predict_shard
from hideseek.creatures.recipes import load_recipe
from hideseek.creatures.score import true_classes
from hideseek.generate.creatures import (
    UNDAMAGED,
    USUAL,
    VARIATIONS,
    digit_images,
    write_dataset,
    write_labelled,
)

# Real handwritten digits: how they are painted and damaged, and the options of `digit_images`.
DIGITS: dict[str, tuple[Any, dict[str, Any]]] = {
    "digits": (UNDAMAGED, {"turned": False}),
    "digits-printed": (UNDAMAGED, {"turned": False, "printed": 0.7}),
    "digits-dark-96": (replace(UNDAMAGED, dark=True, side=96), {"turned": False}),
    "digits-damaged": (USUAL, {"turned": False}),
    "digits-turned": (UNDAMAGED, {"turned": True}),
    "digits-turned-damaged": (USUAL, {"turned": True}),
}
PLAIN = ("pixels", "hog-svm")
BINS = 10


def calibration_error(certainty: np.ndarray, right: np.ndarray) -> float:
    """Returns the mean gap between certainty and accuracy, in bins of equal width."""
    bins = np.minimum(certainty * BINS, BINS - 1).astype(int)
    return np.abs(np.bincount(bins, certainty - right)).sum() / len(right)


def solve(data: Path, truth: Path, name: str) -> str:
    recipe = load_recipe(name)
    with tempfile.TemporaryDirectory() as folder:
        cache, features, answers = Path(folder), f"{folder}/all.parquet", f"{folder}/all.npz"
        started = time.process_time()
        index = build_index(DEFAULTS | {"creatures_data": str(data)}, cache)
        files = dict(zip(index["test"]["digests"], index["test"]["files"], strict=True))
        write_shard(index["data"], files, name, slice(None), cache, features)
        images = read_all(index["data"], **index["train"])
        model = recipe.fit(images, np.array(index["labels"]), read_sample([features]))
        predict_shard(recipe, model, features, answers)
        probabilities = gather_probabilities([answers], index["test"]["digests"])
        seconds = time.process_time() - started
    right = probabilities.argmax(axis=1) == true_classes(str(truth), index)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    error = calibration_error(probabilities.max(axis=1), right)
    return f"{len(right)} | {name} | {right.mean():.4f} | {error:.3f} | {seconds:.1f} | {megabytes}"


def hog(pixels: np.ndarray) -> np.ndarray:
    """Returns standard HOG features: 9 unsigned directions, 8 px cells, 2×2 L2-Hys blocks."""
    grey = cv2.resize(pixels.mean(axis=2), (32, 32), interpolation=cv2.INTER_AREA)
    down, across = np.gradient(grey)
    bins = np.rint(np.arctan2(down, across) * 9 / np.pi).astype(int) % 9
    votes = np.eye(9)[bins] * np.hypot(down, across)[..., None]
    cells = votes.reshape(4, 8, 4, 8, 9).sum(axis=(1, 3))
    blocks = sliding_window_view(cells, (2, 2), axis=(0, 1)).reshape(9, -1)
    blocks = np.minimum(blocks / (np.linalg.norm(blocks, axis=1, keepdims=True) + 0.01), 0.2)
    return (blocks / (np.linalg.norm(blocks, axis=1, keepdims=True) + 0.01)).ravel()


def plain(data: Path, truth: Path, name: str) -> str:
    """Scores a logistic regression on raw pixels, or an SVM on HOG features."""
    # Imported here, or they would count towards the memory of every measured process.
    from sklearn.svm import SVC

    from hideseek.creatures.comparison import fit_baseline, raw_pixels

    with tempfile.TemporaryDirectory() as folder:
        index = build_index(DEFAULTS | {"creatures_data": str(data)}, Path(folder))
    train, test = (read_all(index["data"], **index[split]) for split in ("train", "test"))
    labels, true = np.array(index["labels"]), true_classes(str(truth), index)
    if name == "pixels":
        accuracy = fit_baseline(train, labels).score(raw_pixels(test), true)
    else:
        accuracy = SVC(C=10).fit(list(map(hog, train)), labels).score(list(map(hog, test)), true)
    return f"{len(true)} | {name} | {accuracy:.4f} | | |"


def measure(title: str, data: Path, truth: Path, recipes: list[str]) -> None:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for recipe in recipes:
            method = plain if recipe in PLAIN else solve
            print(f"| {title} | {pool.submit(method, data, truth, recipe).result()} |", flush=True)


def measure_generated(variation: str, images: int, seed: int, recipes: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_dataset(Path(folder), images=images, seed=seed, settings=VARIATIONS[variation])
        measure(variation, Path(folder, "data"), Path(folder, "truth.csv"), recipes)


def measure_digits(name: str, images: int, seed: int, recipes: list[str]) -> None:
    settings, options = DIGITS[name]
    train, test = digit_images(settings, **options, seed=seed)
    test = test[:images]
    with tempfile.TemporaryDirectory() as folder:
        write_labelled(Path(folder), train, test)
        measure(name, Path(folder, "data"), Path(folder, "truth.csv"), recipes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zips", nargs="*", type=Path, help="each NAME.zip beside NAME_truth.csv")
    parser.add_argument("--variations", nargs="*", choices=VARIATIONS, default=list(VARIATIONS))
    parser.add_argument("--digits", nargs="*", choices=DIGITS, default=list(DIGITS))
    parser.add_argument("--images", type=int, default=2000, help="for each variation")
    parser.add_argument("--growth", nargs="*", type=int, default=[5000, 50_000])
    parser.add_argument("--recipes", nargs="+", default=[*PLAIN, "editorial", "best"])
    parser.add_argument("--seed", type=int, default=7)
    given = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

    print("| data | images | recipe | accuracy | calibration error | CPU s | peak MB |")
    print("|---|---|---|---|---|---|---|")
    for data in given.zips:
        measure(data.name, data, data.with_name(f"{data.stem}_truth.csv"), given.recipes)
    for variation in given.variations:
        measure_generated(variation, given.images, given.seed, given.recipes)
    for name in given.digits:
        measure_digits(name, given.images, given.seed, given.recipes)
    for images in given.growth:
        measure_generated("usual", images, given.seed, ["best"])


if __name__ == "__main__":
    main()

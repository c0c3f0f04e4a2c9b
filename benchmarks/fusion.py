"""Fit the weights in spyc/fusion/model.json on finished runs, and switch off each feature in turn.

Each run is given as its results folder and its generator's figures.csv. The weights are logistic
regressions of each box's true species and outfit on its features.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit

from hideseek.io.files import read_json, write_json
from hideseek.search import geometry
from hideseek.spyc.fusion.inputs import Inputs, read_inputs
from hideseek.spyc.fusion.model import (
    RATIOS,
    WEIGHTS,
    WEIGHTS_FILE,
    fit_fusion,
    garment_features,
    species_features,
)

MIN_IOU, MAX_IOU_OF_A_NEGATIVE = 0.3, 0.05  # Boxes in between show a part, and are left out.
PENALTY = 0.5


class Rows(NamedTuple):
    """An example is positive if all its parts are: one for a species, and one for each garment."""

    features: np.ndarray  # (examples, parts, 2 * features) for unclassified and classified boxes.
    offsets: np.ndarray  # (examples, parts)
    labels: np.ndarray


def read_run(results: Path, figures_file: Path) -> dict[str, Rows]:
    work = results / "work/spyc"
    files = {
        "evidence": work.glob("searched_again/*.npz"),
        "probabilities": work / "probabilities.parquet",
        "picture_index": work / "index.json",
        "scout": work / "scout.npz",
    }
    keys = {id: key for key, id in read_json(work / "index.json")["ids"].items()}
    figures = pd.read_csv(figures_file, dtype={"id": str})
    return examples(read_inputs(files), figures.assign(id=figures["id"].map(keys)))


def examples(inputs: Inputs, figures: pd.DataFrame) -> dict[str, Rows]:
    model, found = fit_fusion(inputs)
    matches = []
    for mission, (own, _) in inputs.evidence.items():
        true = figures[figures["id"] == mission]
        centres, halves = true[["x", "y"]].to_numpy(), true[["width", "height"]].to_numpy() / 2
        ious = geometry.iou(own.boxes[:, None], np.hstack([centres - halves, centres + halves]))
        matches.append(true.iloc[ious.argmax(axis=1)].assign(iou=ious.max(axis=1)))
    iou, names, garments = pd.concat(matches)[["iou", "species", "accessories"]].to_numpy().T
    is_figure, is_clear = iou >= MIN_IOU, (iou >= MIN_IOU) | (iou < MAX_IOU_OF_A_NEGATIVE)
    characters = np.array([inputs.cast.index(name) for name in names])

    def stacked(features: dict[str, np.ndarray]) -> np.ndarray:
        columns = np.eye(2)[found.is_classified.astype(int)][:, None]
        return np.concatenate([one[..., None] * columns for one in features.values()], axis=-1)

    # A run starts without probes, and learns them from the other features. So each box is also an
    # example without them. Otherwise the prompts would get no weight.
    without_probes = found.with_data(**{name: 0 * found.data[name] for name in RATIOS})
    features = np.array([stacked(species_features(one)) for one in (found, without_probes)])
    features = features[:, is_clear].reshape(-1, 1, features.shape[-1])
    labels = (is_figure[:, None] & (characters[:, None] == range(len(inputs.cast))))[is_clear]
    species = Rows(features, np.zeros((len(features), 1)), np.tile(labels.ravel(), 2))

    rows = np.flatnonzero(is_figure)  # Every character of the generators has two garments.
    outfits = np.array([np.flatnonzero(model.calibration.wearers == c) for c in characters[rows]])
    features = stacked(garment_features(found))[rows[:, None], outfits]
    offsets = np.full(outfits.shape, logit(garments[rows].mean() / 2))
    return {"species": species, "garments": Rows(features, offsets, garments[rows] == 2)}


def loss(values: np.ndarray, rows: Rows) -> tuple[float, np.ndarray]:
    """Returns the summed log loss and its gradient."""
    parts = expit(rows.features @ values + rows.offsets)
    both = parts.prod(axis=1).clip(1e-9, 1 - 1e-9)
    slopes = np.where(rows.labels, -1, both / (1 - both))[:, None] * (1 - parts)
    return -np.log(np.where(rows.labels, both, 1 - both)).sum(), np.tensordot(slopes, rows.features)


def fit(runs: list[Rows], without: int | None = None) -> np.ndarray:
    rows = Rows(*map(np.concatenate, zip(*runs, strict=True)))
    is_free = np.arange(rows.features.shape[2]) // 2 != without

    def penalised(values: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(values, rows)
        return value + PENALTY * values @ values, (gradient + 2 * PENALTY * values) * is_free

    return minimize(penalised, np.zeros(len(is_free)), jac=True, method="L-BFGS-B").x


def ablations(runs: list[Rows], names: list[str]) -> pd.DataFrame:
    """Returns the log loss of each run without each feature, when fitted on the other runs."""
    losses = {
        f"without {name}": [
            loss(fit([*runs[:held], *runs[held + 1 :]], without), runs[held])[0]
            for held in range(len(runs))
        ]
        for without, name in [(None, "nothing"), *enumerate(names)]
    }
    return pd.DataFrame(losses).T.round(1)


def fit_all(runs: list[dict[str, Rows]]) -> dict[str, dict[str, list[float]]]:
    weights = {}
    for model, features in WEIGHTS.items():
        own, names = [run[model] for run in runs], list(features)
        weights[model] = dict(zip(names, fit(own).reshape(-1, 2).round(2).tolist(), strict=True))
        print(f"{model}: {weights[model]}")
        if len(runs) > 1:
            print(ablations(own, names))
    return weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="RESULTS FIGURES.csv")
    parser.add_argument("--write", action="store_true", help=f"replace {WEIGHTS_FILE.name}")
    given = parser.parse_args()
    pairs = zip(given.paths[::2], given.paths[1::2], strict=True)
    fitted = fit_all([read_run(*pair) for pair in pairs])
    if given.write:
        write_json(fitted, WEIGHTS_FILE)

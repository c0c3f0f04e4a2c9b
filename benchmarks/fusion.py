"""Fit the weights in spyc/fusion/model.py on finished runs, and switch off each feature in turn.

Each run is given as its results folder and its generator's figures.csv. The weights are logistic
regressions of each box's true species and outfit on its features.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from hideseek.io.files import read_json
from hideseek.scout.teaching import Checkpoint
from hideseek.search import geometry
from hideseek.spyc.fusion.inputs import Inputs, read_evidence
from hideseek.spyc.fusion.model import (
    GARMENT_WEIGHTS,
    SPECIES_WEIGHTS,
    fit_fusion,
    garment_features,
    species_features,
)

MIN_IOU, MAX_IOU_OF_A_NEGATIVE = 0.3, 0.05  # Boxes in between show a part, and are left out.
PENALTY = 0.5


class Rows(NamedTuple):
    """An example is positive if all its parts are: one for a species, and one for each garment."""

    features: np.ndarray  # (examples, parts, features, 2) for unclassified and classified boxes.
    offsets: np.ndarray  # (examples, parts)
    # The cascade classifies the table's favourites, so the table is a covariate that is not kept.
    table: np.ndarray
    labels: np.ndarray


def read_run(results: Path, figures_file: Path) -> tuple[Rows, Rows]:
    work = results / "work/spyc"
    index, evidence = (
        read_json(work / "index.json"),
        read_evidence(work.glob("searched_again/*.npz")),
    )
    table = pd.read_parquet(work / "probabilities.parquet").loc[list(evidence)]
    calibration = Checkpoint.read(work / "scout.npz").calibration
    figures = pd.read_csv(figures_file, dtype={"id": str})
    figures["id"] = figures["id"].map({id: key for key, id in index["ids"].items()})
    inputs = Inputs(evidence, table, index["characters"], calibration)
    return examples(inputs, figures)


def examples(inputs: Inputs, figures: pd.DataFrame) -> tuple[Rows, Rows]:
    """Returns the examples of species, and those of outfits."""
    missions, wearers = inputs.missions, inputs.calibration.wearers
    model, found = fit_fusion(inputs)
    matches = []
    for mission, (own, _) in inputs.evidence.items():
        true = figures[figures["id"] == mission]
        centres, halves = true[["x", "y"]].to_numpy(), true[["width", "height"]].to_numpy() / 2
        ious = geometry.iou(own.boxes[:, None], np.hstack([centres - halves, centres + halves]))
        matches.append(true.iloc[ious.argmax(axis=1)].assign(iou=ious.max(axis=1)))
    iou, names, worn = pd.concat(matches)[["iou", "species", "accessories"]].to_numpy().T
    is_figure, is_clear = iou >= MIN_IOU, (iou >= MIN_IOU) | (iou < MAX_IOU_OF_A_NEGATIVE)
    characters = np.array([inputs.cast.index(name) for name in names])
    table = missions.repeat(missions.table) - 1 / len(inputs.cast)

    def stacked(features: dict[str, np.ndarray]) -> np.ndarray:
        columns = np.eye(2)[found.is_classified.astype(int)][:, None, None]
        return np.stack(np.broadcast_arrays(*features.values()), axis=-1)[..., None] * columns

    features = stacked(species_features(found, wearers))[is_clear]
    features = features.reshape(-1, 1, *features.shape[2:])
    labels = (is_figure[:, None] & (characters[:, None] == range(len(inputs.cast))))[is_clear]
    species = Rows(features, np.zeros((len(features), 1)), table[is_clear].ravel(), labels.ravel())

    rows = np.flatnonzero(is_figure)  # Every character of the generators has two garments.
    outfits = np.array([np.flatnonzero(wearers == one) for one in characters[rows]])
    features = stacked(garment_features(found))[rows[:, None], outfits]
    offsets = np.full(outfits.shape, model.worn_logit)
    return species, Rows(features, offsets, table[rows, characters[rows]], worn[rows] == 2)


def loss(values: np.ndarray, rows: Rows) -> tuple[float, np.ndarray]:
    """Returns the summed log loss and its gradient. The last value is the table's weight."""
    features = rows.features.reshape(*rows.offsets.shape, -1)
    features = np.dstack([features, np.broadcast_to(rows.table[:, None], rows.offsets.shape)])
    parts = expit(features @ values + rows.offsets)
    both = parts.prod(axis=1).clip(1e-9, 1 - 1e-9)
    slopes = np.where(rows.labels, -1, both / (1 - both))[:, None] * (1 - parts)
    return -np.log(np.where(rows.labels, both, 1 - both)).sum(), np.tensordot(slopes, features)


def fit(runs: list[Rows], without: int | None = None) -> np.ndarray:
    rows = Rows(*map(np.concatenate, zip(*runs, strict=True)))
    count = 2 * rows.features.shape[2] + 1
    is_free = np.arange(count) // 2 != without

    def penalised(values: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(values, rows)
        return value + PENALTY * values @ values, (gradient + 2 * PENALTY * values) * is_free

    return minimize(penalised, np.zeros(count), jac=True, method="L-BFGS-B").x


def report(runs: list[tuple[Rows, Rows]]) -> None:
    for names, own in zip((SPECIES_WEIGHTS, GARMENT_WEIGHTS), zip(*runs, strict=True), strict=True):
        pairs = fit(list(own))[:-1].reshape(-1, 2).round(2).tolist()
        print(dict(zip(names, map(tuple, pairs), strict=True)))
        if len(runs) > 1:
            losses = {
                f"without {name}": [
                    loss(fit([*own[:held], *own[held + 1 :]], without), own[held])[0]
                    for held in range(len(runs))
                ]
                for without, name in [(None, "nothing"), *enumerate(names)]
            }
            print(f"Log loss of each run, fitted on the others:\n{pd.DataFrame(losses).T.round(1)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="RESULTS FIGURES.csv")
    paths = parser.parse_args().paths
    report([read_run(*pair) for pair in zip(paths[::2], paths[1::2], strict=True)])

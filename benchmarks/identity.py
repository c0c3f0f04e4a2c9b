"""Measure the table's models on a data folder with answers, and on generated geometries.

CPU seconds cover finding the geometry, fitting and predicting, in this process.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from habits import draw_habits
from workflow import DEFAULTS

from hideseek.config import validate_config
from hideseek.datasets.scoring import read_truth
from hideseek.generate.missions import Geometry, draw_missions
from hideseek.spyc.missions import LABEL, TABLE_SETTINGS, Missions, read_missions
from hideseek.spyc.table.editorial import add_polar_features, find_spiral, fit_and_predict
from hideseek.spyc.table.geometry import add_features, find_geometry
from hideseek.spyc.table.model import fit_table_model

CALIBRATION_BINS = 15
TRAINING_ROWS, TEST_ROWS = 2000, 10_000
POINTS = [("meeting_x", "meeting_y"), ("radio_x", "radio_y")]
GEOMETRIES = {
    "published": Geometry(),
    "4 arms, clockwise, other radii": Geometry(
        -0.25, 4, 0.1, 1.2, disc_radius=0.6, ring_radii=(0.8, 1.5), frame_radii=(1.9, 4.0)
    ),
    "2 arms, no blob": Geometry(0.3, 2, 0.3, blob_share=0),
    "1 arm, large blob": Geometry(-0.12, 1, blob_radius=3, blob_share=0.5),
    "6 arms": Geometry(0.45, 6, 0.05),
    "5 arms, disguised": Geometry(0.22, 5, 0.4),
    "no structure": Geometry(structured=False),
}
HABITS = "habits"  # The published geometry, with labels that no single column decides.
# The name, scale and offset of each coordinate in a disguised table.
DISGUISE = {
    "meeting_x": ("q", 30, 500),
    "meeting_y": ("a", 0.2, -7),
    "radio_x": ("k", 0.01, 48),
    "radio_y": ("z", 0.02, 2),
}

Method = Callable[[Missions], pd.DataFrame]


def best(missions: Missions) -> pd.DataFrame:
    points = find_geometry(missions.train)
    train, test = (add_features(table, points) for table in (missions.train, missions.test))
    return fit_table_model(train.drop(columns=LABEL), train[LABEL]).predict(test)


def editorial(missions: Missions) -> pd.DataFrame:
    points = missions.layout["points"]
    spiral = find_spiral(missions.train, missions.layout["spirals"])
    train, test = (add_polar_features(t, points, spiral) for t in (missions.train, missions.test))
    return fit_and_predict(train, test, points)


def tuned_lightgbm(missions: Missions) -> pd.DataFrame:
    """On the raw columns, with the settings and rounds of the least cross-validated log loss."""
    features = missions.train.drop(columns=LABEL)
    codes, labels = pd.factorize(missions.train[LABEL], sort=True)
    trials = []
    for leaves, rows, share in product((6, 16, 48), (5, 20), (0.6, 1.0)):
        parameters = {
            "objective": "multiclass",
            "num_class": len(labels),
            "learning_rate": 0.05,
            "num_leaves": leaves,
            "min_data_in_leaf": rows,
            "feature_fraction_bynode": share,
            "num_threads": 1,
            "verbosity": -1,
        }
        stop = lightgbm.early_stopping(30, verbose=False)
        history = lightgbm.cv(parameters, lightgbm.Dataset(features, codes), 1000, callbacks=[stop])
        losses = np.array(history["valid multi_logloss-mean"])
        trials.append((losses[-1], len(losses), parameters))
    _, rounds, parameters = min(trials, key=lambda trial: trial[0])
    booster = lightgbm.train(parameters, lightgbm.Dataset(features, codes), rounds)
    probabilities = booster.predict(missions.test[features.columns], num_threads=1)
    return pd.DataFrame(probabilities, missions.test.index, labels)


def quality(probabilities: pd.DataFrame, truth: pd.Series) -> dict[str, float]:
    is_true = truth.to_numpy()[:, None] == probabilities.columns.to_numpy()
    of_truth = (probabilities.to_numpy() * is_true).sum(axis=1)
    right = probabilities.idxmax(axis="columns").to_numpy() == truth.to_numpy()
    confidence = probabilities.max(axis="columns").to_numpy()
    bins = np.ceil(confidence * CALIBRATION_BINS).astype(int)
    return {
        "accuracy": right.mean(),
        "log loss": -np.log(of_truth.clip(1e-15)).mean(),
        "calibration error": np.abs(np.bincount(bins, right - confidence)).sum() / len(truth),
    }


def measure(method: Method, missions: Missions, truth: pd.Series) -> dict[str, Any]:
    start = time.process_time()
    probabilities = method(missions)
    seconds = round(time.process_time() - start, 1)
    return {"model": method.__name__, **quality(probabilities, truth), "CPU s": seconds}


def on_folder(data: Path, truth_file: Path) -> Iterator[dict[str, Any]]:
    settings = validate_config({**DEFAULTS, "spyc_data": str(data)})
    missions = read_missions(settings.pick(*TABLE_SETTINGS))
    truth = read_truth(str(truth_file), ["agent"], [missions.test.index.tolist()]).cells["agent"]
    for method in (editorial, best):
        yield {"table": "given", **measure(method, missions, truth)}


def on_generated(name: str, seed: int) -> Iterator[dict[str, Any]]:
    geometry, disguised = GEOMETRIES.get(name, Geometry()), name.endswith("disguised")
    if name == HABITS:
        both, posterior = draw_habits(TRAINING_ROWS + TEST_ROWS, seed)
        train, test = both[:TRAINING_ROWS], both[TRAINING_ROWS:]
        posterior = posterior[TRAINING_ROWS:]
    else:
        train, _ = draw_missions(TRAINING_ROWS, 2 * seed, geometry)
        test, posterior = draw_missions(TEST_ROWS, 2 * seed + 1, geometry)
    for table in (train, test):
        for column in table.drop(columns="agent").select_dtypes(exclude="number"):
            table[column] = table[column].astype("category")
        for column, (new, scale, offset) in DISGUISE.items() if disguised else ():
            table[new] = table.pop(column) * scale + offset
    truth, points = test.pop("agent"), [] if disguised else POINTS
    missions = Missions(
        train.rename(columns={"agent": LABEL}), test, {"points": points, "spirals": points}
    )
    yield {"table": name, "model": "optimum", **quality(posterior, truth)}
    for method in (editorial if geometry.structured else tuned_lightgbm, best):
        yield {"table": name, **measure(method, missions, truth)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder as for spyc_data")
    parser.add_argument("--truth", type=Path, help="its answers: id, agent")
    names = [*GEOMETRIES, HABITS]
    parser.add_argument("--geometries", nargs="*", choices=names, default=names)
    parser.add_argument("--seed", type=int, default=10)
    options = parser.parse_args()
    if bool(options.data) != bool(options.truth):
        parser.error("--data and --truth go together")

    rows = list(on_folder(options.data, options.truth)) if options.data else []
    rows += [row for name in options.geometries for row in on_generated(name, options.seed)]
    print(pd.DataFrame(rows).round(4).to_string(index=False, na_rep=""))


if __name__ == "__main__":
    main()

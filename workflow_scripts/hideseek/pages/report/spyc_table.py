"""Prepares what the Spy-C report shows of the table: its shapes, and where its model errs."""

from typing import Any

import numpy as np
import pandas as pd

from hideseek.datasets.scoring import share
from hideseek.pages.report import spyc_plots as plots
from hideseek.spyc.missions import LABEL
from hideseek.spyc.table.geometry import Point

MAX_PLOTTED = 4000
CALIBRATION_BINS = 10


def shapes(train: pd.DataFrame, points: list[Point]) -> dict[str, object]:
    """Draws two plots for each point, in the labels' colours."""
    legend = plots.colours_of(train[LABEL])
    # Shuffled, so that no label is drawn over all the others.
    train = train.sample(min(len(train), MAX_PLOTTED), random_state=0)
    drawn = []
    for point in points:
        rows = train.dropna(subset=list(point.columns))
        xy, colours = rows[list(point.columns)].to_numpy(float), rows[LABEL].map(legend).to_numpy()
        if point.spiral:
            histogram = plots.plot_phases(xy, colours, point.spiral)
        else:
            histogram = plots.plot_square_radii(point.plane.place(xy), colours)
        scatter = plots.plot_points(xy, colours, point.spiral)
        drawn.append({"point": point, "scatter": scatter, "histogram": histogram})
    return {
        "legend": legend,
        "spirals": [shape for shape, point in zip(drawn, points, strict=True) if point.spiral],
        "others": [shape for shape, point in zip(drawn, points, strict=True) if not point.spiral],
    }


def held_out_errors(labels: pd.Series, held_out: pd.DataFrame) -> dict[str, object]:
    """Sums up `held_out`, each training mission's probabilities from a model that never saw it."""
    named, confidence = held_out.idxmax(axis="columns"), held_out.max(axis="columns")
    is_right = named == labels
    steps = np.ceil(confidence * CALIBRATION_BINS).clip(upper=CALIBRATION_BINS)
    bins = pd.DataFrame(
        share("", own) | {"confidence": confidence[own.index].mean()}
        for _, own in is_right.groupby(steps)
    )
    counts = pd.crosstab(labels, named)
    accuracy: dict[str, Any] = share("a", is_right)
    return {
        "accuracy": accuracy,
        "is_guessing": accuracy["low"] <= labels.value_counts(normalize=True).max(),
        "confusions": counts.reindex(columns=counts.index, fill_value=0),
        "calibration": plots.plot_calibration(bins),
        "gap": np.average((bins["value"] - bins["confidence"]).abs(), weights=bins["count"]),
    }

"""Computes the tables and plots of the Spy-C report. The template adds the plots' legends."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from PIL import Image, ImageOps

from hideseek.datasets.scoring import share
from hideseek.io.pictures import Picture
from hideseek.io.sources import Source
from hideseek.pages.review.missions import Mission
from hideseek.pages.writing import embedded
from hideseek.search.geometry import crop_boxes, cut
from hideseek.spyc.missions import LABEL
from hideseek.spyc.table.drawing import INK, draw_spiral, rendered
from hideseek.spyc.table.geometry import Point
from hideseek.spyc.table.model import TableModel
from hideseek.spyc.table.shapes import Spiral, square_radius

MAX_PLOTTED = 4000
CALIBRATION_BINS = 10
HISTOGRAM_BINS = 60
# The Okabe-Ito palette, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#f0e442", "#000000"]
MAX_CROPS = 14
CROP_SIDE = 320
CROP_MARGIN = 0.8  # A box often holds only the body or the face. The hat must show too.


def shapes(train: pd.DataFrame, points: list[Point]) -> dict[str, object]:
    """Draws two plots for each point, in the labels' colours."""
    legend = dict(zip(sorted(set(train[LABEL])), cycle(COLOURS), strict=False))
    # Shuffled, so that no label is drawn over all the others.
    train = train.sample(min(len(train), MAX_PLOTTED), random_state=0)
    spirals: list[dict[str, object]] = []
    others: list[dict[str, object]] = []
    for point in points:
        rows = train.dropna(subset=list(point.columns))
        xy, colours = rows[list(point.columns)].to_numpy(float), rows[LABEL].map(legend).to_numpy()
        if point.spiral:
            histogram = _plot_phases(xy, colours, point.spiral)
        else:
            radii = square_radius(point.plane.place(xy))
            histogram = _histogram(radii, colours, "distance from the centre")
        scatter = _plot_points(xy, colours, point.spiral)
        shape = {"point": point, "scatter": scatter, "histogram": histogram}
        (spirals if point.spiral else others).append(shape)
    return {"legend": legend, "spirals": spirals, "others": others}


def explain_cells(
    model: TableModel, features: pd.DataFrame, missions: list[Mission]
) -> dict[str, Any]:
    """Returns the model's cells, and an example from `missions`, whose keys index `features`.

    The example is the most confident mission, by preference in a cell with a deciding column.
    """
    cells = model.cell_table().to_dict("records")
    features = features.loc[[mission["key"] for mission in missions]]
    dividing = dict.fromkeys(
        model.columns[split.column].name for split in model.stumps.cells.splits
    )
    examples = []
    for mission, number in zip(missions, model.cell_of(features), strict=True):
        if number < len(cells):
            cell, values = cells[number], features.loc[mission["key"]].dropna().to_dict()
            value, place = values.get(cell["deciding_column"]), {n: values.get(n) for n in dividing}
            examples.append({"mission": mission, "cell": cell, "value": value, "place": place})
    best = max(
        examples,
        key=lambda one: (one["value"] is not None, max(one["mission"]["table"].values())),
        default=None,
    )
    return {"rows": cells, "example": best}


def with_labels(rows: list[dict[str, Any]], characters: Mapping[str, str]) -> list[dict[str, Any]]:
    """Replaces the character in measures such as "fox, scout alone" by the table's label for it."""
    labels = {character: label for label, character in characters.items()}
    return [
        row | {"measure": f"{labels.get(group, group)}, {how}"}
        for row in rows
        for group, _, how in [row["measure"].rpartition(", ")]
    ]


def held_out_errors(labels: pd.Series, held_out: pd.DataFrame) -> dict[str, object]:
    """Returns the accuracy, confusions and calibration of out-of-fold probabilities."""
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
        "calibration": _plot_calibration(bins),
        "gap": np.average((bins["value"] - bins["confidence"]).abs(), weights=bins["count"]),
    }


def overruled(missions: list[Mission], source: Source) -> list[dict[str, Any]]:
    """Returns the missions whose answer is not the table's first choice, the least likely first."""
    changed = [own for own in missions if own["table"][own["agent"]] < max(own["table"].values())]
    changed.sort(key=lambda mission: mission["table"][mission["agent"]])
    return [
        {
            **mission,
            "favourite": max(mission["table"], key=mission["table"].__getitem__),
            "crop": _chosen_crop(mission, source) if place < MAX_CROPS else None,
        }
        for place, mission in enumerate(changed)
    ]


def _chosen_crop(mission: Mission, source: Source) -> str:
    boxes = np.array([mission["crops"][0]["box"]])
    [square] = crop_boxes(boxes, CROP_MARGIN, mission["width"], mission["height"])
    crop = Image.fromarray(cut(Picture(source, mission["file"], mission["digest"]).pixels, square))
    return embedded(ImageOps.pad(crop, (CROP_SIDE, CROP_SIDE)), "jpeg")


def _plot_points(xy: np.ndarray, colours: np.ndarray, spiral: Spiral | None) -> str:
    axes = _axes("x", "y")
    axes.scatter(
        xy[:, 0], xy[:, 1], c=colours, s=np.clip(2000 / (len(xy) + 1), 3, 16), linewidths=0
    )
    if spiral:
        draw_spiral(axes, xy, spiral)
    axes.set_box_aspect(1)
    return _finished(axes)


def _plot_phases(xy: np.ndarray, colours: np.ndarray, spiral: Spiral) -> str:
    on_arms = spiral.outside_blob(xy)
    # Half an arm's shift keeps the first peak in one piece.
    turns = ((spiral.waves(xy) / (2 * np.pi) + 0.5) % spiral.arms - 0.5) / spiral.arms
    return _histogram(turns[on_arms], colours[on_arms], "angle after unwinding, in turns")


def _plot_calibration(bins: pd.DataFrame) -> str:
    axes = _axes("predicted probability", "how often it was right")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.plot([0, 1], [0, 1], color=INK, linewidth=0.6, linestyle="--")
    axes.vlines(bins["confidence"], bins["low"], bins["high"], color=COLOURS[0], linewidth=1)
    axes.plot(bins["confidence"], bins["value"], "o", color=COLOURS[0], markersize=4)
    return _finished(axes)


def _histogram(values: np.ndarray, colours: np.ndarray, name: str) -> str:
    axes = _axes(name, "missions")
    used = sorted(set(colours))
    if used:
        groups = [values[colours == colour] for colour in used]
        axes.hist(groups, HISTOGRAM_BINS, color=used, stacked=True, histtype="stepfilled")
    return _finished(axes)


def _axes(across: str, up: str) -> Axes:
    # So small a figure keeps its lettering legible at a phone's width.
    axes = Figure(figsize=(3.5, 3.2), dpi=240, layout="constrained").subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _finished(axes: Axes) -> str:
    figure = axes.get_figure(root=True)
    assert figure is not None
    return embedded(rendered(figure))

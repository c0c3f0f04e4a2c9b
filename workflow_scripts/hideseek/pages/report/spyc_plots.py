"""Draws the Spy-C report's plots. Users' names stay out of them: the page sets those as text."""

from collections.abc import Iterable
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from hideseek.pages.writing import embedded
from hideseek.spyc.table.drawing import INK, draw_spiral, rendered
from hideseek.spyc.table.shapes import Spiral, square_radius

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#f0e442", "#000000"]
BINS = 60


def colours_of(labels: Iterable[str]) -> dict[str, str]:
    return dict(zip(sorted(set(labels)), cycle(COLOURS), strict=False))


def plot_points(xy: np.ndarray, colours: np.ndarray, spiral: Spiral | None) -> str:
    axes = _axes("x", "y")
    axes.scatter(
        xy[:, 0], xy[:, 1], c=colours, s=np.clip(2000 / (len(xy) + 1), 3, 16), linewidths=0
    )
    if spiral:
        draw_spiral(axes, xy, spiral)
    axes.set_box_aspect(1)
    return _finished(axes)


def plot_phases(xy: np.ndarray, colours: np.ndarray, spiral: Spiral) -> str:
    on_arms = spiral.outside_blob(xy)
    # Half an arm's shift keeps the first peak in one piece.
    turns = ((spiral.waves(xy) / (2 * np.pi) + 0.5) % spiral.arms - 0.5) / spiral.arms
    return _histogram(turns[on_arms], colours[on_arms], "angle after unwinding, in turns")


def plot_square_radii(places: np.ndarray, colours: np.ndarray) -> str:
    return _histogram(square_radius(places), colours, "distance from the centre")


def plot_calibration(bins: pd.DataFrame) -> str:
    axes = _axes("how sure the model was", "how often it was right")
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
        axes.hist(groups, BINS, color=used, stacked=True, histtype="stepfilled")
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

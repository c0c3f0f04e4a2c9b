"""Plots the missions' points, with the shapes that were found."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from PIL import Image

from hideseek.spyc.table.geometry import Point
from hideseek.spyc.table.shapes import Spiral

INK = "#1c2430"


def plot_geometry(table: pd.DataFrame, labels: np.ndarray, points: Sequence[Point]) -> Image.Image:
    """Draws one panel for each point, with a colour for each label."""
    figure = Figure(figsize=(4.5 * len(points) + 1.5, 4.5), layout="constrained")
    names = np.unique(labels)
    for point, axes in zip(points, figure.subplots(1, len(points), squeeze=False)[0], strict=True):
        xy = table[list(point.columns)].to_numpy(float)
        dots = [axes.scatter(*xy[labels == name].T, s=6, linewidths=0) for name in names]
        if point.spiral:
            draw_spiral(axes, xy, point.spiral)
        axes.set_xlabel(point.columns[0], parse_math=False)
        axes.set_ylabel(point.columns[1], parse_math=False)
        axes.set_box_aspect(1)
    for text in figure.legend(dots, list(names), loc="outside right upper", markerscale=3).texts:
        text.set_parse_math(False)
    return rendered(figure)


def draw_spiral(axes: Axes, xy: np.ndarray, spiral: Spiral) -> None:
    """Draws the arms as far as the points reach, and the blob's edge."""
    plane = spiral.plane
    radii = np.abs(plane.place(xy))
    radius = np.geomspace(max(spiral.blob_radius, np.nanmin(radii), 1e-9), np.nanmax(radii), 2000)
    for arm in range(spiral.arms):
        wave = spiral.frequency * np.log(radius) - spiral.phase - 2 * np.pi * arm
        places = radius * np.exp(1j * wave / spiral.arms)
        x, y = plane.centre_x + places.real, plane.centre_y + places.imag / plane.stretch
        axes.plot(x, y, color=INK, linewidth=0.6)
    blob = (plane.centre_x, plane.centre_y), 2 * spiral.blob_radius
    axes.add_patch(Ellipse(*blob, blob[1] / plane.stretch, fill=False, linestyle="--"))


def rendered(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

"""Pairs columns into points, finds each point's shape, and derives features from it.

No labels are used, so this is done once for all the folds of a cross-validation.
"""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from hideseek.io.names import pairs_by_name
from hideseek.spyc.table.shapes import (
    Plane,
    Spiral,
    find_spiral,
    ring_plane,
    ring_strength,
    rough_power,
    square_radius,
)

log = logging.getLogger(__name__)

MAX_ROWS = 4000  # The sample in which shapes are sought.
MIN_VALUES = 15  # The fewest distinct values that a coordinate may have.
SPIRAL_TRIES = 3  # The search of unnamed pairs stops after this many failures.
LOOSE_FREQUENCY = 5  # A spiral that winds less might be only a few clusters.
# Derived columns have a space in their names, which the user's folded ones never have.
ZONE, RADIUS, SQUARE_RADIUS, ACROSS_ARM = " zone", " radius", " square radius", " across arm"
COSINES = 10  # The number of basis functions of a column's ranks, in `_likely_pairs`.
MIN_PARTNERS = 2
MAX_PAIRS = 60  # A narrow table can afford more partners for each column.

Pair = tuple[str, str]


@dataclass(frozen=True)
class Point:
    """Two columns that are coordinates, and the shape that their values form."""

    columns: Pair
    plane: Plane
    spiral: Spiral | None = None
    ringed: bool = False  # The values form concentric rings or square frames.


def find_geometry(table: pd.DataFrame, layout: Mapping[str, Any] | None = None) -> list[Point]:
    """Pairs the columns by name, then the rest by their values, and finds each pair's shape.

    A `layout` sets the pairs instead: "points" lists all, and "spirals" those that may be one.
    """
    if layout is None:
        pairs = may_spiral = _named_pairs(table)
    else:
        pairs, may_spiral = ([(x, y) for x, y in layout[key]] for key in ("points", "spirals"))
    points = []
    for pair in pairs:
        xy = _coordinates(table, pair)
        if _fills_a_plane(xy):
            spiral = find_spiral(xy) if pair in may_spiral else None
            points.append(_point(pair, xy, spiral))
    if layout is None:
        points += _search(table.drop(columns=[column for pair in pairs for column in pair]))
    log.info(describe_geometry(points))
    return points


def describe_geometry(points: Sequence[Point]) -> str:
    lines = [f"Point ({', '.join(point.columns)}): {_description(point)}" for point in points]
    if not any(point.spiral or point.ringed for point in points):
        lines.append("Found no spiral, rings or frames in the table.")
    return "\n".join(lines)


def add_features(table: pd.DataFrame, points: Sequence[Point]) -> pd.DataFrame:
    """Adds each point's angle, and either its zone and place on the arm, or its two radii."""
    features = table.copy()
    for point in points:
        xy, name = table[list(point.columns)].to_numpy(float), ",".join(point.columns)
        places = point.plane.place(xy)
        features[f"{name} angle"] = np.angle(places)
        if spiral := point.spiral:
            turns = spiral.waves(xy) / (2 * np.pi)
            in_blob = np.abs(places) < spiral.blob_radius
            zones = np.where(in_blob, spiral.arms, turns.round() % spiral.arms)
            names = [*(f"arm {arm}" for arm in range(spiral.arms)), "blob"]
            codes = np.nan_to_num(zones, nan=-1).astype(int)
            features[name + ZONE] = pd.Categorical.from_codes(codes, names)
            features[f"{name} along arm"] = np.abs(places)
            features[name + ACROSS_ARM] = np.where(in_blob, np.nan, turns - turns.round())
        else:
            features[name + RADIUS] = np.abs(places)
            features[name + SQUARE_RADIUS] = square_radius(places)
        if point.ringed or (spiral and abs(spiral.frequency) > LOOSE_FREQUENCY):
            # Once the shape is known, the raw coordinates only add noise.
            features = features.drop(columns=list(point.columns))
    return features


def _named_pairs(table: pd.DataFrame) -> list[Pair]:
    pairs: list[Pair] = []
    for pair in pairs_by_name({name: name for name in sorted(table.select_dtypes("number"))}):
        if all(set(pair).isdisjoint(known) for known in pairs):
            pairs.append(pair)
    return pairs


def _search(table: pd.DataFrame) -> list[Point]:
    """Finds points among unnamed columns. Spirals come first, as they also look like rings."""
    free = {name for name in table.select_dtypes("number") if table[name].nunique() >= MIN_VALUES}
    pairs, points, failures = _likely_pairs(table[sorted(free)]), [], 0
    for pair in _best_pairs(table, pairs, rough_power):
        if failures < SPIRAL_TRIES and free >= set(pair):
            xy = _coordinates(table, pair)
            if spiral := find_spiral(xy):
                points.append(_point(pair, xy, spiral))
                free -= set(pair)
            else:
                failures += 1
    for pair in _best_pairs(table, pairs, ring_strength):
        if free >= set(pair):
            points.append(_point(pair, _coordinates(table, pair), None))
            free -= set(pair)
    return points


def _best_pairs(
    table: pd.DataFrame, pairs: list[Pair], score: Callable[[np.ndarray], float]
) -> list[Pair]:
    """Returns the pairs that score above zero, the best first."""
    scores = {pair: score(xy) for pair in pairs if _fills_a_plane(xy := _coordinates(table, pair))}
    return sorted((pair for pair in scores if scores[pair] > 0), key=lambda pair: -scores[pair])


def _point(pair: Pair, xy: np.ndarray, spiral: Spiral | None) -> Point:
    if spiral:
        return Point(pair, spiral.plane, spiral)
    return Point(pair, ring_plane(xy), ringed=ring_strength(xy) > 0)


def _coordinates(table: pd.DataFrame, pair: Pair) -> np.ndarray:
    """Returns a sample (rows, 2) of the complete points, whatever the rows' order."""
    xy = table[list(pair)].dropna().to_numpy(float)
    return xy[np.lexsort(xy.T)][:: 1 + len(xy) // MAX_ROWS]


def _fills_a_plane(xy: np.ndarray) -> bool:
    """Tells whether both columns have many values, none of which fills half the rows."""
    repeats = [np.unique(values, return_counts=True)[1] for values in xy.T]
    return all(len(own) >= MIN_VALUES and own.max() <= len(xy) / 2 for own in repeats)


def _description(point: Point) -> str:
    centre = f"around ({point.plane.centre_x:.4g}, {point.plane.centre_y:.4g})"
    if not (spiral := point.spiral):
        return f"rings or frames {centre}" if point.ringed else "no spiral, rings or frames"
    direction = "anticlockwise" if spiral.rate > 0 else "clockwise"
    phase = spiral.phase / (2 * np.pi * spiral.arms)
    blob = f"a blob of radius {spiral.blob_radius:.3g}" if spiral.blob_radius else "no blob"
    return (
        f"a spiral {centre}, arms {spiral.arms}, rate {abs(spiral.rate):.4f}, "
        f"opening {direction}, phase {phase:.3f} turns, with {blob}"
    )


def _likely_pairs(table: pd.DataFrame) -> list[Pair]:
    """Pairs each column with those on which it depends most.

    The coordinates of a shape always depend on each other. Matrix products measure that for all
    pairs at once, so the slow search for shapes grows only with the number of columns.
    """
    rows, width = table.shape
    if width < 2:
        return []
    ranks = ((table.rank() - 0.5) / table.count()).to_numpy(np.float32)
    waves = np.cos(np.pi * ranks[..., None] * np.arange(1, COSINES + 1, dtype=np.float32))
    waves = np.nan_to_num(waves - np.nanmean(waves, axis=0))
    waves /= np.linalg.norm(waves, axis=0) + 1e-9
    partners = min(width - 1, max(MIN_PARTNERS, MAX_PAIRS // width))
    pairs = set()
    for own in range(width):
        correlations = waves[:, own].T @ waves.reshape(rows, -1)
        # Each is 1 on average where the columns are unrelated. The axes are wave, column, wave.
        squares = rows * correlations.reshape(COSINES, width, COSINES) ** 2
        # The even waves depend only on the distance from the middle, which is what rings share.
        for part in (squares, squares[1::2, :, 1::2]):
            dependence = part.sum(axis=(0, 2))
            dependence[own] = -1
            best = np.argsort(-dependence, kind="stable")[:partners]
            pairs |= {(min(own, other), max(own, other)) for other in best}
    return [(table.columns[x], table.columns[y]) for x, y in sorted(pairs)]


def write_geometry(points: list[Point], path: str) -> None:
    Path(path).write_text(json.dumps([*map(asdict, points)], default=float))  # For numpy's numbers.


def read_geometry(path: str) -> list[Point]:
    return TypeAdapter(list[Point]).validate_json(Path(path).read_bytes())

"""Stores the geometry that a recipe found for its features, so that the report can plot it."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from hideseek.spyc.table import polar
from hideseek.spyc.table.geometry import Point
from hideseek.spyc.table.plane import Plane
from hideseek.spyc.table.spiral import Spiral


def write_geometry(points: list[Point], path: str) -> None:
    Path(path).write_text(json.dumps([*map(asdict, points)], default=float))  # For numpy's numbers.


def read_geometry(path: str) -> list[Point]:
    return TypeAdapter(list[Point]).validate_json(Path(path).read_bytes())


def editorial_geometry(pairs: Sequence[Sequence[str]], found: polar.Spiral | None) -> list[Point]:
    """Puts what the editorial assumes and finds in the terms of the best recipe."""
    plane, spirals = Plane(0, 0, 1), {}
    if found:
        spiral = Spiral(plane, polar.ARMS, polar.ARMS / found.rate, 0, polar.CENTRE_RADIUS)
        spirals[tuple(found.point)] = spiral
    return [Point((x, y), plane, spirals.get((x, y))) for x, y in pairs]

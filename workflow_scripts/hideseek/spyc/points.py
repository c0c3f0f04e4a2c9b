"""The columns that are coordinates are paired into points."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import pandas as pd

from hideseek.errors import UserError
from hideseek.io.names import pairs_by_name
from hideseek.io.tables import Table

Point = tuple[str, str]


def find_points(train: Table, numbers: pd.DataFrame, given: Mapping[str, Any]) -> list[Point]:
    """A meeting point that the user names comes first."""
    points = _given_points(train, numbers, given, "spyc_meeting_point")
    if given["spyc_points"] is not None:
        found = _given_points(train, numbers, given, "spyc_points")
    else:
        found = pairs_by_name({column: train.header[column] for column in numbers})
        if len(found) < 2:
            found += _pairs_by_spread(numbers)
    paired = {column for point in points for column in point}
    for point in found:
        if paired.isdisjoint(point):
            points.append(point)
            paired.update(point)
    return points


def _pairs_by_spread(numbers: pd.DataFrame) -> list[Point]:
    """Pairs neighbouring columns that are centred on zero and equally spread, as in a plane."""
    spread = numbers.std()
    centred = (numbers.mean().abs() < 0.25 * spread) & (numbers.nunique() > len(numbers) / 4)
    return [
        (x, y)
        for x, y in pairwise(numbers.columns)
        if centred[x] and centred[y] and 0.8 < spread[x] / spread[y] < 1.25
    ]


def _given_points(
    train: Table, numbers: pd.DataFrame, given: Mapping[str, Any], setting: str
) -> list[Point]:
    columns = [train.column_named(name, setting) for name in given[setting] or []]
    if len(columns) % 2 or len(set(columns) & set(numbers)) < len(columns):
        raise UserError(f"{setting} must list different numeric columns, two for each point.")
    return list(zip(columns[::2], columns[1::2], strict=True))

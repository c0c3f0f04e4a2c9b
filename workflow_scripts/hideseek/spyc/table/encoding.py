"""Encodes a table of features as the arrays that the learners read."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import PlainSerializer, PlainValidator
from scipy.special import ndtri

from hideseek.spyc.table.geometry import RADIUS, ZONE

# An array that pydantic writes to JSON and reads back.
Array = Annotated[np.ndarray, PlainValidator(np.asarray), PlainSerializer(np.ndarray.tolist)]

QUANTILES = 200
MAX_BINS = 64


@dataclass(frozen=True)
class Column:
    """One feature, with what is needed to encode it as in training."""

    name: str
    categories: list[str] | None  # None for a number.
    quantiles: Array  # (QUANTILES,) of the training values. Empty for a categorical column.

    @property
    def point(self) -> str:
        """Returns the name of the point that the column is derived from, or '' if it is raw."""
        return self.name.partition(" ")[0] if " " in self.name else ""

    @property
    def is_zone(self) -> bool:
        return self.name.endswith(ZONE)

    @property
    def is_radius(self) -> bool:
        return self.name.endswith(RADIUS)

    @property
    def levels(self) -> int:
        return MAX_BINS if self.categories is None else len(self.categories)

    def encode(self, cells: pd.Series) -> np.ndarray:
        """Returns numbers or category codes, with NaN for missing and unseen values."""
        if self.categories is None:
            return cells.to_numpy(float)
        codes = pd.Index(self.categories).get_indexer(cells.astype("str"))
        return np.where((codes < 0) | cells.isna(), np.nan, codes)

    def bins(self, values: np.ndarray) -> np.ndarray:
        """Returns each value's bin, from 0 to `levels` - 1, or `levels` if it is missing."""
        if self.categories is None:
            values = np.floor(self._ranks(values) * MAX_BINS)
        return np.nan_to_num(values, nan=self.levels).astype(int)

    def normal_scores(self, values: np.ndarray) -> np.ndarray:
        return ndtri(self._ranks(values))

    def _ranks(self, values: np.ndarray) -> np.ndarray:
        distinct, counts = np.unique(self.quantiles, return_counts=True)
        return np.interp(values, distinct, (counts.cumsum() - counts / 2) / counts.sum())


def describe_columns(table: pd.DataFrame) -> list[Column]:
    """Returns the columns that are not constant, sorted by name."""
    columns = []
    for name in sorted(table):
        cells = table[name].dropna()
        if cells.empty or table[name].nunique(dropna=False) < 2:
            continue
        if pd.api.types.is_numeric_dtype(cells):
            quantiles = np.quantile(cells.to_numpy(float), (np.arange(QUANTILES) + 0.5) / QUANTILES)
            columns.append(Column(name, None, quantiles))
        else:
            columns.append(Column(name, sorted(set(cells.astype("str"))), np.empty(0)))
    return columns


def encode(table: pd.DataFrame, columns: list[Column]) -> np.ndarray:
    """Returns (rows, columns) floats."""
    values = np.empty((len(table), len(columns)))
    for index, column in enumerate(columns):
        values[:, index] = column.encode(table[column.name])
    return values


@dataclass(frozen=True)
class EncodedTable:
    """A training table as arrays."""

    columns: list[Column]
    values: np.ndarray  # (rows, columns)
    labels: np.ndarray  # (rows,) from 0 to classes − 1. A fold may lack some.
    classes: int

    def take(self, rows: np.ndarray) -> "EncodedTable":
        return EncodedTable(self.columns, self.values[rows], self.labels[rows], self.classes)

    def count(self, groups: np.ndarray, size: int) -> np.ndarray:
        """Returns (size, classes): how often each label occurs in each group."""
        flat = np.bincount(groups * self.classes + self.labels, minlength=size * self.classes)
        return flat.reshape(size, self.classes)

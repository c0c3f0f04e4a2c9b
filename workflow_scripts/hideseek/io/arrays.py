"""Stores nested named tuples and mappings of arrays in one .npz file, without pickling."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hideseek.io.cache import Arrays


def flatten(record: Any, prefix: str = "") -> Arrays:
    """Returns a flat dict of the arrays. Each key is an array's path, joined by spaces."""
    fields = record._asdict() if isinstance(record, tuple) else record  # type: ignore[attr-defined]
    if not isinstance(fields, Mapping):
        return {prefix.rstrip(): np.asarray(record)}
    return {
        path: array
        for name, value in fields.items()
        for path, array in flatten(value, f"{prefix}{name} ").items()
    }


def nest(arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Undoes `flatten`, with dictionaries in the place of the tuples."""
    nested: dict[str, Any] = {}
    for path, array in arrays.items():
        *parents, name = path.split(" ")
        place = nested
        for parent in parents:
            place = place.setdefault(parent, {})
        place[name] = array
    return nested


def write_arrays(record: Any, path: str) -> None:
    np.savez(path, **flatten(record))  # type: ignore[arg-type]


def read_arrays(path: Path | str) -> dict[str, Any]:
    with np.load(path, allow_pickle=False) as arrays:
        return nest(arrays)

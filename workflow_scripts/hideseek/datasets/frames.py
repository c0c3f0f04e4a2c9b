"""Converts a data frame to features, by the types of its columns.

Numbers and times keep their values. Only text is parsed, in the same way as a file's.
"""

import warnings
from collections.abc import Collection, Hashable
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array

from hideseek.datasets.columns import is_counter
from hideseek.datasets.dataset import ID_WORDS, is_named
from hideseek.datasets.values import Encoding, learn_encoding, read_feature
from hideseek.errors import UserError, listing
from hideseek.io.names import fold
from hideseek.io.numbers import Scale, is_blank, match_scale, size_of
from hideseek.io.tables import Table, as_text

# From the types that pandas infers. All others are read as text.
KINDS = {
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "decimal"], "numbers"),
    **dict.fromkeys(["datetime64", "datetime", "date", "period"], "dates"),
    **dict.fromkeys(["timedelta64", "timedelta"], "durations"),
}
DATE_PARTS = ("month", "day_of_week", "hour")
MIN_ROWS_FOR_SHIFT = 5  # Fewer may be outliers rather than a change of scale.


def is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or (hasattr(X, "to_pandas") and hasattr(X, "columns"))


def to_pandas(X: Any) -> pd.DataFrame:
    """Takes a pandas, polars or pyarrow table, or an array of shape (rows, columns)."""
    if not is_frame(X):
        # A list's numbers would become text if any other cell is text.
        cells = np.array(X, object) if isinstance(X, list) else X
        return pd.DataFrame(check_array(cells, dtype=None, ensure_all_finite=False)).infer_objects()
    frame = X if isinstance(X, pd.DataFrame) else X.to_pandas()
    if frame.empty:
        raise ValueError(f"X is empty: its shape is {frame.shape}.")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise ValueError(f"X has more than one column named {listing(repeated)}. Rename them.")
    return frame


class FrameReader:
    """Learns the columns' kinds from a training frame, and reads any frame to match.

    It warns of columns that it leaves out, of unseen categories and of a change of scale.
    """

    def __init__(
        self, frame: pd.DataFrame, categorical: Collection[Hashable], ignore: Collection[Hashable]
    ) -> None:
        coded, ignored = _named(frame, categorical, "categorical"), _named(frame, ignore, "ignore")
        self.columns = frame.columns
        self.names: dict[str, Hashable] = {}  # From each feature to its column's own name.
        self.kinds: dict[str, str] = {}
        self.time_zones: dict[str, Any] = {}  # Of the dates.
        self.encodings: dict[str, Encoding] = {}  # Of all other features.
        self.ranges: dict[str, list[float]] = {}  # Of the numbers.
        left_out = []
        for key, name in _keys(frame.columns).items():
            if name in ignored:
                continue
            column = frame[name].reset_index(drop=True)
            is_coded = name in coded or isinstance(column.dtype, pd.CategoricalDtype)
            reason = _why_unusable(column, key) or self._learn(column, key, is_coded)
            if reason and key != "id":
                left_out.append(f"{name} ({reason})")
        if left_out:
            _warn(
                f"These columns are left out: {listing(left_out, most=30)}. "
                "Name them in `ignore` to silence this."
            )

    def read(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Returns float and categorical columns under folded names, indexed from 0."""
        features: dict[str, object] = {}
        found = {key: _find(frame, name, self.columns) for key, name in self.names.items()}
        if lacking := [self.names[key] for key, name in found.items() if name is None]:
            raise UserError(f"X has no column {listing(lacking)}. Add it.")
        for key, name in found.items():
            column = frame[name].reset_index(drop=True)
            encoding = self.encodings.get(key)
            if encoding is None:
                features |= self._dates(column, key)
            elif isinstance(encoding, Scale):
                features[key] = self._finite(self._numbers(column, key, encoding), key, encoding)
            else:
                features[key] = self._categories(column, key, encoding)
        return pd.DataFrame(features, range(len(frame)))

    def _learn(self, column: pd.Series, key: str, is_coded: bool) -> str | None:
        """Adds the column as a feature, or returns the reason why it cannot be one."""
        kind = "text" if is_coded else _kind(column)
        if kind == "dates":
            self.time_zones[key] = _as_dates(column).dt.tz
        elif kind != "text":
            self.encodings[key] = Scale("", size_of(_as_floats(column)))
        elif (learned := learn_encoding(_table(column, key), key, is_coded)) is not None:
            self.encodings[key] = learned
        else:
            return "text that hardly repeats"
        self.names[key], self.kinds[key] = column.name, kind
        if isinstance(scale := self.encodings.get(key), Scale):
            values = self._numbers(column, key, scale)
            self.ranges[key] = values[np.isfinite(values)].agg(["min", "max"]).tolist()
        return None

    def _numbers(self, column: pd.Series, key: str, scale: Scale) -> pd.Series:
        kind = _kind(column)
        is_duration = self.kinds[key] == "durations"
        if column.isna().all():
            return pd.Series(np.nan, column.index)
        if kind == "dates" or (kind == "durations") != is_duration:
            raise self._other_kind(key, "durations" if is_duration else "numbers", kind)
        if kind == "text" and not _is_boolean(column):
            return read_feature(_table(column, key), key, scale)
        no_units = pd.Series("", column.index)
        return match_scale(_as_floats(column), no_units, scale, "X", str(self.names[key]))

    def _finite(self, values: pd.Series, key: str, scale: Scale) -> pd.Series:
        """Warns of a change of scale, and replaces infinities by values beyond training's."""
        low, high = self.ranges[key]
        span, finite = high - low or 1, values[np.isfinite(values)]
        is_outside = ~finite.between(low, high)
        is_tiny = finite.nunique() > 1 and 30 * finite.abs().max() < scale.size
        if len(finite) >= MIN_ROWS_FOR_SHIFT and (is_outside.mean() > 0.8 or is_tiny):
            _warn(
                f"Column {self.names[key]} runs from {finite.min():.4g} to {finite.max():.4g}, "
                f"but from {low:.4g} to {high:.4g} in training. Is it in the same unit?"
            )
        return values.mask(values == np.inf, high + span).mask(values == -np.inf, low - span)

    def _categories(self, column: pd.Series, key: str, spellings: dict[str, str]) -> pd.Series:
        if _kind(column) == "numbers" and set(spellings.values()) <= {"true", "false"}:
            column = column.map(lambda value: {0: False, 1: True}.get(value, value), "ignore")
        elif _is_boolean(column) and set(spellings.values()) <= {"0", "1"}:
            column = column.astype(float)
        table = _table(column, key)
        categories = read_feature(table, key, spellings)
        cells = table.cells[key]
        unseen = cells[categories.isna() & ~is_blank(cells)].unique()
        is_textual = not any(one[:1].isdigit() for one in spellings)
        if len(unseen) and is_textual and _kind(column) != "text":
            raise self._other_kind(key, "text", _kind(column))
        if len(unseen):
            _warn(
                f"Column {self.names[key]} has values that training lacks, which count as "
                f"missing: {listing(unseen)}."
            )
        return categories

    def _dates(self, column: pd.Series, key: str) -> dict[str, pd.Series | float]:
        """Returns the days since 1970, the month, the day of the week and the hour."""
        kind, zone = _kind(column), self.time_zones[key]
        if column.isna().all():
            return dict.fromkeys([key, *(f"{key}__{part}" for part in DATE_PARTS)], np.nan)
        if kind not in ("dates", "text"):
            raise self._other_kind(key, "dates", kind)
        try:
            dates = _as_dates(column)
        except (ValueError, TypeError) as error:
            raise self._other_kind(key, "dates", "text that is not YYYY-MM-DD") from error
        if (dates.dt.tz is None) != (zone is None):
            kinds = ["dates with a time zone", "dates without a time zone"]
            raise self._other_kind(key, *(kinds if zone else kinds[::-1]))
        dates = dates.dt.tz_convert(zone).dt.tz_localize(None) if zone else dates
        days = (dates - np.datetime64(0, "s")).dt.total_seconds() / 86_400
        parts = {f"{key}__{part}": getattr(dates.dt, part).astype(float) for part in DATE_PARTS}
        return {key: days, **parts}

    def _other_kind(self, key: str, expected: str, found: str) -> UserError:
        return UserError(
            f"Column {self.names[key]} has {found}, but had {expected} in training. Convert it."
        )


def _keys(names: pd.Index) -> dict[str, Hashable]:
    """Maps a unique folded name to each column. Clashes, as of T and t, get a numeric suffix."""
    keys = {name: fold(str(name)) or "unnamed" for name in sorted(names, key=str)}
    used = set()
    for name, key in keys.items():
        if key in used:
            keys[name] = next(new for n in count(2) if (new := f"{key}_{n}") not in keys.values())
        used.add(key)
    return {keys[name]: name for name in names}


def _find(frame: pd.DataFrame, name: Hashable, taken: Collection[Hashable] = ()) -> Hashable | None:
    """Finds the column `name`, or else the only one not `taken` that differs in case or spacing."""
    if name in frame.columns:
        return name
    alike = [one for one in frame.columns if fold(str(one)) == fold(str(name)) and one not in taken]
    return alike[0] if len(alike) == 1 else None


def _named(frame: pd.DataFrame, names: Collection[Hashable], parameter: str) -> set[Hashable]:
    found = {name: _find(frame, name) for name in ([names] if isinstance(names, str) else names)}
    if unknown := [name for name, column in found.items() if column is None]:
        raise UserError(
            f"X has no column {listing(unknown)}. "
            f"Set {parameter} from its columns: {listing(frame.columns, most=30)}."
        )
    return set(found.values())


def _why_unusable(column: pd.Series, key: str) -> str | None:
    kind = _kind(column)
    if column.isna().all():
        return "empty"
    if kind == "numbers":
        values = _as_floats(column)
        if not np.isfinite(values).any():
            return "no finite value"
        if not (values == values.round()).all():
            return None
    elif kind != "text":
        return None
    table = _table(column, key)
    if is_named(str(column.name), ID_WORDS) and table.cells[key].is_unique:
        return "ids"
    return "row numbers" if is_counter(table, key) else None


def _kind(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = pd.Series(column.cat.categories)
    return KINDS.get(pd.api.types.infer_dtype(column.dropna()), "text")


def _is_boolean(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column.dropna()) == "boolean"


def _as_floats(column: pd.Series) -> pd.Series:
    if _kind(column) == "durations":
        return pd.Series(pd.to_timedelta(column.to_numpy()).total_seconds())
    return column.where(column.notna()).astype("Float64").astype(float)


def _as_dates(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    # Databases give each time a fixed offset, which changes with summer time.
    cells = column.dropna() if column.dtype == object else []
    zones = {str(getattr(cell, "tzinfo", None)) for cell in cells}
    has_offsets = len(zones) > 1 and "None" not in zones
    return pd.Series(pd.to_datetime(column.to_numpy(), format="ISO8601", utc=has_offsets))


def _table(column: pd.Series, key: str) -> Table:
    return Table("X", pd.DataFrame({key: as_text(column)}), {key: str(column.name)})


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)

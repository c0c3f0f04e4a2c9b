"""How the estimators read a data frame's columns, by their types."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from hideseek.datasets.frames import FrameReader, to_pandas
from hideseek.errors import UserError

pytestmark = pytest.mark.filterwarnings("error")

NUMBERS = pd.Series([1.234, 20, np.nan, 950] * 3)
DATES = pd.Series(pd.to_datetime(["1970-01-03 12:00", "1970-02-01 00:00", None] * 4))
OFFSETS = pd.Series(map(pd.Timestamp, ["2020-01-01 00:00+01:00", "2020-07-01 00:00+02:00"] * 6))
DURATIONS = pd.Series(pd.to_timedelta([1, 2, None] * 4, unit="min"))
TOWNS = pd.Series(["Oslo", "Bern", None] * 4)
FLAGS = pd.Series([True, False] * 6)


def read(train, test=None):
    frames = [pd.DataFrame({"v": cells}) for cells in (train, train if test is None else test)]
    train, test = (frame.set_axis(frame.index[::-1] + 7) for frame in frames)
    return FrameReader(train, (), ()).read(test)


@pytest.mark.parametrize(
    ("train", "test"),
    [
        (NUMBERS, NUMBERS.astype("Float64")),
        (NUMBERS, NUMBERS.astype("double[pyarrow]")),
        (NUMBERS, NUMBERS.astype("category")),
        (NUMBERS, NUMBERS.map(lambda value: Decimal(str(value)), "ignore")),
        (NUMBERS, pd.Series(["1,234", "20,0", "", "950"] * 3)),
        (FLAGS, FLAGS.astype(int)),
        (FLAGS, FLAGS.astype(str)),
        (FLAGS.astype(int), FLAGS),
        (TOWNS, TOWNS.str.upper().astype("category")),
        (TOWNS, TOWNS.astype("string[pyarrow]")),
        (DATES, DATES.astype("datetime64[s]")),
        (DATES, DATES.astype("timestamp[ms][pyarrow]")),
        (DATES, DATES.dt.strftime("%Y-%m-%d %H:%M")),
        (DATES, DATES.dt.to_period("h")),
        (DATES.dt.normalize(), DATES.dt.date),
        (DATES.dt.tz_localize("UTC"), DATES.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        (pd.Series(pd.to_datetime(OFFSETS, utc=True)), OFFSETS),
        (DURATIONS, DURATIONS.astype("timedelta64[s]")),
    ],
    ids=lambda column: str(column.dtype),
)
def test_the_same_values_in_another_type_read_the_same(train, test):
    pd.testing.assert_frame_equal(read(train, test), read(train))


def test_typed_values_are_kept():
    assert read(NUMBERS)["v"].equals(NUMBERS)
    assert read(DURATIONS)["v"].tolist()[:2] == [60, 120]
    assert read(DATES).iloc[0].to_dict() == {
        "v": 2.5,
        "v__month": 1,
        "v__day_of_week": 5,
        "v__hour": 12,
    }
    assert read(pd.Series(["10%", "50%"]), pd.Series([0.25]))["v"].tolist() == [25]


@pytest.mark.parametrize("train", [NUMBERS, DATES, DATES.dt.tz_localize("UTC"), DURATIONS, TOWNS])
def test_a_column_may_be_all_missing_in_prediction(train):
    assert read(train, pd.Series([None])).isna().all(axis=None)


@pytest.mark.parametrize(
    ("train", "test"),
    [
        (NUMBERS, DATES),
        (NUMBERS, DURATIONS),
        (NUMBERS, TOWNS),
        (DURATIONS, NUMBERS),
        (DATES, NUMBERS),
        (DATES, pd.Series(["01/02/2024"])),
        (DATES, DATES.dt.tz_localize("UTC")),
        (TOWNS, NUMBERS),
    ],
    ids=lambda column: str(column.dtype),
)
def test_another_kind_of_value_is_refused_by_name(train, test):
    with pytest.raises(UserError, match=r"olumn '?v"):
        read(train, test)


def test_infinities_keep_their_rank():
    values = read(pd.Series([np.inf, 1.5, -np.inf, 2]))["v"]
    assert np.isfinite(values).all()
    assert values.rank().tolist() == [4, 2, 1, 3]


def test_columns_whose_names_fold_alike_stay_apart():
    frame = pd.DataFrame([[1.5, 2.5, 3.5, 4.5, 5.5]], columns=["t", "T", "t_2", "a b", "a_b"])
    reader = FrameReader(frame, (), ())
    assert reader.read(frame.iloc[:, ::-1]).to_numpy().tolist() == frame.to_numpy().tolist()
    with pytest.raises(UserError, match="no column t"):
        reader.read(frame.drop(columns="t"))


def test_pyarrow_and_lists_keep_their_types():
    frame = pd.DataFrame({"n": NUMBERS, "when": DATES, "town": TOWNS})
    reader = FrameReader(frame, (), ())
    assert reader.read(to_pandas(pa.table(frame))).equals(reader.read(frame))
    assert to_pandas([[1.5, "a"], [2, "b"]])[0].tolist() == [1.5, 2]


def test_every_column_that_is_left_out_is_named():
    frame = pd.DataFrame({"id": range(12), "v": NUMBERS, "case_id": range(50, 62), "gone": None})
    frame = frame.assign(index=range(12), note=list("abcdefghijkl"), secret=list("abcdefghijkl"))
    expected = r"out: case_id \(ids\), gone \(empty\), index \(row numbers\), note \([a-z ]+\)\."
    with pytest.warns(UserWarning, match=expected):
        assert FrameReader(frame, (), ["secret"]).read(frame).columns.tolist() == ["v"]


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        (TOWNS, pd.Series(["Oslo", "Rome"]), "count as missing: Rome"),
        (NUMBERS, NUMBERS * 1000, "same unit"),
        (NUMBERS, NUMBERS / 1000, "same unit"),
    ],
)
def test_unseen_values_and_another_scale_are_warned_of(train, test, message):
    with pytest.warns(UserWarning, match=message):
        read(train, test)

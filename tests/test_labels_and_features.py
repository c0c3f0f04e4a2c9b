"""Which spellings are one class, and what a raw column becomes."""

import pandas as pd
import pytest

from hideseek.datasets.values import (
    learn_encoding,
    match_labels,
    read_feature,
    read_labels,
    refuse_measurements,
)
from hideseek.errors import UserError
from hideseek.io.tables import table_of


def classes(counts):
    cells = pd.Series([label for label, count in counts.items() for _ in range(count)])
    return pd.Series(read_labels(cells, "my.csv")).value_counts().to_dict()


@pytest.mark.parametrize(
    "counts",
    [
        {"A": 4, "a": 4, "B": 4, "и": 4, "й": 4},
        {"A": 30, "a": 7, "B": 20},
        {"AA": 9, "Aa": 20, "aa": 11},
        {"e": 5, "é": 5},
        {"Polish": 10, "polish": 10, "French": 10},
        {"мой": 20, "мои": 2},
        {"か": 20, "が": 2, "狐": 5, "兔": 5, "🦊": 5, "🐰": 5, "👍": 5, "👍🏽": 1},
        {"+": 5, "-": 5, "?": 5, "NA": 5, "None": 5},
    ],
)
def test_classes_stay_apart(counts):
    assert classes(counts) == counts


@pytest.mark.parametrize(
    ("counts", "merged"),
    [
        ({"fox": 9, "Fox": 1, "hen": 10}, {"fox": 10, "hen": 10}),
        ({"fox": 6, "FOX": 4, "hen": 12}, {"fox": 10, "hen": 12}),
        ({"fox": 6, "Fox": 5, "hen": 6, "Hen": 5}, {"fox": 11, "hen": 11}),
        ({"Fox": 1, "fox": 1, "hen": 2}, {"fox": 2, "hen": 2}),
        ({"A": 9, "a": 1, "B": 7}, {"A": 10, "B": 7}),
        ({"A": 6, "a": 4, "B": 10, "C": 10}, {"A": 10, "B": 10, "C": 10}),
        ({"3": 5, "3.0": 5, "4": 5}, {"3": 10, "4": 5}),
        ({"é": 5, "e\u0301": 5, "o": 5}, {"é": 10, "o": 5}),
    ],
)
def test_slips_of_spelling_are_merged(counts, merged):
    assert classes(counts) == merged


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ({"fox": 11, "Fox": 9, "hen": 10}, "fox, Fox may be one class or several"),
        *(({"a": 10, "b": 10, gap: 2}, "no label for 20, 21") for gap in ["NA", "?", "-", "null"]),
    ],
)
def test_unclear_labels_are_named(counts, message):
    with pytest.raises(UserError, match=message):
        classes(counts)


def test_answers_match_in_any_case_unless_case_tells_classes_apart():
    found = match_labels(["a", "A", "b", "FOX", "á"], ["A", "a", "B", "fox"])
    assert found == {"a": "a", "A": "A", "b": "B", "FOX": "fox"}


def test_a_raw_dataframe_becomes_features():
    train = pd.DataFrame(
        {
            "Weight": ["1 kg", "0,5 kg", None, "2 kg"] * 150,
            "floor": [1, 2, 3, "roof"] * 150,
            "rank": ["1st", "2nd", "3rd", "4th"] * 150,
            "grade": list("AaBb") * 150,
            "town": [f"town {number % 300}" for number in range(600)],
            "remark": [f"see {number}" for number in range(600)],
        }
    )
    table = table_of(train, "train")
    encodings = {column: learn_encoding(table, column) for column in table.header}
    assert encodings.pop("remark") is None
    test = train[:1].assign(Weight="0.25 kg", floor=2.0, grade="a", town="TOWN 299")

    read = pd.DataFrame(
        {c: read_feature(table_of(test, "test"), c, e) for c, e in encodings.items()}
    )

    assert read.to_dict("records") == [
        {"weight": 0.25, "floor": "2", "rank": "1st", "grade": "a", "town": "town_299"}
    ]
    assert len(read["grade"].cat.categories) == 4


@pytest.mark.parametrize("units", [["kg", "g"], ["kg", "g", "lb"]])
def test_a_column_of_mixed_units_is_refused_rather_than_left_out(units):
    table = table_of(pd.DataFrame({"w": [f"{n}{units[n % len(units)]}" for n in range(90)]}), "t")
    with pytest.raises(UserError, match="units 'g', 'kg'"):
        learn_encoding(table, "w")


def test_measurements_are_no_classes():
    def column(values, repeats):
        return pd.Series([str(value) for value in values] * repeats)

    for values, repeats in [(range(40), 1), (range(100, 400), 3), ([n / 4 for n in range(50)], 40)]:
        with pytest.raises(UserError, match=r"price has .* not classes"):
            refuse_measurements(column(values, repeats), "price")
    for values, repeats in [(range(5), 1), (range(100), 20), ([0.5, 1.5, 2.5], 20)]:
        refuse_measurements(column(values, repeats), "grade")

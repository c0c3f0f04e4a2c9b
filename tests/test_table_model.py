"""The best recipe's table model, as a library."""

import logging

import numpy as np
import pandas as pd
import pytest

from hideseek.datasets.scoring import warn_of_chance
from hideseek.errors import UserError
from hideseek.generate.missions import Geometry, draw_missions
from hideseek.spyc.missions import LABEL
from hideseek.spyc.table import editorial
from hideseek.spyc.table.cells import find_cells
from hideseek.spyc.table.encoding import EncodedTable, describe_columns, encode
from hideseek.spyc.table.geometry import add_features, find_geometry
from hideseek.spyc.table.mixture import fit_mixture
from hideseek.spyc.table.model import TableModel, fit_table_model

COORDINATES = ["meeting_x", "meeting_y", "radio_x", "radio_y"]


def fit_and_predict(train, test):
    """With the model that JSON gives back, as in the workflow."""
    points = find_geometry(train)
    model = fit_table_model(add_features(train, points).drop(columns="agent"), train["agent"])
    stored = TableModel.model_validate_json(model.model_dump_json())
    return stored.predict(add_features(test, points))


def disguised(table):
    """Coordinates in other units, off the origin, apart, and with names that tell nothing."""
    moved = table[COORDINATES] * [30, 0.2, 0.01, 0.02] + [500, -7, 48, 2]
    table = table.drop(columns=COORDINATES).join(moved.set_axis(list("aqez"), axis="columns"))
    return table[sorted(table)]


@pytest.mark.parametrize(
    "geometry",
    [
        Geometry(-0.25, arms=4, phase=0.1, blob_radius=1.2),
        Geometry(0.12, arms=1, blob_share=0.5),
        Geometry(0.4, arms=7, blob_share=0),
    ],
)
def test_points_are_found_from_their_values(geometry):
    meeting, radio = find_geometry(disguised(draw_missions(600, 0, geometry)[0]))

    assert (meeting.columns, radio.columns) == (("a", "q"), ("e", "z"))
    assert meeting.spiral.arms == geometry.arms
    assert meeting.spiral.rate == pytest.approx(geometry.spiral_rate, rel=0.05)
    blob_radius = 30 * geometry.blob_radius if geometry.blob_share else 0
    assert meeting.spiral.blob_radius == pytest.approx(blob_radius, rel=0.05)
    assert radio.ringed and not radio.spiral


def test_points_are_found_among_many_columns():
    noise = np.random.default_rng(0).normal(size=(600, 40))
    noise[:, 20:] += noise[:, :1]
    table = disguised(draw_missions(600, 0)[0]).join(pd.DataFrame(noise).add_prefix("m"))
    assert [point.columns for point in find_geometry(table)] == [("a", "q"), ("e", "z")]


def test_both_recipes_learn_from_hundreds_of_categories():
    towns = np.arange(4000) % 300
    labels = pd.Series(np.random.default_rng(0).choice(["fox", "rabbit"], 300)[towns])
    table = pd.DataFrame({"town": pd.Categorical(towns.astype(str))})
    best = fit_table_model(table, labels).predict(table).idxmax(axis="columns")
    assert (best == labels).mean() > 0.95
    assert editorial.rough_accuracy(table.assign(**{LABEL: labels}), []) > 0.95


def test_random_labels_raise_a_warning_and_get_no_confidence(caplog):
    train, test = (draw_missions(300, seed)[0].select_dtypes("number") for seed in (0, 1))
    labels = pd.Series(np.random.default_rng(0).choice(list("abcde"), len(train)))
    model = fit_table_model(train, labels)
    assert model.predict(test).max(axis="columns").mean() < 0.3
    warn_of_chance(model.accuracy, labels)
    warn_of_chance(editorial.rough_accuracy(train.assign(**{LABEL: labels}), []), labels)
    assert caplog.text.count("NO BETTER THAN CHANCE") == 2


def test_related_columns_are_not_taken_for_shapes(caplog):
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 500))
    table = pd.DataFrame(
        {"a": a, "near_a": a + b / 3, "twice_a": 2 * a, "skewed": np.exp(a + c), "cube": d**3 + b}
    )
    with caplog.at_level(logging.INFO):
        assert find_geometry(table) == []
    assert "no spiral, rings or frames" in caplog.text


def test_independent_skewed_columns_are_not_taken_for_a_spiral():
    skewed = np.random.default_rng(2).lognormal(sigma=[0.45, 0.65], size=(2000, 2))
    assert find_geometry(pd.DataFrame(skewed, columns=list("ab"))) == []


def test_the_users_points_are_the_only_ones():
    table, _ = draw_missions(300, 0)
    radio = ["radio_x", "radio_y"]
    points = find_geometry(table, {"points": [COORDINATES[:2], radio], "spirals": [radio]})
    assert [point.spiral for point in points] == [None, None]
    assert find_geometry(table, {"points": [], "spirals": []}) == []


def test_it_is_calibrated_and_near_the_optimum():
    geometry = Geometry(-0.3, arms=2)
    train, _ = draw_missions(1000, 0, geometry)
    test, posterior = draw_missions(3000, 1, geometry)

    probabilities = fit_and_predict(disguised(train), disguised(test))

    accuracy = (probabilities.idxmax(axis="columns") == test["agent"]).mean()
    assert accuracy > (posterior.idxmax(axis="columns") == test["agent"]).mean() - 0.04
    assert probabilities.max(axis="columns").mean() == pytest.approx(accuracy, abs=0.07)


def test_the_mixture_finds_a_labels_two_components():
    """Each label has two opposite corners, so no column tells anything on its own."""
    rng = np.random.default_rng(0)
    corners = rng.integers(2, size=(800, 2))
    table = pd.DataFrame(4 * corners + rng.normal(size=corners.shape), columns=["a", "b"])
    columns, labels = describe_columns(table), corners.sum(axis=1) % 2
    examples = EncodedTable(columns, encode(table, columns), labels, 2)
    train = examples.take(np.arange(400))
    probabilities = fit_mixture(train, find_cells(train)).predict(columns, examples.values[400:])
    assert np.mean(probabilities.argmax(axis=1) == labels[400:]) > 0.9


def test_the_hours_of_the_day_are_no_spiral():
    angles = np.random.default_rng(0).integers(24, size=2000) * np.pi / 12
    points = find_geometry(pd.DataFrame({"hour_x": np.cos(angles), "hour_y": np.sin(angles)}))
    assert not any(point.spiral for point in points)


def test_the_order_of_rows_and_columns_changes_nothing():
    train, test = draw_missions(80, 0)[0], draw_missions(50, 1)[0]
    shuffled = train.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert fit_and_predict(shuffled, test).equals(fit_and_predict(train, test))


def with_gaps(table):
    gaps = np.random.default_rng(0).random(table.shape) < 0.2
    return table.mask(gaps).assign(agent=table["agent"])


def with_odd_columns(table):
    """Has a circle, a constant column, an empty one, and a label that is seen once."""
    circle = {"meeting_x": np.cos(table.index), "meeting_y": np.sin(table.index)}
    return table.assign(**circle, radio_x=1.0, budget=np.nan, agent=["é", *table["agent"][1:]])


AWKWARD = {
    "gaps": with_gaps,
    "odd columns": with_odd_columns,
    "no numbers": lambda table: table.select_dtypes(exclude="number"),
    "one number and two labels": lambda table: table[["budget"]].assign(agent=["0", "1"] * 30),
    "four rows": lambda table: table[:4],
}


@pytest.mark.parametrize("change", AWKWARD.values(), ids=AWKWARD)
def test_awkward_tiny_tables_get_probabilities(change):
    train = change(draw_missions(60, 0)[0])
    test = with_gaps(draw_missions(40, 1)[0]).assign(status="never seen")

    probabilities = fit_and_predict(train, test)

    assert probabilities.columns.tolist() == sorted(set(train["agent"]))
    assert (probabilities > 0).all(axis=None)
    assert probabilities.sum(axis="columns").to_numpy() == pytest.approx(1)


def test_a_table_that_never_varies_is_refused():
    with pytest.raises(UserError, match="No column varies"):
        fit_table_model(pd.DataFrame({"a": [1.0] * 4}), pd.Series(list("abab")))

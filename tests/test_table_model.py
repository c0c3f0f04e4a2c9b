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
from hideseek.spyc.table.encoding import Examples, describe_columns, encode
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
        Geometry(0.5, arms=2, phase=0.3),
        Geometry(0.4, arms=7, blob_share=0),
    ],
)
def test_points_are_found_from_their_values(geometry):
    meeting, radio = find_geometry(disguised(draw_missions(1000, 0, geometry)[0]))

    assert (meeting.columns, radio.columns) == (("a", "q"), ("e", "z"))
    assert meeting.spiral.arms == geometry.arms
    assert meeting.spiral.rate == pytest.approx(geometry.spiral_rate, rel=0.05)
    blob_radius = 30 * geometry.blob_radius if geometry.blob_share else 0
    assert meeting.spiral.blob_radius == pytest.approx(blob_radius, rel=0.05)
    assert radio.ringed and not radio.spiral


def test_points_are_found_among_many_columns():
    noise = np.random.default_rng(0).normal(size=(1000, 40))
    noise[:, 20:] += noise[:, :1]
    table = disguised(draw_missions(1000, 0)[0]).join(pd.DataFrame(noise).add_prefix("m"))
    assert [point.columns for point in find_geometry(table)] == [("a", "q"), ("e", "z")]


def test_both_recipes_learn_from_hundreds_of_categories():
    towns = np.arange(4000) % 300
    labels = pd.Series(np.random.default_rng(0).choice(["fox", "rabbit"], 300)[towns])
    table = pd.DataFrame({"town": pd.Categorical(towns.astype(str))})
    best = fit_table_model(table, labels).predict(table).idxmax(axis="columns")
    assert (best == labels).mean() > 0.95
    assert editorial.rough_accuracy(table.assign(**{LABEL: labels}), []) > 0.95


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_labels_that_fit_no_row_raise_a_warning(caplog, is_shuffled):
    table = draw_missions(300, 0)[0]
    labels = table.pop("agent")
    if is_shuffled:
        labels[:] = np.random.default_rng(0).permutation(labels)
    features = add_features(table, find_geometry(table)).select_dtypes(["number", "category"])
    warn_of_chance(fit_table_model(features, labels).accuracy, labels)
    warn_of_chance(editorial.rough_accuracy(features.assign(**{LABEL: labels}), []), labels)
    assert caplog.text.count("NO BETTER THAN CHANCE") == 2 * is_shuffled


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


@pytest.mark.parametrize("geometry", [Geometry(-0.3, arms=2), Geometry(structured=False)])
def test_it_nears_the_optimum_and_knows_how_sure_it_is(geometry):
    train, _ = draw_missions(1000, 0, geometry)
    test, posterior = draw_missions(3000, 1, geometry)

    probabilities = fit_and_predict(disguised(train), disguised(test))

    accuracy = (probabilities.idxmax(axis="columns") == test["agent"]).mean()
    assert accuracy > (posterior.idxmax(axis="columns") == test["agent"]).mean() - 0.04
    assert probabilities.max(axis="columns").mean() == pytest.approx(accuracy, abs=0.07)


def test_the_mixture_finds_a_labels_two_habits():
    """Each label has two opposite corners, so no column tells anything on its own."""
    rng = np.random.default_rng(0)
    corners = rng.integers(2, size=(800, 2))
    table = pd.DataFrame(4 * corners + rng.normal(size=corners.shape), columns=["a", "b"])
    columns, labels = describe_columns(table), corners.sum(axis=1) % 2
    examples = Examples(columns, encode(table, columns), labels, 2)
    train = examples.take(np.arange(400))
    probabilities = fit_mixture(train, find_cells(train)).predict(columns, examples.values[400:])
    assert np.mean(probabilities.argmax(axis=1) == labels[400:]) > 0.9


def test_the_hours_of_the_day_are_no_spiral():
    angles = np.random.default_rng(0).integers(24, size=2000) * np.pi / 12
    points = find_geometry(pd.DataFrame({"hour_x": np.cos(angles), "hour_y": np.sin(angles)}))
    assert not any(point.spiral for point in points)


def test_random_labels_give_no_confidence():
    train, test = draw_missions(300, 0)[0], draw_missions(300, 1)[0]
    train["agent"] = np.random.default_rng(0).permutation(train["agent"])
    assert fit_and_predict(train, test).max(axis="columns").mean() < 0.3


def test_the_order_of_rows_and_columns_changes_nothing():
    train, test = draw_missions(150, 0)[0], draw_missions(50, 1)[0]
    shuffled = train.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert fit_and_predict(shuffled, test).equals(fit_and_predict(train, test))


def with_gaps(table):
    gaps = np.random.default_rng(0).random(table.shape) < 0.2
    return table.mask(gaps).assign(agent=table["agent"])


AWKWARD = {
    "gaps": with_gaps,
    "no numbers": lambda table: table.select_dtypes(exclude="number"),
    "no categories": lambda table: table.select_dtypes("number").assign(agent=table["agent"]),
    "one column": lambda table: table[["budget", "agent"]],
    "constant and empty columns": lambda table: table.assign(radio_x=1.0, budget=np.nan),
    "two labels": lambda table: table.assign(agent=np.where(table["agent"] == "fox", "é", "0")),
    "a label seen once": lambda table: table.assign(agent=["once", *table["agent"][1:]]),
    "a circle": lambda table: table.assign(
        meeting_x=np.cos(table.index), meeting_y=np.sin(table.index)
    ),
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

"""The table's Python interface. test_spyc_identity.py compares it with the workflow."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from lightgbm import LGBMClassifier
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from hideseek import GeometryFeatures, IdentityClassifier, compare, folds
from hideseek.generate.missions import draw_missions


@pytest.fixture(scope="module")
def missions():
    table = draw_missions(200, 0)[0].rename_axis("mission_id").reset_index()
    return table.drop(columns="agent"), table["agent"]


@pytest.fixture(scope="module")
def model(missions):
    return pickle.loads(
        pickle.dumps(IdentityClassifier(ignore=["Budget", "mission_id"]).fit(*missions))
    )


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_columns_are_matched_by_name(model, missions):
    X, _ = missions
    fewer = X.drop(columns=["mission_id", "budget"]).iloc[:, ::-1]
    assert np.array_equal(model.predict_proba(fewer), model.predict_proba(X))
    assert np.allclose(model.predict_proba(X[7:8].to_numpy()), model.predict_proba(X)[7:8])
    with pytest.raises(ValueError, match="X has no column duration"):
        model.predict(X.drop(columns="duration"))


def test_it_shows_its_geometry(model, missions):
    assert model.geometry_[0].spiral.arms == 3
    assert "(meeting_x, meeting_y): a spiral" in model.describe()
    X, y = missions
    # To matplotlib, text between dollar signs is a formula, and this one would be an error.
    picture = model.plot_geometry(X.mask(X.iloc[0] == X), "$\\" + y + "$")
    assert picture.tobytes() != model.plot_geometry(X).tobytes()


def test_each_cell_has_its_agents_and_deciding_column():
    size, age = np.random.default_rng(0).uniform(0, 10, (2, 300))
    X = pd.DataFrame({"town": list("abc") * 100, "size": size, "age": age})
    rules = [np.where(size < 3, "ant", "bee"), np.where(age < 7, "cat", "dog")]
    y = np.select([X["town"] == "a", X["town"] == "b"], rules, "elk")

    model = IdentityClassifier().fit(pa.table(X), y)

    cells = model.cells_.set_index("cell")
    assert cells["deciding_column"].to_dict() == {
        "town = a": "size",
        "town = b": "age",
        "town = c": "",
    }
    assert (
        cells["rule"].str.fullmatch(r"≤ [23].*: ant, else bee|≤ [67].*: cat, .*|always elk").all()
    )
    assert cells["rule_accuracy"].min() > 0.97
    assert "elk 100%" in model.describe()
    assert model.score(pa.table(X), y) > 0.97


def test_other_learners_take_the_features():
    table = draw_missions(1000, 0)[0].rename(columns={"budget": 'budget [€]: "net"'})
    X, y = table.drop(columns="agent"), table["agent"]
    learner = LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1)
    pipeline = make_pipeline(GeometryFeatures(), learner).fit(X[:700], y[:700])
    assert pipeline.score(X[700:], y[700:]) > 0.65
    features = pipeline[0].transform(X[700:])
    DecisionTreeClassifier().fit(features, y[700:])  # It refuses text and infinities.
    assert features.index.equals(X.index[700:])
    assert features.columns.tolist() == pipeline[0].get_feature_names_out().tolist()
    assert pipeline[0].categories_["meeting_x_meeting_y_zone"][-1] == "blob"


def test_compare_pairs_each_model_with_ours_on_the_same_folds():
    X = pd.DataFrame({"size": np.random.default_rng(0).normal(size=60)})
    y = np.where(X["size"] > -0.3, "fox", "owl")
    models = {"tree": DecisionTreeClassifier(), "commonest": DummyClassifier()}

    ours, tree, dummy = compare(models, X, y, editorial=False, n_jobs=1).itertuples()

    scores = cross_val_score(models["tree"], X, y, cv=folds(y))
    assert (tree.model, tree.accuracy) == ("tree", pytest.approx(scores.mean(), abs=1e-3))
    assert dummy.difference == pytest.approx(dummy.accuracy - ours.accuracy, abs=2e-3)
    assert dummy.difference < -3 * dummy.difference_error < 0


@pytest.mark.parametrize(
    ("y", "message"), [(range(200), "not classes"), (["a", None] * 100, "no label in 100 rows")]
)
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_labels_that_are_no_classes_are_refused(missions, y, message):
    with pytest.raises(ValueError, match=message):
        IdentityClassifier().fit(missions[0], list(y))


def test_importing_hideseek_loads_no_large_library():
    code = "import hideseek, sys; print({'numpy', 'torch', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.slow
@parametrize_with_checks([IdentityClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)

"""`IdentityClassifier`. test_spyc_identity.py compares it with the workflow."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from hideseek import IdentityClassifier
from hideseek.generate.missions import draw_missions


@pytest.fixture(scope="module")
def missions():
    table = draw_missions(200, 0)[0].rename_axis("mission_id").reset_index()
    return table.drop(columns="agent"), table["agent"]


@pytest.fixture(scope="module")
def model(missions):
    return pickle.loads(pickle.dumps(IdentityClassifier(ignore=["Budget"]).fit(*missions)))


def test_it_works_in_a_cross_validated_pipeline(missions):
    pipeline = make_pipeline(FunctionTransformer(lambda X: X.iloc[:, ::-1]), IdentityClassifier())
    assert cross_val_score(pipeline, *missions, cv=2).mean() > 0.4


def test_columns_go_by_name_and_the_id_is_no_feature(model, missions):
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


def test_importing_hideseek_loads_no_large_library():
    code = "import hideseek, sys; print({'numpy', 'torch', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.slow
@parametrize_with_checks([IdentityClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)

"""The best recipe through the workflow, with tiny models that know their world."""

import shutil

import numpy as np
import pytest
from PIL import Image

import discs
from project import Project
from running import read_csv

SCENES, TAUGHT_WITH = 30, 18


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, tiny_model):
    folder = tmp_path_factory.mktemp("best") / "work"
    discs.write_dataset(folder, SCENES).to_csv(folder / "truth.csv", index=False)
    models = discs.save_teachers(folder.parent) | {"backbone": tiny_model("resnet")}
    sizes = {"teaching_scenes": TAUGHT_WITH, "shards": 2, "boxes": 8, "precision": "int8"}
    return Project(folder, spyc_data=folder / "data", **models, **discs.SETTINGS, **sizes).solve()


@pytest.fixture
def solved(first_run):
    return first_run.restore()


def test_the_scout_finds_the_agents_and_spares_the_detector(solved):
    truth, answers = read_csv(solved.folder / "truth.csv"), read_csv(solved.submission)
    errors = (answers[["x", "y"]].astype(int) - truth[["x", "y"]].astype(int)).abs().max(axis=1)
    identity = read_csv(solved.folder / "results/spyc/identity.csv")

    assert np.mean(errors < discs.RADIUS) >= 0.8
    assert np.mean(answers["agent"] == truth["agent"]) > np.mean(
        identity["agent"] == truth["agent"]
    )
    assert solved.passes("spyc_search*")[0] <= SCENES / 10


def test_it_writes_the_vote_and_an_estimate(solved):
    submission = read_csv(solved.submission)
    votes = read_csv(solved.folder / "results/spyc/best/votes.csv")
    assert votes["id"].tolist() == submission["id"].tolist()
    before, after = (votes.filter(like=when).astype(float) for when in ("before_", "after_"))
    identity = read_csv(solved.folder / "results/spyc/identity.csv").iloc[:, 2:].astype(float)
    assert before.to_numpy() == pytest.approx(identity.to_numpy(), abs=1e-5)
    assert after.idxmax(axis="columns").tolist() == ("after_" + submission["agent"]).tolist()
    estimate = read_csv(solved.folder / "results/spyc/best/estimate.csv").iloc[0]
    assert 50 <= float(estimate["low"]) < float(estimate["value"]) <= float(estimate["high"]) <= 100


@pytest.mark.slow
def test_killed_teaching_resumes_to_the_same_answers_on_other_cores_and_shards(solved):
    votes = solved.folder / "results/spyc/best/votes.csv"
    expected = solved.submission.read_bytes(), votes.read_bytes()
    solved.forget("teaching", "crops", "scans")
    shutil.rmtree(solved.folder / "results/work/spyc/scanned")
    (solved.folder / "results/work/spyc/scout.npz").unlink()
    solved.submission.unlink()

    solved.kill_when(lambda: len(solved.cached("teaching")) > 1)
    written = {file: file.stat().st_mtime_ns for file in solved.cached("teaching")}
    solved.run(cores=1, shards=1)

    assert written == {file: file.stat().st_mtime_ns for file in written}
    assert (solved.submission.read_bytes(), votes.read_bytes()) == expected


def test_editing_the_table_and_a_later_picture_scans_only_that_picture(solved):
    train = read_csv(solved.folder / "data/train.csv")
    train[10:].to_csv(solved.folder / "data/train.csv", index=False)
    Image.open(solved.picture(TAUGHT_WITH)).rotate(90).save(solved.picture(TAUGHT_WITH))
    scans_of_all = solved.scans()[1]

    solved.run()

    assert solved.scans()[0] == 0
    assert 0 < solved.scans()[1] <= 2 * scans_of_all / SCENES

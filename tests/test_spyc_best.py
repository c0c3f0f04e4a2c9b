"""The best recipe through the workflow, with tiny models, counting the work done."""

import shutil

import pytest
from PIL import Image

from project import Project, small_run
from running import read_csv

SCENES, TAUGHT_WITH = 10, 8


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, tiny_model):
    folder = tmp_path_factory.mktemp("best") / "work"
    changes = {"distractors": "a kite", "teaching_scenes": TAUGHT_WITH, "shards": 2}
    return Project(folder, **small_run(folder, tiny_model, SCENES) | changes).solve()


@pytest.fixture
def solved(first_run):
    return first_run.restore()


def test_it_writes_the_vote_and_an_estimate(solved):
    teaching, searching = solved.scans()
    assert teaching > TAUGHT_WITH
    assert searching >= SCENES
    # With too few scenes to test the scout on, the detector has searched them all.
    assert solved.passes()[0] == SCENES

    submission = read_csv(solved.submission)
    votes = read_csv(solved.folder / "results/spyc/best/votes.csv")
    assert votes["id"].tolist() == submission["id"].tolist()
    before, after = (votes.filter(like=when).astype(float) for when in ("before_", "after_"))
    identity = read_csv(solved.folder / "results/spyc/identity.csv").iloc[:, 2:].astype(float)
    assert before.to_numpy() == pytest.approx(identity.to_numpy(), abs=1e-5)
    assert after.idxmax(axis="columns").tolist() == ("after_" + submission["agent"]).tolist()
    estimate = read_csv(solved.folder / "results/spyc/best/estimate.csv").iloc[0]
    assert 0 <= float(estimate["low"]) < float(estimate["value"]) < float(estimate["high"]) <= 100


def test_a_killed_lesson_resumes_to_the_same_answers_on_other_cores(solved):
    votes = solved.folder / "results/spyc/best/votes.csv"
    expected = solved.submission.read_bytes(), votes.read_bytes()
    solved.forget("lessons", "crops", "scans")
    (solved.folder / "results/work/spyc/scout.npz").unlink()
    solved.submission.unlink()
    shutil.rmtree(solved.folder / "results/work/spyc/best")

    solved.kill_when(lambda: solved.cached("lessons"))
    [first_head] = solved.cached("lessons")
    written = first_head.stat().st_mtime_ns
    solved.run(cores=1, shards=1)

    assert first_head.stat().st_mtime_ns == written
    assert (solved.submission.read_bytes(), votes.read_bytes()) == expected


def test_editing_the_table_and_a_later_picture_redoes_only_that_picture(solved):
    train = read_csv(solved.folder / "data/train.csv")
    train[10:].to_csv(solved.folder / "data/train.csv", index=False)
    Image.open(solved.picture(TAUGHT_WITH)).rotate(90).save(solved.picture(TAUGHT_WITH))
    scans_of_one = solved.scans()[1] // SCENES

    solved.run()

    assert solved.scans() == (0, scans_of_one)
    assert solved.passes()[0] == 1

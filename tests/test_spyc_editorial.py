"""The editorial recipe, with tiny models of the default architectures, counting the work done."""

import os
import re

import pytest
from PIL import Image

from hideseek.io.files import read_json
from project import BOXES, SCENES, Project, small_run
from reviewing import row, write_rows
from running import last_message, read_csv, run


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, tiny_model):
    folder = tmp_path_factory.mktemp("spyc") / "l'été 2026"
    changes = {"spyc_data": "data", "recipe": "editorial", "detector": tiny_model("owlv2")}
    return Project(folder, **small_run(folder, tiny_model) | changes).solve()


@pytest.fixture
def solved(first_run):
    return first_run.restore()


def test_the_submission_follows_the_sample_and_is_scored(solved):
    assert solved.passes() == (SCENES, SCENES * BOXES)
    submission = read_csv(solved.submission)
    sample = read_csv(solved.folder / "data/sample_submission.csv")
    assert submission.columns.tolist() == sample.columns.tolist()
    assert submission["id"].tolist() == sample["id"].tolist()
    identity = read_csv(solved.folder / "results/spyc/identity.csv")
    assert submission["agent"].tolist() == identity["agent"].tolist()
    assert submission[["x", "y"]].astype(int).stack().between(0, 255).all()

    # The first candidate for the table's agent is the editorial's answer.
    candidates = read_csv(solved.folder / "results/spyc/candidates.csv")
    own = candidates.merge(submission[["id", "agent"]]).drop_duplicates("id")
    own[submission.columns].to_csv(solved.folder / "own.csv", index=False)
    assert read_csv(solved.folder / "own.csv").equals(submission)
    assert re.search(r"score +100\.0", solved.run(spyc_truth="own.csv"))


def test_a_conversion_that_is_gone_is_prepared_again(solved, tmp_path, monkeypatch):
    def plan():
        return run(solved.folder, "results/work/models/detector.json", "-n", **solved.config)

    assert "Nothing to be done" in plan()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert "rule prepare_model" in plan()


def test_a_trial_without_answers_is_reviewed_corrected_and_reported(solved):
    config = solved.config | {"every": 4, "spyc_report_cv": False}
    whole = solved.submission.read_bytes()
    run(solved.folder, "spyc_review", **config)
    trial = solved.folder / "results/spyc/partial_every_4"
    automatic = read_csv(trial / "partial_answers.csv").to_numpy().tolist()
    assert [answer[0] for answer in automatic] == ["test_0000", "test_0004"]
    first, second = read_json(solved.folder / "results/work/spyc/partial_every_4/missions.json")
    assert [str(second["crops"][0][field]) for field in ("agent", "x", "y")] == automatic[1][1:]
    assert len(list(trial.glob("review_pictures/*.jpg"))) == 2

    rows = [row(first, "right", 4), row(second, "wrong", 4, ("fox", 1, 2))]
    write_rows(solved.folder / "results/spyc/verdicts.csv", rows)
    assert "is found in 50%" in run(solved.folder, "spyc_review", "spyc_report", **config)

    corrected = read_csv(trial / "corrected_partial_answers.csv").to_numpy().tolist()
    assert corrected == [automatic[0], ["test_0004", "fox", "1", "2"]]
    assert not list(solved.folder.glob("results/**/corrected_submission.csv"))
    assert solved.submission.read_bytes() == whole
    report = (trial / "report.html").read_text()
    assert "a trial on 1 mission in 4" in report
    assert "by eye <b>50%</b>" in report

    (solved.folder / "results/spyc/verdicts.csv").unlink()
    run(solved.folder, "spyc_review", **config)
    assert not (trial / "corrected_partial_answers.csv").exists()
    assert (trial / "corrected_partial_answers.csv.outdated").exists()


def test_bad_pictures_are_named_once_a_replaced_one_has_been_searched(solved):
    before = read_csv(solved.submission)
    Image.open(solved.picture(2)).resize((1500, 20)).save(solved.picture(2))
    os.utime(solved.picture(2), (0, 0))
    originals = {number: solved.picture(number).read_bytes() for number in (0, 3)}
    solved.picture(0).write_bytes(originals[0][:500])
    solved.picture(3).unlink()

    message = last_message(solved.run(fails=True))

    assert "test_0000.png is not a whole" in message
    assert "no picture for test_0003" in message
    assert not solved.submission.exists()
    tiles, crops = solved.passes()
    assert (tiles, 0 < crops <= BOXES) == (2, True)

    for number, content in originals.items():
        solved.picture(number).write_bytes(content)
    solved.run(shards=2, cores=1)

    assert solved.passes() == (0, 0)
    after = read_csv(solved.submission)
    assert after.drop(2).equals(before.drop(2))
    assert int(after["y"][2]) < 20


@pytest.mark.interruptions
def test_a_killed_run_loses_only_the_picture_in_flight(solved):
    for number in range(SCENES):  # Large enough for the kill to land midway.
        Image.open(solved.picture(number)).resize((4096, 4096), 0).save(solved.picture(number))
    solved.forget("boxes", "crops")
    solved.kill_when(lambda: len(solved.cached("crops")) >= 2)
    detected, finished = len(solved.cached("boxes")), len(solved.cached("crops"))
    assert 2 <= finished < SCENES

    solved.run()

    assert solved.passes() == (9 * (SCENES - detected), BOXES * (SCENES - finished))
    assert len(read_csv(solved.submission)) == SCENES


def test_editing_the_table_and_the_prompts_runs_no_vision_model(solved):
    before = read_csv(solved.submission)
    train = read_csv(solved.folder / "data/train.csv")
    french = {"fox": "Lapin", "rabbit": "Castor", "beaver": "Raton laveur"}
    french |= {"raccoon": "Pigeon", "pigeon": "Renard"}
    train.replace(french).to_csv(solved.folder / "data/train.csv", index=False)
    os.utime(solved.folder / "data/train.csv", (0, 0))

    solved.run(prompt="a photo of {}", distractors="a kite,a moon")

    assert solved.passes() == (0, 0)
    after = read_csv(solved.submission)
    assert after["agent"].tolist() == before["agent"].map(french).tolist()
    assert not after[["x", "y"]].equals(before[["x", "y"]])

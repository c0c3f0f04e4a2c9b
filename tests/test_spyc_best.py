"""The best recipe through the workflow, with tiny models that know their world."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import discs
from hideseek.io.files import read_json
from hideseek.io.pictures import Picture, pictures_of
from hideseek.io.sources import Source
from hideseek.models.runtime import Backbone
from hideseek.scout.detector import Scout
from hideseek.scout.teaching import Checkpoint, teach, teach_again
from hideseek.search.zero_shot import ZeroShotModels
from hideseek.spyc.fusion.cascade import Cascade, Fit
from hideseek.spyc.fusion.inputs import Evidence, read_evidence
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
    tiles, crops = solved.passes("spyc_search*")
    assert tiles <= SCENES / 10
    assert crops > 0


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


def test_the_best_candidates_are_a_submission(solved):
    candidates = read_csv(solved.folder / "results/spyc/candidates.csv")
    submission = read_csv(solved.submission)
    best = candidates.loc[candidates["posterior"].astype(float).groupby(candidates["id"]).idxmax()]
    assert np.mean(best[submission.columns].to_numpy() == submission.to_numpy()) > 0.9


@pytest.fixture
def parts(first_run, tmp_path):
    """The finished run's models, and the last mission with its agent's centre and number."""
    work = first_run.restore().folder / "results/work"
    files = {role: work / f"models/{role}.json" for role in ("detector", "classifier")}
    settings = {"cast": discs.CAST.model_dump(), "prompt": "{}", "distractors": [], "boxes": 8}
    mission, _, file, digest = read_json(work / "spyc/scenes.json")[-1]
    truth = read_csv(first_run.folder / "truth.csv").iloc[-1]
    return SimpleNamespace(
        models=ZeroShotModels.load(files, 1, settings | {"cache": tmp_path}),
        backbone=Backbone.read(work / "models/backbone.json"),
        checkpoint=Checkpoint.read(work / "spyc/scout.npz"),
        fit=Fit.read(work / "spyc/fusion.npz"),
        mission=mission,
        found=read_evidence(work.glob("spyc/scanned/*.npz"))[mission].found,
        picture=Picture(Source(str(first_run.folder / "data"), "data"), file, digest),
        centre=truth[["x", "y"]].to_numpy(float),
        character=list(discs.CAST.characters).index(truth["agent"]),
    )


def is_on_the_agent(found, parts):
    return np.abs(found.centres - parts.centre).max(axis=1) < discs.RADIUS


@pytest.mark.parametrize("origin", ["scout", "closer scan", "detector"])
def test_the_cascade_goes_as_far_as_it_must_to_find_the_agent(parts, origin):
    logits = parts.found.data["scout_logits"][:, parts.character]
    kept = (logits == logits.min()) | (origin == "scout")  # Or else the first scan has missed it.
    ratios = {name: values[kept] for name, values in parts.fit.ratios[parts.mission].items()}
    fit = parts.fit._replace(ratios={parts.mission: ratios})
    if origin == "detector":  # This scout misses every figure, since its boxes are too small.
        bias = fit.scout.head["output.bias"] + [50, 0, 0, 0, 0, 0, 9, 9, -9, -9]
        fit = fit._replace(scout=fit.scout._replace(head=fit.scout.head | {"output.bias": bias}))
        rates = fit.model.rates._replace(miss=np.array(1.0))
        fit = fit._replace(model=fit.model._replace(rates=rates))
    table = np.eye(5)[parts.character].clip(min=1e-4)

    cascade = Cascade(fit, parts.models, parts.backbone, is_last=True)
    found, looks = cascade.run(parts.mission, parts.picture, table, Evidence(parts.found[kept]))

    assert looks == ["scout", "closer scan", "detector"].index(origin)
    assert origin in found.origins[is_on_the_agent(found, parts)]


def test_teaching_again_changes_what_the_scout_finds(parts):
    agent = parts.found[is_on_the_agent(parts.found, parts)][:1]
    other = (parts.character + 1) % 5
    scenes = [(parts.picture, agent[[0] * 12].with_data(character=np.full(12, other)))]
    weights = teach_again(parts.checkpoint, parts.backbone, scenes)
    before, after = (
        Scout(parts.backbone, own)
        .refine(parts.picture.pixels, agent)
        .data["scout_logits"][0, other]
        for own in (parts.checkpoint.weights, weights)
    )
    assert after > before + 2


@pytest.mark.slow
def test_teaching_goes_on_longer_for_a_larger_search(parts, solved, tmp_path, monkeypatch):
    monkeypatch.setattr("hideseek.scout.teaching.SCENES_IN_A_ROUND", 8)
    monkeypatch.setattr("hideseek.scout.teaching.MAX_ERROR_RATE", 10)
    files = read_json(solved.folder / "results/work/spyc/index.json")["scenes"]
    scenes = pictures_of(parts.picture.source, files, tmp_path)
    few, many = (
        len(teach(parts.models, parts.backbone, scenes, [], searched).classified)
        for searched in (1, 10**6)
    )
    assert few < many == SCENES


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
    scans_to_teach, scans_of_all = solved.scans()

    solved.run()

    assert solved.scans()[0] == 0 < scans_to_teach
    assert 0 < solved.scans()[1] <= 2 * scans_of_all / SCENES

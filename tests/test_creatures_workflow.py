"""The Creatures targets, through the workflow. The tests work on one folder, in their order."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from PIL import Image

from hideseek import CreatureClassifier
from hideseek.generate.creatures import HARD, write_dataset
from running import last_message, read_csv, run

SETTINGS = replace(HARD, examples=2)
IMAGES = 40


def submit(folder, **config):
    defaults = {"creatures_data": "data", "creatures_shards": 1, "cores": 1}
    return run(folder, "creatures_submission", **defaults | config)


def result(folder, name):
    return read_csv(folder / "results/creatures" / f"{name}.csv")


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("creatures")
    write_dataset(folder, images=IMAGES, settings=SETTINGS)
    submit(folder, creatures_truth="truth.csv")
    return folder


def test_the_submission_with_its_probabilities_score_and_sheet(solved):
    answers, truth = result(solved, "submission"), read_csv(solved / "truth.csv")
    assert answers.columns.tolist() == ["id", "label"]
    assert answers["id"].equals(truth["id"])
    accuracy = (answers["label"] == truth["label"]).mean()
    assert accuracy >= 0.95
    assert float(result(solved, "score")["value"][0]) == pytest.approx(accuracy, abs=0.001)

    probabilities = result(solved, "probabilities")[list(SETTINGS.classes)].astype(float)
    assert probabilities.idxmax(axis="columns").tolist() == answers["label"].tolist()
    with Image.open(solved / "results/creatures/stages.png") as sheet:
        assert len(sheet.getcolors(10**6)) > 1000


def test_the_estimator_gives_the_workflows_answers(solved):
    train, answers = read_csv(solved / "data/train.csv"), result(solved, "submission")
    examples = [Image.open(solved / "data/train" / name) for name in train["id"]]
    asked = [Image.open(solved / "data/test" / name) for name in answers["id"]]
    model = CreatureClassifier().fit(examples, train["label"], unlabelled=asked)
    assert model.predict(asked).tolist() == answers["label"].tolist()
    expected = result(solved, "probabilities")[model.classes_].astype(float).to_numpy()
    # The workflow averages the examples in another order, which moves a close call a little.
    assert abs(model.predict_proba(asked) - expected).mean() < 0.002


def test_no_library_for_pretrained_models_is_imported():
    code = """
import importlib, pkgutil, sys
from hideseek import creatures
for module in pkgutil.iter_modules(creatures.__path__, "hideseek.creatures."):
    importlib.import_module(module.name)
assert not {"torch", "transformers", "onnxruntime", "huggingface_hub"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_shards_ids_order_and_zipping_change_no_probability(solved, tmp_path):
    shutil.copytree(solved / "data", tmp_path / "compet_data")
    sample = read_csv(solved / "data/sample_submission.csv")[::-1]
    numbers = sample["id"].str[-9:-4].str.lstrip("0").replace("", "0").tolist()
    sample = sample.assign(Classe="?", Numéro=numbers)[["Classe", "Numéro"]]
    sample.to_csv(tmp_path / "compet_data/sample_submission.csv", index=False, sep=";")
    shutil.make_archive(tmp_path / "data", "zip", tmp_path, "compet_data")

    submit(tmp_path, creatures_data="data.zip", creatures_shards=2)

    expected = result(solved, "probabilities")[::-1].reset_index(drop=True).assign(id=numbers)
    assert result(tmp_path, "probabilities").equals(expected)
    answers = result(tmp_path, "submission")
    assert answers.columns.tolist() == ["Classe", "Numéro"]
    assert answers.to_numpy().tolist() == expected[["label", "id"]].to_numpy().tolist()


def test_the_comparison_and_a_change_of_recipe(solved):
    config = {"creatures_data": "data", "creatures_truth": "truth.csv", "creatures_shards": 1}
    run(solved, "creatures_cv", "creatures_submission", cores=1, recipe="editorial", **config)

    estimated = result(solved, "cv").set_index("model")["accuracy"].astype(float)
    true = result(solved, "model_scores").set_index("measure")["value"].astype(float)
    assert estimated.index.tolist() == true.index.tolist()
    for scores in (estimated, true):
        assert scores["raw pixels"] < scores["nearest neighbours"] < scores["best"]
    assert float(result(solved, "score")["value"][0]) == true["nearest neighbours"]

    counts = result(solved, "confusions").astype({"count": int})
    right = counts[counts["truth"] == counts["answer"]].groupby("model")["count"].sum()
    assert (right / IMAGES).round(4).to_dict() == true.to_dict()


def test_broken_images_are_named_and_only_replaced_ones_are_read_again(solved):
    test = solved / "data/test"
    for name in ("test_00001.png", "test_00002.png"):
        (test / name).write_bytes(b"")
    message = last_message(submit(solved, fails=True))
    assert re.findall(r"test_\d+\.png", message) == ["test_00001.png", "test_00002.png"]

    shutil.copy(solved / "data/train/train_00000.png", test / "test_00001.png")
    shutil.copy(solved / "data/train/train_00001.png", test / "test_00002.png")
    submit(solved)
    assert result(solved, "submission")["label"][1:3].tolist() == list(SETTINGS.classes[:2])
    assert "Described 2 " in (solved / "results/logs/creatures_features_best_0.log").read_text()


def test_a_touched_image_is_read_again_although_the_index_is_the_same(solved):
    """It may have been unreadable when the features were computed."""
    config = {"creatures_data": "data", "creatures_shards": 1, "cores": 1}
    assert "Nothing to be done" in run(solved, "creatures_submission", "--dry-run", **config)
    (solved / "data/test/test_00000.png").touch()
    run(solved, "creatures_index", **config)
    assert "rule creatures_features" in run(solved, "creatures_submission", "--dry-run", **config)

"""locate through the workflow, with tiny models."""

import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from PIL import Image

import hideseek
from hideseek.search.geometry import BOX
from running import last_message, run

CAST = """
characters:
  <b>Zoé</b>: {kind: a woman, wears: [a red hat, glasses]}
  robot: {kind: a robot}
"""
SIZES = {"beach 2.png": (150, 90), "tall/beach, 10.jpg": (30, 120)}


@pytest.fixture(scope="module")
def located(tmp_path_factory, models):
    folder, random = tmp_path_factory.mktemp("locate"), np.random.default_rng(0)
    (folder / "pages/tall").mkdir(parents=True)
    for name, size in (SIZES | {"robot.png": (20, 30)}).items():
        blocks = Image.fromarray(random.integers(0, 256, (6, 6, 3), np.uint8))
        blocks.resize(size, Image.Resampling.NEAREST).save(folder / "pages" / name)
    (folder / "cast.yaml").write_text(CAST, encoding="utf-8")
    config = {"pictures": "pages", "cast": "cast.yaml", "threshold": 0, "shards": 1}
    output = run(folder, "locate", **config, **models)
    return folder / "results/locate", output


def test_each_picture_and_character_has_sightings_inside_the_picture(located):
    results, output = located
    sightings = pd.read_csv(results / "sightings.csv")
    assert sightings.columns[:9].tolist() == ["picture", "character", "x", "y", *BOX, "confidence"]
    groups = sightings.groupby(["picture", "character"])
    assert set(groups.groups) == {(file, one) for file in SIZES for one in ("<b>Zoé</b>", "robot")}
    assert groups["confidence"].is_monotonic_decreasing.all()
    assert sightings["confidence"].between(0, 1).all()
    for row in sightings.itertuples():
        assert 0 <= row.left <= row.x < row.right <= SIZES[row.picture][0]
        assert 0 <= row.top <= row.y < row.bottom <= SIZES[row.picture][1]
    assert "Sprites of robot: robot.png" in output
    counts = pd.read_csv(results / "counts.csv", index_col=[0, 1])["count"]
    assert counts.to_dict() == groups.size().to_dict()
    assert "robot is seen in 2 of 2 pictures" in output


def test_the_coco_file_and_the_drawings_show_the_sightings(located):
    results, _ = located
    coco = json.loads((results / "coco.json").read_bytes())
    table = pd.read_csv(results / "sightings.csv")
    corners = [one["bbox"][:2] for one in coco["annotations"]]
    assert corners == table[["left", "top"]].to_numpy().tolist()
    assert {one["file_name"]: (one["width"], one["height"]) for one in coco["images"]} == SIZES

    drawn = Image.open(results / "pictures/beach 2.png.jpg")
    original = Image.open(results.parents[1] / "pages/beach 2.png")
    assert (np.abs(np.asarray(drawn, int) - np.asarray(original)).max(axis=2) > 120).mean() > 0.02
    assert Image.open(results / "pictures/tall/beach, 10.jpg").size == (30, 120)


def test_find_gives_the_workflows_answers(located, models):
    results, _ = located
    folder = results.parents[1]
    picture, sprite = Image.open(folder / "pages/beach 2.png"), folder / "pages/robot.png"
    cast, like = folder / "cast.yaml", {"robot": sprite}
    found = hideseek.find(picture, cast, like=like, threshold=0, **models)
    expected = pd.read_csv(results / "sightings.csv").query("picture == 'beach 2.png'")
    assert_frame_equal(found.iloc[:, 1:], expected.iloc[:, 1:], rtol=1e-3, atol=0)
    assert hideseek.draw(picture, found).size == SIZES["beach 2.png"]


def test_without_pictures_it_says_what_to_add_before_fetching_a_model(tmp_path):
    noun = f"a {'very ' * 60}tall person"  # Too long for a file's name.
    assert "pictures=FOLDER" in last_message(run(tmp_path, "locate", cast=noun, fails=True))

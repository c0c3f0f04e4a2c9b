"""Tests what the pages are made from. test_browser.py opens them."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from hideseek.generate.missions import draw_missions
from hideseek.io.digests import digest_bytes
from hideseek.io.names import pairs_by_name
from hideseek.io.sources import Source
from hideseek.pages.report.spyc_table import held_out_errors
from hideseek.pages.report.stages import Usage, time_by_stage
from hideseek.pages.review.previews import (
    CROP_SIDE,
    Previews,
    crops_name,
    detail_name,
    preview_name,
)
from hideseek.pages.review.spyc.missions import gather_missions
from hideseek.pages.writing import write_page
from hideseek.spyc.scenes import Scene
from hideseek.spyc.table.editorial import PHASE, add_polar_features, editorial_geometry, find_spiral
from hideseek.spyc.table.geometry import find_geometry, read_geometry, write_geometry
from reviewing import make_missions


def test_the_pictures_own_vote_and_one_crop_for_each_place():
    sightings = pd.DataFrame(
        [
            ("beaver", 0, 0, 100, 100, 3.0),
            ("fox", 500, 0, 600, 100, 2.0),
            ("fox", 200, 0, 300, 100, 0.5),  # The answer, though not the surest.
            ("rabbit", 205, 0, 305, 100, -1.0),
            ("rabbit", 0, 200, 100, 300, np.nan),  # Only the scout has seen it.
        ],
        columns=["character", "left", "top", "right", "bottom", "normalised_score"],
    ).assign(mission="7", width=800, height=600, probability=[0.9, 0.8, 0.4, 0.1, 0.05])
    characters = {"B": "beaver", "F": "fox", "R": "rabbit"}
    [mission] = gather_missions(
        answers=pd.DataFrame({"agent": "F", "x": 250, "y": 50, "probability": 0.4}, ["7"]),
        shards=[pd.DataFrame(), sightings],
        probabilities=pd.DataFrame({"B": 0.6, "F": 0.2, "R": 0.2}, ["7"]),
        votes=pd.DataFrame([{"id": "007", "after_B": 0.375, "after_F": 0.5, "after_R": 0.125}]),
        scenes=[Scene("7", "007", "7.png", "abc")],
        index={"characters": characters, "pictures": {"6": "", "7": ""}, "ids": {"7": "007"}},
    )
    assert mission["position"] == 1
    assert mission["picture"] == {"B": 0.1667, "F": 0.6667, "R": 0.1667}
    shown = [(crop["agent"], crop["x"], crop["note"]) for crop in mission["crops"]]
    assert shown == [
        ("F", 250, "uncertain"),
        ("B", 50, "confirmed"),
        ("F", 550, "confirmed"),
        ("R", 50, "unchecked"),
    ]


def test_previews_show_their_boxes_and_are_cached_by_content(tmp_path):
    scene = Image.new("RGB", (2000, 1000), "blue")
    scene.paste("red", (1450, 350, 1550, 450))  # The second crop.
    scene.paste("lime", (1470, 280, 1530, 350))  # Its hat, which the box leaves out.
    scene.save(tmp_path / "0000.png")
    mission = make_missions(1)[0] | {"digest": digest_bytes((tmp_path / "0000.png").read_bytes())}
    previews = Previews(Source(str(tmp_path), "spyc_data"), tmp_path / "cache")

    previews.write_all([mission], tmp_path / "made", 1)
    names = [preview_name(mission), detail_name(mission), crops_name(mission)]
    preview, detail, crops = (Image.open(tmp_path / "made" / name) for name in names)
    assert (preview.size, detail.size) == ((1280, 640), scene.size)
    middle = CROP_SIDE // 2
    assert np.asarray(crops)[middle, middle::CROP_SIDE].argmax(axis=1).tolist() == [2, 0, 2]
    assert np.asarray(crops)[CROP_SIDE // 10, CROP_SIDE + middle].argmax() == 1

    previews.write_all([mission | {"file": "renamed, and never read.png"}], tmp_path / "again", 1)
    assert sorted(file.name for file in (tmp_path / "again").iterdir()) == sorted(names)
    assert previews.crops(mission | {"crops": mission["crops"][1:]}) != previews.crops(mission)


def test_the_plotted_spiral_is_the_editorials():
    train, _ = draw_missions(100, 0)
    pairs = pairs_by_name({name: name for name in train.select_dtypes("number")})
    points = editorial_geometry(pairs, find_spiral(train, pairs))
    [point] = [point for point in points if point.spiral]
    waves = point.spiral.waves(train[list(point.columns)].to_numpy())
    phases = add_polar_features(train, pairs, find_spiral(train, pairs))[PHASE]
    assert waves / (6 * np.pi) % 1 == pytest.approx(phases.to_numpy())


def test_the_report_reads_the_geometry_as_it_was_found(tmp_path):
    points = find_geometry(draw_missions(1000, 0)[0])
    assert any(point.spiral for point in points)
    write_geometry(points, tmp_path / "geometry.json")
    assert read_geometry(tmp_path / "geometry.json") == points


def test_confusions_and_calibration():
    labels = pd.Series(list("aabc"))
    held_out = pd.DataFrame({"a": [0.9, 0.9, 0.9, 0.2], "b": [0.1, 0.1, 0.1, 0.5], "c": 0})
    found = held_out_errors(labels, held_out)
    assert found["confusions"].to_numpy().tolist() == [[2, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert found["is_guessing"]
    assert found["gap"] == pytest.approx((3 * (0.9 - 2 / 3) + 0.5) / 4, abs=1e-4)


SHARE = {"measure": "score", "value": 0.5, "low": 0.4, "high": 0.6, "count": 9, "unsettled": 2}


@pytest.mark.parametrize(
    ("known", "said"),
    [
        ({}, ["About 80% of these answers should name", "judge its sample", ">submission.csv"]),
        ({"by_eye": [SHARE]}, ["roughly 60 of 100", "corrected_submission.csv", "2 are still"]),
        ({"estimate": [SHARE | {"value": 91.2}], "every": 4}, ["about 91 of", "Run again without"]),
    ],
)
def test_the_result_is_told_from_what_the_run_knows(tmp_path, known, said):
    values = {"score": [], "estimate": [], "by_eye": [], "every": 1, "answered": 9, "caveat": ""}
    values["errors"] = {"accuracy": SHARE | {"value": 0.8}, "is_guessing": False}
    page = tmp_path / "page.html"
    write_page("report/spyc_result.html", page, settings={"recipe": "best"}, **values | known)
    assert [piece for piece in said if piece not in page.read_text()] == []


def test_shards_side_by_side_count_once_and_leftover_logs_not_at_all():
    usages = [
        Usage("search", 0, 50, 50, 900),  # From a run with more shards.
        Usage("teach", 50, 10, 10, 900),  # From the other recipe.
        Usage("search", 110, 10, 9, 200),
        Usage("search", 112, 4, 3, 300),
        Usage("fit", 105, 7, 7, 100),
    ]
    stages = time_by_stage(usages, {"fit": 1, "search": 2})
    assert stages == [("fit", 1, 7, 7, 100), ("search", 2, 10, 12, 300), ("all", 3, 15, 19, 300)]

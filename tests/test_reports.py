"""Tests what the pages are made from. test_browser.py opens them."""

import os

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from hideseek.generate.missions import draw_missions
from hideseek.io.digests import digest_bytes
from hideseek.io.names import pairs_by_name
from hideseek.io.sources import Source
from hideseek.pages.report.spyc import explain_cells, held_out_errors, with_labels
from hideseek.pages.report.stages import time_by_stage
from hideseek.pages.review.exports import describe_verdicts_file
from hideseek.pages.review.missions import gather_missions
from hideseek.pages.review.previews import file_names, write_previews
from hideseek.pages.writing import write_page
from hideseek.spyc.scenes import Scene
from hideseek.spyc.table.editorial import PHASE, add_polar_features, editorial_geometry, find_spiral
from hideseek.spyc.table.geometry import read_geometry, write_geometry
from hideseek.spyc.table.model import fit_table_model
from reviewing import make_missions


def test_the_pictures_own_vote_and_one_crop_for_each_figure():
    sightings = pd.DataFrame(
        [
            ("beaver", 0, 0, 100, 100, 3.0),
            ("fox", 500, 0, 600, 100, 2.0),
            ("fox", 200, 0, 300, 100, 0.5),  # The answer, though not the surest.
            ("rabbit", 230, 0, 270, 40, -1.0),  # Its head.
            ("fox", 200, 95, 300, 190, 0.0),  # Its legs.
            ("rabbit", 0, 200, 100, 300, np.nan),  # Only the scout has seen it.
        ],
        columns=["character", "left", "top", "right", "bottom", "normalised_score"],
    ).assign(mission="7", width=800, height=600, probability=[0.9, 0.8, 0.4, 0.1, 0.1, 0.05])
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
    shown = [(crop["agent"], crop["x"], crop["note"].split()[0]) for crop in mission["crops"]]
    assert shown == [
        ("F", 250, "Uncertain,"),
        ("B", 50, "Likely,"),
        ("F", 550, "Likely,"),
        ("R", 50, "Not"),
    ]


def test_previews_are_cached_by_content(tmp_path):
    Image.new("RGB", (2000, 1000), "blue").save(tmp_path / "0000.png")
    mission = make_missions(1)[0] | {"digest": digest_bytes((tmp_path / "0000.png").read_bytes())}
    source, names = Source(str(tmp_path), "spyc_data"), file_names(mission)
    for file, folder in [("0000.png", "made"), ("renamed, and never read.png", "again")]:
        write_previews([mission | {"file": file}], source, tmp_path / "cache", tmp_path / folder, 1)
        preview, detail = (
            Image.open(tmp_path / folder / names[key]) for key in ("preview", "detail")
        )
        assert (preview.size, detail.size) == ((1280, 640), (2000, 1000))
        assert np.argmax(preview.getpixel((0, 0))) == 2


def test_the_plotted_spiral_is_the_editorials(tmp_path):
    train, _ = draw_missions(100, 0)
    pairs = pairs_by_name({name: name for name in train.select_dtypes("number")})
    write_geometry(editorial_geometry(pairs, find_spiral(train, pairs)), tmp_path / "geometry.json")
    [point] = [point for point in read_geometry(tmp_path / "geometry.json") if point.spiral]
    waves = point.spiral.waves(train[list(point.columns)].to_numpy())
    phases = add_polar_features(train, pairs, find_spiral(train, pairs))[PHASE]
    assert waves / (6 * np.pi) % 1 == pytest.approx(phases.to_numpy())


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
        ({}, ["80.0% of such answers name", "judge its sample"]),
        ({"by_eye": [SHARE]}, ["roughly 60 of 100", "2 are still"]),
        ({"by_eye": [SHARE | {"value": 0.996, "high": 1}]}, ["<b>&gt;99%</b>", "to 100%"]),
        (
            {"estimate": [SHARE | {"value": 91.2}], "every": 4},
            ["about 91.2 of", "Run again without"],
        ),
    ],
)
def test_the_result_is_told_from_what_the_run_knows(tmp_path, known, said):
    values = {"score": [], "estimate": [], "by_eye": [], "every": 1, "answered": 9, "caveat": ""}
    values["answers_file"] = "submission.csv"
    values["errors"] = {"accuracy": SHARE | {"value": 0.8}, "is_guessing": False}
    page = tmp_path / "page.html"
    write_page("report/spyc_result.html", page, settings={"recipe": "best"}, **values | known)
    assert [piece for piece in said if piece not in page.read_text()] == []


def test_the_comparison_shows_the_paired_difference_where_there_is_one(tmp_path):
    values = dict.fromkeys(["score", "least_certain", "model_scores", "stages", "sheet"], ())
    values |= {"settings": {"recipe": "best"}, "certainty": np.ones(1)}
    row = {"model": "m", "accuracy": 0.5, "standard_error": 0.02, "published": None}
    for extra in ({}, {"difference": -0.125, "difference_error": 0.011}):
        write_page("report/creatures.html", tmp_path / "a", comparison=[row | extra], **values)
        assert ("-12.5 ± 1.1" in (tmp_path / "a").read_text()) == bool(extra)


def test_the_worked_mission_has_a_cell_with_a_deciding_column():
    features = pd.DataFrame({"town": ["Lyon", "Nice"] * 30, "age": np.arange(60.0)})
    labels = np.where(features["age"] < 30, "Castor", "Renard")
    labels = pd.Series(labels).where(features["town"] == "Nice", "Raton laveur")
    tested = pd.DataFrame({"town": ["Lyon", "Nice", "Nice"], "age": [5, np.nan, 50]}, list("012"))
    example = explain_cells(fit_table_model(features, labels), tested, make_missions(3))["example"]
    assert (example["mission"]["key"], example["value"]) == ("2", 50)
    assert (example["place"], example["cell"]["deciding_column"]) == ({"town": "Nice"}, "age")


def test_the_scouts_table_has_the_datas_own_labels():
    rows = [{"measure": "fox, scout alone"}, {"measure": "512 px, scout alone"}]
    measures = [row["measure"] for row in with_labels(rows, {"renard": "fox"})]
    assert measures == ["renard, scout alone", "512 px, scout alone"]


def test_stages_go_by_their_recorded_times_and_shards_side_by_side_count_once(tmp_path):
    jobs = {"search_0": (110, 10, 9, 200), "search_1": (112, 4, 3, 300), "fit": (105, 7, 7, 100)}
    for name, usage in jobs.items():
        table = pd.DataFrame([usage], columns=["start", "s", "cpu_time", "max_rss"])
        table.to_csv(tmp_path / name, sep="\t", index=False)
    table.drop(columns="start").to_csv(tmp_path / "from 0.4", sep="\t", index=False)
    names = {"Search": ["search_0", "search_1"], "Fit": ["fit", "missing"], "Old": ["from 0.4"]}
    assert time_by_stage({stage: map(tmp_path.joinpath, own) for stage, own in names.items()}) == [
        ("Fit", 1, 7, 7, 100),
        ("Search", 2, 10, 12, 300),
        ("All stages", 3, 15, 19, 300),
    ]


@pytest.mark.parametrize("name", ["verdicts (1).csv", "Copy of verdicts.csv", "trial/verdicts.csv"])
def test_a_later_export_under_another_name_is_named(tmp_path, name):
    file, other = tmp_path / "verdicts.csv", tmp_path / name
    (tmp_path / "trial").mkdir()
    other.touch()
    os.utime(other, (1000, 1000))
    said = describe_verdicts_file(str(file), "spyc_verdicts", str(tmp_path / "trial"))
    assert f"there is no {file}.\n{other} is newer" in said
    for date, is_named in [(999, True), (1001, False)]:
        file.touch()
        os.utime(file, (date, date))
        said = describe_verdicts_file(str(file), "spyc_verdicts", str(tmp_path / "trial"))
        assert (f"those in {file}" in said, str(other) in said) == (True, is_named)

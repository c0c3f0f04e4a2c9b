"""Tests the reports and Spy-C's review page in Chromium. `make test-browser` runs it."""

import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest
import yaml
from PIL import Image
from playwright.sync_api import expect

from browsing import (
    FOLDER,
    MARKUP,
    NARROW,
    WIDE,
    download,
    drag,
    on_a_phone,
    on_screen,
    press,
    shown_width,
    stored,
    touch,
)
from hideseek.generate import creatures, spyc
from hideseek.generate.scenes import SceneSettings
from hideseek.io.digests import digest_bytes
from hideseek.io.sources import Source
from hideseek.pages.review.previews import write_previews
from hideseek.pages.review.shared import picture_mark
from hideseek.pages.review.spyc import describe, estimate_d
from hideseek.search.cast import AGENTS
from reviewing import MISSIONS, SPYC_COLUMNS, make_missions, read, row, spyc_page, write_rows
from running import read_csv, run

pytestmark = pytest.mark.browser


def move_point(page, across, down):
    page.click("#pick")
    page.mouse.click(*on_screen(page, across, down))


def take_runner_up(page, text):
    page.locator("#runners-up > div", has_text=text).get_by_text("Use this").press("Enter")


def export(page, path):
    return download(page, path).set_index("id")


def test_keys_judge_the_sample_and_the_workflow_agrees_with_the_page(page, tmp_path):
    page.goto(spyc_page(tmp_path))
    page.fill("#step", "2")
    press(page, "Enter", "r", "w", "u", "ArrowRight", "Shift+R", "Alt+w")
    page.reload()
    assert page.inner_text("#title") == "0010"
    assert page.inner_text("#judged") == "4 of 6 judged"
    sampled = page.inner_text("#estimate")
    assert "67%" in sampled

    page.check("#doubt")
    assert page.inner_text("#title") == "0011"
    press(page, "w", "w")
    assert page.inner_text("#estimate") == sampled
    assert page.inner_text("#waiting") == "6 not exported"
    page.check("#sample")
    assert page.inner_text("#judged") == "4 of 6 judged"

    rows = export(page, tmp_path / "verdicts.csv")
    assert rows["verdict"][::2].tolist() == ["right", "wrong", "unsure", "", "right", "wrong"]
    assert page.inner_text("#waiting") == ""
    estimate = estimate_d(MISSIONS, read(tmp_path / "verdicts.csv", MISSIONS))
    assert describe(estimate).startswith(page.locator("footer p").first.inner_text())


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_clicks_correct_an_answer_which_then_counts_as_wrong(page, tmp_path, size):
    page.set_viewport_size(size)
    page.goto(spyc_page(tmp_path))
    move_point(page, 0.75, 0.25)
    page.click("#right")
    page.click("#probabilities >> text=Castor")
    page.click("#next")
    take_runner_up(page, "Raton laveur")
    page.click("#next")
    move_point(page, 0.16, 0.41)  # Within the square.
    press(page, "r")
    move_point(page, 0.9, 0.9)
    press(page, "Backspace")

    rows = export(page, tmp_path / "verdicts.csv")
    assert rows["verdict"][:5].tolist() == ["wrong", "wrong", "wrong", "right", ""]
    assert rows["agent"][:5].tolist() == ["Renard", "Castor", "Raton laveur", "Renard", ""]
    points = rows[["x", "y"]][:4].astype(int).to_numpy().ravel()
    assert points == pytest.approx([1500, 250, 300, 400, 900, 400, 320, 410], abs=8)


def test_the_page_asks_about_the_correction_that_it_shows(page, tmp_path):
    page.goto(spyc_page(tmp_path))
    take_runner_up(page, "Castor")
    assert page.inner_text("#agent") == "Castor"
    assert "beaver" in page.inner_text("#looks")
    assert page.get_attribute("#chosen svg", "viewBox") == "1375 275 250 250"
    assert not page.locator("#verdicts [aria-pressed=true]").count()
    press(page, "r", "ArrowLeft")
    assert page.get_attribute("#verdicts [aria-pressed=true]", "id") == "right"

    file = tmp_path / "verdicts.csv"
    first = export(page, file).iloc[0]
    assert first[["agent", "corrected_verdict", "verdict"]].tolist() == ["Castor", "right", "wrong"]
    page.goto(spyc_page(tmp_path, saved=file))
    assert page.inner_text("#waiting") == ""
    assert "found in 0%" in page.inner_text("#estimate")


@pytest.mark.parametrize("verdict", ["Escape", "r", "u"])
def test_a_correction_that_is_changed_back_leaves_the_verdict_as_it_was(page, tmp_path, verdict):
    page.goto(spyc_page(tmp_path))
    press(page, verdict, "ArrowLeft")
    before = export(page, tmp_path / "verdicts.csv")
    page.press("#probabilities >> text=Castor", "Enter")
    page.reload()
    page.press("#probabilities >> text=Renard", "Enter")
    assert export(page, tmp_path / "verdicts.csv").equals(before)

    move_point(page, 0.9, 0.9)
    press(page, "m")
    drag(page, on_screen(page, 0.92, 0.9), on_screen(page, 0.18, 0.4))
    assert "Corrected to Renard at 3" in page.inner_text("#status")
    assert export(page, tmp_path / "verdicts.csv")["verdict"].equals(before["verdict"])
    take_runner_up(page, "The automatic answer")
    assert export(page, tmp_path / "verdicts.csv").equals(before)


def test_looking_by_mouse_and_keys_records_nothing(page, tmp_path):
    page.goto(spyc_page(tmp_path))
    before, whole, spot = stored(page), shown_width(page), on_screen(page, 0.7, 0.4)
    page.mouse.click(*spot)
    page.mouse.wheel(0, -300)
    page.wait_for_function(
        "whole => $('layers').getBoundingClientRect().width > 2 * whole", arg=whole
    )
    assert on_screen(page, 0.7, 0.4) == pytest.approx(spot, abs=3)

    press(page, "m")  # Even while a point is asked for, a drag outside the square only pans.
    page.mouse.down()
    page.mouse.move(spot[0] - 90, spot[1] + 40, steps=3)
    page.mouse.up()
    assert on_screen(page, 0.7, 0.4) == pytest.approx((spot[0] - 90, spot[1] + 40), abs=3)
    press(page, "Escape", "Shift+ArrowRight")
    assert on_screen(page, 0.7, 0.4)[0] < spot[0] - 150
    press(page, "+", "0")
    assert shown_width(page) == pytest.approx(whole)

    page.locator("#runners-up .crop").first.click()
    frame = page.locator("#scene").bounding_box()
    middle = frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 2
    assert on_screen(page, 0.75, 0.4) == pytest.approx(middle, abs=2)
    assert (stored(page), page.inner_text("#title")) == (before, "0000")

    press(page, "m", "Enter")
    assert "Corrected to Renard at 1500, 400." in page.inner_text("#status")
    assert on_screen(page, 0.75, 0.4) == pytest.approx(middle, abs=30)


def test_zooming_shows_the_pictures_own_pixels(page, tmp_path):
    stripes = np.zeros((2048, 2048), np.uint8)
    stripes[:, ::2] = 255  # Any smaller copy is grey.
    Image.fromarray(stripes).save(tmp_path / "0000.png")
    digest = digest_bytes((tmp_path / "0000.png").read_bytes())
    missions = [MISSIONS[0] | {"width": 2048, "height": 2048, "digest": digest}]
    source = Source(str(tmp_path), "spyc_data")
    write_previews(missions, source, tmp_path / "cache", tmp_path / "pictures", 1)
    page.goto(spyc_page(tmp_path, missions))
    assert not page.locator("#detail").count()
    press(page, *"+" * 7)
    page.locator("#detail").evaluate("image => image.decode()")
    assert page.is_hidden("#missing")
    shown = Image.open(io.BytesIO(page.locator("#scene").screenshot())).convert("L")
    assert np.asarray(shown).std() > 50


@on_a_phone
def test_every_action_works_by_touch(page, tmp_path):
    page.goto(spyc_page(tmp_path))
    assert page.evaluate("visualViewport.scale") == 1
    for part in ("scene", "chosen", "pick", "right", "unsure", "previous", "undo", "clear"):
        expect(page.locator(f"#{part}")).to_be_in_viewport(ratio=0.99)

    before, whole, (x, y) = stored(page), shown_width(page), on_screen(page, 0.5, 0.5)
    page.touchscreen.tap(x, y)
    page.tap("#pick")
    touch(page, *([(x - gap, y), (x + gap, y)] for gap in (20, 40, 60)))
    assert shown_width(page) == pytest.approx(3 * whole, rel=0.02)
    x, y = on_screen(page, 0.5, 0.5)
    touch(page, *([(x - gone, y)] for gone in (0, 25, 50)))
    assert on_screen(page, 0.5, 0.5) == pytest.approx((x - 50, y), abs=2)
    assert stored(page) == before

    page.touchscreen.tap(*on_screen(page, 0.55, 0.5))
    page.tap("#probabilities >> text=Castor")
    for button in ("#clear", "#undo", "#undo", "#redo", "#next", "#right"):
        page.tap(button)
    rows = export(page, tmp_path / "verdicts.csv")
    assert rows["verdict"][:3].tolist() == ["wrong", "right", ""]
    assert rows["agent"]["0000"] == "Castor"
    assert rows.loc["0000", ["x", "y"]].astype(int).tolist() == pytest.approx([1100, 500], abs=3)


def test_undo_and_redo_go_through_every_earlier_state(page, tmp_path):
    file = write_rows(tmp_path / "verdicts.csv", [row(MISSIONS[0], "right", 1)])
    page.goto(spyc_page(tmp_path, saved=file) + "#0000")
    changes = [
        lambda: move_point(page, 0.9, 0.9),
        lambda: press(page, "Backspace"),
        lambda: press(page, "ArrowRight", "u"),
        lambda: (page.check("#doubt"), press(page, "w")),
    ]
    states = [export(page, file).to_csv()]
    for change in changes:
        change()
        states.append(export(page, file).to_csv())
    assert len(set(states)) == 5
    for keys, expected in [("Control+z", states[-2::-1]), ("Control+Shift+z", states[1:])]:
        for state in expected:
            press(page, keys)
            assert export(page, file).to_csv() == state

    press(page, *["Control+z"] * 9)
    assert (page.inner_text("#title"), page.is_checked("#sample")) == ("0000", True)
    page.goto(spyc_page(tmp_path, saved=file) + "#0000")  # The file has what was undone.
    page.reload()
    assert export(page, file).to_csv() == states[0]


def test_the_page_says_why_the_interval_widened(page, tmp_path):
    page.goto(spyc_page(tmp_path))
    press(page, "r", "r")
    assert page.is_hidden("#widened")
    press(page, "ArrowRight", "ArrowRight", "u", "r")
    assert "wider than 44% to 100%" in page.inner_text("#why")
    assert "open: 2 skipped, 1 marked unsure." in page.inner_text("#why")
    assert "interval 19% to 100%" in page.inner_text("#estimate")
    page.click("#settle")
    press(page, "r", "r")
    page.click("#settle")
    press(page, "r")
    assert page.is_hidden("#widened")


def test_what_versions_0_3_and_0_4_stored_in_the_browser_is_whole(page, tmp_path):
    page.goto(spyc_page(tmp_path))
    name = f'["hideseek","{tmp_path}/review.html",["Castor","Raton laveur","Renard"]]'
    judged = {"judged_agent": "Renard", "judged_x": 300, "judged_y": 400}
    exported = {"verdict": "right", "agent": None, "x": None, "y": None, "sample": 2} | judged
    waiting = {"verdict": "wrong", "agent": "Castor", "x": 7, "y": 8, "sample": 2} | judged
    version = '["right",null,null,null,2,"Renard",300,400]'
    items = {
        name: {"order": "sample", "step": 2},
        f"{name} 0 {picture_mark(MISSIONS[0]['digest'])}": {
            "cells": exported,
            "known": ["", version],
        },
        f"{name} 2 {picture_mark(MISSIONS[2]['digest'])}": {"cells": waiting, "known": [""]},
    }
    texts = {key: json.dumps(value) for key, value in items.items()}
    page.evaluate("items => Object.assign(localStorage, items)", texts)
    page.reload()
    assert page.inner_text("#judged") == "2 of 6 judged"
    assert page.inner_text("#waiting") == "1 not exported"
    rows = export(page, tmp_path / "verdicts.csv")
    assert rows["verdict"]["0000"] == "right"
    assert rows.loc["0002"].tolist()[:5] == ["wrong", "Castor", "7", "8", "2"]

    # With the file that was exported then, and a change since.
    changed = json.dumps({"cells": waiting, "known": [version]})
    page.evaluate("([key, value]) => localStorage.setItem(key, value)", [[*items][1], changed])
    file = write_rows(tmp_path / "verdicts.csv", [row(MISSIONS[0], "right", 2)])
    page.goto(spyc_page(tmp_path, saved=file))
    assert export(page, file)["agent"]["0000"] == "Castor"


def test_kept_verdicts_belong_to_one_run_picture_and_answer(page, tmp_path):
    page.goto(spyc_page(tmp_path))
    move_point(page, 0.5, 0.5)
    press(page, "w", "r")
    for folder, missions in [
        (tmp_path / "other run", MISSIONS),
        (tmp_path, make_missions(12, "b")),
    ]:
        page.goto(spyc_page(folder, missions))
        assert page.inner_text("#judged") == "0 of 12 judged"

    page.goto(spyc_page(tmp_path, [MISSIONS[0] | {"x": 10}, *MISSIONS[1:]]))
    assert page.inner_text("#judged") == "1 of 12 judged"
    assert "open: 1 changed by a rerun." in page.inner_text("#why")
    assert "Corrected to Renard" in page.inner_text("#status")
    assert "for an earlier answer" in page.inner_text("#status")

    page.check("#doubt")
    page.click("#map [title='0000']")
    press(page, "w")
    assert "going by 1 of" in page.inner_text("#estimate")
    assert "open: 1 skipped." in page.inner_text("#why")


def test_the_later_of_the_file_and_the_browser_wins_and_nothing_is_dropped(page, tmp_path):
    file = tmp_path / "verdicts.csv"
    page.goto(spyc_page(tmp_path))
    press(page, "r", "r", "r")
    export(page, file)
    press(page, "ArrowLeft", "u")
    page.goto(spyc_page(tmp_path, saved=file))

    rows = [
        [*row(MISSIONS[0], "wrong", 1), '"a note, kept"'],  # Edited, and the next row lost.
        [*row(MISSIONS[2], "right", 1), ""],
        [*row(make_missions(99, "b")[98], "right", 1), ""],
    ]
    page.goto(spyc_page(tmp_path, saved=write_rows(file, rows, [*SPYC_COLUMNS, "note"])))
    assert page.inner_text("#waiting") == "2 not exported"
    rows = export(page, file)
    assert rows["verdict"].iloc[[0, 1, 2, -1]].tolist() == ["wrong", "right", "unsure", "right"]
    assert rows["note"]["0000"] == "a note, kept"


def test_a_pictures_name_may_hold_anything(page, tmp_path):
    name = "caf\udce9\r{a}" + "a" * 242 + ".png"  # With a byte that is not UTF-8.
    page.set_viewport_size(NARROW)
    page.goto(spyc_page(tmp_path, [MISSIONS[0] | {"file": name}]))
    press(page, "r")
    assert page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"]
    assert export(page, tmp_path / "verdicts.csv")["verdict"].tolist() == ["right"]


def test_a_thousand_missions_open_without_fetching_their_pictures(page, tmp_path):
    missions = make_missions(1000)
    saved = write_rows(tmp_path / "verdicts.csv", [row(own, "right", 16) for own in missions])
    address = spyc_page(tmp_path, missions, saved) + "#0999"
    fetched = set()
    page.on("request", lambda request: fetched.add(request.url))
    page.goto(address)
    assert page.inner_text("#judged") == "1000 of 1000 judged"
    assert 0 < len(fetched) < 20


@pytest.fixture(scope="module")
def solved(tmp_path_factory, tiny_model):
    """Runs both problems through the workflow, with markup in labels and file names."""
    folder = tmp_path_factory.mktemp("pages")
    small = spyc.DatasetSettings(scene=SceneSettings(sides={256: 1}), sprite_style=None)
    spyc.write_dataset(folder / "spyc", scenes=4, training_rows=50, settings=small)
    (folder / "spyc/data/images").rename(folder / "spyc/data" / FOLDER)
    creatures.write_dataset(
        folder / "creatures", images=10, settings=replace(creatures.HARD, examples=2)
    )
    shape = read_csv(folder / "creatures/truth.csv")["label"][0]
    for file in folder.rglob("*.csv"):
        read_csv(file).replace(["fox", shape], MARKUP).to_csv(file, index=False)
    cast = yaml.safe_load(AGENTS.read_bytes())
    cast["characters"]["fox"]["aliases"] = [MARKUP]
    (folder / "cast.yaml").write_text(yaml.safe_dump(cast))
    config = {
        **{f"{name}_data": f"{name}/data" for name in ("spyc", "creatures")},
        **{f"{name}_truth": f"{name}/truth.csv" for name in ("spyc", "creatures")},
        "spyc_cast": "cast.yaml",
        "detector": tiny_model("owlvit"),
        "classifier": tiny_model("clip"),
        "backbone": tiny_model("resnet"),
        "precision": "int8",
        "boxes": 5,
        "shards": 1,
        "creatures_shards": 1,
        "spyc_report_cv": False,
    }
    run(folder, "spyc_review", "spyc_report", "creatures_report", **config)
    return folder, config


@pytest.mark.parametrize("name", ["spyc/review", "spyc/report", "creatures/report"])
def test_a_page_fits_the_window_shows_its_pictures_and_keeps_markup_as_text(page, solved, name):
    page.goto((solved[0] / f"results/{name}.html").as_uri())
    assert MARKUP in page.inner_text("body")
    assert not page.locator("marquee, [onerror]").count()
    widths = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
    assert widths
    assert all(widths)
    for size in (WIDE, NARROW):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]


@pytest.mark.parametrize(("name", "factor"), [("spyc", 1), ("creatures", 100)])
def test_a_report_opens_with_its_result_and_the_next_step(page, solved, name, factor):
    results = solved[0] / "results" / name
    page.goto((results / "report.html").as_uri())
    summary = page.locator("section").first.inner_text()
    assert f"{factor * float(read_csv(results / 'score.csv')['value'][0]):.1f}" in summary
    assert "submission.csv" in summary
    stages = page.locator("#time tbody th").all_inner_texts()
    assert {"spyc": "Preparing the models", "creatures": "Naming the shapes"}[name] in stages
    assert not re.search("_", "".join(stages))
    assert not re.search(r"(?m)^\s*[ad](,|\s*$)", page.locator("#score").text_content())


def test_the_report_works_through_a_mission(page, solved):
    results = solved[0] / "results/spyc"
    page.goto((results / "report.html").as_uri())
    mission = page.inner_text("#cells h3").split()[-1]
    agent, x, y = read_csv(results / "submission.csv").set_index("id").loc[mission]
    steps = page.locator("#cells li").all_inner_texts()
    assert page.inner_text("#cells .example th") in steps[0]
    assert f"{agent} at {x}, {y}" in steps[-1]


def test_an_export_corrects_a_copy_of_the_submission(page, solved):
    folder, config = solved
    results = folder / "results/spyc"
    automatic = read_csv(results / "submission.csv")
    page.goto((results / "review.html").as_uri())
    assert FOLDER in page.inner_text("#file")
    page.get_by_role("button", name=MARKUP, exact=True).click()
    move_point(page, 0.5, 0.25)
    export(page, results / "verdicts.csv")

    assert "/submission.csv" not in run(folder, "spyc_review", **config)

    assert "<code>corrected_submission.csv<" in (results / "report.html").read_text()
    corrected = read_csv(results / "corrected_submission.csv")
    assert corrected.iloc[0, 1:].tolist() == [MARKUP, "128", "64"]
    assert corrected[1:].equals(automatic[1:])
    assert read_csv(results / "submission.csv").equals(automatic)

    export(page, results / "verdicts (1).csv")
    said = run(folder, "spyc_review", **config)
    assert "those in results/spyc/verdicts.csv.\nresults/spyc/verdicts (1).csv is newer" in said


def test_snakemakes_report_gathers_both_pages(page, solved):
    folder, config = solved
    run(folder, "spyc_report", "creatures_report", "--report", folder / "all.html", **config)
    for title in ("Where Is Spy-C?", "Creatures of the Static"):
        page.goto((folder / "all.html").as_uri())
        page.get_by_text(title).click()
        page.locator("tbody a").first.click()
        assert page.frame_locator("iframe").locator("h1").inner_text() == title

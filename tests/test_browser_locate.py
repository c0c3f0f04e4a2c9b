"""Tests locate's review page in Chromium. `make test-browser` runs it."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from playwright.sync_api import expect

from browsing import (
    FOLDER,
    MARKUP,
    NARROW,
    PHONES,
    WIDE,
    download,
    drag,
    on_a_phone,
    on_screen,
    press,
    stored,
    touch,
)
from hideseek.pages.review.locate import COLUMNS, correct, read_verdicts
from hideseek.search.geometry import BOX
from reviewing import PAGES, PARTY, SIGHTINGS, locate_page, sighting_row, write_rows
from running import read_csv, run

pytestmark = pytest.mark.browser

NAME = "{a}\n" + "a" * 246 + ".png"


def spot(page, x, y):
    return on_screen(page, x / 2000, y / 1000)


def corrected(page, folder, sightings=SIGHTINGS):
    """Returns the table that the workflow would make of the page's export."""
    download(page, folder / "verdicts.csv")
    verdicts = read_verdicts(str(folder / "verdicts.csv"), PAGES, PARTY)["by_picture"]
    return correct(sightings, verdicts, PAGES, PARTY, 0.5)[0].fillna("")


def test_keys_judge_each_likely_sighting_and_each_best_guess(page, tmp_path):
    page.goto(locate_page(tmp_path))
    assert page.inner_text("#question") == "Does the box hold a woman wearing a hat?"
    press(page, "a", "s", "ArrowRight")
    page.reload()
    assert page.inner_text("#title") == "fair, 2.png"
    press(page, "r", "ArrowRight", "a", "r", "m", "s", "Backspace")
    assert "There is no sighting here" in page.inner_text("#question")
    assert page.inner_text("#judged") == "3 of 3 judged"
    assert page.inner_text("#waiting") == "2 not exported"

    table = corrected(page, tmp_path)
    assert table[["character", "left", "verdict"]].to_numpy().tolist() == [
        ["Zoé", 100, "accepted"],
        ["Zoé", 1000, ""],
        ["007", 600, "accepted"],
    ]
    assert read_csv(tmp_path / "verdicts.csv").query("sprite == 'yes'")["left"].tolist() == ["600"]
    assert page.inner_text("#waiting") == ""


def test_the_mouse_moves_redraws_and_adds_and_each_step_can_be_undone(page, tmp_path):
    page.goto(locate_page(tmp_path))
    before = stored(page)
    page.mouse.click(*spot(page, 900, 900))
    page.click("#redraw")
    page.mouse.click(*spot(page, 900, 900))
    page.click("#cancel")
    page.mouse.click(*spot(page, 950, 950))
    assert stored(page) == before

    states = [corrected(page, tmp_path)]
    for button, points in [
        ("#pick", [(1990, 500)]),
        ("#redraw", [(500, 400), (300, 100)]),
        ("#additions >> text=007", [(1500, 900), (1700, 800)]),
    ]:
        page.click(button)
        for point in points:
            page.mouse.click(*spot(page, *point))
        states.append(corrected(page, tmp_path))
    assert states[1].loc[0, BOX].tolist() == pytest.approx([1900, 400, 2000, 600], abs=3)
    assert states[3]["verdict"].tolist() == ["moved", "", "added", "", ""]
    boxes = states[3].loc[[0, 2], BOX].to_numpy().ravel()
    assert boxes == pytest.approx([300, 100, 500, 400, 1500, 800, 1700, 900], abs=3)

    press(page, "ArrowDown")
    for keys, expected in [("Control+z", states[-2::-1]), ("Control+Shift+z", states[1:])]:
        for state in expected:
            press(page, keys)
            assert corrected(page, tmp_path).equals(state)


@pytest.mark.parametrize("page", [{"viewport": WIDE}, PHONES[0]], indirect=True)
def test_a_box_is_dragged_and_drawn_by_dragging(page, tmp_path):
    page.goto(locate_page(tmp_path))
    for key, start, end, box in [
        ("m", (120, 200), (920, 300), [900, 200, 1000, 400]),
        ("b", (1500, 900), (1100, 500), [1100, 500, 1500, 900]),
        ("2", (300, 300), (-20, 700), [0, 300, 300, 700]),
    ]:
        press(page, key)
        drag(page, spot(page, *start), spot(page, *end))
        assert pytest.approx(box, abs=8) in corrected(page, tmp_path)[BOX].to_numpy().tolist()


def test_a_mouse_drags_the_box_only_where_there_is_nothing_to_pan(page, tmp_path):
    page.goto(locate_page(tmp_path))
    drag(page, spot(page, 150, 200), spot(page, 450, 200))
    press(page, "z")
    drag(page, spot(page, 450, 200), spot(page, 550, 200))
    assert corrected(page, tmp_path).loc[0, BOX].tolist() == [400, 100, 500, 300]


@pytest.mark.parametrize("before", [[], ["a"], ["r"], ["b", "r"], ["b", "s"]], ids="".join)
def test_a_change_that_is_changed_back_leaves_the_verdict_as_it_was(page, tmp_path, before):
    page.goto(locate_page(tmp_path, SIGHTINGS[:1]))
    for key in before:
        press(page, key)
        if key == "b":
            drag(page, spot(page, 900, 500), spot(page, 1100, 800))
    file = tmp_path / "verdicts.csv"
    exported = download(page, file)
    assert ("b" in before) == (exported["left"][0] == "900")
    for there, back in ["ss", *(["ar" if "r" in before else "ra"] if before else [])]:
        press(page, there)
        assert not download(page, file).equals(exported)
        page.reload()
        page.screenshot()  # Waits for a frame, before which Chromium may drop a key press.
        press(page, back)
        assert download(page, file).equals(exported)


def test_a_verdict_leads_to_the_next_open_sighting_and_never_to_a_judged_one(page, tmp_path):
    third = SIGHTINGS[1:2].assign(left=1500, right=1600, confidence=0.1, rank=3)
    page.goto(locate_page(tmp_path, pd.concat([SIGHTINGS, third])))
    press(page, "ArrowRight", "a", "a")  # The second leads back to the one that was skipped.
    page.click("#map [title='beach.png']")
    page.press("#entries .crop >> nth=1", "Enter")
    press(page, "r", "r")
    assert page.inner_text("#title") == "fair, 2.png"
    press(page, "a")

    rerun = SIGHTINGS.copy()
    rerun.loc[0, ["top", "bottom"]] = 600, 800
    page.goto(locate_page(tmp_path, rerun))
    press(page, "r", "r", "r")
    table = corrected(page, tmp_path, rerun)
    assert table[["top", "verdict"]].to_numpy().tolist() == [
        [top, "accepted"] for top in (100, 600, 100)
    ]


def test_what_version_0_4_stored_in_the_browser_is_whole(page, tmp_path):
    page.goto(locate_page(tmp_path))
    name = f'["hideseek locate","{tmp_path}/review.html"]'
    box, judged = [110, 90, 210, 290], [100, 100, 200, 300]
    moved = {
        "character": "Zoé",
        "verdict": "accepted",
        "box": box,
        "judged": judged,
        "sprite": True,
    }
    added = moved | {"character": "007", "judged": None, "sprite": False}
    version = json.dumps([[moved]], separators=",:", ensure_ascii=False)
    change = {"cells": {"verdicts": [added, moved]}, "known": ["", version]}
    items = {name: "doubt", f"{name} beach.png p{PAGES[0]['digest'][:12]}": json.dumps(change)}
    page.evaluate("items => Object.assign(localStorage, items)", items)
    file = tmp_path / "verdicts.csv"
    write_rows(file, [sighting_row(PAGES[0], "Zoé", "accepted", box, judged, "yes")], COLUMNS)
    page.goto(locate_page(tmp_path, saved=file))
    assert (page.is_checked("#doubt"), page.inner_text("#waiting")) == (True, "1 not exported")
    rows = download(page, file)[["character", "left", "judged_left", "sprite"]][:2]
    assert rows.to_numpy().tolist() == [["007", "110", "", ""], ["Zoé", "110", "100", "yes"]]


def test_keys_alone_add_a_sighting_where_there_was_none(page, tmp_path):
    page.goto(locate_page(tmp_path) + "#empty.png")
    press(page, "+", "+", "2", "Enter", "Shift+ArrowRight", "Shift+ArrowDown", "Enter")
    added = corrected(page, tmp_path).iloc[-1]
    assert added[["picture", "character", "left", "top"]].tolist() == [
        "empty.png",
        "007",
        1000,
        500,
    ]


@on_a_phone
def test_every_action_works_by_touch(page, tmp_path):
    page.goto(locate_page(tmp_path))
    assert page.evaluate("visualViewport.scale") == 1
    for part in ("scene", "chosen", "pick", "redraw", "accepted", "rejected", "undo", "clear"):
        expect(page.locator(f"#{part}")).to_be_in_viewport(ratio=0.99)
    page.tap("#rejected")
    assert page.inner_text("#character") == "007"
    page.tap("#additions >> text=Zoé")
    page.touchscreen.tap(*spot(page, 900, 500))
    x, y = spot(page, 1000, 600)
    touch(page, *([(x - gap, y), (x + gap, y)] for gap in (20, 30, 40)))
    page.touchscreen.tap(*spot(page, 1100, 800))
    page.tap("#sprite")
    page.tap("#entries .crop >> nth=2")
    page.tap("#accepted")

    table = corrected(page, tmp_path)
    assert table["verdict"].tolist() == ["added", "accepted", ""]  # The added box covers one.
    assert table.loc[0, BOX].tolist() == pytest.approx([900, 500, 1100, 800], abs=8)


def test_after_a_rerun_the_page_and_the_workflow_agree_on_what_was_judged(page, tmp_path):
    page.goto(locate_page(tmp_path))
    press(page, "r", "a")
    for shift in (0, 30, 40, 60):  # Some of these boxes still match, and some do not.
        moved = SIGHTINGS.assign(left=SIGHTINGS["left"] + shift, right=SIGHTINGS["right"] + shift)
        page.goto(locate_page(tmp_path, moved) + "#beach.png")
        page.reload()
        table = corrected(page, tmp_path, moved).query("picture == 'beach.png'")
        assert table.query("verdict == 'accepted'")["left"].tolist() == [600]
        shown = page.locator("#entries > :not(.rejected) b").all_inner_texts()
        assert shown == table["character"].tolist()
        assert len(shown) == {0: 2, 30: 2, 40: 3, 60: 4}[shift]


def test_the_file_and_the_browser_are_merged_and_nothing_is_dropped(page, tmp_path):
    file = tmp_path / "verdicts.csv"
    page.goto(locate_page(tmp_path))
    press(page, "a", "a")
    exported = download(page, file)
    press(page, "ArrowLeft", "r")
    exported.assign(note="kept")[::-1].to_csv(file, index=False)  # As a spreadsheet might.
    page.goto(locate_page(tmp_path, saved=file))
    assert page.inner_text("#waiting") == "1 not exported"
    rows = download(page, file).query("verdict != ''")
    assert rows[["verdict", "note"]].to_numpy().tolist() == [
        ["rejected", "kept"],
        ["accepted", "kept"],
    ]

    gone = PAGES[0] | {"file": "gone.png", "digest": "0" * 32}
    rows = [sighting_row(own, "Wally", "accepted", [1, 2, 30, 40]) for own in (PAGES[1], gone)]
    page.goto(locate_page(tmp_path, saved=write_rows(file, rows, COLUMNS, separator=";")))
    assert download(page, file)["character"].tolist() == ["007", "Zoé", "Wally", "", "Wally"]


def test_a_thousand_pictures_open_without_being_fetched(page, tmp_path):
    pictures = [PAGES[0] | {"file": f"{n}.png", "digest": f"{n:032}"} for n in range(1000)]
    sightings = pd.concat(SIGHTINGS.assign(picture=own["file"]) for own in pictures)
    fetched = set()
    page.on("request", lambda request: fetched.add(request.url))
    page.goto(locate_page(tmp_path, sightings, pictures=pictures))
    assert page.inner_text("#picture-place") == "Picture 1 of 1000"
    assert 0 < len(fetched) < 20


def test_an_export_reaches_the_corrected_files_and_outlives_a_rerun(page, tmp_path, tiny_model):
    (tmp_path / "pages" / FOLDER).mkdir(parents=True)
    blocks = Image.fromarray(np.random.default_rng(0).integers(0, 256, (6, 6, 3), np.uint8))
    blocks.resize((200, 100), Image.Resampling.NEAREST).save(tmp_path / "pages" / FOLDER / NAME)
    (tmp_path / "cast.yaml").write_text(yaml.safe_dump({"characters": {MARKUP: {"kind": "a cat"}}}))
    models = {"detector": tiny_model("owlvit"), "classifier": tiny_model("clip")}
    models |= {"backbone": tiny_model("resnet")}
    config = {"pictures": "pages", "cast": "cast.yaml", "shards": 1, **models}
    results = tmp_path / "results/locate"
    run(tmp_path, "locate_review", **config)
    automatic = (results / "sightings.csv").read_bytes()

    page.goto((results / "review.html").as_uri())
    assert (page.inner_text("#character"), page.text_content("#title")) == (
        MARKUP,
        f"{FOLDER}/{NAME}",
    )
    assert not page.locator("marquee, [onerror]").count()
    page.locator("#picture").evaluate("image => image.decode()")
    press(page, "1")
    for corner in [(0.1, 0.2), (0.5, 0.9)]:
        page.mouse.click(*on_screen(page, *corner))
    press(page, "s")
    download(page, results / "verdicts.csv")
    page.set_viewport_size(NARROW)
    assert page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"]

    assert "1 added" in run(tmp_path, "locate_review", **config)
    assert (results / "sightings.csv").read_bytes() == automatic
    [sprite] = results.glob("sprites/*.png")
    assert Image.open(sprite).size == (80, 70)

    sprite.parent.rename(tmp_path / "pages/sprites")
    assert "Sprites of" in run(tmp_path, "locate_review", **config)
    best = read_csv(results / "corrected_sightings.csv").iloc[0]
    assert best[[*BOX, "verdict"]].tolist() == ["20", "20", "100", "90", "added"]
    coco = json.loads((results / "corrected_coco.json").read_bytes())
    assert coco["annotations"][0]["bbox"] == [20, 20, 80, 70]

"""Tests locate's review page in Chromium. `make test-browser` runs it."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from playwright.sync_api import expect

from browsing import FOLDER, MARKUP, NARROW, download, on_a_phone, on_screen, press, stored, touch
from hideseek.pages.review.locate.corrections import correct
from hideseek.pages.review.locate.page import write_review
from hideseek.pages.review.locate.verdicts import COLUMNS, read_verdicts
from hideseek.search.geometry import BOX
from reviewing import PAGES, PARTY, SIGHTINGS, sighting_row, write_rows
from running import read_csv, run

pytestmark = pytest.mark.browser


def review(folder, sightings=SIGHTINGS, saved=None, pictures=PAGES):
    verdicts = saved and read_verdicts(str(saved), pictures, PARTY)
    path = folder / "review.html"
    write_review(path, pictures, sightings, folder / "pictures", PARTY, 1, verdicts, "verdicts.csv")
    return path.as_uri()


def spot(page, x, y):
    return on_screen(page, x / 2000, y / 1000)


def corrected(page, folder, sightings=SIGHTINGS):
    """Returns the table that the workflow would make of the page's export."""
    download(page, folder / "verdicts.csv")
    verdicts = read_verdicts(str(folder / "verdicts.csv"), PAGES, PARTY)["by_picture"]
    return correct(sightings, verdicts, PAGES, PARTY)[0].fillna("")


def test_keys_judge_each_likely_sighting_and_each_best_guess(page, tmp_path):
    page.goto(review(tmp_path))
    assert page.inner_text("#question") == "Does the box hold a woman wearing a hat?"
    press(page, "a", "s", "ArrowRight")
    page.reload()
    assert page.inner_text("#title") == "fair, 2.png"
    press(page, "r", "a", "r", "m", "s", "Backspace")
    assert "There is no sighting here" in page.inner_text("#question")
    assert page.inner_text("#judged") == "Pictures left to judge: 0"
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
    page.goto(review(tmp_path))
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
        ("#redraw", [(500, 400), (500, 400), (300, 100)]),  # A double click is one corner.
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


def test_keys_alone_add_a_sighting_where_there_was_none(page, tmp_path):
    page.goto(review(tmp_path) + "#empty.png")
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
    page.goto(review(tmp_path))
    assert page.evaluate("visualViewport.scale") == 1
    for part in ("scene", "chosen", "pick", "redraw", "accepted", "rejected", "undo", "clear"):
        expect(page.locator(f"#{part}")).to_be_in_viewport(ratio=0.99)
    page.dblclick("#rejected")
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
    assert table["verdict"].tolist() == ["added", "accepted", "", ""]
    assert table.loc[0, BOX].tolist() == pytest.approx([900, 500, 1100, 800], abs=8)


def test_after_a_rerun_the_page_and_the_workflow_agree_on_what_was_judged(page, tmp_path):
    page.goto(review(tmp_path))
    press(page, "r", "a")
    for shift in (0, 20, 30, 40, 300):  # Some of these boxes still match, and some do not.
        moved = SIGHTINGS.assign(left=SIGHTINGS["left"] + shift, right=SIGHTINGS["right"] + shift)
        page.goto(review(tmp_path, moved) + "#beach.png")
        page.reload()
        table = corrected(page, tmp_path, moved).query("picture == 'beach.png'")
        assert table.query("verdict == 'accepted'")["left"].tolist() == [600]
        shown = page.locator("#entries > :not(.rejected) b").all_inner_texts()
        assert shown == table["character"].tolist()
        assert len(shown) == (2 if shift < 40 else 4)


def test_the_file_and_the_browser_are_merged_and_nothing_is_dropped(page, tmp_path):
    file = tmp_path / "verdicts.csv"
    page.goto(review(tmp_path))
    press(page, "a", "a")
    exported = download(page, file)
    press(page, "ArrowLeft", "r")
    exported.assign(note="kept")[::-1].to_csv(file, index=False)  # As a spreadsheet might.
    page.goto(review(tmp_path, saved=file))
    assert page.inner_text("#waiting") == "1 not exported"
    rows = download(page, file).query("verdict != ''")
    assert rows[["verdict", "note"]].to_numpy().tolist() == [
        ["rejected", "kept"],
        ["accepted", "kept"],
    ]

    gone = PAGES[0] | {"file": "gone.png", "digest": "0" * 32}
    rows = [sighting_row(own, "Wally", "accepted", [1, 2, 30, 40]) for own in (PAGES[1], gone)]
    page.goto(review(tmp_path, saved=write_rows(file, rows, COLUMNS, separator=";")))
    assert download(page, file)["character"].tolist() == ["007", "Zoé", "Wally", "", "Wally"]


def test_a_thousand_pictures_open_without_being_fetched(page, tmp_path):
    pictures = [PAGES[0] | {"file": f"{n}.png", "digest": f"{n:032}"} for n in range(1000)]
    sightings = pd.concat(SIGHTINGS.assign(picture=own["file"]) for own in pictures)
    fetched = set()
    page.on("request", lambda request: fetched.add(request.url))
    page.goto(review(tmp_path, sightings, pictures=pictures))
    assert page.inner_text("#picture-place") == "Picture 1 of 1000"
    assert 0 < len(fetched) < 20


def test_an_export_reaches_the_corrected_files_and_outlives_a_rerun(page, tmp_path, tiny_model):
    (tmp_path / "pages" / FOLDER).mkdir(parents=True)
    blocks = Image.fromarray(np.random.default_rng(0).integers(0, 256, (6, 6, 3), np.uint8))
    blocks.resize((200, 100), Image.Resampling.NEAREST).save(tmp_path / "pages" / FOLDER / "a.png")
    (tmp_path / "cast.yaml").write_text(yaml.safe_dump({"characters": {MARKUP: {"kind": "a cat"}}}))
    models = {"detector": tiny_model("owlvit"), "classifier": tiny_model("clip")}
    models |= {"backbone": tiny_model("resnet")}
    config = {"pictures": "pages", "cast": "cast.yaml", "shards": 1, **models}
    results = tmp_path / "results/locate"
    run(tmp_path, "locate_review", **config)
    automatic = (results / "sightings.csv").read_bytes()

    page.goto((results / "review.html").as_uri())
    assert (page.inner_text("#character"), page.inner_text("#title")) == (MARKUP, f"{FOLDER}/a.png")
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

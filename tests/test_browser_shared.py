"""Tests what both review pages share, in Chromium. `make test-browser` runs it."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from browsing import (
    PHONES,
    WIDE,
    download,
    middle,
    on_a_phone,
    on_screen,
    press,
    shown_width,
    stored,
    taps,
)
from reviewing import PAGES, SIGHTINGS, locate_page, make_missions, spyc_page

pytestmark = pytest.mark.browser

FIRST_VERDICT = "#verdicts > :first-child"
by_mouse_and_touch = pytest.mark.parametrize(
    "page", [{"viewport": WIDE}, PHONES[0]], indirect=True, ids=["mouse", "touch"]
)


@pytest.fixture(params=["spyc", "locate"])
def write_page(request, tmp_path):
    """Gives a function that writes a page of three items, with one thing to judge in each."""
    if request.param == "spyc":
        return lambda saved=None: spyc_page(tmp_path, make_missions(3), saved)
    sightings = pd.concat(SIGHTINGS[:1].assign(picture=own["file"]) for own in PAGES)
    return lambda saved=None: locate_page(tmp_path, sightings, saved)


def corrections(page, folder):
    rows = download(page, folder / "verdicts.csv")
    return rows[rows["verdict"] != ""]


@by_mouse_and_touch
def test_a_double_tap_zooms_and_records_nothing_in_every_tool(page, write_page):
    page.goto(write_page())
    before, whole = stored(page), shown_width(page)
    is_locate = page.locator("#redraw").count()
    for keys in [[], ["m"], *([["b"], ["1"], ["b", "Enter"]] if is_locate else [])]:
        press(page, "Escape", "0", *keys)
        hint, (x, y) = page.inner_text("#pick-what"), on_screen(page, 0.7, 0.7)
        taps(page, [(x, y), (x + 5, y + 5)], gap=0.2)
        assert shown_width(page) > 2 * whole
        assert (stored(page), page.inner_text("#pick-what")) == (before, hint)
        assert page.is_disabled("#undo")
    taps(page, [(x, y)], gap=0)
    assert page.inner_text("#waiting") == "1 not exported"


@by_mouse_and_touch
def test_steady_presses_all_count_and_a_double_tap_counts_once(page, write_page):
    page.goto(write_page())
    taps(page, [middle(page, FIRST_VERDICT)] * 2, gap=0.2)
    expect(page.locator("#note")).to_have_text("A double tap counts once.")
    assert page.inner_text("#judged") == "1 of 3 judged"
    assert page.is_hidden("#done")
    taps(page, [middle(page, FIRST_VERDICT)] * 2, gap=0.4)
    expect(page.locator("#judged")).to_have_text("3 of 3 judged")

    expect(page.locator("#export-done")).to_be_in_viewport(ratio=0.99)
    with page.expect_download():
        page.click("#export-done")
    expect(page.locator("#exported")).to_be_in_viewport()


def test_two_tabs_follow_each_other(page, write_page, tmp_path):
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(write_page())
    for tab, follower, across in [(page, other, 0.5), (other, page, 0.9)]:
        press(tab, "m")
        tab.mouse.click(*on_screen(tab, across, 0.5))
        guides = tab.get_attribute("#guides", "d")
        follower.bring_to_front()  # A hidden tab's timers are slowed down.
        expect(follower.locator("#guides")).to_have_attribute("d", guides, timeout=15_000)
    moved = corrections(other, tmp_path)
    assert len(moved) == 1
    press(page, "Control+z")
    assert corrections(page, tmp_path).equals(moved)

    # A tab with an earlier run's page takes up the new page and its file.
    rows = download(page, tmp_path / "verdicts.csv")
    rows.replace({"wrong": "unsure", "accepted": "rejected"}).to_csv(
        tmp_path / "v.csv", index=False
    )
    other.goto(write_page(tmp_path / "v.csv"))
    page.wait_for_function("typeof run !== 'undefined' && run.saved")
    assert corrections(page, tmp_path)["verdict"].tolist() in (["unsure"], ["rejected"])


def test_the_keyboard_reaches_both_orders(page, write_page):
    page.goto(write_page())
    press(page, "Tab", "ArrowRight")
    assert page.is_checked("#doubt")
    press(page, "Enter", "o")
    assert not page.is_checked("#doubt")

    page.click("text=doubtful first")
    title = page.inner_text("#title")
    press(page, "ArrowRight")
    assert page.is_checked("#doubt")
    assert page.inner_text("#title") != title


@on_a_phone
def test_a_phone_scrolls_the_whole_page_and_the_hint_leaves_the_scene_free(page, write_page):
    page.goto(write_page())
    size, scene = page.viewport_size, page.locator("#scene").bounding_box()
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
    page.tap("#pick")
    hint = page.locator("#pick-hint").bounding_box()
    assert page.locator("#scene").bounding_box() == scene
    assert hint["y"] >= scene["y"] + scene["height"] or hint["x"] >= scene["x"] + scene["width"]

    page.tap("#cancel")
    page.evaluate("scrollTo(0, 400)")
    free = page.evaluate("""[...Array(innerHeight).keys()]
        .map((y) => document.elementFromPoint(innerWidth - 20, y))
        .filter((shown) => !shown?.closest("#viewer, .controls")).length""")
    assert free > 0.7 * size["height"]


def test_the_page_says_that_its_pictures_are_missing(page, write_page):
    page.goto(write_page())
    expect(page.locator("#missing")).to_be_visible()
    assert "pictures/" in page.inner_text("#missing")

"""The pages in Chromium, with keys and clicks. Run by `make test-browser`."""

import shutil
from dataclasses import replace

import pytest
import yaml
from playwright.sync_api import sync_playwright

from hideseek.generate import creatures, spyc
from hideseek.generate.scenes import SceneSettings
from hideseek.pages.review.estimate import describe, estimate_d
from hideseek.pages.review.page import write_review
from hideseek.pages.review.verdicts import COLUMNS
from hideseek.search.cast import AGENTS
from reviewing import CAST, CHARACTERS, make_missions, read, row, write_rows
from running import read_csv, run

pytestmark = pytest.mark.browser

MARKUP = '</script><img src=x onerror="alert(1)">, $é_{ &amp;'
FOLDER = "<marquee>l'été #1"
WIDE, NARROW = {"width": 1400, "height": 900}, {"width": 360, "height": 740}
MISSIONS = make_missions(12)


@pytest.fixture(scope="module")
def browser():
    assert shutil.which("chromium"), "These tests need chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )


@pytest.fixture
def page(browser):
    """Offline. A script's error, an alert or a request for anything but a file fails the test."""
    faults = []
    with browser.new_context(viewport=WIDE, offline=True) as context:
        context.set_default_timeout(10_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.dismiss()))
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        yield page
    assert not faults
    assert not [url for url in requests if not url.startswith(("file:", "data:", "blob:"))]


def review(folder, missions=MISSIONS, saved=None):
    """The address of a page for made-up missions."""
    verdicts = saved and read(saved, missions)
    path = folder / "review.html"
    write_review(path, missions, folder / "pictures", CHARACTERS, CAST, 1, verdicts, "verdicts.csv")
    return path.as_uri()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def click_scene(page, across, down):
    box = page.locator("#scene").bounding_box()
    page.click("#scene", position={"x": across * box["width"], "y": down * box["height"]})


def export(page, path):
    with page.expect_download() as download:
        page.click("#export")
    download.value.save_as(path)
    return read_csv(path).set_index("id")


def test_keys_judge_the_sample_and_the_workflow_agrees_with_the_page(page, tmp_path):
    page.goto(review(tmp_path))
    page.fill("#step", "2")
    press(page, "Enter", "r", "w", "u", "ArrowRight", "Shift+R", "Alt+w")
    page.reload()
    assert page.inner_text("#title") == "0010"
    assert page.inner_text("#judged") == "4 of 6 judged"
    sampled = page.inner_text("#estimate")
    assert "0.67" in sampled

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
    assert describe(estimate) == page.inner_text("footer p")


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_clicks_correct_an_answer_which_then_counts_as_wrong(page, tmp_path, size):
    page.set_viewport_size(size)
    page.goto(review(tmp_path))
    click_scene(page, 0.75, 0.25)
    page.click("#right")
    page.click("#chances >> text=Castor")
    page.click("#next")
    page.click("#runners-up >> text=Raton laveur")
    page.click("#next")
    click_scene(page, 0.16, 0.41)  # Within the square.
    press(page, "r")
    click_scene(page, 0.9, 0.9)
    press(page, "Backspace")

    rows = export(page, tmp_path / "verdicts.csv")
    assert rows["verdict"][:5].tolist() == ["wrong", "wrong", "wrong", "right", ""]
    assert rows["agent"][:5].tolist() == ["Renard", "Castor", "Raton laveur", "Renard", ""]
    points = rows[["x", "y"]][:4].astype(int).to_numpy().ravel()
    assert points == pytest.approx([1500, 250, 300, 400, 900, 400, 320, 410], abs=8)


def test_kept_verdicts_belong_to_one_run_picture_and_answer(page, tmp_path):
    page.goto(review(tmp_path))
    click_scene(page, 0.5, 0.5)
    press(page, "w", "r")
    for folder, missions in [
        (tmp_path / "other run", MISSIONS),
        (tmp_path, make_missions(12, "b")),
    ]:
        page.goto(review(folder, missions))
        assert page.inner_text("#judged") == "0 of 12 judged"

    page.goto(review(tmp_path, [MISSIONS[0] | {"x": 10}, *MISSIONS[1:]]))
    assert page.inner_text("#judged") == "1 of 12 judged"
    assert "1 settled, 1 unsettled" in page.inner_text("#estimate")
    assert "Corrected to Renard" in page.inner_text("#status")
    assert "for an earlier answer" in page.inner_text("#status")

    page.check("#doubt")
    page.click("#map [title='0000']")
    press(page, "w")
    assert "1 settled, 1 unsettled" in page.inner_text("#estimate")


def test_the_later_of_the_file_and_the_browser_wins_and_nothing_is_dropped(page, tmp_path):
    file = tmp_path / "verdicts.csv"
    page.goto(review(tmp_path))
    press(page, "r", "r", "r")
    export(page, file)
    press(page, "ArrowLeft", "u")
    page.goto(review(tmp_path, saved=file))

    rows = [
        [*row(MISSIONS[0], "wrong", 1), '"a note, kept"'],  # Edited, and the next row lost.
        [*row(MISSIONS[2], "right", 1), ""],
        [*row(make_missions(99, "b")[98], "right", 1), ""],
    ]
    page.goto(review(tmp_path, saved=write_rows(file, rows, [*COLUMNS, "note"])))
    assert page.inner_text("#waiting") == "2 not exported"
    rows = export(page, file)
    assert rows["verdict"].iloc[[0, 1, 2, -1]].tolist() == ["wrong", "right", "unsure", "right"]
    assert rows["note"]["0000"] == "a note, kept"


def test_a_thousand_missions_open_without_fetching_their_pictures(page, tmp_path):
    missions = make_missions(1000)
    saved = write_rows(tmp_path / "verdicts.csv", [row(own, "right", 16) for own in missions])
    address = review(tmp_path, missions, saved) + "#0999"
    fetched = set()
    page.on("request", lambda request: fetched.add(request.url))
    page.goto(address)
    assert page.inner_text("#judged") == "1000 of 1000 judged"
    assert 0 < len(fetched) < 20


@pytest.fixture(scope="module")
def solved(tmp_path_factory, tiny_model):
    """Both problems through the workflow, with answers, and markup in labels and file names."""
    folder = tmp_path_factory.mktemp("pages")
    small = spyc.Settings(scene=SceneSettings(sides={256: 1}), sprite_style=None)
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


def test_an_export_corrects_a_copy_of_the_submission(page, solved):
    folder, config = solved
    results = folder / "results/spyc"
    automatic = read_csv(results / "submission.csv")
    page.goto((results / "review.html").as_uri())
    assert FOLDER in page.inner_text("#file")
    page.get_by_role("button", name=MARKUP, exact=True).click()
    click_scene(page, 0.5, 0.25)
    export(page, results / "verdicts.csv")

    run(folder, "spyc_review", **config)

    corrected = read_csv(results / "corrected_submission.csv")
    assert corrected.iloc[0, 1:].tolist() == [MARKUP, "128", "64"]
    assert corrected[1:].equals(automatic[1:])
    assert read_csv(results / "submission.csv").equals(automatic)


def test_snakemakes_report_gathers_both_pages(page, solved):
    folder, config = solved
    run(folder, "spyc_report", "creatures_report", "--report", folder / "all.html", **config)
    for title in ("Where Is Spy-C?", "Creatures of the Static"):
        page.goto((folder / "all.html").as_uri())
        page.get_by_text(title).click()
        page.locator("tbody a").first.click()
        assert page.frame_locator("iframe").locator("h1").inner_text() == title

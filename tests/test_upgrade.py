"""A working folder as version 0.3.0 left it.

The fixture holds a run of `spyc_review` on three generated scenes, fetched from the stand-in hosts.
In its page the first mission was judged right and the second corrected, and both were exported.
The third was then judged unsure, which only the browser's storage holds: see storage.json.
"""

import json
import tarfile
from types import SimpleNamespace

import pytest

from browsing import download
from hideseek.io.files import read_json
from running import ROOT, dates, read_csv, run
from stand_in import StandIn


def users_files(folder):
    files = [*folder.glob("downloads/spyc/*/[!.]*/**/*.*"), *folder.glob("downloads/spyc/*/*.csv")]
    dated = dates(folder)
    return {file: dated[file] for file in [*files, folder / "results/spyc/verdicts.csv"]}


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory, tiny_model):
    folder = tmp_path_factory.mktemp("upgrade")
    with tarfile.open(ROOT / "tests/fixtures/written_by_0.3.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    before = users_files(folder)
    config = {"recipe": "editorial", "precision": "int8", "shards": 1, "boxes": 3}
    models = {"detector": tiny_model("owlvit"), "classifier": tiny_model("clip")}
    with StandIn() as hosts, pytest.MonkeyPatch.context() as patch:
        for name, value in hosts.environment(tmp_path_factory.mktemp("home")).items():
            patch.setenv(name, value)
        run(folder, "spyc_review", **config, **models)
    return SimpleNamespace(folder=folder, before=before, asked=hosts.asked)


def test_nothing_is_downloaded_again(upgraded):
    assert upgraded.asked == []
    assert len(upgraded.before) == 32
    assert users_files(upgraded.folder) == upgraded.before


def test_the_verdicts_are_read_and_the_old_results_are_kept_aside(upgraded):
    results = upgraded.folder / "results"
    rows = read_json(results / "work/spyc/verdicts.json")["rows"].values()
    assert [(row["id"], row["verdict"]) for row in rows][:2] == [
        ("test_0000", "right"),
        ("test_0001", None),
    ]
    corrected = read_csv(results / "spyc/corrected_submission.csv")
    assert corrected.iloc[1].tolist() == ["test_0001", "raccoon", "96", "32"]
    assert not (results / "spyc/score.csv").exists()
    for name in ("score.csv", "submission.csv"):
        assert len([*results.glob(f"spyc/{name}.edited-*")]) == 1


@pytest.mark.browser
def test_the_new_page_exports_what_the_old_one_stored(page, upgraded, tmp_path):
    review = upgraded.folder / "results/spyc/review.html"
    stored = read_json(upgraded.folder / "storage.json")
    old_path = json.loads(min(stored))[1]
    stored = {key.replace(old_path, str(review)): value for key, value in stored.items()}
    page.goto(review.as_uri())
    page.evaluate("stored => { Object.assign(localStorage, stored); }", stored)
    page.reload()
    assert page.inner_text("#waiting") == "1 not exported"
    exported = download(page, tmp_path / "verdicts.csv")
    assert exported["verdict"].tolist() == ["right", "", "unsure"]
    assert exported["x"].tolist() == ["", "96", ""]

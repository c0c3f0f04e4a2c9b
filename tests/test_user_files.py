"""Which layouts of inputs and outputs are refused, and which are harmless."""

from contextlib import nullcontext
from pathlib import Path

import pytest

from hideseek.errors import UserError
from hideseek.io.cache import Cache
from hideseek.io.outputs import MARKER
from hideseek.running.user_files import UserFiles

FILES = [
    "data/train.csv",
    "data/test/0.png",
    "data/notes/readme.txt",
    "creatures/submission.csv",
    "out/locate/pictures/beach/1.jpg",
    "out/spyc/verdicts.csv",
    "fetched/spyc/kaggle/train.csv",
    "fetched/spyc/kaggle/.download/revision.json",
    "mine/spyc/kaggle/train.csv",
]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in map(Path, FILES):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    Path("link").symlink_to("creatures")
    Path("out", MARKER).touch()


def refused(is_refused, setting):
    return pytest.raises(UserError, match=f"{setting}=FOLDER") if is_refused else nullcontext()


@pytest.mark.parametrize(
    ("given", "results", "output", "is_refused"),
    [
        ("data", ".", "creatures/submission.csv", False),
        ("data", "data/new", "creatures/submission.csv", False),
        ("data", "data/notes", "creatures/submission.csv", False),
        (".", "out", "locate/pictures", False),
        ("out/spyc/verdicts.csv", "out", "spyc/submission.csv", False),
        ("out/locate/pictures", "out", "spyc/submission.csv", False),
        ("data", "data", "creatures/submission.csv", True),
        ("data", "data/test", "creatures/submission.csv", True),
        ("creatures", ".", "creatures/score.csv", True),
        ("link", "data/..", "creatures/score.csv", True),
        ("link/submission.csv", ".", "creatures/submission.csv", True),
        ("out/locate/pictures/beach", "out", "locate/pictures", True),
    ],
)
def test_results(given, results, output, is_refused):
    files = UserFiles({"pictures": given, "cast": None, "detector": "someone/model"})
    with refused(is_refused, "results"):
        files.check_folder(Path(results), "results")
        files.check_output(Path(results, output), Path(results))


@pytest.mark.parametrize(
    ("given", "downloads", "is_refused"),
    [
        ("data", ".", False),
        (".", "downloads", False),
        ("fetched/spyc", "fetched", False),
        ("fetched/spyc/kaggle/train.csv", "fetched", False),
        ("data", "data", True),
        ("data", "data/test", True),
        ("mine/spyc", "mine", True),
        ("mine/spyc/kaggle/train.csv", "mine", True),
    ],
)
def test_downloads(given, downloads, is_refused):
    with refused(is_refused, "downloads"):
        UserFiles({"pictures": given}).check_download(
            Path(downloads, "spyc/kaggle"), Path(downloads)
        )


@pytest.mark.parametrize(("stage", "is_refused"), [("digests", False), ("creatures", True)])
def test_a_cache_around_the_data(stage, is_refused):
    with refused(is_refused, "cache"):
        Cache(Path(), stage).write("key", {})
        assert Cache(Path(), stage).read("key") is not None

"""Locks, outdated results and error messages, through one small Creatures folder."""

import os
import re
import shutil
import signal
import time

import pandas as pd
import psutil
import pytest

from hideseek.console.help import TARGETS
from hideseek.io.sources import Source
from project import small_creatures
from running import DEFAULTS, HIDESEEK, ROOT, dates, last_message, read_csv, run, start, wait_until
from warm_python import warm_python

DATA = 'l\'été "2026" #1'
CONFIG = {"creatures_data": DATA, "results": "my $résultats", "recipe": "editorial"}
CONFIG |= {"creatures_shards": 1, "cores": 1}


def ours(folder):
    """Returns the dates of all but Snakemake's own files."""
    dated = dates(folder).items()
    return {p: date for p, date in dated if ".snakemake" not in p.parts or "hideseek" in p.name}


def shown(folder):
    return sorted(file.name for file in (folder / CONFIG["results"] / "creatures").iterdir())


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("safeguards") / "Zoë's folder"
    small_creatures(folder)
    (folder / "data").rename(folder / DATA)
    before = dates(folder / DATA)
    program = [warm_python(), HIDESEEK]
    run(folder, "creatures_submission", program=program, creatures_truth="truth.csv", **CONFIG)
    assert dates(folder / DATA) == before
    return folder


@pytest.fixture
def folder(solved, tmp_path):
    return shutil.copytree(solved, tmp_path / "copy", symlinks=True)


def test_old_answers_do_not_pass_for_new_ones_even_without_snakemakes_records(folder):
    assert shown(folder) == ["probabilities.csv", "score.csv", "stages.png", "submission.csv"]
    shutil.rmtree(folder / ".snakemake")

    output = run(folder, "creatures_submission", fails=True, **CONFIG | {"creatures_data": "gone"})
    assert "gone does not exist" in last_message(output)
    assert "Traceback" not in output
    assert [name.endswith(".outdated") for name in shown(folder)] == [True] * 4

    run(folder, "creatures_submission", **CONFIG)
    assert [name for name in shown(folder) if "outdated" in name] == ["score.csv.outdated"]
    assert len(shown(folder)) == 4


def test_an_edited_submission_is_kept_aside_and_never_scored(solved):
    results = solved / CONFIG["results"] / "creatures"
    own, score = ((results / name).read_bytes() for name in ("submission.csv", "score.csv"))
    (results / "submission.csv").write_bytes(own[:-20])
    config = CONFIG | {"creatures_truth": "truth.csv"}

    before = ours(solved)
    assert "rule creatures_submit" in run(solved, "creatures_score", "--dry-run", **config)
    assert ours(solved) == before

    run(solved, "creatures_score", "--rerun-triggers", "mtime", **config)
    assert (results / "submission.csv").read_bytes() == own
    assert (results / "score.csv").read_bytes() == score
    [kept] = results.glob("submission.csv.edited-*")
    assert kept.read_bytes() == own[:-20]
    kept.unlink()


def test_another_workflow_takes_ours_in_as_a_module(solved, tmp_path):
    manual = (ROOT / "docs/how-it-works.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    example = example.replace("path/to/hideseek", str(ROOT))
    example = example.replace('"solved"', '"solved", "recipe": "editorial"')
    (tmp_path / "Snakefile").write_text(example, encoding="utf-8")
    shutil.copytree(solved / DATA, tmp_path / "data")
    # The outer workflow's own settings must not reach ours.
    options = {"cores": 1, "results": "theirs", "colour": "blue"}
    run(tmp_path, "-s", tmp_path / "Snakefile", **options)
    expected = read_csv(solved / CONFIG["results"] / "creatures/submission.csv")
    assert read_csv(tmp_path / "answers.csv").equals(expected)
    assert (tmp_path / "solved/creatures/submission.csv").exists()

    (tmp_path / "data/test/test_00000.png").touch()
    flags = ["--dry-run", "--rerun-triggers", "mtime"]
    assert "creatures_index" in run(tmp_path, "-s", tmp_path / "Snakefile", *flags, **options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cache": "link"}, "link is a file, or a link"),
        ({"results": "truth.csv/out"}, "Cannot use 'truth.csv.*results=FOLDER"),
    ],
)
def test_a_run_that_cannot_write_fails_with_one_message(folder, change, message):
    (folder / "link").symlink_to("unplugged/cache")
    output = run(folder, "creatures_submission", fails=True, **CONFIG | change)
    assert re.search(message, last_message(output))
    assert "Traceback" not in output


def test_the_working_folder_as_results_hides_and_overwrites_nothing(solved, tmp_path, caplog):
    mine = ["work/beach.png", "work/creatures/index.json", "logs/creatures_index.log"]
    for name in mine:
        (tmp_path / "album" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "album" / name).write_text("mine")
    output = run(tmp_path / "album", "creatures_index", creatures_data=solved / DATA, results=".")
    assert "Relative file path" not in output
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert sum(file.read_bytes() == b"mine" for file in files) == len(mine)
    assert Source(str(tmp_path), "pictures").names((".png", ".npz")) == ["album/work/beach.png"]
    assert str(tmp_path / "album/cache") in caplog.text


@pytest.mark.parametrize("recipe", ["best", "editorial"])
def test_braces_are_text_and_planning_writes_nothing(tmp_path, recipe):
    (tmp_path / "{a}.yaml").write_text("characters:\n  Rex {old}:\n    kind: a {big} dog\n")
    (tmp_path / "given.csv").touch()
    config = {key: "{a}" for key, default in DEFAULTS.items() if default is None}
    config |= dict.fromkeys(["cache", "backbone", "distractors"], "a {b}") | {"prompt": "{c} {}"}
    config |= {key: "given.csv" for key in config if key.endswith(("truth", "verdicts"))}
    config |= {key: "{a}.yaml" for key in config if key.endswith("cast")}
    config |= {"spyc_meeting_point": "{x},{y}", "spyc_sample_columns": "{a},{b},{c},{d}"}
    config.pop("models", None)

    plan = run(tmp_path, *TARGETS, "--dry-run", **config | {"recipe": recipe, "precision": "fp16"})

    assert "rule locate_review:" in plan
    assert "gpu=1" in plan  # Half precision needs a GPU, so a cluster must be asked for one.
    assert {file.name for file in tmp_path.iterdir()} == {"{a}.yaml", "given.csv", ".snakemake"}


def test_a_job_records_its_own_times(solved):
    logs = solved / CONFIG["results"] / "logs"
    fit, predict = (pd.read_table(next(logs.glob(f"*_{job}_*.tsv"))) for job in ("fit", "predict"))
    assert fit.cpu_time[0] > 0 and 20 < fit.max_rss[0] < 2000
    assert time.time() - 3600 < fit.start[0] < fit.start[0] + fit.s[0] < predict.start[0]


def test_a_lock_is_kept_while_its_run_or_a_job_lives_and_no_longer(folder):
    first = start(folder, "creatures_index", "--forceall", **CONFIG)
    processes = [psutil.Process(first.pid)]
    try:
        wait_until(lambda: any(map(is_job, processes[0].children(recursive=True))), first)
        processes += processes[0].children(recursive=True)
        for process in processes:
            process.suspend()

        refusal = run(folder, "creatures_index", fails=True, **CONFIG)
        assert last_message(refusal).startswith("Another run has locked")

        first.kill()
        first.wait()
        second = start(folder, "creatures_index", program=[warm_python(), HIDESEEK], **CONFIG)
        assert any("Waiting for the jobs" in line for line in second.stdout)
        assert any((folder / ".snakemake/locks").iterdir())
    finally:
        os.killpg(first.pid, signal.SIGKILL)
    assert "Its lock is removed" in second.communicate()[0]
    assert second.returncode == 0
    assert (folder / CONFIG["results"] / "work/creatures/index.json").exists()


def is_job(process):
    try:
        return any(re.match(r"/.*/scripts/", argument) for argument in process.cmdline())
    except psutil.NoSuchProcess:
        return False


def test_an_output_that_would_land_on_the_data_is_refused(solved, tmp_path):
    shutil.copytree(solved / DATA, tmp_path / "creatures")
    before = dates(tmp_path / "creatures")
    config = {"creatures_data": "creatures", "results": "."}
    output = run(tmp_path, "creatures_submission", fails=True, **config)
    assert "would be written where your creatures_data is" in last_message(output)
    assert dates(tmp_path / "creatures") == before

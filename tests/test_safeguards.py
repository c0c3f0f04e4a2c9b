"""Locks, outdated results and last messages, through one small Creatures folder."""

import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from hideseek.generate.creatures import USUAL, write_dataset
from running import ROOT, last_message, run, start, wait_until

DATA = 'l\'été "2026" #1'
CONFIG = {"creatures_data": DATA, "results": "my $résultats", "creatures_shards": 1, "cores": 1}


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def shown(folder):
    return sorted(file.name for file in (folder / CONFIG["results"] / "creatures").iterdir())


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """By a Python whose own path has a space."""
    folder = tmp_path_factory.mktemp("safeguards") / "Zoë's folder"
    write_dataset(folder, images=4, settings=replace(USUAL, examples=1))
    (folder / "data").rename(folder / DATA)
    (folder / "my python").symlink_to(sys.prefix)
    python = folder / "my python/bin" / Path(sys.executable).name
    before = contents(folder / DATA)
    hideseek = [python, "-c", "from hideseek.cli import main; main()"]
    run(folder, "creatures_submission", program=hideseek, creatures_truth="truth.csv", **CONFIG)
    assert contents(folder / DATA) == before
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
    assert shown(folder) == [
        "probabilities.csv",
        "score.csv.outdated",
        "stages.png",
        "submission.csv",
    ]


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
        second = start(folder, "creatures_index", **CONFIG)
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


def test_results_that_cannot_be_written_are_one_message(folder):
    output = run(folder, "creatures_index", fails=True, **CONFIG | {"results": "truth.csv/out"})
    assert re.match(r"Cannot use 'truth.csv/out.*results=FOLDER", last_message(output))
    assert "Traceback" not in output


def test_a_target_after_the_settings_is_one_message():
    arguments = ["-j1", "--config", "creatures_data=data", "creatures_cv"]
    hideseek = [sys.executable, "-c", "from hideseek.cli import main; main()"]
    output = subprocess.run(hideseek + arguments, cwd=ROOT, capture_output=True, text=True).stderr
    assert "Put targets before --config" in last_message(output)
    assert "Traceback" not in output

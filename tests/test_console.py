"""What a run shows on the terminal."""

import logging
import os
import pty
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from subprocess import PIPE
from types import SimpleNamespace

import pytest

from hideseek.config import default_config, validate_config
from hideseek.console.forecast import forecast
from hideseek.console.stages import Stage
from hideseek.console.summary import Summary
from hideseek.generate.creatures import write_dataset
from hideseek.generate.spyc import write_tables
from hideseek.io.files import write_json
from hideseek.io.progress import with_progress
from running import HIDESEEK, last_message, run, start, wait_until
from warm_python import warm_python


def on_a_terminal(folder, *arguments):
    """Returns all that was written, and the lines that are left on the screen."""
    screen, terminal = pty.openpty()
    command, variables = [warm_python(), HIDESEEK, *arguments], os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=folder, stderr=terminal, env=variables) as process:
        os.close(terminal)
        written = b""
        with suppress(OSError):  # So Linux tells that the other end has closed.
            while part := os.read(screen, 4096):
                written += part
    os.close(screen)
    assert process.returncode == 0, written
    lines = []
    for line in written.decode().splitlines(keepends=True):
        shown = lines.pop() if lines and not lines[-1].endswith("\n") else ""
        text = line.rstrip("\r\n")
        lines.append((text + shown[len(text) :]).rstrip() + "\n" * line.endswith("\n"))
    return written.decode(), [line.rstrip() for line in lines]


def test_a_run_shows_its_stages_and_ends_with_the_next_command(tmp_path):
    write_dataset(tmp_path / "l'été", images=20)
    settings = ["creatures_data=l'été/data", "creatures_truth=l'été/truth.csv", "recipe=editorial"]

    written, screen = on_a_terminal(tmp_path, "creatures_submission", "-F", "--config", *settings)

    assert "Learning the shapes" in written
    assert screen[0].startswith("  training images")
    assert "jobid" not in written
    assert "jobid" in next(tmp_path.glob(".snakemake/log/*")).read_text()
    answers, _, accuracy, _, command = screen[-5:]
    assert answers.endswith(" results/creatures/submission.csv")
    assert "95% interval" in accuracy
    assert shlex.split(command) == ["hideseek", "creatures_report", "--config", *settings]

    config = dict(setting.split("=") for setting in settings)
    idle = run(tmp_path, "creatures_submission", **config)
    assert "Nothing to be done" in idle
    assert str(tmp_path / "results/creatures/submission.csv") in idle
    assert "snakemake creatures_report -j2 -d" in idle
    assert "jobid" in run(tmp_path, "creatures_score", "-f", "-p", **config)
    assert "Unlocked" in run(tmp_path, "--unlock", **config)


def test_the_results_may_go_to_the_working_folder_as_in_the_demo(tmp_path):
    write_tables(tmp_path, test_rows=5, training_rows=20)
    output = run(tmp_path, "spyc_identity", "--until", "spyc_tables", spyc_data="data", results=".")
    assert (tmp_path / "work/spyc/train.parquet").exists()
    assert "Relative file path" not in output


def test_a_mistyped_target_gets_the_nearest(tmp_path):
    output = run(tmp_path, "spyc_submision", fails=True, every=1)
    assert last_message(output).endswith("Did you mean 'spyc_submission'?\n")


def test_an_error_that_no_job_explains_is_shown(tmp_path):
    (tmp_path / "Snakefile").write_text("rule a:\n  output: 'never'\n  shell: 'true'")
    options = ["-s", tmp_path / "Snakefile", "--logger", "hideseek", "--latency-wait", "0"]
    assert "MissingOutputException" in run(tmp_path, *options, fails=True, unused=1)


def test_ctrl_c_is_no_error(tmp_path):
    (tmp_path / "Snakefile").write_text("rule a:\n  shell: 'touch begun; sleep 9'")
    with start(tmp_path, "-s", tmp_path / "Snakefile", "--logger", "hideseek", unused=1) as process:
        wait_until((tmp_path / "begun").exists, process)
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate()[0]
    assert output.endswith("the same command resumes.\n")
    assert "Error" not in output


@pytest.mark.parametrize("words", [["--help"], ["check", "--help"], ["-n"], ["creatures_index"]])
def test_a_closed_pipe_is_no_error(tmp_path, words):
    write_dataset(tmp_path, images=2)
    command = [warm_python(), HIDESEEK, *words, "--config", "creatures_data=data"]
    reader, closed = os.pipe()
    os.close(reader)
    if words == ["creatures_index"]:  # Jobs print to standard error, and must still finish.
        subprocess.run(command[1:], cwd=tmp_path, stdout=closed, stderr=closed, check=True)
        assert (tmp_path / "results/work/creatures/index.json").exists()
    else:
        assert not subprocess.run(command, cwd=tmp_path, stdout=closed, stderr=PIPE).stderr
    os.close(closed)


def test_ctrl_c_at_start_up_shows_no_traceback(tmp_path):
    program = [sys.executable, "-X", "importtime", HIDESEEK]
    with start(tmp_path, "-n", program=program, every=1) as process:
        assert any("snakemake" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[0]
    assert process.returncode == 128 + signal.SIGINT


def test_a_stage_adds_up_its_shards(tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.handler.setFormatter(logging.Formatter())
    list(with_progress("ab", total=4))
    (tmp_path / "half.log").write_text(caplog.text)
    running = {1: [tmp_path / "half.log"], 2: [tmp_path / "not begun.log"]}
    stage = Stage("spyc_search", jobs=6, finished=1, running=running)
    stage.started -= 60
    assert stage.line().startswith("Searching the pictures: 25% after 1:0")
    assert "about 3:0" in stage.line()
    assert all(len(stage.line(width)) <= width for width in (30, 66, 79, 200))


def test_the_forecast_comes_once_and_grows_with_the_work(tmp_path):
    write_json({"pictures": list(range(1600))}, tmp_path / "results/work/spyc/index.json")

    def summary(**changes):
        settings = validate_config(default_config() | {"recipe": "editorial"} | changes)
        return Summary(SimpleNamespace(local_exec=True), settings, 2, {}, folder=tmp_path)

    whole, trial, rules = summary(), summary(every=32, models="owlvit-siglip"), ["spyc_search"]
    assert whole.forecast("spyc_tables", rules) is None
    assert "hours on 2 cores" in whole.forecast("spyc_search", rules)
    assert whole.forecast("spyc_search", rules) is None
    assert "50 pictures takes roughly 6 minutes" in trial.forecast("spyc_search", rules)


def test_the_detector_does_not_change_the_forecast_of_the_scouts_scan():
    def duration(rule, models):
        settings = validate_config(default_config() | {"models": models})
        return forecast("spyc", [rule], 1000, settings, cores=1).splitlines()[0]

    assert duration("spyc_scan", "owlv2-clip") == duration("spyc_scan", "owlvit-siglip")
    assert duration("spyc_teach", "owlv2-clip") != duration("spyc_teach", "owlvit-siglip")

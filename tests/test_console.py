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
from hideseek.console.display import Stage
from hideseek.console.summary import Summary
from hideseek.io.files import write_json
from hideseek.io.terminal import with_progress
from project import small_creatures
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
    small_creatures(tmp_path / "l'été")
    settings = ["creatures_data=l'été/data", "creatures_truth=l'été/truth.csv", "recipe=editorial"]
    settings += ["creatures_shards=1"]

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


def test_a_mistyped_target_gets_the_nearest(tmp_path):
    output = run(tmp_path, "spyc_submision", fails=True, every=1)
    assert last_message(output).endswith("Did you mean 'spyc_submission'?\n")


def test_an_error_that_no_job_explains_is_shown(tmp_path):
    (tmp_path / "Snakefile").write_text("rule a:\n  output: 'never'\n  shell: 'true'")
    options = ["-s", tmp_path / "Snakefile", "--logger", "hideseek", "--latency-wait", "0"]
    assert "MissingOutputException" in run(tmp_path, *options, fails=True, unused=1)


SIGTERM = pytest.param(signal.SIGTERM, marks=pytest.mark.interruptions)


@pytest.mark.parametrize("sent", [signal.SIGINT, SIGTERM])
def test_a_stop_is_no_error(tmp_path, sent):
    (tmp_path / "Snakefile").write_text("rule a:\n  shell: 'touch begun; sleep 9'")
    with start(tmp_path, "-s", tmp_path / "Snakefile", "--logger", "hideseek", unused=1) as process:
        wait_until((tmp_path / "begun").exists, process)
        os.killpg(process.pid, sent)
        output = process.communicate()[0]
    assert output.endswith("the same command resumes.\n")
    assert "Error" not in output and "failed" not in output


def test_a_closed_pipe_is_no_error(tmp_path):
    small_creatures(tmp_path)
    reader, closed = os.pipe()
    os.close(reader)
    for flag in ("--help", "-n"):
        command = [warm_python(), HIDESEEK, flag]
        assert not subprocess.run(command, cwd=tmp_path, stdout=closed, stderr=PIPE).stderr
    # Jobs print to standard error, and must still finish.
    command = [HIDESEEK, "creatures_index", "--config", "creatures_data=data"]
    subprocess.run(command, cwd=tmp_path, stdout=closed, stderr=closed, check=True)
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
    pictures = {str(mission): f"{mission}.png" for mission in range(1600)}
    write_json({"pictures": pictures}, tmp_path / "results/work/spyc/index.json")

    def summary(**changes):
        settings = validate_config(default_config() | {"recipe": "editorial"} | changes)
        return Summary(SimpleNamespace(local_exec=True), settings, 2, {}, folder=tmp_path)

    whole, trial, rules = summary(), summary(every=32, models="owlvit-siglip"), ["spyc_search"]
    assert whole.forecast("spyc_tables", rules) is None
    assert "hours on 2 cores" in whole.forecast("spyc_search", rules)
    assert whole.forecast("spyc_search", rules) is None
    assert "50 pictures takes roughly 6 minutes" in trial.forecast("spyc_search", rules)

"""Running the real workflow as a user would."""

import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml

from warm_python import warm_python

ROOT = Path(__file__).parents[1]
DEFAULTS = yaml.safe_load((ROOT / "config.yaml").read_bytes())
HIDESEEK = Path(sys.executable).with_name("hideseek")
SNAKEMAKE = [Path(sys.executable).with_name("snakemake")]


def command(folder, *arguments, cores=2, program=SNAKEMAKE, **config):
    settings = [f"{key}={value}" for key, value in config.items()]
    return [*program, *arguments, f"-j{cores}", "-d", folder, "--config", *settings]


def start(folder, *arguments, **config):
    """Starts a run in a process group of its own, as from a terminal."""
    return subprocess.Popen(
        command(folder, *arguments, **config),
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        # Tests that were started in the background would pass on their deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wait_until(condition, process=None):
    while not condition():
        assert process is None or process.poll() is None, process.communicate()[0]
        time.sleep(0.005)


def run(folder, *arguments, fails=False, **config):
    """Returns everything that the run printed."""
    if "program" not in config:
        config["program"] = [warm_python(), *SNAKEMAKE]
    finished = subprocess.run(
        command(folder, *arguments, **config),
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (finished.returncode != 0) == fails, finished.stdout
    return finished.stdout


def last_message(output):
    """Returns the mistake that ends a failed run's output."""
    assert re.search(r"^Error: ", output, re.MULTILINE), output
    return re.split(r"^Error: ", output, flags=re.MULTILINE)[-1]


def read_csv(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def dates(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}

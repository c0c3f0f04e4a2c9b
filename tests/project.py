"""Small data sets, and a Spy-C working folder that tests edit and run again."""

import os
import re
import shutil
import signal
from dataclasses import replace
from pathlib import Path

from hideseek.generate import creatures
from hideseek.generate.scenes import SceneSettings
from hideseek.generate.spyc import DatasetSettings, write_dataset
from running import run, start, wait_until

SCENES, BOXES = 6, 5


def small_creatures(folder):
    creatures.write_dataset(folder, images=4, settings=replace(creatures.USUAL, examples=1))


def small_run(folder, tiny_model, scenes=SCENES):
    """Writes the least data that takes every step of the best recipe, and gives the settings."""
    small = DatasetSettings(scene=SceneSettings(sides={256: 1}))
    write_dataset(folder, scenes=scenes, training_rows=100, settings=small)
    return {
        "spyc_data": folder / "data",
        "detector": tiny_model("owlvit"),
        "classifier": tiny_model("clip"),
        "backbone": tiny_model("resnet"),
        "precision": "int8",
        "boxes": BOXES,
        "shards": 1,
    }


class Project:
    def __init__(self, folder, **config):
        self.folder, self.config = folder, config
        self.submission = folder / "results/spyc/submission.csv"

    def run(self, **changes):
        shutil.rmtree(self.folder / "results/logs", ignore_errors=True)
        return run(self.folder, "spyc_submission", **(self.config | changes))

    def solve(self):
        self.run()
        shutil.copytree(self.folder, self.folder.with_name("snapshot"))
        return self

    def restore(self):
        """As `solve` left it. A restored data file counts as changed, so that its rules rerun:
        tests that must see a rule stay idle come before those that edit the data."""
        snapshot = self.folder.with_name("snapshot")
        for ours in ("results", "cache", ".snakemake"):
            shutil.rmtree(self.folder / ours)
            shutil.copytree(snapshot / ours, self.folder / ours)
        for original in snapshot.glob("data/**/*.*"):
            file = self.folder / original.relative_to(snapshot)
            if not file.exists() or file.read_bytes() != original.read_bytes():
                shutil.copy(original, file)
        return self

    def forget(self, *stages):
        for stage in stages:
            shutil.rmtree(self.folder / "cache" / stage)

    def kill_when(self, condition, **changes):
        with start(self.folder, "spyc_submission", **(self.config | changes)) as process:
            wait_until(condition, process)
            os.killpg(process.pid, signal.SIGKILL)

    def scans(self):
        """How often the scout's backbone ran in the last run: for teaching, and for the scan."""
        logs = self.folder / "results/logs"
        return tuple(
            sum(
                map(int, re.findall(r"Backbone passes: (\d+)", "".join(map(Path.read_text, files))))
            )
            for files in (logs.glob("spyc_teach.log"), logs.glob("spyc_scan*.log"))
        )

    def passes(self, jobs="*"):
        """The tiles and the crops that went through a vision model in the last run."""
        logs = "".join(log.read_text() for log in self.folder.glob(f"results/logs/**/{jobs}.log"))
        counts = re.findall(r"Model passes: (\d+) tiles, (\d+) crops", logs)
        return sum(int(tiles) for tiles, _ in counts), sum(int(crops) for _, crops in counts)

    def picture(self, number):
        return self.folder / f"data/images/test_{number:04}.png"

    def cached(self, stage):
        return sorted(self.folder.glob(f"cache/{stage}/*/[!.]*.npz"))

"""Writes the forecast before a search, and the list of results and the next command after a run."""

import csv
import os
import shlex
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hideseek.config import Settings
from hideseek.io.files import read_json
from hideseek.running.records import is_result

# Rough CPU seconds with OWL-ViT and SigLIP, from docs/results.md: once, and for each picture.
COSTS = {
    "spyc_teach": (180, 0),
    "spyc_scan": (10, 0.6),
    "spyc_search": (20, 0.3),
    "spyc_search_again": (10, 0.1),
    "locate_search": (0, 10),  # From 1 for a photograph to 40 for a crowded drawing.
}
EDITORIAL_COSTS = COSTS | {"spyc_search": (0, 15)}
OWLV2_FACTOR = 4  # Projected from random weights. Not for spyc_scan, which runs no detector.

SCORE_FILES = ("estimate.csv", "score.csv", "identity_score.csv")
FORCING_FLAGS = ("-f", "-F", "--force", "--forceall")
NEXT_STEPS = {
    "spyc_submission": ("check the answers by eye", "spyc_review"),
    "spyc_identity": ("find the agents in the pictures", "spyc_submission"),
    "creatures_submission": ("see how the answers came about", "creatures_report"),
    "locate": ("check the sightings by eye", "locate_review"),
}


@dataclass
class Summary:
    """Describes one run. The Snakefile creates it, and the console prints its texts."""

    workflow: Any  # The Snakefile's object of that name.
    settings: Settings
    cpu_cores: int | None  # None on a GPU, for which we have no timings.
    notes: Mapping[str, str]  # Text for the ending, by the rule that must be part of the run.
    folder: Path = field(default_factory=Path.cwd)
    has_forecast: bool = False

    def forecast(self, rule: str, planned: Collection[str]) -> str | None:
        """Returns how long the search will take, when its first slow rule starts."""
        cores, settings = self.cpu_cores, self.settings
        if rule not in COSTS or self.has_forecast or not cores or not self.workflow.local_exec:
            return None
        self.has_forecast = True
        problem = rule.partition("_")[0]
        index = read_json(self.folder / settings.results / "work" / problem / "index.json")
        pictures = len([*index["pictures" if problem == "spyc" else "scenes"]][:: settings.every])
        costs = EDITORIAL_COSTS if settings.recipe == "editorial" else COSTS
        is_owlv2 = "owlv2" in settings.model_for("detector", problem).lower()
        seconds = sum(
            (once + pictures * each) * (OWLV2_FACTOR if is_owlv2 and name != "spyc_scan" else 1)
            for name, (once, each) in costs.items()
            if name in planned and name.startswith(problem)
        )
        return (
            f"Searching {_counted(pictures, 'picture')} takes roughly {_rounded(seconds / cores)} "
            f"on {_counted(cores, 'core')}, less what is cached. Ctrl-C loses no finished work."
            + ("\nFor a faster search, add models=owlvit-siglip to --config." if is_owlv2 else "")
        )

    def ending(self, home: Path) -> str:
        """Lists the targets' result files, with paths that work from the folder `home`."""
        dag = self.workflow.dag
        # The demo's own Snakemake has listed its results.
        targets = sorted((job for job in dag.targetjobs if job.name != "demo"), key=str)
        made = {file for job in dag.jobs for file in job.output}
        files = dict.fromkeys(file for job in targets for file in (*job.input, *job.output))
        lines = [
            self._describe(Path(file), home)
            for file in files
            if file in made and is_result(os.path.relpath(file, self.settings.results))
        ]
        rules = {job.name for job in dag.jobs}
        lines += [note for rule, note in self.notes.items() if note and rule in rules]
        return "\n".join(lines + (self._next_step(targets[0].name) if len(targets) == 1 else []))

    def _describe(self, file: Path, home: Path) -> str:
        path = self.folder / file
        label, text = file.stem.replace("_", " "), str(file if home == self.folder else path)
        if file.suffix == ".html":
            text = path.as_uri()
        elif file.name in SCORE_FILES:
            first = next(csv.DictReader(path.read_text("utf-8").splitlines()))
            value, low, high = (float(first[column]) for column in ("value", "low", "high"))
            places = 1 if first["measure"] == "score" else 3
            label = ("estimated " if file.stem == "estimate" else "") + first["measure"]
            text = f"{value:.{places}f} (95% interval {low:.{places}f} to {high:.{places}f})"
        return f"  {label:<21} {text}"

    def _next_step(self, target: str) -> list[str]:
        """Suggests this run's command with the next target, unless it forced or skipped rules."""
        options = self.workflow.dag_settings
        if target not in NEXT_STEPS or options.forcerun or options.until:
            return []
        if target == "spyc_submission" and self.settings.every > 1:
            return ["That was a trial. To answer every mission, set every=1."]
        purpose, following = NEXT_STEPS[target]
        path = Path(sys.argv[0])
        start = [sys.executable, "-m", path.parent.name] if path.stem == "__main__" else [path.name]
        words = [word for word in sys.argv[1:] if word not in (target, *FORCING_FLAGS)]
        return [f"Next, {purpose}:", f"  {shlex.join([*start, following, *words])}"]


def _rounded(seconds: float) -> str:
    minutes = seconds / 60
    if minutes >= 90:
        return _counted(round(minutes / 60), "hour")
    return _counted(5 * round(minutes / 5) if minutes > 12 else max(1, round(minutes)), "minute")


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"

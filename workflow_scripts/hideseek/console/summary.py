"""Writes the forecast before a search, and the list of results and the next command after a run."""

import csv
import json
import os
import shlex
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hideseek.config import Settings
from hideseek.console.forecast import COSTS, forecast
from hideseek.running.records import is_result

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
    workflow: Any  # The Snakefile's object of that name.
    settings: Settings
    cpu_cores: int | None  # None on a GPU, for which we have no timings.
    notes: Mapping[str, str]  # Text for the ending, by the rule that must be part of the run.
    folder: Path = field(default_factory=Path.cwd)
    has_forecast: bool = False

    def forecast(self, rule: str, planned: Collection[str]) -> str | None:
        """Returns how long the search will take, when its first slow rule starts."""
        if rule not in COSTS or self.has_forecast:
            return None
        if not (self.cpu_cores and self.workflow.local_exec):
            return None
        self.has_forecast = True
        problem = rule.partition("_")[0]
        index = self.folder / self.settings.results / "work" / problem / "index.json"
        listed = json.loads(index.read_bytes())["pictures" if problem == "spyc" else "scenes"]
        pictures = len(range(0, len(listed), self.settings.every))
        return forecast(problem, planned, pictures, self.settings, self.cpu_cores)

    def ending(self, home: Path) -> str:
        """Lists the results among the targets' inputs and outputs, as seen from `home`."""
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
        """Repeats this run's command with the next target, unless it reran or skipped rules."""
        options = self.workflow.dag_settings
        if target not in NEXT_STEPS or options.forcerun or options.until:
            return []
        program, *words = sys.argv
        words = [word for word in words if word not in (target, *FORCING_FLAGS)]
        purpose, following = NEXT_STEPS[target]
        if target == "spyc_submission" and self.settings.every > 1:
            purpose, following = "answer every mission, since that was a trial", target
            if not any(word.startswith("every=") for word in words):
                return [f"Next, {purpose}: set every=1."]
            words = ["every=1" if word.startswith("every=") else word for word in words]
        path = Path(program)
        start = [sys.executable, "-m", path.parent.name] if path.stem == "__main__" else [path.name]
        return [f"Next, {purpose}:", f"  {shlex.join([*start, following, *words])}"]
